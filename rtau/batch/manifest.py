"""A study's manifest: a row for each trial, as `docs/studies.md` defines it."""

import math
import os
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from rtau.adaptation.neutral import NeutralAuto, NeutralSource, UnmeasuredNeutral, parse_seconds
from rtau.batch import rows
from rtau.batch.jobs import is_missing
from rtau.batch.rows import MAX_TRIALS, TOTAL, TrialRequest, TypedRow
from rtau.crops import Crop
from rtau.datasets.footage import ROI, parse_roi
from rtau.errors import InputError, SettingError
from rtau.files import PathLike
from rtau.files.spreadsheets import MISSING, Sheet, is_number, quoted, read_sheet
from rtau.spans import Span

COLUMNS = ("video", "subject", "condition", "neutral", "start", "end", ROI)

_Trials = dict[int, TrialRequest]  # by their line


def read_manifest(path: PathLike) -> list[TrialRequest]:
    """The trials in order, each with its subject's neutral. Paths are relative to the file. No video is opened."""
    sheet = read_sheet(path, ["video"], max_rows=MAX_TRIALS)
    trials: _Trials = {}
    headers = {name: name for name in COLUMNS}
    headers["subject"] = next(iter(rows.subject_headers(sheet)), "subject")
    for row in rows.read_rows(sheet, headers):
        if _is_total(sheet, row):
            rows.warn_of_total(sheet, row)
        else:
            trials[row.line] = _trial(sheet, row)
    if not trials:
        raise InputError(f"{path} lists no video; add a row for each trial")
    return _with_shared_neutrals(sheet, _with_one_face_per_auto(trials))


def _is_total(sheet: Sheet, row: TypedRow) -> bool:
    """It starts with a word such as "Total", and in place of a video it has that word, a count or nothing."""
    video = row.cells["video"]
    has_count_for_video = not video or is_number(video)
    looks_like_total = TOTAL.fullmatch(video) or (TOTAL.fullmatch(row.first) and has_count_for_video)
    if not looks_like_total:
        return False
    return not video or is_missing(sheet.path.parent / video)


def _trial(sheet: Sheet, row: TypedRow) -> TrialRequest:
    if not row.cells["video"]:
        raise sheet.error(row.line, "video is blank; fill it in on every row")
    video = rows.video_name(sheet, row.line, row.cells["video"])
    path = sheet.path.parent / video
    crop = parse_roi(sheet, row.line, row.cells[ROI])
    return TrialRequest(
        video=video,
        path=path,
        subject=rows.composed(row.cells["subject"]),
        condition=rows.composed(row.cells["condition"]),
        span=_span(sheet, row),
        neutral=_neutral(sheet, row, path, crop),
        own=row.own,
        place=sheet.place(row.line),
        crop=crop,
    )


def _span(sheet: Sheet, row: TypedRow) -> Span:
    start = rows.seconds(sheet, row.line, "start", row.cells["start"], blank=0.0)
    end = rows.seconds(sheet, row.line, "end", row.cells["end"], blank=math.inf)
    if not 0 <= start < end:
        raise sheet.error(row.line, f"start is {start:g} and end is {end:g}; give seconds from 0, the end later")
    return Span(start, end)


def _neutral(sheet: Sheet, row: TypedRow, video: Path, crop: Crop | None) -> UnmeasuredNeutral | None:
    cell = row.cells["neutral"]
    if cell.casefold() in MISSING:
        return None
    try:
        part_of_video = parse_seconds(cell, video)
    except SettingError as error:
        raise sheet.error(row.line, f"neutral: {error}") from None
    if part_of_video:
        return replace(part_of_video, crop=crop)
    path = sheet.path.parent / cell.replace("\\", "/")
    if not os.path.isfile(path):  # noqa: PTH113 (Path raises on a long name)
        problem = f"neutral is {quoted(cell)}, which is neither a file, auto, nor seconds such as 0-2.5"
        raise sheet.error(row.line, problem)
    return NeutralSource(path)


def _with_one_face_per_auto(trials: _Trials) -> _Trials:
    """In each video, a subject's "auto" is for one face: that which begins their first trial with it."""
    lines_by_person: dict[tuple[str | int, Path, Crop | None], list[int]] = defaultdict(list)
    for line, trial in trials.items():
        if isinstance(trial.neutral, NeutralAuto):
            lines_by_person[trial.subject or line, trial.path, trial.crop].append(line)
    updated = dict(trials)
    for (_, video, crop), lines in lines_by_person.items():
        neutral = NeutralAuto(video, seen_at_s=min(trials[line].span.start for line in lines), crop=crop)
        for line in lines:
            updated[line] = replace(trials[line], neutral=neutral)
    return updated


def _with_shared_neutrals(sheet: Sheet, trials: _Trials) -> list[TrialRequest]:
    """A trial without a neutral takes the one given for its subject and video, or else the subject's only one."""
    # Each maps a neutral to the line that first gives it.
    in_video: dict[tuple[str, Path], dict[UnmeasuredNeutral, int]] = defaultdict(dict)
    anywhere: dict[str, dict[UnmeasuredNeutral, int]] = defaultdict(dict)
    for line, trial in trials.items():
        if trial.neutral and trial.subject:
            in_video[trial.subject, trial.path].setdefault(trial.neutral, line)
            anywhere[trial.subject].setdefault(trial.neutral, line)
    shared = []
    for line, trial in trials.items():
        if trial.neutral:
            shared.append(trial)
            continue
        choices = in_video[trial.subject, trial.path] or anywhere[trial.subject]
        if len(choices) > 1:
            first, second, *_ = choices.values()
            problem = f"neutral is blank, and lines {first} and {second} give {quoted(trial.subject)} different ones"
            raise sheet.error(line, f"{problem}; fill it in")
        shared.append(replace(trial, neutral=next(iter(choices), None)))
    return shared
