"""A stimulus log: a trial around each marker, as `docs/studies.md` defines it."""

import logging
import math
import os
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from rtau.adaptation.neutral import NeutralSpan
from rtau.batch import rows
from rtau.batch.rows import MAX_TRIALS, TOTAL, TrialRequest, TypedRow
from rtau.errors import InputError, SettingError
from rtau.files import PathLike
from rtau.files.spreadsheets import Sheet, is_number, quoted, read_sheet
from rtau.results import TIME_DIGITS
from rtau.spans import Span

log = logging.getLogger(__name__)

# The headers that each column may have. The first that a log has is taken.
TIME_HEADERS = ("time", "onset", "timestamp", "seconds", "time_s", "time (s)")
LABEL_HEADERS = ("condition", "label", "trial_type", "stimulus", "marker", "event", "name")

_EVENTS_FILE_HEADERS = {"face_id", "apex", "peak"}


@dataclass(frozen=True)
class LogOptions:
    """How the rows of a log become trials.

    Attributes:
        before_s: the seconds of a trial before its marker.
        after_s: those after it.
        calibrate: a trial whose recording has no neutral takes the stretch before its marker.
    """

    before_s: float = 1.0
    after_s: float = 4.0
    calibrate: bool = True

    def __post_init__(self) -> None:
        if not (0 <= self.before_s < math.inf and 0 < self.after_s < math.inf):
            found = f"--before is {self.before_s:g} and --after is {self.after_s:g}"
            raise SettingError(f"{found}; give seconds from 0 for the first, and above 0 for the second")


@dataclass(frozen=True)
class _LogEntry:
    """A row of the log that marks a stimulus at `time`, in seconds of the video."""

    row: TypedRow
    time: float


def read_markers(path: PathLike, recordings: Sequence[TrialRequest], options: LogOptions) -> list[TrialRequest]:
    """A trial for each marker in each of the `recordings` that it is for. Without any, the log names its videos."""
    sheet, headers = _open_log(path)
    entries = _read_entries(sheet, headers)
    if not entries:
        raise InputError(f"{path}: it lists no marker")
    finder = _RecordingFinder(sheet, recordings, entries)
    trials = []
    unmatched_lines = []
    for entry in entries:
        matches = [found for found in finder.find(entry.row) if found.span.start <= entry.time <= found.span.end]
        if not matches:
            unmatched_lines.append(entry.row.line)
        trials += [_trial(sheet, recording, entry, options) for recording in matches]
        if len(trials) > MAX_TRIALS:
            raise InputError(f"{path} makes more than {MAX_TRIALS:,} trials, which is the limit; split the study")
    if not trials:
        raise InputError(f"{path}: no marker is for these recordings; check its video and subject")
    if unmatched_lines:
        counted = f"{len(unmatched_lines):,} of {len(entries):,} markers"
        log.warning("%s: %s are for none of these recordings, first on line %d", path, counted, unmatched_lines[0])
    return trials


def _open_log(path: PathLike) -> tuple[Sheet, dict[str, str]]:
    """The sheet, and the header of each column that rtau reads."""
    for time_header in TIME_HEADERS:
        sheet = None
        with suppress(InputError):
            sheet = read_sheet(path, [time_header], max_rows=MAX_TRIALS)
        for label_header in LABEL_HEADERS:
            if sheet and sheet.find(label_header) is not None:
                return sheet, {"time": time_header, "label": label_header, "video": "video", "subject": "subject"}
    sheet = read_sheet(path, ["time", "label"], max_rows=MAX_TRIALS)  # which mostly raises, and says why
    return sheet, {name: name for name in ("time", "label", "video", "subject")}


