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
_LEVELS = [tuple(patch["level"]) for patch in _PATCHES]
_POINTS = [np.array(patch["points"]) for patch in _PATCHES]
# Which landmark each refined point is, and which patch it lies in: the lips, both eyes, then both irises.
_REFINED = np.concatenate([*_POINTS, np.arange(468, 478)])
_PATCH_OF = np.repeat([0, 1, 2, 1, 2], [*map(len, _POINTS), 5, 5])
_LIDS = np.array([points[:16] for points in _POINTS[1:]])


class Fit(NamedTuple):
    landmarks: Floats  # (478, 3) pixels
    activations: Floats  # (ACTIVATIONS,)
    presence: float  # the log odds that the crop holds a face


class Mesh:
    """Holds the networks' buffers, so each thread needs its own."""

    def __init__(self) -> None:
        self._whole, self._details = Network("mesh"), Network("details")
        self._transforms = np.zeros((3, 2, 3))
        self._refined = np.zeros((1, 1, 1, 2 * len(_REFINED)), np.float32)

    def fit(self, picture: Picture, region: Region, least: float = 0.0) -> Fit | None:
        """The face that fills `region`, upright, or None if its presence is not above `least`."""
        whole, details = self._whole, self._details
        region.cut(picture.pixels, SIZE, picture.to_rgb, out=whole.inputs[0]()[0])
        whole.run()
        if not (presence := whole.outputs[0]().item()) > least:
            return None
        mesh, features = whole.outputs[1]().reshape(468, 3), whole.outputs[2]()[0]
        for level, points, transform, patch in zip(_LEVELS, _POINTS, self._transforms, details.inputs, strict=True):
            cut_patch(mesh, *level, points, features, transform, patch()[0])
        details.run()
        parts = [output() for output in details.outputs]
        np.concatenate(parts[:5], axis=3, out=self._refined)
        landmarks = np.empty((478, 3), np.float32)
        refine(mesh, self._refined.ravel(), _REFINED, _PATCH_OF, _LIDS, self._transforms, landmarks)
        return Fit(region.to_image(landmarks), np.concatenate([whole.outputs[3](), *parts[5:]], axis=None), presence)


@kernel
def cut_patch(
    mesh: Floats, first: int, second: int, points: NDArray[np.int64], features: Floats, transform: Floats, out: Floats
) -> None:
    """Sample `features` around `points`, level with `first` and `second`. `transform` maps the patch to the crop."""
    across, down = mesh[second, 0] - mesh[first, 0], mesh[second, 1] - mesh[first, 1]
    length = math.sqrt(across * across + down * down) + 1e-9
    cos, sin = across / length, down / length
    left = top = 1e9
    right = bottom = -1e9
    for point in points:
        x, y = cos * mesh[point, 0] + sin * mesh[point, 1], cos * mesh[point, 1] - sin * mesh[point, 0]
        left, right, top, bottom = min(left, x), max(right, x), min(top, y), max(bottom, y)
    width, height = (right - left) * _ZOOM / _PATCH, (bottom - top) * _ZOOM / _PATCH
    left, top = (left + right - width * _PATCH) / 2, (top + bottom - height * _PATCH) / 2
    xx, xy, x0 = cos * width, -sin * height, cos * left - sin * top
    yx, yy, y0 = sin * width, cos * height, sin * left + cos * top
    transform[0, 0], transform[0, 1], transform[0, 2] = xx, xy, x0
    transform[1, 0], transform[1, 1], transform[1, 2] = yx, yy, y0
    for row in range(_PATCH):
        for column in range(_PATCH):
            x = (xx * (column + 0.5) + xy * (row + 0.5) + x0) * (_MAP / SIZE) - 0.5
            y = (yx * (column + 0.5) + yy * (row + 0.5) + y0) * (_MAP / SIZE) - 0.5
            for channel in range(_DEPTH):
                out[row, column, channel] = 0
            for corner in range(4):
                i, j = math.floor(x) + corner % 2, math.floor(y) + corner // 2
                if 0 <= i < _MAP and 0 <= j < _MAP:
                    weight = np.float32((1 - abs(x - i)) * (1 - abs(y - j)))
                    for channel in range(_DEPTH):
                        out[row, column, channel] += weight * features[j, i, channel]


@kernel
def refine(
    mesh: Floats,
    refined: Floats,
    places: NDArray[np.int64],
    patches: NDArray[np.int64],
    lids: NDArray[np.int64],
    transforms: Floats,
    out: Floats,
) -> None:
    """Landmarks as shares of the crop. Refined points replace x and y; an iris is as deep as its lids."""
    for point in range(len(mesh)):
        for axis in range(3):
            out[point, axis] = mesh[point, axis] / SIZE
    for at in range(len(places)):
        x, y, patch = refined[2 * at] * (_MAP / SIZE), refined[2 * at + 1] * (_MAP / SIZE), patches[at]
        for axis in range(2):
            moved = transforms[patch, axis, 0] * x + transforms[patch, axis, 1] * y + transforms[patch, axis, 2]
            out[places[at], axis] = moved / SIZE
        if places[at] >= len(mesh):
            depth = 0.0
            for lid in range(lids.shape[1]):
                depth += mesh[lids[patch - 1, lid], 2]
            out[places[at], 2] = depth / lids.shape[1] / SIZE
