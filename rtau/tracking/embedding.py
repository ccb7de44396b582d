"""Embeddings: vectors that describe what one face looks like in one frame, for telling people apart.

No result holds one, and no file that outlasts a dashboard's tab. `scripts/verifier.py` fits the weights.
"""

import math
from collections.abc import Mapping
from functools import cache

import cv2
import numpy as np

from rtau.assets import VERIFIER_WEIGHTS
from rtau.face.anatomy import BROWS, CHEEKS, EYES, MOUTH
from rtau.face.features import ZONES, ImageConditions, crop_region
from rtau.face.picture import Picture
from rtau.kernels import kernel
from rtau.results import Floats, Image

# The whole face and three parts of it, so that what a hand leaves bare still counts.
_PART_ZONES = ([BROWS, EYES, CHEEKS, MOUTH], [BROWS, EYES], [CHEEKS], [MOUTH])
PART_FEATURES = [np.flatnonzero(np.isin(ZONES, zones)) for zones in _PART_ZONES]  # the indices of each one's features
PART_AXES = (192, 64, 64, 64)  # how many axes each is projected on
WHOLE_FACE = 0
SMALL_PARTS = (1, 2, 3)

# The picture of the head is cut into blocks, three across and four down.
_HEAD_PX = 64
_HEAD_COLUMNS = slice(8, 56)  # the middle three quarters of its width
_BLOCK_PX = 8  # across a block, once the picture is halved
_BLOCK_COLUMNS = 3
_BLOCK_ROWS = 4
BLOCKS = _BLOCK_COLUMNS * _BLOCK_ROWS
FACE_BLOCKS = [4, 7]
SURROUNDING_BLOCKS = [block for block in range(BLOCKS) if block not in FACE_BLOCKS]  # hair, collar and background

# Where an embedding holds what.
PART_STARTS = np.cumsum([0, *PART_AXES[:-1]])
PROJECTIONS = slice(0, sum(PART_AXES))  # each part, on the axes along which people differ
PATTERNS = slice(PROJECTIONS.stop, PROJECTIONS.stop + BLOCKS * _BLOCK_PX**2)  # each block's light and dark
COLOURS = slice(PATTERNS.stop, PATTERNS.stop + BLOCKS * 4 * 3)  # of each block's quarters
EXPRESSION = slice(
    COLOURS.stop, COLOURS.stop + 5
)  # pitch, yaw, and roughly how far it frowns, smiles and shuts its eyes
VIEW = slice(EXPRESSION.stop, EXPRESSION.stop + 5)  # the turn, the size, and the oddness of each small part

_FULL_SIZE_PX = 100  # between the outer eye corners; a larger face counts as this size
_MAX_TURN_RAD = math.radians(30)
_MAX_ODDNESS = 0.75  # most covered faces have more, and few bare ones


class Embedder:
    """Turns a face's features and the picture of its head into an embedding."""

    def __init__(self, weights: Mapping[str, Floats]) -> None:
        self._weights = {name: np.asarray(array, np.float32) for name, array in weights.items()}

        # Each feature's share in the mean change of each small part, over both sides of the face.
        self._change_shares = np.zeros((len(SMALL_PARTS), len(ZONES)), np.float32)
        for shares, part in zip(self._change_shares, SMALL_PARTS, strict=True):
            indices = PART_FEATURES[part]
            shares[indices] = 1 / (2 * len(indices) * self._weights["spread"][indices])

    def embed(self, features: Floats, conditions: ImageConditions, head: Image) -> Floats:
        """A float32 vector, from a face's (2, FEATURES) features and its `head_picture`."""
        sides = self._standardise(features)
        both_sides = (sides[0] + sides[1]) / 2
        projections = [self._project(both_sides, part) for part in range(len(PART_AXES))]
        patterns, colours = _describe_blocks(head)
        expression = both_sides @ self._weights["manner"]
        size = math.log(min(conditions.size, _FULL_SIZE_PX) / _FULL_SIZE_PX)
        oddness = [self._oddness(sides, part) for part in SMALL_PARTS]
        view = [conditions.turn, size, *oddness]
        return np.concatenate([*projections, patterns, colours, expression, view], axis=None, dtype=np.float32)

    def least_change(self, before: Floats, after: Floats) -> float:
        """How far the features moved in the part where they moved least, in their usual spreads. At a cut, all move."""
        return float(_least_change(before, after, self._change_shares))

    def resemblance(self, before: Floats, after: Floats) -> float:
        """The cosine between two faces' features, along the axes on which people differ."""
        faces = self._standardise(np.mean([before, after], axis=1))
        first, second = self._project(faces, WHOLE_FACE)
        return float(first @ second / math.sqrt((first @ first) * (second @ second) + 1e-6))

    def _standardise(self, features: Floats) -> Floats:
        return (features - self._weights["mean"]) / self._weights["spread"]

    def _project(self, standardised: Floats, part: int) -> Floats:
        """Where the mean of a face's two sides lies on a part's axes."""
        return standardised[..., PART_FEATURES[part]] @ self._weights[f"axes{part}"] - self._weights[f"centre{part}"]

    def _oddness(self, sides: Floats, part: int) -> float:
        """The log of what a part's usual ways to vary leave unexplained, on the worse side. A typical face has 0."""
        unexplained = unexplained_variance(sides[:, PART_FEATURES[part]], self._weights[f"usual{part}"])
        typical = self._weights["left"][SMALL_PARTS.index(part)]
        return math.log(max(unexplained.max(), 1e-3) / typical)


