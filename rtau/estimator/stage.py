"""What the stage of an optional channel is, and what it works on."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from rtau.adaptation.scoring import ScoredFace
from rtau.estimator.people import Person
from rtau.estimator.settings import Settings
from rtau.face.measures import Measures, measure
from rtau.model.profile import Profile
from rtau.results import Change, Face, Floats


@dataclass(eq=False)
class Reading:
    """One person in one frame, on the way from the model to a `Face`."""

    person: Person
    scored: ScoredFace  # their observation, and what the model made of it
    profile: Profile | None  # their resting face, if they are calibrated
    calibrations: int  # how many that were asked for have been taken of them in this video
    changes: list[Change]  # the calibration and the refit that take effect with this frame
    # Calibrated, and laid out as `Prediction.scores`. It is empty until the lag has passed.
    smoothed_scores: list[float] = field(default_factory=list)

    @cached_property
    def measures(self) -> Measures:
        """Where the irises, the lips and the jaw lie. Several stages may ask, and it is worked out once."""
        return measure(self.scored.features)


class Stage(ABC):
    """Makes an optional channel. One object serves all the people of a video.

    `measure` is called when a frame arrives, and `report` once the lag has passed. Between the two, the measured
    values go through the person's smoother.

    Attributes:
        smoothing: for each value that `measure` gives, its share of the smoother's time constant.
    """

    smoothing: Sequence[float] = ()

    def __init__(self, settings: Settings) -> None:
        self.settings = settings

    def measure(self, reading: Reading) -> Sequence[float] | Floats:
        """The values to smooth: a finite number for each of `smoothing`."""
        return ()

    @abstractmethod
    def report(self, reading: Reading, smoothed: list[float], face: Face) -> Face:
        """A copy of `face` that has the channel. `smoothed` holds this stage's own values."""
