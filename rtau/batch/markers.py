"""A stimulus log: a trial around each marker, as `docs/studies.md` defines it."""

import logging
import math
import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from rtau.adaptation.trial_neutral import TrialNeutral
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


@dataclass(frozen=True)
class Window:
    """Seconds on each side of a marker."""

    before: float = 1.0
    after: float = 4.0

    def __post_init__(self) -> None:
        if not (0 <= self.before < math.inf and 0 < self.after < math.inf):
            found = f"--before is {self.before:g} and --after is {self.after:g}"
            raise SettingError(f"{found}; give seconds from 0 for the first, and above 0 for the second")


def read_markers(
    path: PathLike, recordings: Sequence[TrialRequest], window: Window, *, calibrate: bool = True
) -> list[TrialRequest]:
    """A trial for each marker in each of the `recordings` that it is for. Without any, the log names its videos.

    With `calibrate`, a trial whose recording has no neutral takes the stretch before its marker.
    """
    sheet, columns = _open(path)
    markers = list(_markers(sheet, columns))
    known, trials, unmatched = _Recordings(sheet, recordings, markers), [], []
    for row, time in markers:
        found = [each for each in known.of(row) if each.span.start <= time <= each.span.end]
        trials += [_trial(each, row, time, window, calibrate) for each in found]
        unmatched += [] if found else [row.line]
        if len(trials) > MAX_TRIALS:
            raise InputError(f"{path} makes more than {MAX_TRIALS:,} trials, which is the limit; split the study")
    if not trials:
        cause = "no marker is for these recordings; check its video and subject" if markers else "it lists no marker"
        raise InputError(f"{path}: {cause}")
    if unmatched:
        counted = f"{len(unmatched):,} of {len(markers):,} markers"
        log.warning("%s: %s are for none of these recordings, first on line %d", path, counted, unmatched[0])
    rows.check_spelling(sheet, trials)
    return trials


def _open(path: PathLike) -> tuple[Sheet, dict[str, str]]:
    sheets = []
    for header in TIME_HEADERS:
        with suppress(InputError):
            sheets.append((read_sheet(path, [header], max_rows=MAX_TRIALS), header))
    labelled = (
        (sheet, {"time": time, "label": label, "video": "video", "subject": "subject"})
        for sheet, time in sheets
        for label in LABEL_HEADERS
        if sheet.find(label) is not None
    )
    return next(labelled, None) or (read_sheet(path, ["time", "label"], max_rows=MAX_TRIALS), {})  # which says why not


def _markers(sheet: Sheet, columns: dict[str, str]) -> Iterator[tuple[TypedRow, float]]:
    typed = list(rows.read_rows(sheet, columns))
    if {"face_id", "apex", "peak"} <= set(sheet.header):  # an events file, whose markers belong to no face
        typed = [row._replace(own={}) for row in typed if row.own["user_face_id"].startswith("-")]
    for row in typed:
        summed = row is typed[-1] and "total" in row.first.casefold()  # elsewhere, "sum" could be a stimulus
        if TOTAL.fullmatch(row.first) and (summed or not is_number(row.cells["time"])):
            rows.pass_over_total(sheet, row)
        elif (time := rows.seconds(sheet, row.line, "time", row.cells["time"])) >= 0:
            yield row, time
        else:
            found = quoted(row.cells["time"]) if row.cells["time"] else "blank"
            raise sheet.error(row.line, f"time is {found}; give seconds from the video's first frame")


class _Recordings:
    """Finds those that a row of the log is for, by its video and its subject. A row with neither is for all."""

    def __init__(
        self, sheet: Sheet, recordings: Sequence[TrialRequest], markers: Sequence[tuple[TypedRow, float]]
    ) -> None:
        self._sheet, self._all = sheet, list(recordings)
        self._by_video: dict[str, list[TrialRequest]] = defaultdict(list)
        self._by_subject: dict[str, list[TrialRequest]] = defaultdict(list)
        for each in recordings:
            for name in dict.fromkeys([os.path.realpath(each.path), each.video, each.path.name, each.path.stem]):
                self._by_video[name].append(each)
            self._by_subject[rows.folded(each.subject)].append(each)
        self._have_subjects = any(each.subject for each in recordings)
        self._one_of_each = len(recordings) == len({row.cells["subject"] for row, _ in markers} - {""}) == 1

    def of(self, row: TypedRow) -> list[TrialRequest]:
        video, subject = rows.video_name(self._sheet, row.line, row.cells["video"]), rows.folded(row.cells["subject"])
        if video:
            named = self._named(row.line, video)
            return [each for each in named if not subject or rows.folded(each.subject) in (subject, "")]
        if not self._all:
            raise self._sheet.error(row.line, "no video is named; add a video column, or give INPUT or --manifest")
        if not subject or (self._one_of_each and not self._have_subjects):
            return self._all
        if not self._have_subjects:
            problem = f"nothing says which video shows {quoted(row.cells['subject'])}"
            raise self._sheet.error(row.line, f"{problem}; add a video column, or give a --manifest with subjects")
        return self._by_subject[subject]

    def _named(self, line: int, video: str) -> list[TrialRequest]:
        path = self._sheet.path.parent / video
        if not self._all:
            return [TrialRequest(line, video, path)]
        found = self._by_video[os.path.realpath(path)] or self._by_video[video]
        if len(paths := list(dict.fromkeys(each.path for each in found))) > 1:
            raise self._sheet.error(line, f"{quoted(video)} could be {paths[0]} or {paths[1]}; give its path")
        return found


def _trial(recording: TrialRequest, row: TypedRow, time: float, window: Window, calibrate: bool) -> TrialRequest:
    start, end = (round(edge, TIME_DIGITS) for edge in (max(time - window.before, 0.0), time + window.after))
    before = TrialNeutral(recording.path, Span(start, time), optional=True) if calibrate and start < time else None
    block = {"user_condition": recording.condition} if recording.condition else {}
    return replace(
        recording,
        line=row.line,
        subject=recording.subject or rows.composed(row.cells["subject"]),
        condition=rows.composed(row.cells["label"]),
        span=Span(start, end),
        rest=recording.rest or before,
        own={**block, **recording.own, **row.own},
        marker=time,
    )
