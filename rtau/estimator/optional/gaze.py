"""The stage of `gaze`."""

from rtau.estimator.settings import Settings
from rtau.estimator.stage import Reading, Stage
from rtau.face.gaze import as_gaze, combined_look, iris_look
from rtau.face.measures import measure

SHUT_LEVEL = 3.5  # of AU45; lids that are lowered by looking down mostly stay below it


class ReadGaze(Stage):
    """Its values are the `iris_look`. The model's cues are among the scores."""

    smoothing = (1.0, 1.0)

    def __init__(self, settings: Settings) -> None:
        self._feature_set = settings.model.feature_set
        self._rightwards = -1 if settings.mirrored else 1  # the picture's right, as the person's left

    def measure(self, reading: Reading) -> None:
        seen = reading.observation
        measures = measure(seen.features[self._feature_set])
        reading.values[self.at] = iris_look(self._rightwards * measures.iris_left, measures.iris_down, seen.head)

    def report(self, reading: Reading) -> None:
        face, seen, values = reading.face, reading.observation, reading.smoothed
        face.gaze = None
        if "eyes" not in face.hidden and face.aus.get("AU45", 0) < SHUT_LEVEL:
            auxiliary_index = [
                values[reading.predictor.auxiliary_index[name]] for name in ("gaze_right", "gaze_down", "eye_contact")
            ]
            face.gaze = as_gaze(*combined_look(*values[self.at], *auxiliary_index), seen.head, seen.landmarks)


stage = ReadGaze
