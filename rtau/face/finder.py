"""Finding faces. The detector sees a small picture, so small faces are sought in ever smaller windows."""

import math
from functools import lru_cache

import numpy as np

from rtau.face.detector import Detector
from rtau.face.picture import Picture
from rtau.face.region import Region

SAME_FACE = 0.25  # regions whose `distance` is less than this hold one face
_OVERLAP = 0.25  # of neighbouring windows, so that a face too small for the last zoom is whole in one of them


class Finder:
    def __init__(self) -> None:
        self._far, self._near = Detector(near=False), Detector(near=True)

    def windows(self, picture: Picture) -> tuple[Region, ...]:
        """The windows that a thorough search looks through: the whole picture first."""
        return _windows(picture.pixels.shape[1], picture.pixels.shape[0], 1)

    def find(self, picture: Picture, window: Region, near: bool = False) -> list[Region]:
        return [found.region for found in (self._near if near else self._far).detect(picture, window)]


@lru_cache(maxsize=8)
def _windows(width: int, height: int, zooms: int) -> tuple[Region, ...]:
    side = float(max(width, height))
    windows = [Region(width / 2, height / 2, side)]
    for _ in range(zooms):
        side /= 2
        windows += [Region(x, y, side) for y in _centres(height, side) for x in _centres(width, side)]
    return tuple(windows)


def _centres(length: int, side: float) -> list[float]:
    if length <= side:
        return [length / 2]
    count = math.ceil((length - side) / (side * (1 - _OVERLAP))) + 1
    return np.linspace(side / 2, length - side / 2, count).tolist()
