"""Telling speech from the lips alone.

Talk opens and closes the mouth several times a second. An expression is one long movement, and the tracker's jitter is
small. So a few lengths are band-passed, and what counts is how fast each has lately been growing *and* shrinking.
"""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from rtau.assets import SPEECH_WEIGHTS
from rtau.face.feature_sets import sides_of
from rtau.face.geometry import length_column
from rtau.results import Floats

# Between the lips, over the lips, across the mouth, and from the chin to the nose.
_LENGTH_COLUMNS = [length_column(*ends) for ends in ((13, 14), (0, 17), (61, 291), (152, 2))]
# Each band is the difference of two running means, of these time constants. The second band holds the syllables, and
# the first tells how much of that is only the tracker's jitter. The stored weights depend on all of these.
BANDS_S = np.array([[1e-6, 0.04], [0.05, 0.15]])
MEMORIES_S = np.array([0.15, 0.4, 1.0])  # of the running means of each band's movement
FLOOR_EYE_SPANS = 5e-4  # under any movement that matters, so that the logarithm is bounded
_MIN_FILLED = 0.5  # a memory that is emptier than this is not scaled up further, so one jerk is no speech

LEAD_S = 0.3  # about how long the detector takes to answer
MAX_GAP_S = 0.5  # after a longer one it starts again


def mouth_lengths(features: Floats) -> Floats:
    """(4,) eye spans, from one face's features under any feature set."""
    return sides_of(features)[0, _LENGTH_COLUMNS].astype(np.float64)


class LipMovement:
    """One person's recent lip movement. It looks only backwards, and takes frames at any rate."""

    def __init__(self, time: float, lengths: Floats) -> None:
        self.time = time
        self._means = np.tile(lengths, (*BANDS_S.shape, 1))  # (bands, 2, lengths)
        self._movement = np.zeros((len(MEMORIES_S), 2, len(BANDS_S), len(lengths)))  # growing, and shrinking
        self._filled = np.zeros((len(MEMORIES_S), 1, 1, 1))  # how full each memory is, 0-1

    def update(self, time: float, lengths: Floats) -> Floats:
        """Take a later frame. The evidence of speech is the logarithm of the lesser and the greater movement."""
        step_s = time - self.time
        self.time = time
        self._means -= np.expm1(-step_s / BANDS_S)[..., None] * (lengths - self._means)
        passed = self._means[:, 0] - self._means[:, 1]

        shares = -np.expm1(-step_s / MEMORIES_S).reshape(self._filled.shape)
        self._movement += shares * (np.maximum([passed, -passed], 0) - self._movement)
        self._filled += shares * (1 - self._filled)
        sizes = np.sort(self._movement, axis=1) / np.maximum(self._filled, _MIN_FILLED)
        return np.log(sizes.ravel() + FLOOR_EYE_SPANS)


class SpeechNetwork(NamedTuple):
    """One layer of rectified units, between the evidence of `LipMovement` and the log odds of speech."""

    unit_weights: Floats  # (evidence, units)
    unit_bias: Floats
    weights: Floats  # (units,)
    bias: Floats  # one number

    def log_odds(self, evidence: Floats) -> Floats:
        """Of one frame, or of several."""
        return np.maximum(evidence @ self.unit_weights + self.unit_bias, 0) @ self.weights + self.bias


class SpeechDetector:
    """A small network on one person's `LipMovement`. `python -m models.speech` trains it.

    Attributes:
        chance: that they are speaking, 0-1, as of the last frame. One frame alone shows no movement, and gives None.
    """

    def __init__(self) -> None:
        self.chance: float | None = None
        self._network = _stored_network()
        self._movement: LipMovement | None = None

    def update(self, time: float, lengths: Floats) -> None:
        """Take the `mouth_lengths` of a later frame in which the mouth is seen."""
        if self._movement is None or time - self._movement.time > MAX_GAP_S:
            self._movement = LipMovement(time, lengths)
            self.chance = None
            return
        log_odds = self._network.log_odds(self._movement.update(time, lengths))
        self.chance = (1 + math.tanh(log_odds / 2)) / 2


@cache
def _stored_network() -> SpeechNetwork:
    with np.load(SPEECH_WEIGHTS) as stored:
        return SpeechNetwork(**stored)
