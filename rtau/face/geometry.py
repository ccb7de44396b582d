"""The head's rotation, and the shape of each side of the face once that rotation is taken out."""

import math
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from rtau.face.anatomy import HEAD, both_sides, zone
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
_MOMENTS = np.vstack([TEMPLATE.T / np.square(TEMPLATE).sum(), np.full(len(RIGID), 1 / len(RIGID))])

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
_EYE, _LIPS, _MOUTH = (159, 145), (13, 14), (61, 291)
_PLAIN = [
    _EYE, (158, 153), (160, 144), (107, 133), (55, 133), (159, 105), (159, 52), (70, 33), (46, 33), (55, 285),
    (107, 336), (159, 223), (230, 145), (50, 145), (129, 133), (129, 358), (61, 33), (61, 129), (61, 152), (81, 178),
    (80, 88), (82, 87), _MOUTH, _LIPS, (0, 13), (14, 17), (0, 17), (0, 2), (17, 152), (152, 2), (37, 82), (84, 87),
    (40, 91),
]
_DISTANCES = [  # between two landmarks, clipped to a range
    *[(*pair, 0, 9) for pair in _PLAIN],
    (*_EYE, 0, 0.04), (*_EYE, 0, 0.07), (*_EYE, 0, 0.1), (*_EYE, 0.12, 9),
    (*_LIPS, 0, 0.02), (*_LIPS, 0, 0.05), (*_LIPS, 0, 0.12), (*_MOUTH, 0.6, 9),
]
# fmt: on

# Each value reads the line to a landmark from the midpoint of two others, or from the centre of the fit.
_CENTRE = -1
_LENGTH = 3  # in place of an axis
_READS = [  # the three landmarks on each side, and the axis
    *[([(point, _CENTRE, _CENTRE) for point in each], axis) for each in both_sides(_POINTS).T for axis in range(3)],
    *[(each, axis) for each in both_sides(_OFFSETS).swapaxes(0, 1) for axis in range(2)],
    *[(both_sides([first, second, second]), _LENGTH) for first, second, _, _ in _DISTANCES],
]
LINES = np.array([[[*points[side], axis] for points, axis in _READS] for side in range(2)])
_RANGES = np.array([(0, 0)] * (len(_READS) - len(_DISTANCES)) + [row[2:] for row in _DISTANCES], np.float64)
ZONES = [  # of each value that `measure_shape` writes: that of the first landmark that it reads
    *[zone(point) for point in _POINTS for _ in "xyz"],
    *[zone(point) for point, _, _ in _OFFSETS for _ in "xy"],
    *[zone(int(row[0])) for row in _DISTANCES],
    *[HEAD] * 4,
]
YAW_COLUMN = len(ZONES) - 2


def point_column(point: int) -> int:
    """Where `measure_shape` writes a landmark's x. Its y and z follow."""
    return 3 * _POINTS.index(point)


def offset_column(point: int) -> int:
    """Where it writes the x of a landmark's first offset. The y follows."""
    return 3 * len(_POINTS) + 2 * [row[0] for row in _OFFSETS].index(point)


class Alignment(NamedTuple):
    """landmarks ≈ size · rotation @ template + centre"""

    size: float  # pixels between the outer eye corners
    rotation: Floats  # (3, 3)
    centre: Floats  # (3,)


def align(landmarks: Floats) -> Alignment:
    """The least-squares fit of the `TEMPLATE`."""
    moments = _MOMENTS.dot(landmarks.take(RIGID, axis=0))
    values, left, right = cv2.SVDecomp(moments[:3])
    if cv2.determinant(inverse := left.dot(right)) < 0:  # a reflection
        values[2], right[2] = -values[2], -right[2]
        inverse = left.dot(right)
    return Alignment(max(sum(values.ravel().tolist()), 1e-6), inverse.T.copy(), moments[3])


def measure_shape(landmarks: Floats, alignment: Alignment, out: Floats) -> None:
    """Write each side's values, in the order of `ZONES`, at the start of its row of `out` (2, D)."""
    _measure(landmarks, *alignment, LINES, _RANGES, out)


@kernel
def _measure(
    landmarks: Floats,
    size: float,
    rotation: Floats,
    centre: Floats,
    lines: NDArray[np.int64],
    ranges: Floats,
    out: Floats,
) -> None:
    count = len(ranges)
    for side in range(len(out)):
        flip = 1 - 2 * side
        for at in range(count):
            point, first, second, axis = lines[side, at, 0], lines[side, at, 1], lines[side, at, 2], lines[side, at, 3]
            total = 0.0
            for i in range(3):
                origin = centre[i] if first == _CENTRE else landmarks[first, i] / 2 + landmarks[second, i] / 2
                part = (landmarks[point, i] - origin) / size
                total += part * (part if axis == _LENGTH else rotation[i, axis])
            if axis == _LENGTH:
                total, low, high = math.sqrt(total), ranges[at, 0], ranges[at, 1]
                total = low if total < low else high if total > high else total
            out[side, at] = total if axis else flip * total
        pitch, yaw = rotation[2, 1], flip * rotation[2, 0]  # the camera's axis as the head sees it, whatever the roll
        for at, value in enumerate((pitch, pitch * pitch, yaw, yaw * yaw), count):
            out[side, at] = value
