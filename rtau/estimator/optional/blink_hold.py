"""Holding what is read from the eyes while they blink. A falling lid drags the iris's landmarks down with it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from weakref import WeakKeyDictionary

from rtau.adaptation.scoring import ScoredFace
from rtau.estimator.people import Person
from rtau.estimator.stage import Reading
from rtau.tracking.observer import Observation

SHUT_INTENSITY = 3.5  # of AU45; lids that are lowered by looking down mostly stay below it

# These three were set on the even-numbered talkers of GRID and HDTF. `benchmarks.channels` reports on the others.
_OPEN_SHARE = 0.85  # lids that are nearer than this share of their usual gap are lowered
_USUAL_GAP_S = 0.3  # the time constant with which the usual gap follows open eyes
_MAX_LOWERED_S = 0.3  # lids that stay lowered for longer, without being shut, are looking down

_LIDS = ((159, 145), (386, 374))  # the landmarks above and below each eye


@dataclass(slots=True)
class _Eyes:
    """One person's eyes, as of their last frame."""

    time: float  # seconds
    usual_gap: float  # between the lids, in eye spans
    held: Sequence[float]  # the values of the last frame in which the lids were not lowered
    lowered_s: float = 0.0  # since then, not counting the time for which they were shut


class BlinkHold:
    """Keeps each person's values from before a blink until the lids are open again. It needs no later frames."""

    def __init__(self) -> None:
        self._eyes: WeakKeyDictionary[Person, _Eyes] = WeakKeyDictionary()

    def apply(self, reading: Reading, values: Sequence[float]) -> Sequence[float]:
        """`values`, or those from before the blink that is under way. Call it for each of a person's readings."""
        observation = reading.scored.observation
        gap = _lid_gap(observation)
        eyes = self._eyes.get(reading.person)
        if eyes is None or not observation.follows_on(eyes.time):
            self._eyes[reading.person] = _Eyes(observation.time, gap, values)
            return values

        step_s = observation.time - eyes.time
        eyes.time = observation.time
        if gap >= _OPEN_SHARE * eyes.usual_gap:
            eyes.usual_gap += (gap - eyes.usual_gap) * step_s / (step_s + _USUAL_GAP_S)
        else:
            if not _is_shut(reading.scored):
                eyes.lowered_s += step_s
            if eyes.lowered_s <= _MAX_LOWERED_S:
                return eyes.held
            eyes.usual_gap = gap
        eyes.lowered_s = 0.0
        eyes.held = values
        return values


def _lid_gap(observation: Observation) -> float:
    """The mean of the two eyes, in eye spans."""
    points = observation.landmarks
    gaps_px = [math.dist(points[above].tolist(), points[below].tolist()) for above, below in _LIDS]
    return sum(gaps_px) / len(gaps_px) / observation.head.size


def _is_shut(face: ScoredFace) -> bool:
    """By this frame's own score. A model without AU45 cannot tell."""
    return face.score_of("AU45") >= SHUT_INTENSITY
