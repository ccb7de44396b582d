"""The channel `landmarks`: the 68 points of iBUG's scheme, in the picture and in space."""

from dataclasses import replace

from rtau.estimator.stage import Reading, Stage
from rtau.face.ibug import ibug_points
from rtau.results import Face, Points


class LandmarksStage(Stage):
    """Reports `Face.points`."""

    def report(self, reading: Reading, smoothed: list[float], face: Face) -> Face:
        head = reading.scored.observation.head
        points = ibug_points(face.landmarks, head)
        return replace(face, points=Points(pixels=points[:, :2], mm=head.in_space(points)))
