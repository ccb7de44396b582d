"""The one way from frames to observations, for live use, calibration, teaching, training and evaluation."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from rtau.face.acquaintance import Acquaintance
from rtau.face.clock import Clock
from rtau.face.features import Conditions, Describer, aligned_crop
from rtau.face.follower import Follower
from rtau.face.geometry import align
from rtau.face.given import GivenFaces
from rtau.face.perspective import Camera, Head
from rtau.face.picture import Picture, as_picture
from rtau.face.recipes import RECIPES
from rtau.face.roster import Attendance, Roster, Seat
from rtau.face.tracker import Mark
from rtau.face.watch import Sight
from rtau.results import Box, Floats, Frame, Image, Result


class Observation(NamedTuple):
    """One tracked face in one frame. It knows no model. One that was stored has only the first four fields."""

    id: int  # the person's
    changed: bool  # it does not follow from the last observation of them, if there was one
    features: Mapping[str, Floats]  # by the recipe's name
    conditions: Conditions
    head: Head = Head(np.eye(3), (0.0, 0.0, 0.0), 1.0, Camera(1.0, 0.0, 0.0))
    box: Box = Box(0, 0, 0, 0)
    landmarks: Floats = np.zeros((0, 3), np.float32)  # (478, 3) pixels
    crop: Image = np.zeros((0, 0), np.uint8)  # the grey face, upright
    baseline: int | None = None  # their id in the baseline that the observer was told to expect


class Observed(NamedTuple):
    """One frame, without its picture."""

    stamp: Result  # its number and times, and no faces yet
    now: float  # seconds on a clock that always advances
    fresh: bool  # it has nothing to do with the frame before
    faces: list[Observation]
    size: tuple[int, int] = (0, 0)  # width and height in pixels
    attendance: Attendance = Attendance()


class Observer:
    """Follows the faces of one video, and describes each under `recipes`. The other arguments are `Estimator`'s."""

    def __init__(
        self,
        recipes: Iterable[str] = (),
        max_faces: int = 1,
        roi: Box | None = None,
        mirrored: bool = False,
        color: str = "bgr",
        fov: float | None = None,
    ) -> None:
        self._recipes = [RECIPES[name] for name in recipes]
        self._mirrored, self._color, self._fov = mirrored, color, fov
        self._describers, self._clock = [Describer()], Clock()
        self._follower = Follower(max_faces, roi)
        self._given: GivenFaces | None = None
        self._max_faces, self._roi = max_faces, roi
        self._expected: Sequence[Acquaintance] = ()
        self._roster = Roster(max_faces)

    @property
    def known(self) -> list[Acquaintance]:
        """Everyone in this video so far."""
        return self._roster.known

    def expect(self, people: Sequence[Acquaintance]) -> None:
        """Before the first frame: the people whom another observer saw in the video's baseline."""
        self._expected = people

    def observe(self, frame: Frame, landmarks: object = None) -> Observed:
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
        camera, faces = Camera.of(width, height, self._fov), []
        for (track, mark, crop, described), face_id, changed, baseline in seats:
            if self._mirrored:
                described = described._replace(features=described.features[::-1].copy())
            features = {recipe.name: recipe.features(described, mark) for recipe in self._recipes}
            points, centre = mark.landmarks, described.centre
            if given:
                points = dict(followed)[track].landmarks
                centre = align(points).centre.tolist()
            head = Head(described.rotation, centre, described.conditions.size, camera)
            faces.append(
                Observation(face_id, changed, features, described.conditions, head, mark.box, points, crop, baseline)
            )
        stamp = Result(frame.number, frame.time, (), (), frame.source, frame.arrived, frame.dropped)
        return Observed(stamp, now, fresh, faces, (width, height), roster.attendance)

    def _refind(self, picture: Picture, tracked: bool, sight: Sight) -> Sight:
        mark = self._follower.refind(picture, sight.track) if tracked else None
        return self._sight(picture, sight.track, mark) if mark else sight

    def _sight(self, picture: Picture, track: int, mark: Mark) -> Sight:
        crop = aligned_crop(picture, mark.landmarks)
        try:
            describer = self._describers.pop()
        except IndexError:  # other threads have them
            describer = Describer()
        sight = Sight(track, mark, crop, describer.describe(crop, mark.landmarks))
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
