"""A part of the picture that is read as a picture of its own: one person's side of a call."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Real
from typing import Self

from rtau.errors import SettingError
from rtau.results import Image

# Each half's left, top, right and bottom edge, in halves of the picture.
HALVES = {"left": (0, 0, 1, 2), "right": (1, 0, 2, 2), "top": (0, 0, 2, 1), "bottom": (0, 1, 2, 2)}
MIN_SIDE_PX = 16  # no face is found in less
FORMS = "left, right, top, bottom, or X,Y,W,H in pixels such as 0,0,640,720"


@dataclass(frozen=True)
class Crop:
    """A half of the picture, by its name, or else a box of whole pixels: x, y, width and height."""

    half: str = ""
    box: tuple[int, ...] = ()

    @classmethod
    def parse(cls, value: object) -> Self:
        """From a half's name, four numbers, or those as text. Anything else is a `SettingError`."""
        if isinstance(value, cls):
            return value
        if isinstance(value, str) and value.strip().lower() in HALVES:
            return cls(half=value.strip().lower())
        numbers = _numbers_in(value)
        if len(numbers) != 4 or min(numbers) < 0:
            raise SettingError(f"the region is {value!r:.60}, but it must be {FORMS}")
        box = tuple(map(round, numbers))
        if min(box[2:]) < MIN_SIDE_PX:
            raise SettingError(f"the region {value!r:.60} is under {MIN_SIDE_PX} pixels wide or high; give {FORMS}")
        return cls(box=box)

    def __str__(self) -> str:
        return self.half or ",".join(map(str, self.box))

    def edges(self, width: int, height: int) -> tuple[int, int, int, int]:
        """Its left, top, right and bottom edge in a picture of this size. One that misses it is a `SettingError`."""
        if self.half:
            left, top, right, bottom = HALVES[self.half]
            return left * width // 2, top * height // 2, right * width // 2, bottom * height // 2
        x, y, box_width, box_height = self.box
        if min(width - x, height - y) < MIN_SIDE_PX:
            raise SettingError(f"the region {self} lies outside the picture, which is {width}x{height} pixels")
        return x, y, min(x + box_width, width), min(y + box_height, height)

    def cut(self, image: Image) -> Image:
        """This part of `image`, which shares its memory."""
        left, top, right, bottom = self.edges(image.shape[1], image.shape[0])
        return image[top:bottom, left:right]


def _numbers_in(value: object) -> list[float]:
    """Empty unless all are finite numbers."""
    if isinstance(value, str):
        try:
            value = [float(part) for part in re.split(r"[\s,;]+", value.strip(" ()[]"))]
        except ValueError:
            return []
    numbers = list(value) if isinstance(value, Iterable) else []
    are_finite = all(isinstance(number, Real) and math.isfinite(number) for number in numbers)
    return list(map(float, numbers)) if are_finite else []
