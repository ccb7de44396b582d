"""The channel `position`: where the head is, in millimetres from the camera."""

from dataclasses import replace

from rtau.estimator.stage import Reading, Stage
from rtau.results import Face


class PositionStage(Stage):
    """Reports `Face.position`."""

    def report(self, reading: Reading, smoothed: list[float], face: Face) -> Face:
        return replace(face, position=reading.scored.observation.head.position)
