"""Where the irises, the lips and the jaw lie in the head. They are read from features, so a profile gives them too."""

from typing import NamedTuple

import numpy as np

from rtau.face import geometry
from rtau.face.feature_sets import sides_of
from rtau.face.features import SHAPE_FEATURES
from rtau.face.perspective import EYE_SPAN_MM
from rtau.results import Floats

_IRIS = 468
_NOSE_BASE = 2
_LIP_MIDLINE = (0, 13, 14, 17)
_CHIN = (152, 199, 200)

_LIP_PARALLAX_MM = 2.0  # the mesh's lips seem to slide by this much for each unit of the sine of the head's turn
_IRIS_HEIGHT_MM = 1.6  # above the eye's corners, on a level look


class Measures(NamedTuple):
    """Millimetres on the head's axes: towards the person's left, and down. Each is 0 on an ordinary resting face."""

    iris_left: float
    iris_down: float
    mouth_left: float
    jaw_left: float


def measure(features: Floats) -> Measures:
    """The measures of one face, from its features under any feature set."""
    by_side = _WEIGHTS_MM @ sides_of(features)[:, :SHAPE_FEATURES].T
    iris_left, iris_down, mouth_left, jaw_left = (by_side * _SIDE_SHARES).sum(axis=1).tolist()
    return Measures(iris_left, iris_down + _IRIS_HEIGHT_MM, mouth_left, jaw_left)


def _pick(column: int) -> Floats:
    """The weights that read one shape feature."""
    weights = np.zeros(SHAPE_FEATURES)
    weights[column] = 1
    return weights


def _sideways(points: tuple[int, ...]) -> Floats:
    """The weights that read how far the points' middle lies beside the base of the nose."""
    middle = np.mean([_pick(geometry.point_column(point)) for point in points], axis=0)
    return middle - _pick(geometry.point_column(_NOSE_BASE))


# A row for each measure, over one side's shape features, which are in eye spans.
_WEIGHTS_MM = EYE_SPAN_MM * np.array(
    [
        _pick(geometry.offset_column(_IRIS)),
        _pick(geometry.offset_column(_IRIS) + 1),
        _sideways(_LIP_MIDLINE) + _LIP_PARALLAX_MM / EYE_SPAN_MM * _pick(geometry.YAW_COLUMN),
        _sideways(_CHIN),
    ]
)
# Each measure is the mean of the two sides. The left side is a mirror image, so its sideways values change sign.
_SIDE_SHARES = np.array([[1, -1], [1, 1], [1, -1], [1, -1]]) / 2
