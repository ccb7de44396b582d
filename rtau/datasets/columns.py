"""Deciding which columns of a label file hold labels.

AUs and names that end in `_r` are labels. A bare name such as `pain` could as well be a trial's number or a coder's
initial. So it counts only in a file that has no other labels, and only if it holds intensities and is not named like a
note. Letters count only where they are all that the file could mean.
"""

import logging
import re
from collections import Counter
from collections.abc import Collection, Iterable
from typing import Literal

from rtau.datasets.intensities import FACS_LETTERS
from rtau.datasets.names import au_name, label_names
from rtau.files.spreadsheets import Sheet, is_number, plain_heading, quoted

log = logging.getLogger(__name__)

# What a label file notes beside its labels. These hold small numbers or letters too.
NOTE_HEADING = re.compile(
    r"(?:coder|rater|annotator|observer|scorer|judge|trial|session|take|block|run|rep|repetition|task|condition|group"
    r"|site|camera|view|order|fold|split|set|age|sex|gender|participant|face|time|timestamp|confidence|success|index"
    r"|row|id|no|unnamed:)s?(?:[\s_.-]*(?:id|no|nr|number|code|[0-9]+))?",
    re.IGNORECASE,
)

_Content = Literal["numbers", "letters", "text"]


def label_columns(sheet: Sheet, key_headings: Collection[str]) -> dict[str, int]:
    """From each label's name to the index of its column: AUs in order, and then any others.

    `key_headings`, in lower case, are those of the columns that say which frame a row is about.
    """
    headings = {}
    for column, heading in enumerate(sheet.header):
        if heading and plain_heading(heading) not in key_headings:
            headings[column] = heading
    certain = label_names(sheet.place(sheet.header_line), list(headings.values()))
    labels = {}
    bare_columns = []
    for column, heading in headings.items():
        if heading in certain:
            labels[column] = certain[heading]
        elif not heading.casefold().endswith("_c"):  # OpenFace's mark for present or absent
            bare_columns.append(column)

    candidates = _intensity_like_columns(sheet, bare_columns)
    if not labels:
        labels = _labels_among_bare_columns(sheet, candidates)
    if not labels:
        raise sheet.error(sheet.header_line, "no column holds intensities; name one like AU12, or like pain_r")
    ignored = [sheet.header[column] for column in candidates if column not in labels]
    if ignored:
        message = "%s: ignored the columns %s; end a name with _r if it is an intensity"
        log.warning(message, sheet.path, _listed(ignored))

    _check_names(sheet, labels)
    columns = {name: column for column, name in labels.items()}
    aus_first = sorted(columns, key=lambda name: (not au_name(name), name))
    return {name: columns[name] for name in aus_first}


def _intensity_like_columns(sheet: Sheet, columns: list[int]) -> dict[int, _Content]:
    """Those of `columns` that mostly hold what could be intensities, each with "numbers" or "letters"."""
    if not columns:
        return {}
    counts: dict[int, Counter[_Content]] = {column: Counter() for column in columns}
    for _, cells in sheet:
        for column in columns:
            if cells[column]:
                counts[column][_content_of(cells[column])] += 1
    contents: dict[int, _Content] = {}
    for column, count in counts.items():
        if count["text"] < count.total() / 2:
            contents[column] = "numbers" if count["numbers"] else "letters"
    return contents


def _content_of(cell: str) -> _Content:
    if is_number(cell):
        return "numbers"
    return "letters" if cell.upper() in FACS_LETTERS else "text"


def _labels_among_bare_columns(sheet: Sheet, candidates: dict[int, _Content]) -> dict[int, str]:
    """From column to name, for a file that has no AU or `_r` column."""
    possible = [column for column in candidates if not NOTE_HEADING.fullmatch(sheet.header[column])]
    if len(possible) > 1:
        possible = [column for column in possible if candidates[column] == "numbers"]
    labels = {column: sheet.header[column] for column in possible}
    if len(labels) > 1:
        message = "%s: took all of %s for intensities; if only some are, end those with _r"
        log.warning(message, sheet.path, _listed(labels.values()))
    return labels


def _check_names(sheet: Sheet, labels: dict[int, str]) -> None:
    """Refuse a name that cannot be shown, and two that differ at most in case."""
    seen = set()
    for column, name in labels.items():
        if not name.isprintable():
            heading = quoted(sheet.header[column])
            raise sheet.error(sheet.header_line, f"{heading} cannot name a label; rename the column")
        if name.casefold() in seen:
            raise sheet.error(sheet.header_line, f"two columns label {name}; keep one")
        seen.add(name.casefold())


def _listed(headings: Iterable[str]) -> str:
    return ", ".join(quoted(heading) for heading in headings)
