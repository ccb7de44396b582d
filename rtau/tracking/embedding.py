"""What tells people apart: a signature of one sight of a face, and the odds that two signatures show one person.

`scripts/likeness.py` fits the weights. Signatures stay in memory, and no result or file holds one.
"""

import math
from collections.abc import Mapping
from functools import cache

import cv2
import numpy as np

from rtau.assets import LIKENESS
from rtau.face.anatomy import BROWS, CHEEKS, EYES, MOUTH
from rtau.face.features import ZONES, ImageConditions, crop_region
from rtau.face.picture import Picture
from rtau.kernels import kernel
from rtau.results import Floats, Image

# The whole face and three parts of it, so that what a hand leaves bare still counts: their features, and axes.
PARTS = [
    np.flatnonzero(np.isin(ZONES, zones)) for zones in ([BROWS, EYES, CHEEKS, MOUTH], [BROWS, EYES], [CHEEKS], [MOUTH])
]
AXES = (192, 64, 64, 64)
_HEAD = 64  # pixels across the picture of the head
_BLOCKS, _BLOCK = 12, 8  # of that picture at half its size, three across and four down; and pixels across one
_FACE_BLOCKS = [4, 7]
_OTHER_BLOCKS = [block for block in range(_BLOCKS) if block not in _FACE_BLOCKS]
_MAX_TURN = math.radians(30)
_MAX_ODDNESS = 0.75  # most covered faces have more, and few bare ones

# Where a signature holds what. The view is the turn, the size, and the oddness of each of the three parts.
_STARTS = np.cumsum([0, *AXES])
_PATTERN = slice(_STARTS[-1], _STARTS[-1] + _BLOCKS * _BLOCK**2)
_COLOUR = slice(_PATTERN.stop, _PATTERN.stop + _BLOCKS * 4 * 3)
_MANNER = slice(_COLOUR.stop, _COLOUR.stop + 5)  # pitch, yaw, and roughly how far it frowns, smiles and shuts its eyes
_VIEW = slice(_MANNER.stop, _MANNER.stop + 5)


def head_picture(picture: Picture, landmarks: Floats) -> Image:
    """The face with its hair and collar, upright, in RGB."""
    region = crop_region(landmarks)
    return region._replace(side=2 * region.side).cut(picture.pixels, _HEAD, picture.to_rgb, even=True)


class Likeness:
    def __init__(self, weights: Mapping[str, Floats]) -> None:
        self._weights = {name: np.asarray(array, np.float32) for name, array in weights.items()}
        self.shares = np.zeros((len(PARTS) - 1, len(ZONES)), np.float32)  # of each feature in a part's mean change
        for shares, part in zip(self.shares, PARTS[1:], strict=True):
            shares[part] = 1 / (2 * len(part) * self._weights["spread"][part])

    def scaled(self, features: Floats) -> Floats:
        return (features - self._weights["mean"]) / self._weights["spread"]

    def code(self, scaled: Floats, part: int) -> Floats:
        """Where the mean of a face's two sides lies on a part's axes."""
        return scaled[..., PARTS[part]] @ self._weights[f"axes{part}"] - self._weights[f"centre{part}"]

    def sign(self, features: Floats, conditions: ImageConditions, head: Image) -> Floats:
        """From a face's `Description` and its `head_picture`."""
        weights = self._weights
        sides = self.scaled(features)
        both = (sides[0] + sides[1]) / 2
        codes = [self.code(both, part) for part in range(len(PARTS))]
        oddness = []  # the log of what the usual ways to vary leave unexplained, on the worse side
        for at in range(1, len(PARTS)):
            part = sides[:, PARTS[at]]
            left = np.square(part).sum(axis=1) - np.square(part @ weights[f"usual{at}"]).sum(axis=1)
            oddness.append(math.log(max(left.max(), 1e-3) / weights["left"][at - 1]))
        view = [conditions.turn, math.log(min(conditions.size, 100) / 100), *oddness]
        return np.concatenate(
            [*codes, *_head_blocks(head), both @ weights["manner"], view], axis=None, dtype=np.float32
        )

    def odds(self, signature: Floats, others: Floats) -> Floats:
        """For each row of `others`, the log of how much likelier the pair is from one person than from two."""
        weights = self._weights
        hidden = np.maximum(compare(signature, others) @ weights["inner"] + weights["inner_bias"], 0)
        return np.asarray(hidden @ weights["outer"] + weights["outer_bias"])


