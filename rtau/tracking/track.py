"""A track: one face, followed from frame to frame."""

import math

from rtau.face.features import FaceFeatures
from rtau.face.landmarks import Landmarks
from rtau.face.region import Region
from rtau.results import Floats, Image
from rtau.tracking.id_switch import IdSwitchCheck
from rtau.tracking.identity import Identity

MAX_HIDDEN_S = 2.0  # a hidden face continues its track if it returns within this time
_VELOCITY_S = 0.3  # the time over which a face's velocity is averaged

# A face has moved once it shifts, or its lips or an eyelid do, by these shares of its size.
_SHIFT_SIDES = 0.05
_GAP_CHANGE_SIZES = 0.03
_LANDMARK_NOISE_PX = 1.5
_GAPS = ((13, 14), (159, 145))  # the landmarks above and below the gap of the lips, and of an eye


class Motion:
    """A face's course at constant velocity, learnt while it is apart from other faces."""

    def __init__(self, region: Region, time: float) -> None:
        self._region = region  # where it was last seen apart from other faces
        self._time = time
        self._velocity_x = 0.0  # pixels a second
        self._velocity_y = 0.0

    def predict(self, time: float) -> Region:
        """Where it would be had it kept its course. Crossing faces pull at each other's landmarks, but not at this."""
        ahead_s = min(time - self._time, MAX_HIDDEN_S)
        x, y, side, angle = self._region
        return Region(x + self._velocity_x * ahead_s, y + self._velocity_y * ahead_s, side, angle)

    def update(self, region: Region, time: float) -> None:
        step_s = time - self._time
        if step_s > 0:
            weight = step_s / (step_s + _VELOCITY_S)
            self._velocity_x += weight * ((region.x - self._region.x) / step_s - self._velocity_x)
            self._velocity_y += weight * ((region.y - self._region.y) / step_s - self._velocity_y)
        self._region = region
        self._time = time


class Track:
    """One face, followed from frame to frame. It outlives a short gap, and shows another person after a cut.

    Attributes:
        landmarks: from the last frame in which it was seen.
        last_seen: the time of that frame, in seconds.
        is_visible: whether that is the newest frame.
        was_hidden: whether it was out of view in the frame before that one.
        given_points: the caller's own (478, 3) landmarks in that frame, if there were any.
        identity: whom it shows, or None if that is yet to be settled.
        switch_check: watches that it goes on showing them.
        identified_at: since when it has shown them, in seconds.
        has_moved: whether they have blinked, spoken or moved since then.
    """

    # `FaceTracker.update` sets these before anything reads them.
    crop: Image  # the grey face, upright
    face_features: FaceFeatures
    embedding: Floats  # from the last frame in which one was taken

    def __init__(self, landmarks: Landmarks, time: float) -> None:
        self.landmarks = landmarks
        self.last_seen = time
        self.is_visible = True
        self.was_hidden = True
        self.given_points: Floats | None = None
        self.motion = Motion(landmarks.region, time)

        self.identity: Identity | None = None
        self.switch_check: IdSwitchCheck | None = None
        self.identified_at = time
        self.has_moved = False
        self._first_landmarks = landmarks  # at `identified_at`

    @property
    def region(self) -> Region:
        """Where it was last seen."""
        return self.landmarks.region

    @property
    def is_broken(self) -> bool:
        """Whether the newest frame does not follow from the one before."""
        return self.switch_check is None or self.switch_check.is_broken

    def seems_to_continue(self) -> bool:
        """Whether, by the last check, it more likely than not shows its person in their old place."""
        if self.identity is None or self.switch_check is None:
            return False
        return self.switch_check.score >= 0 and self.identity.was_at(self.region)

    def move_to(self, landmarks: Landmarks, time: float) -> None:
        """Record where the face is in the newest frame."""
        self.landmarks = landmarks
        self.last_seen = time
        self.is_visible = True

    def rescale(self, across: float, down: float) -> None:
        """Carry its place over to a frame that is that many times as wide and as high."""
        x, y, side, angle = self.region
        region = Region(x * across, y * down, side * min(across, down), angle)
        self.landmarks = self.landmarks._replace(region=region)
        self.motion = Motion(region, self.last_seen)

    def identify(self, identity: Identity) -> None:
        """The track shows this person from the newest frame on."""
        identity.has_returned = identity.first_seen < self.last_seen
        self.identity = identity
        self.switch_check = IdSwitchCheck(identity, self.embedding, self.last_seen)
        self.identified_at = self.last_seen
        self.has_moved = False
        self._first_landmarks = self.landmarks

    def forget_identity(self) -> None:
        self.identity = None
        self.switch_check = None

    def note_movement(self) -> None:
        """Set `has_moved` if the newest frame shows a sign of life."""
        if self.has_moved:
            return
        first = self._first_landmarks
        has_shifted = self.region.distance(first.region) > _SHIFT_SIDES
        least_change_px = max(_GAP_CHANGE_SIZES * self.face_features.conditions.size, _LANDMARK_NOISE_PX)
        gap_changes = [abs(_gap_px(self.landmarks, *gap) - _gap_px(first, *gap)) for gap in _GAPS]
        self.has_moved = has_shifted or max(gap_changes) > least_change_px


def _gap_px(face: Landmarks, above: int, below: int) -> float:
    coordinate = face.points.item
    return math.hypot(coordinate(above, 0) - coordinate(below, 0), coordinate(above, 1) - coordinate(below, 1))
