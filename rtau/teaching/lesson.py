"""What a gesture is learnt from: frames at rest, frames at its peak, and the order of the frames between them."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from rtau.face.observer import Observed
from rtau.learn.arrays import Indices
from rtau.results import Doubt, Floats, Result

log = logging.getLogger(__name__)

MIN_KEYS = 2  # of each kind: one repetition to learn from, and one to check on
MAX_RISE_S = 5.0  # between key frames that are further apart, the face may have done anything
KEY_FRAMES, RISE_FRAMES, OTHER_FRAMES = 7, 17, 120  # longer runs are thinned evenly to these


class Shot(NamedTuple):
    """One frame, as teaching needs it."""

    time: float  # seconds
    features: Floats | None  # (2, FEATURES), or None without a face
    doubt: Doubt | None = None


class Rise(NamedTuple):
    rest: int  # the places of its two ends in `Lesson.rest` ...
    peak: int  # ... and in `Lesson.peak`
    rows: Indices  # from rest to peak, so a fall is reversed


@dataclass(frozen=True, eq=False)
class Lesson:
    features: Floats  # (n, 2, FEATURES)
    rest: tuple[Indices, ...]  # the rows of each key, in order of time
    peak: tuple[Indices, ...]
    rises: tuple[Rise, ...]
    other: Indices  # rows in which the person does anything but the gesture


class Footage:
    """Gathers a shot from what was observed in each frame, and its result."""

    def __init__(self, recipe: str) -> None:
        self.shots: list[Shot] = []
        self._recipe = recipe

    def add(self, observed: Observed, result: Result) -> None:
        if result.faces:
            self.shots.append(Shot(result.time, observed.faces[0].features[self._recipe], result.faces[0].doubt))
        else:
            self.shots.append(Shot(result.time, None))


def make_lesson(
    shots: Sequence[Shot], rest: Sequence[float], peak: Sequence[float], hold: float, other: Sequence[float] = ()
) -> Lesson:
    """A key stands for the faces within `hold` seconds of it, and must have one. `other` is a start and an end."""
    seen = [shot for shot in shots if shot.features is not None]
    times = np.array([shot.time for shot in seen])

    def between(start: float, end: float, most: int) -> Indices:
        rows = np.flatnonzero((start <= times) & (times <= end))
        return rows[np.linspace(0, len(rows) - 1, min(len(rows), most)).round().astype(np.intp)]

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
    others = between(other[0], other[1], OTHER_FRAMES) if other else np.zeros(0, np.intp)
    return Lesson(np.array([shot.features for shot in seen]), rests, peaks, tuple(rises), others)
