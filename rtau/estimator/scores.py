"""The stage that runs the model: project onto B, then w·φ + b."""

import numpy as np

from rtau.estimator.settings import Settings
from rtau.estimator.smoother import smoothing_shares
from rtau.estimator.stage import Reading, Stage
from rtau.face.feature_sets import FEATURE_SETS
from rtau.model.predictor import Predictor
from rtau.results import MAX_INTENSITY, side_names


class ScoreStage(Stage):
    """Its values are `Prediction.scores`. It reports `aus`, `sides` and `codes`."""

    def __init__(self, settings: Settings) -> None:
        model = settings.model
        self.frozen, self._feature_set = Predictor(model), model.feature_set
        names = self.frozen.names
        self.smoothing = smoothing_shares((*names, *self.frozen.sided, *self.frozen.auxiliary_index))
        self._outputs = [(name, names.index(name)) for name in settings.names]
        self._side_names = side_names(model.names)
        self._sided = [(names.index(name), at) for at, name in enumerate(self.frozen.sided, len(names))]
        self.frozen.predict(
            np.zeros(FEATURE_SETS[self._feature_set].shape, np.float32)
        )  # so that no face waits for a kernel

    def measure(self, reading: Reading) -> None:
        reading.predictor = reading.person.predictor or self.frozen
        reading.prediction = reading.predictor.predict(reading.observation.features[self._feature_set])
        reading.values[self.at] = reading.prediction.scores

    def report(self, reading: Reading) -> None:
        scores, face = reading.smoothed[self.at], reading.face
        sides = [_intensity(scores[at] + sign * scores[half]) for at, half in self._sided for sign in (-1, 1)]
        face.aus = {name: _intensity(scores[at]) for name, at in self._outputs}
        face.sides = dict(zip(self._side_names, sides, strict=True))
        face.codes = reading.prediction.codes


def _intensity(score: float) -> float:
    """Rounded as in the table, so that a row's `_c` follows from its `_r` exactly."""
    return 0.0 if score <= 0 else MAX_INTENSITY if score >= MAX_INTENSITY else round(score * 1000) / 1000
