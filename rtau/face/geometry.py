"""The head's rotation, and the shape of each side of the face once that rotation is taken out.

Lengths are in eye spans, the distance between the outer eye corners. The tables here are part of the feature set
`face-1`. Stored models and profiles depend on them, so they may not change.
"""

import math
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from rtau.face.anatomy import HEAD, both_sides, zone
from rtau.face.mesh import LANDMARKS
from rtau.kernels import kernel
from rtau.results import Floats

# Landmarks that expressions hardly move, on a mean face whose outer eye corners are 1 apart.
_MEAN_FACE = {
    33: (-0.5, -0.028, 0.03),
    263: (0.5, -0.028, 0.03),
    133: (-0.19, -0.011, -0.03),
    362: (0.19, -0.011, -0.03),
    168: (0, -0.085, -0.218),
    6: (0, -0.006, -0.27),
    197: (0, 0.07, -0.329),
    195: (0, 0.143, -0.393),
    5: (0, 0.221, -0.459),
    4: (0, 0.317, -0.489),
    10: (0, -0.641, -0.144),
    151: (0, -0.461, -0.195),
    127: (-0.794, 0.046, 0.602),
    356: (0.794, 0.046, 0.602),
    234: (-0.785, 0.215, 0.647),
    454: (0.785, 0.215, 0.647),
}
RIGID = np.array(list(_MEAN_FACE))
TEMPLATE = np.array(list(_MEAN_FACE.values())) - np.mean(list(_MEAN_FACE.values()), axis=0)
# (4, rigid): takes the rigid landmarks to their covariance with the template (3, 3), and to their centre.
_TO_MOMENTS = np.vstack([TEMPLATE.T / np.square(TEMPLATE).sum(), np.full(len(RIGID), 1 / len(RIGID))])

# fmt: off
_POINTS = [  # x, y and z
    9, 107, 66, 105, 63, 70, 55, 65, 52, 53, 46, 223, 33, 160, 159, 158, 157, 133, 153, 145, 144, 468, 230,
    2, 117, 119, 50, 205, 203, 206, 129, 64, 98,
    164, 0, 13, 14, 17, 18, 200, 199, 152, 216, 57, 61, 78, 185, 40, 39, 37, 81, 178, 146, 91, 181, 84,
    43, 202, 194, 149,
]
_OFFSETS = [  # x and y of the first landmark from the midpoint of the other two
    *[(point, 33, 133) for point in (107, 55, 105, 46, 160, 159, 158, 153, 145, 144, 468)],
    (159, 468, 468), (145, 468, 468),
    *[(point, 13, 14) for point in (61, 78, 57, 40, 37, 91, 84, 80, 88)],
    *[(point, 61, 291) for point in (0, 13, 14, 17, 200)],
]
_EYE = (159, 145)  # from lid to lid
_LIPS = (13, 14)  # from lip to lip
_MOUTH = (61, 291)  # from corner to corner
_UNCLIPPED = [
    _EYE, (158, 153), (160, 144), (107, 133), (55, 133), (159, 105), (159, 52), (70, 33), (46, 33), (55, 285),
    (107, 336), (159, 223), (230, 145), (50, 145), (129, 133), (129, 358), (61, 33), (61, 129), (61, 152), (81, 178),
    (80, 88), (82, 87), _MOUTH, _LIPS, (0, 13), (14, 17), (0, 17), (0, 2), (17, 152), (152, 2), (37, 82), (84, 87),
    (40, 91),
]
_DISTANCES = [  # between two landmarks, clipped to a range; no distance reaches 9
    *[(*pair, 0, 9) for pair in _UNCLIPPED],
    (*_EYE, 0, 0.04), (*_EYE, 0, 0.07), (*_EYE, 0, 0.1), (*_EYE, 0.12, 9),
    (*_LIPS, 0, 0.02), (*_LIPS, 0, 0.05), (*_LIPS, 0, 0.12), (*_MOUTH, 0.6, 9),
]
# fmt: on

_CENTRE = -1  # in place of a landmark: the centre of the fit
_LENGTH = 3  # in place of an axis: the line's length
_POSE_FEATURES = 4  # pitch, its square, yaw and its square, which come last


class _Line(NamedTuple):
    """One shape feature of the right side. It reads the line to `point` from the midpoint of two other landmarks."""

    point: int
    first: int
    second: int
    axis: int  # of the head, or `_LENGTH`
    limits: tuple[float, float] = (0, 0)  # of a length

    def mirrored(self) -> "_Line":
        """The same feature of the left side."""
        point, first, second = (end if end == _CENTRE else int(both_sides([end])[1, 0]) for end in self[:3])
        return self._replace(point=point, first=first, second=second)


