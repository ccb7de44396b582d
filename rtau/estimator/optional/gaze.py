"""The channel `gaze`: where the eyes look, from the irises and from the model's auxiliary heads."""

from collections.abc import Sequence
from dataclasses import replace

from rtau.estimator.stage import Reading, Stage
from rtau.face.gaze import as_gaze, combined_look, iris_look
from rtau.results import Face

SHUT_INTENSITY = 3.5  # of AU45; lids that are lowered by looking down mostly stay below it


class GazeStage(Stage):
    """Measures the `iris_look`, and reports `Face.gaze` while the eyes can be seen."""

    smoothing = (1.0, 1.0)

    def measure(self, reading: Reading) -> Sequence[float]:
        measures = reading.measures
        # The person's left is the picture's right, unless that is a mirror view.
        iris_right = -measures.iris_left if self.settings.mirrored else measures.iris_left
        return iris_look(iris_right, measures.iris_down, reading.scored.observation.head)

    def report(self, reading: Reading, smoothed: list[float], face: Face) -> Face:
        if "eyes" in face.hidden or face.aus.get("AU45", 0) >= SHUT_INTENSITY:
            return face
        iris_right, iris_down = smoothed
        scores = reading.smoothed_scores
        index = reading.scored.predictor.auxiliary_index
        look = combined_look(
            iris_right, iris_down, scores[index["gaze_right"]], scores[index["gaze_down"]], scores[index["eye_contact"]]
        )
        return replace(face, gaze=as_gaze(*look, reading.scored.observation.head, face.landmarks))
