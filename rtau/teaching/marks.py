"""A lesson from rest and peak times that someone has marked in a recording."""

import logging
import math
from collections.abc import Iterable
from itertools import pairwise, product
from numbers import Real

from rtau.errors import InputError, SettingError
from rtau.estimator.estimator import Estimator
from rtau.estimator.settings import Settings
from rtau.results import Progress
from rtau.spans import Span
from rtau.teaching.lesson import MAX_RISE_S, MIN_KEYS, Footage, Lesson, Shot, make_lesson
from rtau.video.sources import Source

log = logging.getLogger(__name__)

MAX_KEYS = 20  # of each kind
HOLD_S = 0.045  # at 25 or 30 frames a second, a key frame and its two neighbours
LEAD_S = 0.5  # the tracker settles on the frames before a key
_NEAR_S = 0.25  # a time that is further than this from every frame lies in a gap


def check_marks(rest: Iterable[float] | None, peak: Iterable[float] | None) -> dict[str, list[float]]:
    """The different times of each kind, in order. This needs no video."""
    marks = {}
    for kind, given in (("rest", rest), ("peak", peak)):
        times = list(given) if isinstance(given, Iterable) else [] if given is None else [given]
        if not all(isinstance(time, Real) and math.isfinite(time) for time in times):
            raise SettingError(f"{kind} is {given!r:.80}, but it must be times in seconds, such as 0.2, 3.1")
        marks[kind] = sorted({float(time) for time in times})
        if (count := len(marks[kind])) < MIN_KEYS:
            raise SettingError(
                f"too few {kind} times: got {count}, but checking what is learnt takes {MIN_KEYS} different ones, "
                "and 3 are better"
            )
        if count > MAX_KEYS:
            raise SettingError(f"too many {kind} times: got {count}, but the limit is {MAX_KEYS}")
        if marks[kind][0] < 0:
            raise SettingError(f"the {kind} time {marks[kind][0]:g} s is outside the video, which starts at 0 s")
    return marks


def marked_lesson(
    source: Source, marks: dict[str, list[float]], other: list[Span], settings: Settings, progress: Progress
) -> Lesson:
    """Only the frames around and between the marks, and in the spans of `other`, are tracked."""
    if source.stills:
        raise SettingError(f"{source.name} is not a sequence, so it has no times; give a video, or an fps for images")
    for span, peak in product(other, marks["peak"]):
        if span.start <= peak <= span.end:
            raise SettingError(f"the counter-example {span} s holds the peak time {peak:g} s; leave the gesture out")
    times = sorted(marks["rest"] + marks["peak"])
    wanted = [(time - LEAD_S, time + LEAD_S) for time in times] + [(start - LEAD_S, end) for start, end in other]
    wanted += [(start, end) for start, end in pairwise(times) if end - start <= MAX_RISE_S]
    stop = max(end for _, end in wanted)
    expected = min(stop * (source.fps or 0), source.count or 0)
    footage, last = Footage(settings.model.feature_set), 0.0
    with Estimator.of(settings) as estimator:
        for frame in source:
            if (last := frame.time) > stop:
                break
            progress("Tracking the face", frame.number, int(expected) or None)
            if footage.due(frame.time) and any(start <= frame.time <= end for start, end in wanted):
                [result] = estimator.feed(frame)
                footage.add(estimator.observed, result)
    for span in other:
        if span.start > last:
            raise InputError(f"the counter-example {span} s is outside {source.name}, which ends at {last:.2f} s")
        if all(shot.features is None for shot in footage.shots if span.start <= shot.time <= span.end):
            raise InputError(f"no face was found in {source.name} in the counter-example {span} s; choose another")
    for kind, keys in marks.items():
        if keys[-1] > last + 1 / (source.fps or 1 / _NEAR_S) + 1e-3:
            raise InputError(
                f"the {kind} time {keys[-1]:g} s is outside {source.name}, which ends at {last:.2f} s; give seconds"
            )
    return lesson_at(footage.shots, marks, source.name, other)


def lesson_at(shots: list[Shot], marks: dict[str, list[float]], name: str, other: Iterable[Span] = ()) -> Lesson:
    """Each mark moves to its nearest frame. `name` is the video's."""
    keys: dict[float, tuple[str, float]] = {}  # the mark of each key frame's time
    for kind, times in marks.items():
        for time in times:
            shot = min(shots, key=lambda shot: abs(shot.time - time), default=Shot(math.inf, None))
            if abs(shot.time - time) > _NEAR_S:
                raise InputError(f"{name} has no frame near the {kind} time {time:g} s; choose another")
            if shot.features is None:
                raise InputError(f"no face was found in {name} at the {kind} time {time:g} s; choose another")
            for taken, (its_kind, its_time) in keys.items():
                if abs(taken - shot.time) <= (0 if its_kind == kind else 2 * HOLD_S):
                    raise SettingError(
                        f"the {its_kind} time {its_time:g} s and the {kind} time {time:g} s are the same moment "
                        f"of {name}; mark different ones"
                    )
            keys[shot.time] = kind, time
    if any(keys[start][0] == keys[end][0] == "peak" for start, end in pairwise(sorted(keys)) if end - start < 1):
        log.warning("peaks within a second of each other are one repetition, so the check will flatter the gesture")
    rest, peak = ([time for time, (kind, _) in keys.items() if kind == wanted] for wanted in ("rest", "peak"))
    return make_lesson(shots, rest, peak, HOLD_S, other)
