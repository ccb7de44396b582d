"""The stage of `landmarks`."""

from rtau.estimator.settings import Settings
from rtau.estimator.stage import Reading, Stage
from rtau.face.ibug import ibug_points
from rtau.results import Points


class PlacePoints(Stage):
    def report(self, reading: Reading) -> None:
        head = reading.observation.head
        points = ibug_points(reading.observation.landmarks, head)
        reading.face.points = Points(points[:, :2], head.in_space(points))


def stage(settings: Settings) -> Stage:
    return PlacePoints()
