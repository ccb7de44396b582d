"""A part of the picture that is read as a picture of its own: one person's side of a call."""

import math
import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import combinations
from numbers import Real
from typing import NamedTuple, Self

from rtau.errors import SettingError
from rtau.limits import MAX_FACES, MAX_NAME_LENGTH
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


class NamedPerson(NamedTuple):
    """Whoever is in one part of the picture."""

    name: str
    crop: Crop


def parse_people(value: object) -> tuple[NamedPerson, ...]:
    """From a mapping of names to regions, or from texts such as "Ann=left". Anything else is a `SettingError`."""
    if value is None:
        return ()
    entries = value.items() if isinstance(value, Mapping) else value
    if isinstance(entries, str) or not isinstance(entries, Iterable):
        entries = [entries]
    people = tuple(map(_parse_person, entries))
    if len(people) > MAX_FACES:
        raise SettingError(f"there are {len(people)} people, but the limit is {MAX_FACES}")
    for first, second in combinations(people, 2):
        if first.name.casefold() == second.name.casefold():
            raise SettingError(f"two people are called {first.name!r}; give each a name of their own")
        if first.crop == second.crop:
            raise SettingError(f"{first.name} and {second.name} are both in {first.crop}; give each their own region")
    return people


def _parse_person(entry: object) -> NamedPerson:
    if isinstance(entry, str) and "=" in entry:
        entry = tuple(entry.rsplit("=", 1))
    if not isinstance(entry, tuple) or len(entry) != 2:
        raise SettingError(f"a person is {entry!r:.60}, but it must be a name and a region, such as Ann=left")
    name, region = entry
    is_one_line = isinstance(name, str) and name.isprintable() and 0 < len(name.strip()) <= MAX_NAME_LENGTH
    if not is_one_line:
        raise SettingError(f"a person's name must be one line of 1 to {MAX_NAME_LENGTH} characters")
    return NamedPerson(unicodedata.normalize("NFC", name.strip()), Crop.parse(region))


def describe_people(people: Iterable[NamedPerson]) -> dict[str, str]:
    """As a sidecar records them. `parse_people` reads that too."""
    return {name: str(crop) for name, crop in people}