@cache
def default_embedder() -> Embedder:
    """The embedder with the weights that ship with rtau."""
    with np.load(VERIFIER_WEIGHTS) as weights:
        return Embedder(weights)


def head_picture(picture: Picture, landmarks: Floats) -> Image:
    """The face with its hair and collar, upright: (64, 64, 3) RGB. `landmarks` are (478, 3) pixels."""
    face = crop_region(landmarks)
    head = face._replace(side=2 * face.side)
    return head.cut(picture.pixels, _HEAD_PX, picture.to_rgb, even=True)


def is_covered(embedding: Floats) -> bool:
    """Whether some part of the face looks unlike any bare face."""
    _turn, _size, *oddness = embedding[VIEW].tolist()
    return bool(max(oddness) >= _MAX_ODDNESS)


def is_clear(embedding: Floats) -> bool:
    """Whether it shows a bare face from the front."""
    turn = float(embedding[VIEW.start])
    return turn < _MAX_TURN_RAD and not is_covered(embedding)


def unexplained_variance(rows: Floats, axes: Floats) -> Floats:
    """The squared length of each row, less that of its projection on orthonormal `axes`."""
    return np.square(rows).sum(axis=1) - np.square(rows @ axes).sum(axis=1)


@kernel
def _least_change(before: Floats, after: Floats, shares: Floats) -> float:
    least = np.inf
    for part in range(len(shares)):
        total = np.float32(0)
        for feature in range(shares.shape[1]):
            change = abs(after[0, feature] - before[0, feature]) + abs(after[1, feature] - before[1, feature])
            total += shares[part, feature] * change
        least = min(least, float(total))
    return least


def _describe_blocks(head: Image) -> tuple[Floats, Floats]:
    """Each block's pattern of light and dark, at a length of 1 or less, and the colours of its quarters."""
    size = (_BLOCK_COLUMNS * _BLOCK_PX, _BLOCK_ROWS * _BLOCK_PX)
    halved = cv2.resize(head[:, _HEAD_COLUMNS], size, interpolation=cv2.INTER_AREA)
    logs = np.log(halved + np.float32(12))

    green = logs[..., 1]
    patterns = green.reshape(_BLOCK_ROWS, _BLOCK_PX, _BLOCK_COLUMNS, _BLOCK_PX).swapaxes(1, 2).reshape(BLOCKS, -1)
    patterns = patterns - patterns.mean(axis=1, keepdims=True)
    patterns /= np.sqrt(np.square(patterns).sum(axis=1, keepdims=True) + 0.1)

    quarters = cv2.resize(logs, (2 * _BLOCK_COLUMNS, 2 * _BLOCK_ROWS), interpolation=cv2.INTER_AREA)
    quarters -= quarters.mean(axis=(0, 1))  # the light's strength and colour
    colours = quarters.reshape(_BLOCK_ROWS, 2, _BLOCK_COLUMNS, 2, 3).swapaxes(1, 2)
    return patterns, colours
