"""What a manifest and a stimulus log share: rows that people type, each of which asks for a trial."""

import difflib
import logging
import math
import os
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from rtau.adaptation.neutral import UnmeasuredNeutral
from rtau.crops import Crop
from rtau.errors import InputError
from rtau.files.spreadsheets import Sheet, is_number, own_cell, quoted
from rtau.notices import Notice
from rtau.spans import WHOLE, Span
from rtau.study.trial import own_name
from rtau.video.names import is_url

log = logging.getLogger(__name__)

MAX_TRIALS = 100_000
MAX_LISTED = 8  # names in one message
TOTAL = re.compile(r"(?i)(grand[ -]?|sub[ -]?)?(totals?|totale?|totaal|sum|summe|gesamt\w*|average|mean|count)\W*")
_RULED_LINE = re.compile(r"[-=`]{3,}")  # or the fence around a table that was pasted
_SUBJECT_HEADER = re.compile(r"(?i)(subject|participant)([-_ ]?id)?")
_MIN_MISSPELLING_RATIO = 0.75  # of difflib's likeness, 0-1: "strat" has 0.8 with "start"


@dataclass(frozen=True)
class TrialRequest:
    """A trial that a row asks for, or a recording that a log is to cut into trials.

    Attributes:
        video: as it was written, with "/" between folders.
        path: where the video is.
        span: the seconds of it to read.
        neutral: the subject's resting face.
        own: the cells of the user's other columns, by their names in the summary.
        marker: the stimulus, in seconds of the video.
        place: the row, for messages, such as "study.csv line 3".
        crop: the subject's part of the picture.
    """

    video: str
    path: Path
    subject: str = ""
    condition: str = ""
    span: Span = WHOLE
    neutral: UnmeasuredNeutral | None = None
    own: Mapping[str, str] = field(default_factory=dict)
    marker: float | None = None
    place: str = ""
    crop: Crop | None = None


@dataclass(frozen=True)
class TypedRow:
    """One row of a sheet.

    Attributes:
        line: its number in the file.
        cells: those that rtau reads, by rtau's names. Blank where the column is absent.
        own: the user's other cells, by their names in the summary.
        first: its first cell that is not blank.
    """

    line: int
    cells: dict[str, str]
    own: dict[str, str]
    first: str


def read_rows(sheet: Sheet, headers: Mapping[str, str]) -> Iterator[TypedRow]:
    """`headers` gives the header of each column that rtau reads, by rtau's name. The others are the user's own."""
    known_columns = {name: sheet.find(header) for name, header in headers.items()}
    own_columns = {}
    for header in filter(None, sheet.header):
        column = sheet.index(header)
        # Scripts may look for a column such as `participant` in the summary, so it is carried along as well.
        is_subject_alias = column == known_columns.get("subject") and header.casefold() != "subject"
        if is_subject_alias or column not in known_columns.values():
            own_columns[own_name(header)] = column
    absent = [headers[name] for name, column in known_columns.items() if column is None]
    _warn_of_misspelt_columns(sheet, own_columns, absent)
    for line, row in sheet:
        if _RULED_LINE.fullmatch("".join(row)):
            continue
        cells = {name: "" if column is None else row[column] for name, column in known_columns.items()}
        for name, cell in cells.items():
            if re.search(r"[\0\r\n]", cell):
                raise sheet.error(line, f"{name} is {quoted(cell)}; look for a stray quotation mark")
        own = {name: _with_decimal_point(sheet, composed(row[column])) for name, column in own_columns.items()}
        yield TypedRow(line, cells, own, first=next(filter(None, row)))


def subject_headers(sheet: Sheet) -> list[str]:
    """The headers that may name the people, with `subject` first."""
    headers = filter(_SUBJECT_HEADER.fullmatch, sheet.header)
    return sorted(headers, key=lambda header: header.casefold() != "subject")


def session_of(own: Mapping[str, str]) -> str:
    """The cell `session`, in one spelling for `1`, `001` and `ses-01`. Blank if there is none."""
    session = folded(own_cell(own, "session")).removeprefix("ses-")
    return session.lstrip("0") or session[-1:]


def listed(names: Sequence[str], most: int = MAX_LISTED) -> str:
    """For a message: the first few, and how many more there are."""
    shown = ", ".join(names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"


def warn(notice: Notice) -> None:
    log.warning("%s", notice, extra={"notice": notice})


def warn_of_total(sheet: Sheet, row: TypedRow) -> None:
    log.warning("%s: %s is not a trial, so it was passed over", sheet.place(row.line), quoted(row.first))


def video_name(sheet: Sheet, line: int, cell: str) -> str:
    """The cell as a path with "/" between folders."""
    if is_url(cell):
        raise sheet.error(line, "video is a URL; give the path of a file")
    try:
        os.fsencode(cell)
    except UnicodeEncodeError:
        raise sheet.error(line, f"video is {quoted(cell)}, which this locale cannot name; set PYTHONUTF8=1") from None
    return cell.replace("\\", "/")


def seconds(sheet: Sheet, line: int, name: str, cell: str, blank: float = math.nan) -> float:
    """The cell of the column `name` as seconds, or `blank`."""
    if ":" in cell:  # a spreadsheet saves 1:30 as 01:30:00
        raise sheet.error(line, f"a time with a colon reads two ways; give {name} in seconds, such as 90.5")
    value = sheet.number(line, name, cell)
    return blank if math.isnan(value) else value


def composed(cell: str) -> str:
    """With one spelling of each accent, whichever system typed it."""
    return unicodedata.normalize("NFC", cell)


def folded(name: str) -> str:
    """The same for every spelling that may mean one subject or condition."""
    return unicodedata.normalize("NFKC", name).casefold()


def check_spelling(trials: Sequence[TrialRequest]) -> None:
    """Refuse a subject that is spelt in two ways, and warn of such a condition."""
    first_of_subject: dict[str, TrialRequest] = {}
    first_of_condition: dict[str, TrialRequest] = {}
    warned = set()
    for trial in trials:
        first = first_of_subject.setdefault(folded(trial.subject), trial)
        if trial.subject != first.subject:
            clash = f"the subject is {quoted(trial.subject)}, but {first.place} has {quoted(first.subject)}"
            raise InputError(f"{trial.place}: {clash}; spell one person one way")
        first = first_of_condition.setdefault(folded(trial.condition), trial)
        if trial.condition != first.condition and trial.condition not in warned:
            warned.add(trial.condition)
            spellings = f"{quoted(first.condition)} and {quoted(trial.condition)}"
            log.warning("%s: %s count as two conditions", trial.place, spellings)


def _warn_of_misspelt_columns(sheet: Sheet, own_names: Iterable[str], absent_headers: Sequence[str]) -> None:
    for name in own_names:
        for meant in difflib.get_close_matches(name.casefold(), absent_headers, n=1, cutoff=_MIN_MISSPELLING_RATIO):
            log.warning("%s: the column %s is only carried along; did you mean %s?", sheet.path, quoted(name), meant)


def _with_decimal_point(sheet: Sheet, cell: str) -> str:
    """The summary has decimal points, whatever the sheet had."""
    may_have_comma = sheet.delimiter != "," and is_number(cell)
    return cell.replace(",", ".") if may_have_comma else cell
