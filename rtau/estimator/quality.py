"""How far a reading can be trusted, and if not, why."""

import math
from collections.abc import Sequence

from rtau.estimator.stage import Reading, Stage
from rtau.face.features import Conditions
from rtau.results import DOUBT_LEVEL, Doubt

# Where each kind of doubt begins.
MIN_BRIGHTNESS = 22  # mean grey, 0-255
MIN_SIZE = 26  # pixels between the outer eye corners
MAX_TURN = math.radians(40)
MIN_SHARPNESS = 1.7
# In order of blame: a dark face is also blurred, and any of them also looks unlike a bare face.
DOUBTS: tuple[Doubt, ...] = ("dark", "tiny", "turned", "blurred", "covered")
_STEEPNESS = (4, 6, 8, 14, 6)


class Judge(Stage):
    """Its values are the `doubt_measures`. It reports `quality` and `doubt`."""

    smoothing = (1.0,) * len(DOUBTS)

    def measure(self, reading: Reading) -> None:
        reading.values[self.at] = measures = doubt_measures(reading.observation.conditions, reading.prediction.residual)
        reading.doubt = None if max(measures) <= 1 else judge(measures)[1]

    def report(self, reading: Reading) -> None:
        reading.face.quality, reading.face.doubt = judge(reading.smoothed[self.at])


def doubt_measures(conditions: Conditions, residual: float) -> tuple[float, ...]:
    """For each of `DOUBTS`, a measure that is 1 where that doubt begins. The cap keeps one bad frame from lingering."""
    size, turn, brightness, sharpness = conditions
    ratios = MIN_BRIGHTNESS / (brightness + 1e-3), MIN_SIZE / size, turn / MAX_TURN, MIN_SHARPNESS / (sharpness + 1e-3)
    return tuple(min(ratio, 4.0) for ratio in (*ratios, residual))


def judge(measures: Sequence[float]) -> tuple[float, Doubt | None]:
    """The quality, 0-1, that the worst of the `doubt_measures` allows, and the doubt if it is below DOUBT_LEVEL."""
    odds = [measure**power for measure, power in zip(measures, _STEEPNESS, strict=True)]
    quality = round(1 / (1 + max(odds)), 3)
    if quality >= DOUBT_LEVEL:
        return quality, None
    return quality, next(doubt for doubt, against in zip(DOUBTS, odds, strict=True) if against > 1)
