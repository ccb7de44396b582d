"""A lesson from *marks*: the times of rests and peaks that someone has picked in a recording."""

import math
from collections.abc import Iterable
from itertools import pairwise, product
from numbers import Real
from typing import NamedTuple

from rtau.errors import InputError, SettingError
from rtau.estimator.estimator import Estimator
from rtau.estimator.settings import Settings
from rtau.face.feature_sets import CURRENT_FEATURES
from rtau.notices import Notice, NoticeLog
from rtau.results import Progress
from rtau.spans import Span
from rtau.teaching.lesson import (
    MAX_RISE_S,
    MIN_KEYS,
    FrameSample,
    Lesson,
    SampleCollector,
    make_lesson,
    with_a_face,
    within,
)
from rtau.video.base import Source

MAX_KEYS = 20  # of each kind
HOLD_S = 0.045  # at 25 or 30 frames a second, a key frame and its two neighbours
LEAD_S = 0.5  # the tracker settles on the frames before a key
_NEAR_S = 0.25  # a time that is further than this from every frame lies in a gap
_MIN_REPETITION_S = 1.0  # two peaks that are closer, with no rest between them, are one repetition

Marks = dict[str, list[float]]  # the increasing seconds of "rest", and then of "peak"


class _Mark(NamedTuple):
    kind: str  # "rest" or "peak"
    time: float

    def __str__(self) -> str:
        return f"the {self.kind} time {self.time:g} s"


def check_marks(rest: Iterable[float] | None, peak: Iterable[float] | None) -> Marks:
    """The different times of each kind, in order. This needs no video."""
    return {"rest": _check_times("rest", rest), "peak": _check_times("peak", peak)}


def marked_lesson(
    source: Source, marks: Marks, counter_spans: list[Span], settings: Settings, progress: Progress, notices: NoticeLog
) -> Lesson:
    """Read a recording's lesson. Each mark moves to its nearest frame."""
    if source.stills:
        raise SettingError(f"{source.name} is not a sequence, so it has no times; give a video, or an fps for images")
    for span, peak in product(counter_spans, marks["peak"]):
        if span.start <= peak <= span.end:
            raise SettingError(f"the counter-example {span} s holds the peak time {peak:g} s; leave the gesture out")

    samples, end_s = _track(source, _spans_to_track(marks, counter_spans), settings, progress)
    _check_counter_spans(counter_spans, samples, source.name, end_s)
    _check_marks_are_inside(marks, source, end_s)

    keys = _key_frames(samples, marks, source.name)
    _warn_of_close_peaks(keys, notices)
    rest_times = [time for time, mark in keys.items() if mark.kind == "rest"]
    peak_times = [time for time, mark in keys.items() if mark.kind == "peak"]
    return make_lesson(samples, rest_times, peak_times, HOLD_S, counter_spans)


def _check_times(kind: str, argument: Iterable[float] | float | None) -> list[float]:
    if argument is None:
        values = []
    elif isinstance(argument, Iterable):
        values = list(argument)
    else:
        values = [argument]
    if not all(isinstance(value, Real) and math.isfinite(value) for value in values):
        raise SettingError(f"{kind} is {argument!r:.80}, but it must be times in seconds, such as 0.2, 3.1")

    times = sorted({float(value) for value in values})
    if len(times) < MIN_KEYS:
        raise SettingError(
            f"too few {kind} times: got {len(times)}, but checking what is learnt takes {MIN_KEYS} different ones, "
            "and 3 are better"
        )
    if len(times) > MAX_KEYS:
        raise SettingError(f"too many {kind} times: got {len(times)}, but the limit is {MAX_KEYS}")
    if times[0] < 0:
        raise SettingError(f"{_Mark(kind, times[0])} is outside the video, which starts at 0 s")
    return times


def _spans_to_track(marks: Marks, counter_spans: list[Span]) -> list[Span]:
    """The frames that a lesson needs: around and between the marks, and in the counter-examples."""
    times = sorted(marks["rest"] + marks["peak"])
    spans = [Span(time - LEAD_S, time + LEAD_S) for time in times]
    spans += [Span(start, end) for start, end in pairwise(times) if end - start <= MAX_RISE_S]
    spans += [Span(span.start - LEAD_S, span.end) for span in counter_spans]
    return spans


def _track(
    source: Source, spans: list[Span], settings: Settings, progress: Progress
) -> tuple[list[FrameSample], float]:
    """The samples within the spans, and the time of the last frame read: the video's end, if it ends before they do."""
    stop_s = max(span.end for span in spans)
    expected_frames = int(min(stop_s * (source.fps or 0), source.count or 0))
    collector = SampleCollector(CURRENT_FEATURES.name)
    last_time = 0.0
    with Estimator.of(settings) as estimator:
        for frame in source:
            last_time = frame.time
            if all(span.ends_before(frame.time) for span in spans):
                break
            progress("Tracking the face", frame.number, expected_frames or None)
            is_wanted = any(span.holds(frame.time) for span in spans)
            if is_wanted and collector.is_due(frame.time):
                [result] = estimator.feed(frame)
                collector.add(estimator.observed, result)
    return collector.samples, last_time


def _check_counter_spans(spans: list[Span], samples: list[FrameSample], video: str, end_s: float) -> None:
    for span in spans:
        if span.starts_after(end_s):
            raise InputError(f"the counter-example {span} s is outside {video}, which ends at {end_s:.2f} s")
        if not with_a_face(within(samples, span)):
            raise InputError(f"no face was found in {video} in the counter-example {span} s; choose another")


def _check_marks_are_inside(marks: Marks, source: Source, end_s: float) -> None:
    last_frame_s = 1 / source.fps if source.fps else _NEAR_S  # how long it is shown
    for kind, times in marks.items():
        latest = _Mark(kind, times[-1])
        if latest.time > end_s + last_frame_s + 1e-3:
            raise InputError(f"{latest} is outside {source.name}, which ends at {end_s:.2f} s; give seconds")


def _key_frames(samples: list[FrameSample], marks: Marks, video: str) -> dict[float, _Mark]:
    """Each mark, under the time of its nearest frame."""
    keys: dict[float, _Mark] = {}
    for kind, times in marks.items():
        for time in times:
            mark = _Mark(kind, time)
            frame_time = _nearest_frame_time(samples, mark, video)
            for other_frame_time, other in keys.items():
                min_gap_s = 0 if other.kind == kind else 2 * HOLD_S  # a rest and a peak may share no frame
                if abs(other_frame_time - frame_time) <= min_gap_s:
                    raise SettingError(f"{other} and {mark} are the same moment of {video}; mark different ones")
            keys[frame_time] = mark
    return keys


def _nearest_frame_time(samples: list[FrameSample], mark: _Mark, video: str) -> float:
    nearest = min(samples, key=lambda sample: abs(sample.time - mark.time), default=None)
    if nearest is None or abs(nearest.time - mark.time) > _NEAR_S:
        raise InputError(f"{video} has no frame near {mark}; choose another")
    if nearest.features is None:
        raise InputError(f"no face was found in {video} at {mark}; choose another")
    return nearest.time


def _warn_of_close_peaks(keys: dict[float, _Mark], notices: NoticeLog) -> None:
    for earlier, later in pairwise(sorted(keys)):
        are_both_peaks = keys[earlier].kind == keys[later].kind == "peak"
        if are_both_peaks and later - earlier < _MIN_REPETITION_S:
            text = "peaks within a second of each other are one repetition, so the check will flatter the gesture"
            notices.add(Notice("peaks-too-close", text))
            return
