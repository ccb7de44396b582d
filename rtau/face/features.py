"""The one feature function, for training and live use: a face's landmarks and pixels in, a row for each side out."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from rtau.face import appearance, geometry, mesh
from rtau.face.picture import Picture
from rtau.face.region import Region
from rtau.kernels import compiling_elsewhere
from rtau.results import Floats, Image

ZONES = np.array(geometry.ZONES + appearance.ZONES)  # the zone of the face that each feature describes
FEATURES = len(ZONES)
SHAPE_FEATURES = len(geometry.ZONES)  # these come first

_EYE_CORNERS = np.array([33, 133, 362, 263])
_EYE_DISTANCE, _EYE_HEIGHT = 44, 38  # pixels of the crop: between the eyes' centres, and from its top


class ImageConditions(NamedTuple):
    """How well the face could be seen."""

    size: float  # pixels between the outer eye corners
    turn: float  # radians between the face's direction and the line of sight
    contrast: float  # the standard deviation of its grey levels, which run 0-255
    sharpness: float  # fine detail as a share of the edges


class FaceFeatures(NamedTuple):
    features: Floats  # (2, FEATURES) float32: the person's right side, then the left as if mirrored
    rotation: Floats  # (3, 3), from the head's axes to those of the line of sight
    conditions: ImageConditions
    centre: list[float]  # of the head, in pixels


def crop_region(landmarks: Floats) -> Region:
    """Level with the eyes, and sized by their distance in three dimensions, so that a turn of the head is no zoom."""
    (ax, ay, az), (bx, by, bz), (cx, cy, cz), (dx, dy, dz) = landmarks.take(_EYE_CORNERS, axis=0).tolist()
    across, down, away = cx + dx - ax - bx, cy + dy - ay - by, cz + dz - az - bz
    step, angle = max(math.hypot(across, down, away), 1.0) / 2 / _EYE_DISTANCE, math.atan2(down, across)
    drop = step * (appearance.SIZE / 2 - _EYE_HEIGHT)
    x, y = (ax + bx + cx + dx) / 4 - drop * math.sin(angle), (ay + by + cy + dy) / 4 + drop * math.cos(angle)
    return Region(x, y, step * appearance.SIZE, angle)


def aligned_crop(picture: Picture, landmarks: Floats) -> Image:
    """The grey face, upright: all that the features read of the picture."""
    return crop_region(landmarks).cut(picture.pixels, appearance.SIZE, picture.to_grey, even=True)


class FeatureExtractor:
    """Holds the kernels' scratch arrays, so each thread needs its own."""

    def __init__(self) -> None:
        self._appearance = appearance.Appearance()
        self.describe(np.zeros((appearance.SIZE,) * 2, np.uint8), np.zeros((478, 3), np.float32))  # loads the kernels

    def describe(self, crop: Image, landmarks: Floats) -> FaceFeatures:
        """`crop` is the `aligned_crop` for the landmarks, which are (478, 3) float32 pixels."""
        features = np.empty((2, FEATURES), np.float32)
        size, rotation, centre = alignment = geometry.align(landmarks)
        geometry.measure_shape(landmarks, alignment, features)
        seen = self._appearance.read(crop, crop_region(landmarks), landmarks, SHAPE_FEATURES, features)
        zx, zy, zz = rotation[2].tolist()
        return FaceFeatures(
            features, rotation, ImageConditions(size, math.atan2(math.hypot(zx, zy), zz), *seen), centre.tolist()
        )


@contextmanager
def compiling_kernels() -> Iterator[None]:
    """Load the kernels that read a face. On the first run, another process compiles half of them during the block."""
    with compiling_elsewhere(appearance.rehearse, appearance.read_spots):
        yield
        mesh.rehearse()
        landmarks = np.zeros((478, 3), np.float32)
        geometry.measure_shape(landmarks, geometry.align(landmarks), np.empty((2, FEATURES), np.float32))
