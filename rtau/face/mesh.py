"""MediaPipe's attention mesh: a network for the whole face, then one for patches around the lips and each eye."""

import json
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rtau.assets import NETWORKS
from rtau.face.networks import Network
from rtau.face.picture import Picture
from rtau.face.region import Region
from rtau.kernels import kernel
from rtau.results import Floats

SIZE = 192  # of the crop, in pixels
ACTIVATIONS = 3712  # of the whole face (1,152), then 512 each of the lips, the right eye, its iris, the left, its iris

_MAP, _PATCH, _DEPTH = 48, 16, 32  # cells across the feature map and across a patch, and their channels
_ZOOM = 1.5  # a patch is this much larger than its landmarks' bounds
_PATCHES = json.loads((NETWORKS / "patches.json").read_bytes())
_POINTS = [patch["points"] for patch in _PATCHES]
_LEVELS = np.array([patch["level"] for patch in _PATCHES])
# Which landmark each refined point is, and which patch it lies in: the lips, both eyes, then both irises.
_REFINED = np.concatenate([*_POINTS, np.arange(468, 478)])
_PATCH_OF = np.repeat([0, 1, 2, 1, 2], [*map(len, _POINTS), 5, 5])
_STARTS = np.cumsum([0, *map(len, _POINTS)])  # of each patch's points among those
_LID = 16  # an eye's first points are its lids


class Fit(NamedTuple):
    landmarks: Floats  # (478, 3) pixels
    activations: Floats  # (ACTIVATIONS,)
    presence: float  # the log odds that the crop holds a face


class Mesh:
    """Holds the networks' buffers, so each thread needs its own."""

    def __init__(self) -> None:
        self._whole, self._details = Network("mesh"), Network("details")
        self._transforms = np.zeros((3, 2, 3))
        self._crop = np.zeros((1, SIZE, SIZE, 3), np.uint8)
        self._patches = np.zeros((3, _PATCH, _PATCH, _DEPTH), np.float32)

    def fit(self, picture: Picture, region: Region, least: float = 0.0) -> Fit | None:
        """The face that fills `region`, upright, or None if its presence is not above `least`."""
        region.cut(picture.pixels, SIZE, picture.to_rgb, out=self._crop[0])
        presence, mesh, features, activations = self._whole.run(self._crop)
        odds = presence.item()
        if not odds > least:
            return None
        cut_patches(mesh, _LEVELS, _REFINED, _STARTS, features.ravel(), self._transforms, self._patches.ravel())
        refined, more = self._details.run(self._patches)
        landmarks = np.empty((478, 3), np.float32)
        refine(mesh, refined, _REFINED, _PATCH_OF, _STARTS, self._transforms, *map(float, region), landmarks)
        return Fit(landmarks, np.concatenate([activations, more]), odds)


def rehearse() -> None:
    """Load the kernels, so that no face waits for them."""
    mesh, transforms = np.zeros((468, 3), np.float32), np.zeros((3, 2, 3))
    values = np.zeros(_MAP * _MAP * _DEPTH, np.float32)
    cut_patches(mesh, _LEVELS, _REFINED, _STARTS, values, transforms, values.copy())
    refine(mesh, values, _REFINED, _PATCH_OF, _STARTS, transforms, 0.0, 0.0, 1.0, 0.0, np.empty((478, 3), np.float32))


@kernel
def cut_patches(
    mesh: Floats,
    levels: NDArray[np.int64],
    points: NDArray[np.int64],
    starts: NDArray[np.int64],
    features: Floats,
    transforms: Floats,
    out: Floats,
) -> None:
    """Sample `features` around each patch's `points`, level with its two `levels`. `transforms` map it to the crop."""
    depth = len(features) // (_MAP * _MAP)
    for patch in range(len(levels)):
        first, second = levels[patch, 0], levels[patch, 1]
        across, down = mesh[second, 0] - mesh[first, 0], mesh[second, 1] - mesh[first, 1]
        length = math.sqrt(across * across + down * down) + 1e-9
        cos, sin = across / length, down / length
        left = top = 1e9
        right = bottom = -1e9
        for at in range(starts[patch], starts[patch + 1]):
            across, down = mesh[points[at], 0], mesh[points[at], 1]
            x, y = cos * across + sin * down, cos * down - sin * across
            left, right, top, bottom = min(left, x), max(right, x), min(top, y), max(bottom, y)
        width, height = (right - left) * _ZOOM / _PATCH, (bottom - top) * _ZOOM / _PATCH
        left, top = (left + right - width * _PATCH) / 2, (top + bottom - height * _PATCH) / 2
        xx, xy, x0 = cos * width, -sin * height, cos * left - sin * top
        yx, yy, y0 = sin * width, cos * height, sin * left + cos * top
        transforms[patch, 0, 0], transforms[patch, 0, 1], transforms[patch, 0, 2] = xx, xy, x0
        transforms[patch, 1, 0], transforms[patch, 1, 1], transforms[patch, 1, 2] = yx, yy, y0
        for cell in range(_PATCH * _PATCH):
            row, column = cell // _PATCH + 0.5, cell % _PATCH + 0.5
            x = (xx * column + xy * row + x0) * (_MAP / SIZE) - 0.5
            y = (yx * column + yy * row + y0) * (_MAP / SIZE) - 0.5
            to = (patch * _PATCH * _PATCH + cell) * _DEPTH
            for channel in range(_DEPTH):
                out[np.uint64(to + channel)] = 0
            for corner in range(4):
                i, j = math.floor(x) + corner % 2, math.floor(y) + corner // 2
                if 0 <= i < _MAP and 0 <= j < _MAP:
                    weight = np.float32((1 - math.fabs(x - i)) * (1 - math.fabs(y - j)))
                    for channel in range(depth):
                        out[np.uint64(to + channel)] += weight * features[np.uint64((j * _MAP + i) * _DEPTH + channel)]


@kernel
def refine(
    mesh: Floats,
    refined: Floats,
    points: NDArray[np.int64],
    patches: NDArray[np.int64],
    starts: NDArray[np.int64],
    transforms: Floats,
    middle_x: float,
    middle_y: float,
    side: float,
    angle: float,
    out: Floats,
) -> None:
    """Landmarks in the picture, given the crop's region. Refined points replace x and y; an iris lies at its lids."""
    for point in range(len(mesh)):
        for axis in range(3):
            out[point, axis] = mesh[point, axis]
    for at in range(len(points)):
        x, y = refined[2 * at] * (_MAP / SIZE), refined[2 * at + 1] * (_MAP / SIZE)
        point, patch = points[at], patches[at]
        for axis in range(2):
            out[point, axis] = (
                transforms[patch, axis, 0] * x + transforms[patch, axis, 1] * y + transforms[patch, axis, 2]
            )
        if point >= len(mesh):
            depth = 0.0
            for lid in range(starts[patch], starts[patch] + _LID):
                depth += mesh[points[lid], 2]
            out[point, 2] = depth / _LID
    step = side / SIZE
    cos, sin = step * math.cos(angle), step * math.sin(angle)
    for point in range(len(out)):
        x, y = out[point, 0] - SIZE / 2, out[point, 1] - SIZE / 2
        out[point, 0], out[point, 1] = middle_x + cos * x - sin * y, middle_y + sin * x + cos * y
        out[point, 2] *= step
