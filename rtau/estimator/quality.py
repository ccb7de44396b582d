"""How far a reading can be trusted, and if not, why."""

import math
from collections.abc import Sequence

from rtau.estimator.stage import Reading, Stage
from rtau.face.anatomy import PART_POINTS
from rtau.face.features import ImageConditions
from rtau.results import DOUBT_LEVEL, PARTS, Doubt
from rtau.tracking.observer import Observation

# Where each kind of doubt begins.
MIN_CONTRAST = 3.3  # grey levels; a dark face is judged by the detail left in it, not by its mean
MIN_SHARE = 0.085  # and its contrast as a share of its mean grey, which a washed-out picture lacks
MIN_SIZE = 26  # pixels between the outer eye corners
MAX_TURN = math.radians(48)
MIN_SHARPNESS = 1.7
# In order of blame: a dark face is also blurred, and any of them may also look covered. Each part has its own measure.
DOUBTS: tuple[Doubt, ...] = ("dark", "tiny", "turned", "blurred", "covered", "covered", "covered")
_STEEPNESS = (4, 6, 10, 14, 6, 6, 6)
_CAP = 4.0  # of a measure, so that one bad frame does not linger in the smoother
_NOTHING: frozenset[str] = frozenset()


class QualityStage(Stage):
    """Its values are the `doubt_measures`. It reports `quality`, `doubt` and `hidden`."""

    smoothing = (1.0,) * len(DOUBTS)

    def measure(self, reading: Reading) -> None:
        first, seen = reading.predictor.auxiliary_index["hidden_brows"], reading.observation
        hidden = reading.prediction.scores[first : first + len(PARTS)].tolist()
        for part in _outside(seen, *reading.frame.size):
            hidden[part] = math.inf
        reading.values[self.at] = measures = doubt_measures(_unwashed(seen), hidden)
        reading.doubt = None if max(measures) <= 1 else judge(measures)[1]

    def report(self, reading: Reading) -> None:
        face, measures = reading.face, reading.smoothed[self.at]
        face.quality, face.doubt = judge(measures)
        face.hidden = _NOTHING
        if face.doubt:
            face.hidden = frozenset(part for part, each in zip(PARTS, measures[-len(PARTS) :], strict=True) if each > 1)


def doubt_measures(conditions: ImageConditions, hidden: Sequence[float]) -> list[float]:
    """For each of `DOUBTS`, a measure that is 1 where that doubt begins. `hidden` holds each part's log odds."""
    size, turn, contrast, sharpness = conditions
    ratios = [MIN_CONTRAST / (contrast + 1e-3), MIN_SIZE / size, turn / MAX_TURN, MIN_SHARPNESS / (sharpness + 1e-3)]
    ratios += [math.exp(min(odds / _STEEPNESS[-1], _CAP)) for odds in hidden]
    return [ratio if ratio < _CAP else _CAP for ratio in ratios]


def judge(measures: Sequence[float]) -> tuple[float, Doubt | None]:
    """The quality, 0-1, that the worst of the `doubt_measures` allows, and the doubt if it is below DOUBT_LEVEL."""
    odds = [*map(pow, measures, _STEEPNESS)]
    quality = round(1000 / (1 + max(odds))) / 1000
    if quality >= DOUBT_LEVEL:
        return quality, None
    return quality, next(doubt for doubt, against in zip(DOUBTS, odds, strict=True) if against > 1)


def _unwashed(seen: Observation) -> ImageConditions:
    """With the contrast lowered if the face is washed out, so that either fault of the light reaches one limit."""
    conditions, quarter = seen.conditions, len(seen.crop) // 4
    if conditions.contrast > 255 * MIN_SHARE or not quarter:
        return conditions
    needed = MIN_SHARE * float(seen.crop[quarter:-quarter, quarter:-quarter].mean())
    return conditions._replace(contrast=conditions.contrast * MIN_CONTRAST / max(needed, MIN_CONTRAST))


def _outside(seen: Observation, width: int, height: int) -> list[int]:
    """The parts of which most of one side lies beyond the picture's edge."""
    x, y, across, down = seen.box
    if x >= 0 and y >= 0 and x + across <= width and y + down <= height:
        return []
    points = seen.landmarks[PART_POINTS, :2]
    shares = ((points < 0) | (points > (width, height))).any(axis=3).mean(axis=2)
    return [part for part, sides in enumerate(shares.tolist()) if max(sides) > 0.5]
