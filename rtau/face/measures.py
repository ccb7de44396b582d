"""Where the irises, the lips and the jaw lie in the head. They are read from features, so a profile gives them too."""

from typing import NamedTuple

import numpy as np

from rtau.face import geometry
from rtau.face.feature_sets import sides_of
from rtau.face.perspective import EYE_SPAN
from rtau.results import Floats


class Measures(NamedTuple):
    """Millimetres on the head's axes: towards the person's left, and down. Each is 0 on an ordinary resting face."""

    iris_left: float
    iris_down: float
    mouth_left: float
    jaw_left: float


def _row(*terms: tuple[int, float]) -> Floats:
    row = np.zeros(len(geometry.ZONES))
    for column, weight in terms:
        row[column] += weight
    return row


def _sideways(points: tuple[int, ...]) -> Floats:
    """Of the points' middle, from the base of the nose."""
    return _row(*[(geometry.point_column(point), 1 / len(points)) for point in points], (geometry.point_column(2), -1))


_IRIS = geometry.offset_column(468)
_LIP_PARALLAX = 2.0 / EYE_SPAN  # the mesh's lips seem to slide by this much as the head turns
_IRIS_HEIGHT = 1.6  # mm above the eye's corners, on a level look
_ROWS = EYE_SPAN * np.array(
    [
        _row((_IRIS, 1)),
        _row((_IRIS + 1, 1)),
        _sideways((0, 13, 14, 17)) + _row((geometry.YAW_COLUMN, _LIP_PARALLAX)),
        _sideways((152, 199, 200)),
    ]
)
_SIDES = np.array([[1, -1], [1, 1], [1, -1], [1, -1]]) / 2  # the left side's row is a mirror image


def measure(features: Floats) -> Measures:
    """`features`: one face's, under any recipe."""
    iris_left, iris_down, mouth, jaw = (_ROWS @ sides_of(features)[:, : _ROWS.shape[1]].T * _SIDES).sum(axis=1).tolist()
    return Measures(iris_left, iris_down + _IRIS_HEIGHT, mouth, jaw)
