"""A study's manifest: a row for each trial, as `docs/studies.md` defines it."""

import math
import os
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from rtau.adaptation.neutral import is_auto
from rtau.adaptation.trial_neutral import TrialNeutral
from rtau.batch import rows
from rtau.batch.rows import MAX_TRIALS, TOTAL, TrialRequest, TypedRow
from rtau.errors import InputError, SettingError
from rtau.estimator.settings import AUTO
from rtau.files import PathLike
from rtau.files.spreadsheets import MISSING, Sheet, is_number, quoted, read_sheet
from rtau.spans import Span, parse_span

COLUMNS = ("video", "subject", "condition", "neutral", "start", "end")


def read_manifest(path: PathLike) -> list[TrialRequest]:
    """The trials in order, each with its person's resting face. Paths are relative to the file. No video is opened."""
    sheet, trials = read_sheet(path, ["video"], max_rows=MAX_TRIALS), []
    for row in rows.read_rows(sheet, {name: name for name in COLUMNS}):
        if _is_total(sheet, row):
            rows.pass_over_total(sheet, row)
        else:
            trials.append(_trial(sheet, row))
    if not trials:
        raise InputError(f"{path} lists no video; add a row for each trial")
    rows.check_spelling(sheet, trials)
    return _share_rests(sheet, _anchor_autos(trials))


def _is_total(sheet: Sheet, row: TypedRow) -> bool:
    """It starts with such a word, and in place of a video it has that word, a count or nothing."""
    video = row.cells["video"]
    if not (TOTAL.fullmatch(video) or (TOTAL.fullmatch(row.first) and (not video or is_number(video)))):
        return False
    return not (video and os.path.exists(sheet.path.parent / video))  # noqa: PTH110 (Path raises on a long name)


def _trial(sheet: Sheet, row: TypedRow) -> TrialRequest:
    line, cells = row.line, row.cells
    if not cells["video"]:
        raise sheet.error(line, "video is blank; fill it in on every row")
    video = rows.video_name(sheet, line, cells["video"])
    path = sheet.path.parent / video
    start = rows.seconds(sheet, line, "start", cells["start"], 0.0)
    end = rows.seconds(sheet, line, "end", cells["end"], math.inf)
    if not 0 <= start < end:
        raise sheet.error(line, f"start is {start:g} and end is {end:g}; give seconds from 0, the end later")
    subject, condition = rows.composed(cells["subject"]), rows.composed(cells["condition"])
    rest = _rest(sheet, line, cells["neutral"], path)
    return TrialRequest(line, video, path, subject, condition, Span(start, end), rest, row.own)


def _rest(sheet: Sheet, line: int, cell: str, video: Path) -> TrialNeutral | None:
    if cell.casefold() in MISSING:
        return None
    try:
        if span := AUTO if is_auto(cell) else parse_span(cell):
            return TrialNeutral(video, span)
    except SettingError as error:
        raise sheet.error(line, f"neutral: {error}") from None
    path = sheet.path.parent / cell.replace("\\", "/")
    if not os.path.isfile(path):  # noqa: PTH113 (as above)
        raise sheet.error(line, f"neutral is {quoted(cell)}, which is neither a file, auto, nor seconds such as 0-2.5")
    return TrialNeutral(path)


def _anchor_autos(trials: list[TrialRequest]) -> list[TrialRequest]:
    """In each video, a subject's "auto" is for one face: that which begins their first trial with it."""
    starts: dict[object, float] = {}
    autos = {
        trial.line: (trial.subject or trial.line, trial.path)
        for trial in trials
        if trial.rest and trial.rest.span == AUTO
    }
    for trial in trials:
        if whose := autos.get(trial.line):
            starts[whose] = min(starts.get(whose, math.inf), trial.span.start)
    return [
        replace(trial, rest=TrialNeutral(trial.path, AUTO, since=starts[autos[trial.line]]))
        if trial.line in autos
        else trial
        for trial in trials
    ]


def _share_rests(sheet: Sheet, trials: list[TrialRequest]) -> list[TrialRequest]:
    """A trial without a neutral takes the one given for its subject and video, or else the subject's only one."""
    given: dict[tuple[str, Path | None], dict[TrialNeutral, int]] = defaultdict(dict)  # with the line of each
    for trial in trials:
        if trial.rest and trial.subject:
            given[trial.subject, trial.path].setdefault(trial.rest, trial.line)
            given[trial.subject, None].setdefault(trial.rest, trial.line)
    shared = []
    for trial in trials:
        choices = {} if trial.rest else given[trial.subject, trial.path] or given[trial.subject, None]
        if len(choices) > 1:
            lines = " and ".join(map(str, list(choices.values())[:2]))
            problem = f"neutral is blank, and lines {lines} give {quoted(trial.subject)} different ones"
            raise sheet.error(trial.line, f"{problem}; fill it in")
        shared.append(replace(trial, rest=next(iter(choices), trial.rest)))
    return shared
