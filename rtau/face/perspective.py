"""From the picture to the camera's axes: x right, y down and z away, in millimetres.

The landmark network sees a crop, so it describes a face as if the camera pointed straight at it. The true camera
differs from that one by the turn from its axis to the line of sight.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rtau.results import Floats, Pose, Position

EYE_SPAN = 90.0  # mm between an adult's outer eye corners
_ORIGIN = np.array([0.0, 32.0, -9.0]) / EYE_SPAN  # OpenFace's, from the centre of the fit, on the head's axes


class Intrinsics(NamedTuple):
    """A pinhole, in pixels."""

    focal: float
    x: float  # where its axis meets the picture
    y: float

    @classmethod
    def of(cls, width: int, height: int, fov: float | None = None) -> "Intrinsics":
        """`fov` is in degrees across the width. Without it, the focal length is OpenFace's guess."""
        guess = (500 * width / 640 + 500 * height / 480) / 2
        return cls(guess if fov is None else width / 2 / math.tan(math.radians(fov) / 2), width / 2, height / 2)

    def sight(self, x: float, y: float) -> Floats:
        """(3, 3): the least rotation that takes the camera's axis to the line of sight through a pixel."""
        length = math.hypot(x - self.x, y - self.y, self.focal)
        a, b, c = (x - self.x) / length, (y - self.y) / length, self.focal / length
        k = 1 / (1 + c)
        return np.array([[1 - k * a * a, -k * a * b, a], [-k * a * b, 1 - k * b * b, b], [-a, -b, c]])


class Head(NamedTuple):
    """The mean face as it was fitted to the landmarks, and the camera that saw it."""

    rotation: Floats  # (3, 3), from the head's axes to those of the line of sight
    centre: Sequence[float]  # x, y and z in pixels, as the landmarks are
    size: float  # pixels between the outer eye corners
    camera: Intrinsics

    @property
    def sight(self) -> Floats:
        return self.camera.sight(*self.centre[:2])

    @property
    def pose(self) -> Pose:
        (xx, xy, xz), (_, _, yz), (_, _, zz) = self.sight.dot(self.rotation).tolist()
        return Pose(math.atan2(-yz, zz), math.atan2(xz, math.hypot(xx, xy)), math.atan2(-xy, xx))

    @property
    def position(self) -> Position:
        origin = self.centre + self.size * self.rotation @ _ORIGIN
        return Position(*self.in_space(origin[None])[0].tolist())

    def in_space(self, landmarks: Floats) -> Floats:
        """(n, 3) landmarks in millimetres, each on the line of sight through its own pixel."""
        focal, x, y = self.camera
        depth = EYE_SPAN / self.size * (focal + (landmarks - self.centre) @ self.sight[2])
        places = (landmarks - (x, y, 0.0)) * (depth / focal)[:, None]
        places[:, 2] = depth
        return places
