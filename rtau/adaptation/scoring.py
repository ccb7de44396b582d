"""A face as the model sees it in one frame, before any calibration or smoothing. All adaptation starts from this."""

import math
from dataclasses import dataclass

from rtau.face.feature_sets import CURRENT_FEATURES
from rtau.face.quality import discount_washed_out, doubt_measures, hidden_parts, judge_quality, parts_outside
from rtau.model.predictor import Predictor
from rtau.parts import NOTHING, Parts, doubted_parts
from rtau.results import PARTS, Doubt, Floats
from rtau.tracking.observer import Observation


@dataclass(slots=True, eq=False)
class ScoredFace:
    """One face in one frame, scored and judged."""

    observation: Observation
    features: Floats
    predictor: Predictor  # the one that scored it
    scores: Floats  # unclipped, and laid out as `Prediction.scores`
    codes: Floats
    doubt_measures: list[float]  # one for each of `quality.DOUBTS`
    doubt: Doubt | None  # of this frame alone

    @property
    def hidden(self) -> Parts:
        """`Face.hidden`, of this frame alone."""
        return hidden_parts(self.doubt_measures) if self.doubt else NOTHING

    @property
    def doubted(self) -> Parts:
        """`Face.doubted`, of this frame alone."""
        return doubted_parts(self.doubt, self.hidden)

    def score_of(self, name: str) -> float:
        """One output's unclipped score. An output that the model lacks reads 0."""
        names = self.predictor.names
        return float(self.scores[names.index(name)]) if name in names else 0.0


def score_face(observation: Observation, predictor: Predictor, picture_size: tuple[int, int]) -> ScoredFace:
    """Run the model on one face, and judge how well it could be seen. `picture_size` is (width, height) in pixels."""
    features = observation.features[CURRENT_FEATURES.name]
    if observation.picture:
        picture_size = (int(observation.picture.width), int(observation.picture.height))
    prediction = predictor.predict(features)

    first_part = predictor.auxiliary_index["hidden_brows"]
    hidden_log_odds = prediction.scores[first_part : first_part + len(PARTS)].tolist()
    for part in parts_outside(observation.box, observation.landmarks, picture_size):
        hidden_log_odds[part] = math.inf
    conditions = discount_washed_out(observation.conditions, observation.crop)
    measures = doubt_measures(conditions, hidden_log_odds)
    doubt = None
    if max(measures) > 1:
        _, doubt = judge_quality(measures)
    return ScoredFace(observation, features, predictor, prediction.scores, prediction.codes, measures, doubt)
