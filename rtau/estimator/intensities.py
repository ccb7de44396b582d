"""From the model's scores to the intensities of a `Face`."""

from collections.abc import Sequence

from rtau.estimator.smoother import smoothing_shares
from rtau.model.predictor import Predictor
from rtau.results import MAX_INTENSITY, side_names


class ScoreLayout:
    """Where each output is among a predictor's scores. `names` are the keys of `Face.aus`.

    Attributes:
        smoothing: each score's share of the smoother's time constant.
    """

    def __init__(self, predictor: Predictor, names: Sequence[str]) -> None:
        outputs = predictor.names
        self.smoothing = smoothing_shares((*outputs, *predictor.sided, *predictor.auxiliary_index))
        self._outputs = [(name, outputs.index(name)) for name in names]
        # A side is the AU's score less (left) or plus (right) its half difference, which follows the outputs.
        self._sides = []
        for difference_index, name in enumerate(predictor.sided, len(outputs)):
            left, right = side_names((name,))
            self._sides.append((left, outputs.index(name), -1, difference_index))
            self._sides.append((right, outputs.index(name), 1, difference_index))

    def aus(self, scores: list[float]) -> dict[str, float]:
        """`Face.aus`."""
        return {name: _intensity(scores[index]) for name, index in self._outputs}

    def sides(self, scores: list[float]) -> dict[str, float]:
        """`Face.sides`."""
        return {
            name: _intensity(scores[index] + sign * scores[difference_index])
            for name, index, sign, difference_index in self._sides
        }


def _intensity(score: float) -> float:
    """Clipped to 0-5, and rounded as in the table, so that a row's `_c` follows from its `_r` exactly."""
    if score <= 0:
        return 0.0
    if score >= MAX_INTENSITY:
        return MAX_INTENSITY
    return round(score * 1000) / 1000