@cache
def likeness() -> Likeness:
    with np.load(LIKENESS) as weights:
        return Likeness(weights)


def least_change(before: Floats, after: Floats) -> float:
    """How far the features moved in the part where they moved least, in their usual spreads. At a cut, all move."""
    return float(_least_change(before, after, likeness().shares))


@kernel
def _least_change(before: Floats, after: Floats, shares: Floats) -> float:
    least = np.inf
    for part in range(len(shares)):
        total = np.float32(0)
        for at in range(shares.shape[1]):
            total += shares[part, at] * (abs(after[0, at] - before[0, at]) + abs(after[1, at] - before[1, at]))
        least = min(least, float(total))
    return least


def resemblance(before: Floats, after: Floats) -> float:
    """The cosine between two faces' features, along the axes on which people differ."""
    first, second = likeness().code(likeness().scaled(np.mean([before, after], axis=1)), 0)
    return float(first @ second / math.sqrt((first @ first) * (second @ second) + 1e-6))


def is_clear(signature: Floats) -> bool:
    """Whether it shows a bare face from the front."""
    turn, _, *oddness = signature[_VIEW].tolist()
    return bool(turn < _MAX_TURN and max(oddness) < _MAX_ODDNESS)


def compare(signature: Floats, others: Floats) -> Floats:
    """A row of measures for each of `others`: how alike the parts are, and how well they could be seen."""
    count, codes = len(others), slice(_STARTS[-1])
    products = others * signature
    own, theirs, shared = (
        np.add.reduceat(each, _STARTS[:-1], axis=-1)
        for each in (np.square(signature[codes]), np.square(others[:, codes]), products[:, codes])
    )
    cosines, distances = shared / np.sqrt(own * theirs + 1e-6), np.sqrt(np.abs(own + theirs - 2 * shared) / AXES)
    patterns = products[:, _PATTERN].reshape(count, _BLOCKS, -1).sum(axis=2)
    colours = np.abs(others[:, _COLOUR] - signature[_COLOUR]).reshape(count, _BLOCKS, -1).mean(axis=2)
    blocks = [np.sort(each[:, _OTHER_BLOCKS])[:, 1::3] for each in (patterns, colours)]
    views = np.minimum(others[:, _VIEW], signature[_VIEW]), np.maximum(others[:, _VIEW], signature[_VIEW])
    manners = np.abs(others[:, _MANNER] - signature[_MANNER])
    return np.hstack([cosines, distances, patterns[:, _FACE_BLOCKS], *blocks, manners, *views])


def _head_blocks(head: Image) -> tuple[Floats, Floats]:
    """Each block's pattern of light and dark, at a length of 1 or less, and the colours of its quarters."""
    logs = np.log(cv2.resize(head[:, 8:56], (3 * _BLOCK, 4 * _BLOCK), interpolation=cv2.INTER_AREA) + np.float32(12))
    patterns = logs[..., 1].reshape(4, _BLOCK, 3, _BLOCK).swapaxes(1, 2).reshape(_BLOCKS, -1)
    patterns = patterns - patterns.mean(axis=1, keepdims=True)
    patterns /= np.sqrt(np.square(patterns).sum(axis=1, keepdims=True) + 0.1)
    colours = cv2.resize(logs, (6, 8), interpolation=cv2.INTER_AREA)
    colours -= colours.mean(axis=(0, 1))  # the light's strength and colour
    return patterns, colours.reshape(4, 2, 3, 2, 3).swapaxes(1, 2)
