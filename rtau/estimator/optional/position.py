"""The stage of `position`."""

from rtau.estimator.settings import Settings
from rtau.estimator.stage import Reading, Stage


class Locate(Stage):
    def report(self, reading: Reading) -> None:
        reading.face.position = reading.observation.head.position


def stage(settings: Settings) -> Stage:
    return Locate()
