"""The one way from frames to observations, for live use, calibration, teaching, training and evaluation."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np

from rtau.face.feature_sets import FEATURE_SETS
from rtau.face.features import ImageConditions
from rtau.face.geometry import align
from rtau.face.perspective import Head, Intrinsics
from rtau.face.picture import as_picture
from rtau.results import Box, Floats, Frame, Image, Result
from rtau.tracking.clock import RESTART_S, Clock
from rtau.tracking.face_tracker import FaceTracker
from rtau.tracking.given import parse_landmarks
from rtau.tracking.identity import Identity
from rtau.tracking.jumps import JumpDetector
from rtau.tracking.selection import SelectionStatus
from rtau.tracking.track import Track


class Observation(NamedTuple):
    """One tracked face in one frame. It knows no model. One that was stored has only the first four fields."""

    id: int  # the person's
    is_discontinuous: bool  # it does not follow from the last observation of them, if there was one
    features: Mapping[str, Floats]  # by the feature set's name
    conditions: ImageConditions
    head: Head = Head(np.eye(3), (0.0, 0.0, 0.0), 1.0, Intrinsics(1.0, 0.0, 0.0))
    box: Box = Box(0, 0, 0, 0)
    landmarks: Floats = np.zeros((0, 3), np.float32)  # (478, 3) pixels
    crop: Image = np.zeros((0, 0), np.uint8)  # the grey face, upright
    neutral_id: int | None = None  # as `Identity.neutral_id`, if the observer was told to expect them
    time: float = 0.0  # `ObservedFrame.clock_time`
    has_jumped: bool = False  # its picture has no time, and is so unlike the last that it may be another photograph
    person: str = ""  # the name of the person in whose part of the frame it is, if people are named
    picture: Box | None = None  # that part. `box`, `landmarks` and `head` then take it for the whole picture

    @property
    def is_cut(self) -> bool:
        """Whether it is cut off from the person's last observation, however recent that was."""
        return self.is_discontinuous or self.has_jumped

    def follows_on(self, last_time: float) -> bool:
        """Whether it continues from the person's observation at `last_time`, with no cut and no long gap."""
        return not self.is_cut and self.time - last_time <= RESTART_S


class ObservedFrame(NamedTuple):
    """What was observed in one frame, without its picture."""

    empty_result: Result  # its number and times, and no faces yet
    clock_time: float  # seconds on a clock that always advances
    starts_afresh: bool  # it has nothing to do with the frame before
    faces: list[Observation]  # in order of id
    size: tuple[int, int] = (0, 0)  # width and height in pixels
    selection: SelectionStatus = SelectionStatus()
    is_timed: bool = True  # False if its time only counts the frames, so that there is nothing to smooth by

    @property
    def is_separate_image(self) -> bool:
        """Whether it is a picture on its own, and no frame of a video."""
        return bool(self.empty_result.source)


class Observer:
    """Tracks the faces of one video, and gives the features of each.

    Args:
        feature_sets: the names of the feature sets to compute.
        max_faces: how many people are read at once, at most.
        roi: only faces whose centres lie in this box count.
        mirrored: whether the frames are mirror images, so that the sides of each face are swapped back.
        color: the order of the frames' channels, "bgr" or "rgb".
        fov: the camera's field of view, as `Estimator` takes it.
        on_camera_axes: as `Head.on_camera_axes`.
    """

    def __init__(
        self,
        feature_sets: Iterable[str] = (),
        max_faces: int = 1,
        roi: Box | None = None,
        mirrored: bool = False,
        color: str = "bgr",
        fov: float | None = None,
        on_camera_axes: bool = False,
    ) -> None:
        self._feature_sets = [FEATURE_SETS[name] for name in feature_sets]
        self._mirrored = mirrored
        self._color = color
        self._fov = fov
        self._on_camera_axes = on_camera_axes
        self._clock = Clock()
        self._jumps = JumpDetector()
        self._tracker = FaceTracker(max_faces, roi)
        self._expected: Sequence[Identity] = ()

    @property
    def identities(self) -> list[Identity]:
        """Everyone who is remembered from this video so far."""
        return self._tracker.gallery.identities

    def expect(self, identities: Sequence[Identity]) -> None:
        """Before the first frame: the people whom another observer saw where it took this video's neutral."""
        self._expected = identities

    def observe(self, frame: Frame, landmarks: object = None, is_timed: bool = True) -> ObservedFrame:
        """The faces to read in the next frame.

        Args:
            frame: the next of the video, or a separate image.
            landmarks: the caller's own, as `Estimator.update` takes them.
            is_timed: as `ObservedFrame.is_timed`. If not, the frame may also be an unrelated photograph.
        """
        picture = as_picture(frame.image, self._color)
        height, width = picture.pixels.shape[:2]
        camera = Intrinsics.of(width, height, self._fov)
        given = None if landmarks is None else parse_landmarks(landmarks, width, height)

        is_separate_image = bool(frame.source)
        starts_afresh = self._clock.tick(frame.time, independent=is_separate_image)
        now = self._clock.now
        if starts_afresh:
            self._tracker.reset(self._expected)

        faces = []
        if is_separate_image:
            for face_id, track in enumerate(self._tracker.find_faces(picture, given)):
                faces.append(self._observation(track, camera, face_id, is_discontinuous=True))
        else:
            has_jumped = not (is_timed or starts_afresh) and self._jumps.has_jumped(picture)
            if has_jumped:
                targets, starts_afresh = self._tracker.update_after_jump(picture, now, given)
            else:
                targets = self._tracker.update(picture, now, given)
            if not is_timed:
                self._jumps.remember(picture, [track.region for track in targets.values()])
            faces = [self._observation_of(identity, track, camera, has_jumped) for identity, track in targets.items()]

        empty_result = Result(
            frame.number, frame.time, (), source=frame.source, arrived=frame.arrived, dropped=frame.dropped
        )
        return ObservedFrame(empty_result, now, starts_afresh, faces, (width, height), self._tracker.status, is_timed)

    def reset(self) -> None:
        """The next frame begins another video."""
        self._clock = Clock()
        self._expected = ()

    def close(self) -> None:
        """Forget everyone, and let go of the networks and the threads."""
        self._expected = ()
        self._tracker.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _observation_of(self, target: Identity, track: Track, camera: Intrinsics, has_jumped: bool) -> Observation:
        assert target.id is not None  # every target has one
        is_discontinuous = track.identified_at == self._clock.now
        return self._observation(track, camera, target.id, is_discontinuous, target.neutral_id, has_jumped)

    def _observation(
        self,
        track: Track,
        camera: Intrinsics,
        face_id: int,
        is_discontinuous: bool,
        neutral_id: int | None = None,
        has_jumped: bool = False,
    ) -> Observation:
        face = track.face_features
        if self._mirrored:
            face = face._replace(features=face.features[::-1].copy())

        if track.given_points is None:
            points = track.landmarks.points
            centre = face.centre
        else:
            points = track.given_points
            centre = align(points).centre.tolist()

        return Observation(
            id=face_id,
            is_discontinuous=is_discontinuous,
            features={
                feature_set.name: feature_set.features(face, track.landmarks) for feature_set in self._feature_sets
            },
            conditions=face.conditions,
            head=Head(face.rotation, centre, face.conditions.size, camera, self._on_camera_axes),
            box=track.landmarks.box,
            landmarks=points,
            crop=track.crop,
            neutral_id=neutral_id,
            time=self._clock.now,
            has_jumped=has_jumped,
        )
