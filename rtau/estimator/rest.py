"""Whether a face is at rest. Faces rest in many ways, so each is judged against its own calmest stretch."""

import math
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rtau.estimator.settings import Span
from rtau.results import Floats

STRETCH_S = 0.5
STEP_S = 0.095  # between the frames that are looked at; a hair under three frames at 30 fps
_MAX_GAP_S = 1.01  # within a stretch
PLAIN, _ABOVE_CALM = 1.5, 1.2  # a movement reads this much, and this much more than in the calmest stretch
_SPEECH, _SPEECH_ALLOWANCE = {"AU10", "AU25", "AU26"}, 1.5  # these must exceed both by so much more


class Stretch(NamedTuple):
    span: Span
    level: float  # the mean sum of the intensities
    scores: Floats  # the median intensities
    features: list[Floats]


class Calmest:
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
        self.stretch = Stretch(span, level, np.maximum(np.median(rows, axis=0), 0), [*frames])
        return True


def movement(names: Sequence[str], scores: Floats, calmest: Stretch | None = None) -> str:
    """The plainest movement that a resting face's `scores` show over the calmest stretch, in words; or nothing."""
    calm = calmest.scores if calmest else np.zeros(len(names))
    excess, name, score, usual = max(
        (min(score - PLAIN, score - usual - _ABOVE_CALM) - _SPEECH_ALLOWANCE * (name in _SPEECH), name, score, usual)
        for name, score, usual in zip(names, np.minimum(scores, 5).tolist(), calm.tolist(), strict=False)
    )
    if excess < 0:
        return ""
    return f"{name} reads {score:.1f}" + (f", against {usual:.1f} at {calmest.span} s" if calmest else "")
