"""A study's manifest: a row for each trial, as `docs/batch.md` defines it."""

import logging
import math
import os
import re
import unicodedata
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

from rtau.batch.jobs import Rest
from rtau.errors import InputError, SettingError
from rtau.estimator.neutral import parse_span
from rtau.estimator.settings import Span
from rtau.files import PathLike
from rtau.sheets import MISSING, Sheet, quoted, read_sheet
from rtau.video.names import is_url

log = logging.getLogger(__name__)

COLUMNS = ("video", "subject", "condition", "neutral", "start", "end")
MAX_TRIALS = 100_000


@dataclass(frozen=True)
class Trial:
    line: int
    video: str  # as written, with "/" between folders
    path: Path
    subject: str
    condition: str
    span: Span
    rest: Rest | None


def read_manifest(path: PathLike) -> list[Trial]:
    """The trials in order, each with its person's resting face. Paths are relative to the file. No video is opened."""
    sheet = read_sheet(path, ["video"], max_rows=MAX_TRIALS)
    if others := [quoted(name) for name in sheet.header if name and name.casefold() not in COLUMNS]:
        log.warning("%s: ignored the columns %s; rtau reads %s", path, ", ".join(others), ", ".join(COLUMNS))
    places = {name: sheet.find(name) for name in COLUMNS}
    trials = [
        _trial(sheet, line, {name: "" if at is None else cells[at] for name, at in places.items()})
        for line, cells in sheet
    ]
    if not trials:
        raise InputError(f"{path} lists no video; add a row for each trial")
    people: dict[str, list[Trial]] = defaultdict(list)
    for trial in trials:
        people[unicodedata.normalize("NFKC", trial.subject).casefold()].append(trial)
    shared = [trial for name, own in people.items() for trial in (_share_rest(sheet, own) if name else own)]
    return sorted(shared, key=lambda trial: trial.line)


def _trial(sheet: Sheet, line: int, cells: dict[str, str]) -> Trial:
    for name, cell in cells.items():
        if re.search(r"[\0\r\n]", cell):
            raise sheet.error(line, f"{name} is {quoted(cell)}; look for a stray quotation mark")
    if not cells["video"]:
        raise sheet.error(line, "video is blank; fill it in on every row")
    if is_url(cells["video"]):
        raise sheet.error(line, "video is a URL; give the path of a file")
    video = cells["video"].replace("\\", "/")
    try:
        os.fsencode(video)
    except UnicodeEncodeError:
        raise sheet.error(line, f"video is {quoted(video)}, which this locale cannot name; set PYTHONUTF8=1") from None
    path = sheet.path.parent / video
    subject, condition = (unicodedata.normalize("NFC", cells[name]) for name in ("subject", "condition"))
    span = _span(sheet, line, cells["start"], cells["end"])
    return Trial(line, video, path, subject, condition, span, _rest(sheet, line, cells["neutral"], path))


def _span(sheet: Sheet, line: int, first: str, last: str) -> Span:
    if ":" in first + last:  # a spreadsheet saves 1:30 as 01:30:00
        raise sheet.error(line, "a time with a colon reads two ways; give start and end in seconds, such as 90.5")
    start, end = sheet.number(line, "start", first), sheet.number(line, "end", last)
    span = Span(0.0 if math.isnan(start) else start, math.inf if math.isnan(end) else end)
    if not 0 <= span.start < span.end:
        raise sheet.error(line, f"start is {span.start:g} and end is {span.end:g}; give seconds from 0, the end later")
    return span


def _rest(sheet: Sheet, line: int, cell: str, video: Path) -> Rest | None:
    if cell.casefold() in MISSING:
        return None
    try:
        if span := parse_span(cell):
            return Rest(video, span)
    except SettingError as error:
        raise sheet.error(line, f"neutral: {error}") from None
    path = sheet.path.parent / cell.replace("\\", "/")
    if not os.path.isfile(path):  # noqa: PTH113 (Path raises on a name that is too long)
        raise sheet.error(line, f"neutral is {quoted(cell)}, which is neither a file nor seconds such as 0-2.5")
    return Rest(path)


def _share_rest(sheet: Sheet, trials: list[Trial]) -> list[Trial]:
    """One person's trials. One without a neutral takes the one given for its video, or else the person's only one."""
    first = trials[0]
    given: dict[Path | None, dict[Rest, int]] = defaultdict(dict)  # by video, and under None all together
    for trial in trials:
        if trial.subject != first.subject:
            clash = f"the subject is {quoted(trial.subject)}, but line {first.line} has {quoted(first.subject)}"
            raise sheet.error(trial.line, f"{clash}; spell one person one way")
        if trial.rest:
            given[trial.path].setdefault(trial.rest, trial.line)
            given[None].setdefault(trial.rest, trial.line)
    shared = []
    for trial in trials:
        choices = {} if trial.rest else given[trial.path] or given[None]
        if len(choices) > 1:
            lines = " and ".join(map(str, list(choices.values())[:2]))
            problem = f"neutral is blank, and lines {lines} give {quoted(trial.subject)} different ones"
            raise sheet.error(trial.line, f"{problem}; fill it in")
        shared.append(replace(trial, rest=next(iter(choices), trial.rest)))
    return shared
