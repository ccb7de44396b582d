"""What a stage is, and what it works on."""

from collections.abc import Sequence
from types import SimpleNamespace

import numpy as np

from rtau.estimator.people import Person
from rtau.model.predictor import Prediction, Predictor
from rtau.results import Doubt, Floats
from rtau.tracking.observer import Observation, ObservedFrame


class Reading:
    """One person in one frame, on the way through the stages."""

    predictor: Predictor  # the one that scored it ...
    prediction: Prediction  # ... and what that gave
    doubt: Doubt | None  # of this frame alone
    smoothed: list[float]  # `values` after the smoother

    def __init__(self, person: Person, observation: Observation, frame: ObservedFrame, width: int) -> None:
        self.person, self.observation, self.frame = person, observation, frame
        self.values: Floats = np.empty(width)  # to be smoothed; each stage has its slice
        self.changes: list[str] = []  # the kinds of `Change` that take effect here
        # The fields of the `Face` so far.
        self.face = SimpleNamespace(
            id=person.id, pose=observation.head.pose, box=observation.box, landmarks=observation.landmarks
        )


class Stage:
    """One small step. It overrides the methods that it needs, and only those are called."""

    smoothing: Sequence[float] = ()  # for each value that it adds, its share of the smoother's time constant
    at: slice  # where those values are in a reading

    def begin(self, frame: ObservedFrame) -> None:
        """A frame has arrived, with or without faces."""

    def measure(self, reading: Reading) -> None:
        """For each of its faces: fill `reading.values[self.at]` with finite numbers."""

    def report(self, reading: Reading) -> None:
        """Once the lag has passed: turn `reading.smoothed[self.at]` into fields of `reading.face`."""

    def lose(self, person: Person, time: float) -> None:
        """A person who was in the last result is not in this one, or there was a cut."""

    def finish(self) -> None:
        """The video has ended."""

    def close(self) -> None:
        """Let go of any thread."""
