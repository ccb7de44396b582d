"""What a gesture is learnt from: frames at rest, frames at its peak, and the order of the frames between them."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from rtau.learn.arrays import Indices
from rtau.results import Doubt, Floats, Result
from rtau.spans import Span
from rtau.tracking.observer import ObservedFrame

log = logging.getLogger(__name__)

MIN_KEYS = 2  # of each kind: one repetition to learn from, and one to check on
MAX_RISE_S = 5.0  # between key frames that are further apart, the face may have done anything
KEY_FRAMES, RISE_FRAMES = 7, 17  # longer runs are thinned evenly to these
MIN_STEP_S = 0.025  # between shots; it bounds the memory, whatever the clock does
_APART_S = 10.0  # between counter-examples, on the one clock that they are laid on


class Shot(NamedTuple):
    """One frame, as teaching needs it."""

    time: float  # seconds
    features: Floats | None  # under the model's recipe, or None without a face
    doubt: Doubt | None = None


class Rise(NamedTuple):
    rest: int  # the places of its two ends in `Lesson.rest` ...
    peak: int  # ... and in `Lesson.peak`
    rows: Indices  # from rest to peak, so a fall is reversed


@dataclass(frozen=True, eq=False)
class Lesson:
    features: Floats  # a row for each shot
    rest: tuple[Indices, ...]  # the rows of each key, in order of time
    peak: tuple[Indices, ...]
    rises: tuple[Rise, ...]
    other: Indices  # rows in which the person does anything but the gesture
    other_times: Floats  # theirs, increasing; NaN where the face is doubted

    def with_others(self, stretches: Iterable[Sequence[Shot]]) -> "Lesson":
        """With these counter-examples too, each of which has its own clock."""
        features, times, end = [self.features], [self.other_times], float(np.nanmax(self.other_times, initial=0))
        for stretch in stretches:
            if seen := [shot for shot in stretch if shot.features is not None]:
                laid = end + _APART_S + np.cumsum([0, *(_step(*pair) for pair in pairwise(seen))])
                features.append(np.array([shot.features for shot in seen]))
                times.append(np.where([bool(shot.doubt) for shot in seen], np.nan, laid))
                end = laid[-1]
        added = np.arange(len(self.features), sum(map(len, features)))
        return replace(
            self, features=np.concatenate(features), other=np.r_[self.other, added], other_times=np.concatenate(times)
        )


def _step(before: Shot, after: Shot) -> float:
    """Separate images all have the time 0."""
    return after.time - before.time if after.time > before.time else _APART_S


def thinned(rows: Indices, most: int) -> Indices:
    return rows[np.linspace(0, len(rows) - 1, min(len(rows), most)).round().astype(np.intp)]


class Footage:
    """Gathers a shot from what was observed in each frame, and its result."""

    def __init__(self, feature_set: str) -> None:
        self.shots: list[Shot] = []
        self._feature_set = feature_set

    def due(self, time: float) -> bool:
        return not self.shots or time - self.shots[-1].time >= MIN_STEP_S

    def add(self, observed: ObservedFrame, result: Result) -> None:
        if result.faces:
            self.shots.append(Shot(result.time, observed.faces[0].features[self._feature_set], result.faces[0].doubt))
        else:
            self.shots.append(Shot(result.time, None))


def make_lesson(
    shots: Sequence[Shot], rest: Sequence[float], peak: Sequence[float], hold: float, other: Iterable[Span] = ()
) -> Lesson:
    """A key stands for the faces within `hold` seconds of it, and must have one."""
    seen = [shot for shot in shots if shot.features is not None]
    times = np.array([shot.time for shot in seen])

    def between(start: float, end: float, most: int) -> Indices:
        return thinned(np.flatnonzero((start <= times) & (times <= end)), most)

    rests, peaks = (tuple(between(at - hold, at + hold, KEY_FRAMES) for at in sorted(keys)) for keys in (rest, peak))
    if doubts := [doubt for rows in rests + peaks if (doubt := seen[rows[len(rows) // 2]].doubt)]:
        keys = f"{len(doubts)} of the {len(rests + peaks)} key frames"
        log.warning("the face looks %s in %s, so the gesture may be learnt badly", doubts[0], keys)

    marks = sorted(
        (at, rising, place) for rising, keys in enumerate((rest, peak)) for place, at in enumerate(sorted(keys))
    )
    rises = []
    for (start, from_peak, first), (end, to_peak, second) in pairwise(marks):
        if from_peak != to_peak and end - start <= MAX_RISE_S:
            rows = between(start, end, RISE_FRAMES)
            rises.append(Rise(first, second, rows) if to_peak else Rise(second, first, rows[::-1]))
    used = np.unique(np.concatenate([*rests, *peaks, *(rise.rows for rise in rises)]))
    rests, peaks = (tuple(used.searchsorted(rows) for rows in keys) for keys in (rests, peaks))
    rises = [rise._replace(rows=used.searchsorted(rise.rows)) for rise in rises]
    lesson = Lesson(np.array([seen[row].features for row in used]), rests, peaks, tuple(rises), used[:0], times[:0])
    return lesson.with_others([shot for shot in seen if start <= shot.time <= end] for start, end in other)