def _read_entries(sheet: Sheet, headers: dict[str, str]) -> list[_LogEntry]:
    typed_rows = list(rows.read_rows(sheet, headers))
    if _EVENTS_FILE_HEADERS.issubset(sheet.header):  # its markers belong to no face, so their id is -1
        typed_rows = [replace(row, own={}) for row in typed_rows if row.own["user_face_id"].startswith("-")]
    entries = []
    for row in typed_rows:
        if _is_total(row, is_last=row is typed_rows[-1]):
            rows.warn_of_total(sheet, row)
            continue
        cell = row.cells["time"]
        time = rows.seconds(sheet, row.line, "time", cell)
        if math.isnan(time) or time < 0:
            found = quoted(cell) if cell else "blank"
            raise sheet.error(row.line, f"time is {found}; give seconds from the video's first frame")
        entries.append(_LogEntry(row, time))
    return entries


def _is_total(row: TypedRow, is_last: bool) -> bool:
    """With a time, only a last row that says "total" is one: elsewhere, "sum" could be a stimulus."""
    if not TOTAL.fullmatch(row.first):
        return False
    closes_the_log = is_last and "total" in row.first.casefold()
    return closes_the_log or not is_number(row.cells["time"])


class _RecordingFinder:
    """Finds the recordings that a row of the log is for, by its video and its subject. With neither, it is for all."""

    def __init__(self, sheet: Sheet, recordings: Sequence[TrialRequest], entries: Sequence[_LogEntry]) -> None:
        self._sheet = sheet
        self._recordings = list(recordings)
        self._by_video: dict[str, list[TrialRequest]] = defaultdict(list)
        self._by_subject: dict[str, list[TrialRequest]] = defaultdict(list)
        for recording in recordings:
            path = recording.path
            for name in dict.fromkeys([os.path.realpath(path), recording.video, path.name, path.stem]):
                self._by_video[name].append(recording)
            self._by_subject[rows.folded(recording.subject)].append(recording)
        self._have_subjects = any(recording.subject for recording in recordings)
        logged_subjects = {entry.row.cells["subject"] for entry in entries} - {""}
        self._is_one_person = len(recordings) == 1 and len(logged_subjects) == 1

    def find(self, row: TypedRow) -> list[TrialRequest]:
        video = rows.video_name(self._sheet, row.line, row.cells["video"])
        subject = rows.folded(row.cells["subject"])
        if video:
            named = self._named(row.line, video)
            return [recording for recording in named if not subject or rows.folded(recording.subject) in (subject, "")]
        if not self._recordings:
            raise self._sheet.error(row.line, "no video is named; add a video column, or give INPUT or --manifest")
        if subject and self._have_subjects:
            return self._by_subject[subject]
        if subject and not self._is_one_person:
            problem = f"nothing says which video shows {quoted(row.cells['subject'])}"
            raise self._sheet.error(row.line, f"{problem}; add a video column, or give a --manifest with subjects")
        return self._recordings

    def _named(self, line: int, video: str) -> list[TrialRequest]:
        path = self._sheet.path.parent / video
        if not self._recordings:
            return [TrialRequest(video, path)]
        matches = self._by_video[os.path.realpath(path)] or self._by_video[video]
        paths = list(dict.fromkeys(recording.path for recording in matches))
        if len(paths) > 1:
            raise self._sheet.error(line, f"{quoted(video)} could be {paths[0]} or {paths[1]}; give its path")
        return matches


def _trial(sheet: Sheet, recording: TrialRequest, entry: _LogEntry, options: LogOptions) -> TrialRequest:
    row = entry.row
    start = round(max(entry.time - options.before_s, 0.0), TIME_DIGITS)
    end = round(entry.time + options.after_s, TIME_DIGITS)
    neutral = recording.neutral
    if neutral is None and options.calibrate and start < entry.time:
        neutral = NeutralSpan(Span(start, entry.time), recording.path, optional=True)
    recordings_condition = {"user_condition": recording.condition} if recording.condition else {}
    return replace(
        recording,
        subject=recording.subject or rows.composed(row.cells["subject"]),
        condition=rows.composed(row.cells["label"]),
        span=Span(start, end),
        neutral=neutral,
        own={**recordings_condition, **recording.own, **row.own},
        marker=entry.time,
        place=sheet.place(row.line),
    )
