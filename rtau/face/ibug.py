"""The 68 points of iBUG's scheme, from MediaPipe's 478."""

import numpy as np

from rtau.face.perspective import Head
from rtau.results import Floats

# Each point is a landmark, or lies halfway between two.
_POINTS = """
    127 234 93/132 132/58 58/172 136 150/149 176/148 152 400/377 379/378 365 288/397 361/288 323/361 454 356
    70 63 105 66 107  336 296 334 293 300
    168 6/197 195/5 4  98 97 2 326 327
    33 160 158 133 153 144  362 385 387 263 373 380
    61 40/39 37 0 267 270/269 291 321/405 314 17 84 91/181  78 81/82 13 311/312 308 402/317 14 178/87
"""
_ENTRIES = [point.split("/") for point in _POINTS.split()]
_PAIRS = np.array([(entry[0], entry[-1]) for entry in _ENTRIES], int)  # (68, 2)

# Each row runs from the rim of the mesh forwards over the cheek: the picture's left side, then its right.
# fmt: off
_CHEEKS = np.array([
    [[127, 34, 143, 35], [234, 227, 116, 111], [93, 137, 123, 50], [132, 177, 147, 187], [58, 215, 213, 192],
     [172, 138, 135, 214], [136, 135, 210, 202], [150, 169, 210, 211], [149, 170, 211, 204]],
    [[356, 264, 372, 265], [454, 447, 345, 340], [323, 366, 352, 280], [361, 401, 376, 411], [288, 435, 433, 416],
     [397, 367, 364, 434], [365, 364, 430, 422], [379, 394, 430, 431], [378, 395, 431, 424]],
])
# fmt: on
_OUTWARDS = np.array([-1.0, 1.0])[:, None, None]  # along the head's x, on each of those sides
_RIM_HEAD_START_EYE_SPANS = np.array([0.03, 0, 0, 0])  # keeps the jaw on the rim of a face that is seen from the front
_SOFTNESS_EYE_SPANS = 0.012  # lets a point slide from one landmark to the next, not jump


def ibug_points(landmarks: Floats, head: Head) -> Floats:
    """The 68 points (68, 3) of the landmarks (478, 3), in pixels.

    On a turned face the far jaw follows the visible outline, not the rim that the cheek hides.
    """
    outlined = landmarks.astype(np.float64)
    outlined[_CHEEKS[..., 0]] = _outermost(landmarks.take(_CHEEKS, axis=0), head)
    first, second = outlined.take(_PAIRS.T, axis=0)
    return (first + second) / 2


def _outermost(cheeks: Floats, head: Head) -> Floats:
    """(side, row, 3): the point of each row of `cheeks` (side, row, 4, 3) that reaches furthest out, by a softmax."""
    along_eyes = cheeks[..., :2] @ head.rotation[:2, 0]
    reach = _OUTWARDS * along_eyes / head.size + _RIM_HEAD_START_EYE_SPANS
    weights = np.exp((reach - reach.max(axis=2, keepdims=True)) / _SOFTNESS_EYE_SPANS)[..., None]
    return (weights * cheeks).sum(axis=2) / weights.sum(axis=2)
