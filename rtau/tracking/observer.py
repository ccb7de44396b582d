"""The one way from frames to observations, for live use, calibration, teaching, training and evaluation."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from rtau.face.feature_sets import FEATURE_SETS
from rtau.face.features import FeatureExtractor, ImageConditions, aligned_crop
from rtau.face.geometry import align
from rtau.face.landmarks import Landmarks
from rtau.face.perspective import Head, Intrinsics
from rtau.face.picture import Picture, as_picture
from rtau.results import Box, Floats, Frame, Image, Result
from rtau.tracking.clock import Clock
from rtau.tracking.face_tracker import FaceTracker
from rtau.tracking.given import GivenFaces
from rtau.tracking.id_switch import TrackedFace
from rtau.tracking.identity import Identity
from rtau.tracking.selection import Roster, Seat, SelectionStatus


class Observation(NamedTuple):
    """One tracked face in one frame. It knows no model. One that was stored has only the first four fields."""

    id: int  # the person's
    changed: bool  # it does not follow from the last observation of them, if there was one
    features: Mapping[str, Floats]  # by the recipe's name
    conditions: ImageConditions
    head: Head = Head(np.eye(3), (0.0, 0.0, 0.0), 1.0, Intrinsics(1.0, 0.0, 0.0))
    box: Box = Box(0, 0, 0, 0)
    landmarks: Floats = np.zeros((0, 3), np.float32)  # (478, 3) pixels
    crop: Image = np.zeros((0, 0), np.uint8)  # the grey face, upright
    neutral_id: int | None = None  # their id in the baseline that the observer was told to expect


class ObservedFrame(NamedTuple):
    """One frame, without its picture."""

    stamp: Result  # its number and times, and no faces yet
    now: float  # seconds on a clock that always advances
    fresh: bool  # it has nothing to do with the frame before
    faces: list[Observation]
    size: tuple[int, int] = (0, 0)  # width and height in pixels
    selection: SelectionStatus = SelectionStatus()


class Observer:
    """Follows the faces of one video, and describes each by `feature_sets`. The other arguments are `Estimator`'s."""

    def __init__(
        self,
        feature_sets: Iterable[str] = (),
        max_faces: int = 1,
        roi: Box | None = None,
        mirrored: bool = False,
        color: str = "bgr",
        fov: float | None = None,
    ) -> None:
        self._feature_sets = [FEATURE_SETS[name] for name in feature_sets]
        self._mirrored, self._color, self._fov = mirrored, color, fov
        self._describers, self._clock = [FeatureExtractor()], Clock()
        self._follower = FaceTracker(max_faces, roi)
        self._given: GivenFaces | None = None
        self._max_faces, self._roi = max_faces, roi
        self._expected: Sequence[Identity] = ()
        self._roster = Roster(max_faces)

    @property
    def known(self) -> list[Identity]:
        """Everyone in this video so far."""
        return self._roster.known

    def expect(self, people: Sequence[Identity]) -> None:
        """Before the first frame: the people whom another observer saw in the video's baseline."""
        self._expected = people

    def observe(self, frame: Frame, landmarks: object = None) -> ObservedFrame:
        """`landmarks` are the caller's own, as `Estimator.update` takes them."""
        picture = as_picture(frame.image, self._color)
        if fresh := self._clock.tick(frame.time, bool(frame.source)):
            self._follower.reset()
            if self._given:
                self._given.reset()
            self._roster = Roster(self._max_faces, self._expected)
        now, roster, given = self._clock.now, self._roster, None
        if landmarks is None:
            followed = self._follower.follow(picture, now, roster.search)
        else:
            given = self._given = self._given or GivenFaces(self._roi)
            followed = given.follow(picture, now, landmarks)
        marks = followed
        if given:
            marks = [
                each if each.track in roster.search.idle else each._replace(mark=given.refit(picture, each.mark))
                for each in followed
            ]
        sights = self._follower.cores.map(lambda each: self._sight(picture, *each), marks)
        if frame.source:  # an image on its own has nobody to be told from
            seats = [Seat(sight, at, True) for at, sight in enumerate(sights[: self._max_faces])]
        else:
            seats = roster.call(picture, now, sights, partial(self._refind, picture, given is None))
        height, width = picture.pixels.shape[:2]
        camera, faces = Intrinsics.of(width, height, self._fov), []
        for (track, mark, crop, described), face_id, changed, neutral_id in seats:
            if self._mirrored:
                described = described._replace(features=described.features[::-1].copy())
            features = {feature_set.name: feature_set.features(described, mark) for feature_set in self._feature_sets}
            points, centre = mark.landmarks, described.centre
            if given:
                points = dict(followed)[track].landmarks
                centre = align(points).centre.tolist()
            head = Head(described.rotation, centre, described.conditions.size, camera)
            faces.append(
                Observation(face_id, changed, features, described.conditions, head, mark.box, points, crop, neutral_id)
            )
        stamp = Result(frame.number, frame.time, (), (), frame.source, frame.arrived, frame.dropped)
        return ObservedFrame(stamp, now, fresh, faces, (width, height), roster.selection)

    def _refind(self, picture: Picture, tracked: bool, sight: TrackedFace) -> TrackedFace:
        mark = self._follower.refind(picture, sight.track) if tracked else None
        return self._sight(picture, sight.track, mark) if mark else sight

    def _sight(self, picture: Picture, track: int, mark: Landmarks) -> TrackedFace:
        crop = aligned_crop(picture, mark.landmarks)
        try:
            describer = self._describers.pop()
        except IndexError:  # other threads have them
            describer = FeatureExtractor()
        sight = TrackedFace(track, mark, crop, describer.describe(crop, mark.landmarks))
        self._describers.append(describer)
        return sight

    def reset(self) -> None:
        """The next frame begins another video."""
        self._clock, self._expected = Clock(), ()

    def close(self) -> None:
        self._roster, self._expected = Roster(self._max_faces), ()
        self._follower.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
