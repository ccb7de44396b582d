"""What a manifest and a stimulus log share: rows that people type, each of which asks for a trial."""

import difflib
import logging
import math
import os
import re
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from rtau.adaptation.trial_neutral import TrialNeutral
from rtau.files.spreadsheets import Sheet, is_number, quoted
from rtau.spans import WHOLE, Span
from rtau.study.listing import own_name
from rtau.video.names import is_url

log = logging.getLogger(__name__)

MAX_TRIALS = 100_000
TOTAL = re.compile(r"(?i)(grand[ -]?|sub[ -]?)?(totals?|totale?|totaal|sum|summe|gesamt\w*|average|mean|count)\W*")
_RULE = re.compile(r"[-=`]{3,}")  # a ruled line, or the fence around a table that was pasted


@dataclass(frozen=True)
class TrialRequest:
    line: int  # of the row that asks for it
    video: str  # as written, with "/" between folders
    path: Path
    subject: str = ""
    condition: str = ""
    span: Span = WHOLE
    rest: TrialNeutral | None = None
    own: Mapping[str, str] = field(default_factory=dict)  # the user's other columns
    marker: float | None = None  # the stimulus, in seconds of the video


class TypedRow(NamedTuple):
    line: int
    cells: dict[str, str]  # by the names that rtau knows; blank where the column is absent
    own: dict[str, str]
    first: str  # the first cell that is not blank


def read_rows(sheet: Sheet, columns: Mapping[str, str]) -> Iterator[TypedRow]:
    """`columns` gives the header of each column that rtau reads. The others are the user's own."""
    places = {name: sheet.find(header) for name, header in columns.items()}
    own = {own_name(name): at for name in sheet.header if name and (at := sheet.find(name)) not in places.values()}
    absent = [columns[name] for name, at in places.items() if at is None]
    for name in own:
        for meant in difflib.get_close_matches(name.casefold(), absent, 1, 0.75):
            log.warning("%s: the column %s is only carried along; did you mean %s?", sheet.path, quoted(name), meant)
    for line, row in sheet:
        if _RULE.fullmatch("".join(row)):
            continue
        cells = {name: "" if at is None else row[at] for name, at in places.items()}
        for name, cell in cells.items():
            if re.search(r"[\0\r\n]", cell):
                raise sheet.error(line, f"{name} is {quoted(cell)}; look for a stray quotation mark")
        carried = {name: _with_point(sheet, composed(row[at])) for name, at in own.items() if at is not None}
        yield TypedRow(line, cells, carried, next(filter(None, row)))


def _with_point(sheet: Sheet, cell: str) -> str:
    """The summary has decimal points."""
    return cell.replace(",", ".") if sheet.delimiter != "," and is_number(cell) else cell


def pass_over_total(sheet: Sheet, row: TypedRow) -> None:
    log.warning("%s: %s is not a trial, so it was passed over", sheet.place(row.line), quoted(row.first))


def video_name(sheet: Sheet, line: int, cell: str) -> str:
    if is_url(cell):
        raise sheet.error(line, "video is a URL; give the path of a file")
    try:
        os.fsencode(cell)
    except UnicodeEncodeError:
        raise sheet.error(line, f"video is {quoted(cell)}, which this locale cannot name; set PYTHONUTF8=1") from None
    return cell.replace("\\", "/")


def seconds(sheet: Sheet, line: int, name: str, cell: str, blank: float = math.nan) -> float:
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


def check_spelling(sheet: Sheet, trials: list[TrialRequest]) -> None:
    firsts: dict[str, TrialRequest] = {}
    for trial in trials:
        if trial.subject != (first := firsts.setdefault(folded(trial.subject), trial)).subject:
            clash = f"the subject is {quoted(trial.subject)}, but line {first.line} has {quoted(first.subject)}"
            raise sheet.error(trial.line, f"{clash}; spell one person one way")
    conditions: dict[str, str] = {}
    for name in dict.fromkeys(trial.condition for trial in trials):
        if name != (other := conditions.setdefault(folded(name), name)):
            log.warning("%s: %s and %s count as two conditions", sheet.path, quoted(other), quoted(name))
