"""The head's rotation, and the shape of each side of the face once that rotation is taken out."""

import math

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
CENTRE = np.bincount(RIGID, minlength=478).astype(np.float32) / len(RIGID)  # each landmark's weight in the fit's centre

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

TABLES = (
    both_sides(_POINTS),
    both_sides(_OFFSETS),
    both_sides([row[:2] for row in _DISTANCES]),
    np.array([row[2:] for row in _DISTANCES], np.float64),
)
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


@kernel
def align(landmarks: Floats, rigid: NDArray[np.int64], template: Floats, rotation: Floats, aligned: Floats) -> float:
    """Fit landmarks ≈ size · rotation @ template + centre, and undo that in `aligned`. Returns the size in pixels."""
    x = y = z = 0.0
    for point in rigid:
        x, y, z = x + landmarks[point, 0], y + landmarks[point, 1], z + landmarks[point, 2]
    x, y, z = x / len(rigid), y / len(rigid), z / len(rigid)
    spread = 0.0
    for i in range(3):
        for j in range(3):
            total = 0.0
            for k in range(len(rigid)):
                total += landmarks[rigid[k], i] * template[k, j]
            rotation[i, j] = total
        for k in range(len(rigid)):
            spread += template[k, i] ** 2
    size = max(_keep_rotation(rotation) / spread, 1e-6)
    for point in range(len(landmarks)):
        across, down, away = landmarks[point, 0] - x, landmarks[point, 1] - y, landmarks[point, 2] - z
        for j in range(3):
            aligned[point, j] = (across * rotation[0, j] + down * rotation[1, j] + away * rotation[2, j]) / size
    return size


@kernel
def _keep_rotation(matrix: Floats) -> float:
    """Replace M = R S by its rotation R, by Newton's M ← (M + M⁻ᵀ) / 2. Returns the trace of S."""
    a, b, c = matrix[0, 0], matrix[0, 1], matrix[0, 2]
    d, e, f = matrix[1, 0], matrix[1, 1], matrix[1, 2]
    g, h, i = matrix[2, 0], matrix[2, 1], matrix[2, 2]
    for _ in range(6):
        det = max(abs(a * (e * i - f * h) + b * (f * g - d * i) + c * (d * h - e * g)), 1e-30)
        own, inverse = 0.5 / det ** (1 / 3), 0.5 / det ** (2 / 3)  # at a determinant of 1 it converges fastest
        a, b, c, d, e, f, g, h, i = (
            own * a + inverse * (e * i - f * h),
            own * b + inverse * (f * g - d * i),
            own * c + inverse * (d * h - e * g),
            own * d + inverse * (c * h - b * i),
            own * e + inverse * (a * i - c * g),
            own * f + inverse * (b * g - a * h),
            own * g + inverse * (b * f - c * e),
            own * h + inverse * (c * d - a * f),
            own * i + inverse * (a * e - b * d),
        )
    trace = 0.0
    for index, value in enumerate((a, b, c, d, e, f, g, h, i)):
        trace += value * matrix[index // 3, index % 3]
        matrix[index // 3, index % 3] = value
    return trace


@kernel
def measure_shape(
    aligned: Floats,
    rotation: Floats,
    points: NDArray[np.int64],
    offsets: NDArray[np.int64],
    distances: NDArray[np.int64],
    ranges: Floats,
    out: Floats,
) -> None:
    """Write each side's values, in the order of `ZONES`, at the start of its row of `out` (2, D)."""
    for side in range(2):
        flip, at = 1 - 2 * side, 0
        for point in points[side]:
            out[side, at] = flip * aligned[point, 0]
            out[side, at + 1] = aligned[point, 1]
            out[side, at + 2] = aligned[point, 2]
            at += 3
        for k in range(offsets.shape[1]):
            point, first, second = offsets[side, k, 0], offsets[side, k, 1], offsets[side, k, 2]
            out[side, at] = flip * (aligned[point, 0] - (aligned[first, 0] + aligned[second, 0]) / 2)
            out[side, at + 1] = aligned[point, 1] - (aligned[first, 1] + aligned[second, 1]) / 2
            at += 2
        for k in range(distances.shape[1]):
            squares = 0.0
            for axis in range(3):
                squares += (aligned[distances[side, k, 0], axis] - aligned[distances[side, k, 1], axis]) ** 2
            out[side, at] = min(max(math.sqrt(squares), ranges[k, 0]), ranges[k, 1])
            at += 1
        pitch, yaw = rotation[2, 1], flip * rotation[2, 0]  # the camera's axis as the head sees it, whatever the roll
        out[side, at], out[side, at + 1], out[side, at + 2], out[side, at + 3] = pitch, pitch**2, yaw, yaw**2
