"""Whether a face is at rest. Faces rest in many ways, so each is judged against its own calmest stretch."""

import math
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rtau.results import MAX_INTENSITY, Floats
from rtau.spans import Span

STRETCH_S = 0.5
STEP_S = 0.095  # between the frames that are looked at; a hair under three frames at 30 fps
_MAX_GAP_S = 1.01  # within a stretch
_PLAIN = 1.5  # a movement reads at least this, ...
_ABOVE_CALM = 1.2  # ... and it and the whole face read this much more than in the calmest stretch
# What talking and blinking bring about must exceed both by so much more.
_ALLOWANCES = {"AU01": 1.0, "AU02": 1.0, "AU05": 1.0, "AU10": 1.0, "AU25": 2.5, "AU26": 1.5, "AU45": 3.2}


class Stretch(NamedTuple):
    span: Span
    level: float  # the mean sum of the intensities
    scores: Floats  # the median intensities
    features: list[Floats]


class NeutralWindow:
    """The stretch so far in which one person was in clear view and did least."""

    def __init__(self) -> None:
        self.stretch: Stretch | None = None
        self.due = -math.inf  # when the next frame is wanted
        self._recent: deque[tuple[float, float, Floats, Floats]] = deque()

    def interrupt(self) -> None:
        self._recent.clear()

    def offer(self, time: float, scores: Floats, features: Floats) -> bool:
        """Take a clear frame's uncalibrated scores. True if it ends a calmer stretch."""
        recent, self.due = self._recent, time + STEP_S
        if recent and time - recent[-1][0] > _MAX_GAP_S:
            recent.clear()
        recent.append((time, sum(score for score in scores.tolist() if score > 0), scores, features))
        while len(recent) > 1 and time - recent[1][0] >= STRETCH_S - 1e-6:
            recent.popleft()
        times, levels, rows, frames = zip(*recent, strict=True)
        level = sum(levels) / len(levels)
        if time - times[0] < STRETCH_S - 1e-6 or (self.stretch and level >= self.stretch.level):
            return False
        span = Span(math.floor(100 * times[0] + 1e-6) / 100, math.ceil(100 * time - 1e-6) / 100)
        self.stretch = Stretch(span, level, np.clip(np.median(rows, axis=0), 0, MAX_INTENSITY), [*frames])
        return True


def movement(names: Sequence[str], scores: Floats, calmest: Stretch | None = None) -> str:
    """The plainest movement that a resting face's `scores` show over the calmest stretch, in words; or nothing."""
    scores = np.clip(scores[: len(names)], 0, MAX_INTENSITY)
    calm = calmest.scores if calmest else np.zeros(len(names))
    over_calm = np.minimum(scores - calm, scores.sum() - calm.sum()) - _ABOVE_CALM
    excesses = np.minimum(scores - _PLAIN, over_calm) - [_ALLOWANCES.get(name, 0) for name in names]
    excess, name, score, usual = max(zip(excesses, names, scores, calm, strict=True))
    if excess < 0:
        return ""
    return f"{name} reads {score:.1f}" + (f", against {usual:.1f} at {calmest.span} s" if calmest else "")
