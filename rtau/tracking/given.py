"""Checking the landmarks that a caller brings from their own MediaPipe, in any of the forms that it gives them."""

from collections.abc import Sized
from typing import Any

import numpy as np

from rtau.errors import InputError
from rtau.results import Floats

_POINTS = 478
_POINTS_WITHOUT_IRISES = 468
_LEAST_WIDTH_PX = 3  # no face is narrower, so such landmarks are MediaPipe's shares of the image
_LEAST_DEPTH_WIDTHS = 0.05
_MAX_EXTENT_IMAGES = 8
_EXPECTED = f"a result of MediaPipe's Face Mesh or Face Landmarker, or an array of shape ({_POINTS}, 3) in pixels"


def parse_landmarks(landmarks: Any, width: int, height: int) -> list[Floats]:
    """(478, 3) float32 pixels for each face in whatever MediaPipe gave, or in an array of one face or several.

    Raises:
        InputError: if they are in no known form, or cannot be those of an image of that width and height.
    """
    for result_field in ("multi_face_landmarks", "face_landmarks"):
        landmarks = getattr(landmarks, result_field, landmarks)
    if landmarks is None:
        return []

    is_collection = isinstance(landmarks, Sized) and not isinstance(landmarks, str)
    if not is_collection and not hasattr(landmarks, "landmark"):
        raise InputError(f"landmarks is a {type(landmarks).__name__}; expected {_EXPECTED}")
    try:
        faces = [landmarks] if _is_one_face(landmarks) else landmarks
        arrays = [_as_array(face) for face in faces]
    except (TypeError, ValueError, AttributeError, LookupError):
        raise InputError(f"the landmarks are not lists of points with x, y and z; expected {_EXPECTED}") from None
    return [_in_pixels(points, width, height) for points in arrays]


def _is_one_face(landmarks: Any) -> bool:
    """Whether these are the points of one face, rather than a list of faces."""
    if hasattr(landmarks, "landmark"):
        return True
    if len(landmarks) == 0 or hasattr(landmarks[0], "landmark"):
        return False
    first = landmarks[0]
    return hasattr(first, "x") or bool(np.isscalar(first[0]))


def _as_array(face: Any) -> Floats:
    points = getattr(face, "landmark", face)
    if hasattr(points[0], "x"):
        points = [(point.x, point.y, point.z) for point in points]
    return np.array(points, np.float32, order="C")


def _in_pixels(points: Floats, width: int, height: int) -> Floats:
    _check_array(points)
    if np.ptp(points[:, 0]) < _LEAST_WIDTH_PX:
        points *= np.array([width, height, width], np.float32)
    _check_geometry(points, width, height)
    return points


def _check_array(points: Floats) -> None:
    if points.shape == (_POINTS_WITHOUT_IRISES, 3):
        raise InputError("the landmarks have 468 points and lack the irises; give FaceMesh refine_landmarks=True")
    if points.shape != (_POINTS, 3):
        raise InputError(f"a face's landmarks have shape {points.shape}; expected {_EXPECTED}")
    if not np.isfinite(points).all():
        raise InputError("the landmarks hold NaN or infinity; for a frame without a face, give an empty list")


def _check_geometry(points: Floats, width: int, height: int) -> None:
    if np.ptp(points[:, 2]) < _LEAST_DEPTH_WIDTHS * np.ptp(points[:, 0]):
        raise InputError("the landmarks are flat; z must be in pixels too, so multiply MediaPipe's by the width")
    x, y, _ = points.mean(axis=0).tolist()
    is_near_image = -width < x < 2 * width and -height < y < 2 * height
    is_huge = np.ptp(points) >= _MAX_EXTENT_IMAGES * max(width, height)
    if is_huge or not is_near_image:
        raise InputError(f"the landmarks lie far outside the {width}x{height} image; give those of this image")
