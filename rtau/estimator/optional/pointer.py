"""The channel `pointer`: where the head points, steady enough to click with."""

import math
from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

import numpy as np

from rtau.adaptation.scoring import ScoredFace
from rtau.estimator.optional.one_euro import OneEuroFilter
from rtau.estimator.people import Person
from rtau.estimator.settings import Settings
from rtau.estimator.stage import Reading, Stage
from rtau.parts import HEAD
from rtau.results import MAX_INTENSITY, Face, Floats, Pointer

EDGE_DEGREES = 25.0  # the turn that takes the pointer from its centre to an edge, with a gain of 1

# All these were set on the odd-numbered people of PEDFE, GRID and HDTF. `benchmarks.pointer` reports on the others.
_MIN_CUTOFF_HZ = 0.2
_BETA_HZ_PER_DEGREE_A_SECOND = 0.06
_GESTURE_AUS = ("AU01", "AU02", "AU04", "AU12", "AU26", "AU45")
_RECENT_S = 0.2  # the time constant of the recent intensities ...
_CHANGING_INTENSITY = 0.3  # ... from which an AU that is changing differs by more than this
_DEGREES_PER_INTENSITY = 1.5  # the largest turn that a gesture is taken to explain
_CATCH_UP = 3.0  # for each degree of a turn beyond that, the pointer makes up so many that it had ignored


class GestureHold:
    """Works out how much of a turn to ignore.

    A smile or a brow raise shifts the landmarks, and people also nod a little as they make one. So while a gesture
    comes or goes, a small turn is put down to it. A large one is meant, and counts in full.

    Attributes:
        ignored: (2,) degrees. It is 0 whenever the face is at rest, so the pointer never drifts from the head.
    """

    def __init__(self, angles: Floats, intensities: Floats) -> None:
        self.ignored = np.zeros(2)
        self._angles = angles
        self._recent = intensities
        self._turn = np.zeros(2)  # degrees, during the gesture

    def update(self, angles: Floats, intensities: Floats, step_s: float) -> None:
        """Take the next frame: the head's angles (2,) in degrees, and the intensities of the gestures' AUs."""
        self._recent = intensities + (self._recent - intensities) * math.exp(-step_s / _RECENT_S)
        is_changing = np.abs(intensities - self._recent).max() > _CHANGING_INTENSITY
        self._turn = self._turn + angles - self._angles if is_changing else self.ignored
        self._angles = angles

        explained = _DEGREES_PER_INTENSITY * intensities.max()
        size = math.hypot(*self._turn)
        if size <= explained:
            self.ignored = self._turn
        else:
            still_ignored = max(explained - _CATCH_UP * (size - explained), 0)
            self.ignored = self._turn * (still_ignored / size)


@dataclass
class _Pointing:
    """One person's pointer. Angles are degrees to their right and down."""

    time: float  # of their last clear frame, in seconds
    centre: Floats
    calibrations: int  # `Reading.calibrations` when it was centred
    hold: GestureHold
    smoothed: OneEuroFilter


class PointerStage(Stage):
    """Reports `Face.pointer` while the head is seen. It has its own filter, so `smooth_ms` does not change it."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._people: WeakKeyDictionary[Person, _Pointing] = WeakKeyDictionary()

    def report(self, reading: Reading, smoothed: list[float], face: Face) -> Face:
        if HEAD & face.doubted:
            return face
        pointing = self._follow(reading, face)
        if pointing.calibrations != reading.calibrations:
            pointing.calibrations = reading.calibrations
            pointing.centre = pointing.smoothed.value
        place = self.settings.pointer_gain * (pointing.smoothed.value - pointing.centre) / EDGE_DEGREES
        return replace(face, pointer=Pointer(*place.clip(-1, 1).tolist()))

    def _follow(self, reading: Reading, face: Face) -> _Pointing:
        """The person's pointer, brought up to this frame. After a gap only its centre carries over."""
        observation = reading.scored.observation
        right = -face.pose.ry if self.settings.mirrored else face.pose.ry
        angles = np.degrees([right, face.pose.rx])
        intensities = _gesture_intensities(reading.scored)

        last = self._people.get(reading.person)
        if last is not None and observation.follows_on(last.time):
            step_s = observation.time - last.time
            last.time = observation.time
            last.hold.update(angles, intensities, step_s)
            last.smoothed.update(angles - last.hold.ignored, step_s)
            return last
        self._people[reading.person] = _Pointing(
            time=observation.time,
            centre=angles if last is None else last.centre,
            calibrations=reading.calibrations if last is None else last.calibrations,
            hold=GestureHold(angles, intensities),
            smoothed=OneEuroFilter(angles, _MIN_CUTOFF_HZ, _BETA_HZ_PER_DEGREE_A_SECOND),
        )
        return self._people[reading.person]


def _gesture_intensities(face: ScoredFace) -> Floats:
    """From this frame alone, as smoothed ones would come too late."""
    scores = [face.score_of(name) for name in _GESTURE_AUS]
    return np.clip(scores, 0, MAX_INTENSITY)