def _list_lines() -> list[_Line]:
    lines = []
    for point in _POINTS:
        lines += [_Line(point, _CENTRE, _CENTRE, axis) for axis in range(3)]
    for point, first, second in _OFFSETS:
        lines += [_Line(point, first, second, axis) for axis in range(2)]
    for point, other, low, high in _DISTANCES:
        lines.append(_Line(point, other, other, _LENGTH, (low, high)))
    return lines


_RIGHT_LINES = _list_lines()
# (side, feature, 4): the three landmarks and the axis of each line.
LINES = np.array([[line[:4] for line in _RIGHT_LINES], [line.mirrored()[:4] for line in _RIGHT_LINES]])
_LIMITS = np.array([line.limits for line in _RIGHT_LINES], np.float64)
ZONES = [zone(line.point) for line in _RIGHT_LINES] + [HEAD] * _POSE_FEATURES  # of each of one side's features
YAW_COLUMN = len(ZONES) - 2


def length_column(point: int, other: int) -> int:
    """Where the unclipped distance between two landmarks is, among one side's features."""
    return _RIGHT_LINES.index(_Line(point, other, other, _LENGTH, (0, 9)))


def point_column(point: int) -> int:
    """Where `measure_shape` writes a landmark's x. Its y and z follow."""
    return 3 * _POINTS.index(point)


def offset_column(point: int) -> int:
    """Where `measure_shape` writes the x of a landmark's first offset. The y follows."""
    offset_points = [point for point, _, _ in _OFFSETS]
    return 3 * len(_POINTS) + 2 * offset_points.index(point)


class Alignment(NamedTuple):
    """The mean face, fitted to a face: landmarks ≈ size · rotation @ template + centre."""

    size: float  # pixels between the outer eye corners
    rotation: Floats  # (3, 3)
    centre: Floats  # (3,) pixels


def align(landmarks: Floats) -> Alignment:
    """The least-squares fit of the `TEMPLATE` to landmarks (478, 3) in pixels, by Kabsch's method."""
    moments = _TO_MOMENTS.dot(landmarks.take(RIGID, axis=0))
    singular_values, u, vt = cv2.SVDecomp(moments[:3])
    to_head = u.dot(vt)
    if cv2.determinant(to_head) < 0:  # a reflection
        singular_values[2] = -singular_values[2]
        vt[2] = -vt[2]
        to_head = u.dot(vt)
    size = max(sum(singular_values.ravel().tolist()), 1e-6)
    return Alignment(size, to_head.T.copy(), moments[3])


def measure_shape(landmarks: Floats, alignment: Alignment, out: Floats) -> None:
    """Write each side's shape features, in the order of `ZONES`, at the start of its row of `out` (2, D)."""
    _measure(landmarks, *alignment, LINES, _LIMITS, out)


def warm_up() -> None:
    """Load the kernel, so that no face waits for it."""
    landmarks = np.zeros((LANDMARKS, 3), np.float32)
    measure_shape(landmarks, align(landmarks), np.empty((2, len(ZONES)), np.float32))


@kernel
def _measure(
    landmarks: Floats,
    size: float,
    rotation: Floats,
    centre: Floats,
    lines: NDArray[np.int64],
    limits: Floats,
    out: Floats,
) -> None:
    """Read each of `lines` on the head's axes, and then the pose. The left side is written as its mirror image."""
    count = len(limits)
    for side in range(len(out)):
        flip = 1 - 2 * side  # the sign of x
        for feature in range(count):
            point = lines[side, feature, 0]
            first = lines[side, feature, 1]
            second = lines[side, feature, 2]
            axis = lines[side, feature, 3]
            value = 0.0
            for i in range(3):
                origin = centre[i] if first == _CENTRE else landmarks[first, i] / 2 + landmarks[second, i] / 2
                component = (landmarks[point, i] - origin) / size
                value += component * (component if axis == _LENGTH else rotation[i, axis])
            if axis == _LENGTH:
                value = math.sqrt(value)
                if value < limits[feature, 0]:
                    value = limits[feature, 0]
                elif value > limits[feature, 1]:
                    value = limits[feature, 1]
            out[side, feature] = flip * value if axis == 0 else value

        # The camera's axis as the head sees it, which does not depend on the roll.
        pitch = rotation[2, 1]
        yaw = flip * rotation[2, 0]
        for feature, pose in enumerate((pitch, pitch * pitch, yaw, yaw * yaw), count):
            out[side, feature] = pose
