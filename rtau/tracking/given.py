"""Landmarks from the caller's own MediaPipe, in place of our tracking."""

from collections.abc import Sized
from typing import Any

import numpy as np

from rtau.errors import InputError
from rtau.face.landmarks import Landmarks
from rtau.face.mesh import Mesh
from rtau.face.picture import Picture
from rtau.face.region import Region
from rtau.limits import MAX_FACES
from rtau.results import Box, Floats
from rtau.tracking.face_tracker import REMEMBER_S, Followed
from rtau.tracking.landmark_tracker import fit_region

POINTS = 478
_SAME_TRACK = 0.5  # a face continues the nearest track within this `distance`
_EXPECTED = f"a result of MediaPipe's Face Mesh or Face Landmarker, or an array of shape ({POINTS}, 3) in pixels"


def as_landmarks(given: Any, width: int, height: int) -> list[Floats]:
    """(478, 3) float32 pixels for each face in whatever MediaPipe gave, or in an array of one face or several."""
    for field in ("multi_face_landmarks", "face_landmarks"):
        given = getattr(given, field, given)
    if given is None:
        return []
    if not hasattr(given, "landmark") and (isinstance(given, str) or not isinstance(given, Sized)):
        raise InputError(f"landmarks is a {type(given).__name__}; expected {_EXPECTED}")
    try:
        one = hasattr(given, "landmark") or (len(given) > 0 and _is_point(given[0]))
        faces = [_coordinates(face) for face in ([given] if one else given)]
    except (TypeError, ValueError, AttributeError, LookupError):
        raise InputError(f"the landmarks are not lists of points with x, y and z; expected {_EXPECTED}") from None
    return [_in_pixels(points, width, height) for points in faces]


def _is_point(item: Any) -> bool:
    return hasattr(item, "x") or (not hasattr(item, "landmark") and np.isscalar(item[0]))


def _coordinates(face: Any) -> Floats:
    points = getattr(face, "landmark", face)
    if hasattr(points[0], "x"):
        points = [(point.x, point.y, point.z) for point in points]
    return np.array(points, np.float32, order="C")


def _in_pixels(points: Floats, width: int, height: int) -> Floats:
    if points.shape == (468, 3):
        raise InputError("the landmarks have 468 points and lack the irises; give FaceMesh refine_landmarks=True")
    if points.shape != (POINTS, 3):
        raise InputError(f"a face's landmarks have shape {points.shape}; expected {_EXPECTED}")
    if not np.isfinite(points).all():
        raise InputError("the landmarks hold NaN or infinity; for a frame without a face, give an empty list")
    if np.ptp(points[:, 0]) < 3:  # no face is so few pixels wide, so these are MediaPipe's shares of the image
        points *= np.array([width, height, width], np.float32)
    if np.ptp(points[:, 2]) < 0.05 * np.ptp(points[:, 0]):
        raise InputError("the landmarks are flat; z must be in pixels too, so multiply MediaPipe's by the width")
    x, y, _ = points.mean(axis=0).tolist()
    if not (-width < x < 2 * width and -height < y < 2 * height and np.ptp(points) < 8 * max(width, height)):
        raise InputError(f"the landmarks lie far outside the {width}x{height} image; give those of this image")
    return points


class GivenFaces:
    """Gives tracks to the faces in `roi`, the largest first."""

    def __init__(self, roi: Box | None) -> None:
        self._roi = roi
        self._mesh = Mesh()
        self.reset()

    def reset(self) -> None:
        self._last: dict[int, tuple[Region, float]] = {}  # where and when each track was seen
        self._next = -1  # downwards, so that none is also one of the follower's

    def follow(self, picture: Picture, time: float, given: Any) -> list[Followed]:
        height, width = picture.pixels.shape[:2]
        found = [(points, *fit_region(points)) for points in as_landmarks(given, width, height)]
        found = sorted((face for face in found if face[2].within(self._roi)), key=lambda face: -face[2].side)
        self._last = {track: last for track, last in self._last.items() if time - last[1] <= REMEMBER_S}
        free, followed = {track: region for track, (region, _) in self._last.items()}, []
        for points, box, region in found[:MAX_FACES]:
            track = min(free, key=lambda track: region.distance(free[track]), default=0)
            if not free or region.distance(free[track]) > _SAME_TRACK:
                track, self._next = self._next, self._next - 1
            free.pop(track, None)
            self._last[track] = region, time
            followed.append(Followed(track, Landmarks(points, box, region, np.zeros(0, np.float32), np.inf)))
        return followed

    def refit(self, picture: Picture, mark: Landmarks) -> Landmarks:
        """Our own mesh's mark in the same place, as the features need its activations."""
        if fit := self._mesh.fit(picture, mark.region, -np.inf):
            return Landmarks(fit.landmarks, mark.box, mark.region, fit.activations, fit.presence)
        return mark
