"""The stage of `gaze`."""

import math

from rtau.estimator.settings import Settings
from rtau.estimator.stage import Reading, Stage
from rtau.face.gaze import as_gaze, level_look
from rtau.face.measures import measure

SHUT_LEVEL = 3.5  # of AU45; lids that are lowered by looking down stay below it
CONTACT_LOOK, CONTACT_SLOPE = 0.21, 22.0  # the odds of eye contact are even at this look, and fall this fast


class ReadGaze(Stage):
    """Its values are the level look, and the log odds of eye contact."""

    smoothing = (1.0, 1.0, 1.0)

    def __init__(self, settings: Settings) -> None:
        self._recipe = settings.model.recipe
        self._rightwards = -1 if settings.mirrored else 1  # the picture's right, as the person's left

    def measure(self, reading: Reading) -> None:
        seen = reading.observation
        measures = measure(seen.features[self._recipe])
        look = level_look(self._rightwards * measures.iris_left, measures.iris_down, seen.head)
        reading.values[self.at] = *look, CONTACT_SLOPE * (CONTACT_LOOK - math.hypot(*look))

    def report(self, reading: Reading) -> None:
        face, seen = reading.face, reading.observation
        face.gaze = None
        if face.aus.get("AU45", 0) < SHUT_LEVEL and face.doubt != "covered":
            across, down, odds = reading.smoothed[self.at]
            face.gaze = as_gaze((across, down), (1 + math.tanh(odds / 2)) / 2, seen.head, seen.landmarks)


stage = ReadGaze
