"""What a trigger is: conditions on a face's columns, and how long they must hold."""

import math
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Self

from rtau.errors import SettingError
from rtau.events.columns import Column
from rtau.parts import NOTHING, GestureParts, Parts, parts_of
from rtau.results import OFF_LEVEL, ON_LEVEL, Face

# The share of its level by which a condition must come back, unless it names its own release.
_RELEASE_SHARE = 1 - OFF_LEVEL / ON_LEVEL  # as an AU's own event
_LENGTH_RELEASE_SHARE = 0.03  # for millimetres and pixels, whose zero is far from any face


@dataclass(frozen=True, slots=True)
class Condition:
    """One column, or the difference of two, beyond one level. Both levels are in the column's unit."""

    column: Column
    sign: int  # 1 for above, -1 for below
    level: float
    release: float  # once met, it holds until the value is back here
    minus: Column | None = None  # it is taken from `column`

    @classmethod
    def of(
        cls, column: Column, sign: int, level: float, release: float | None = None, minus: Column | None = None
    ) -> Self:
        """A checked condition. Raises `SettingError` if it could never be met or never be released."""
        name = column.name if minus is None else f"{column.name} - {minus.name}"
        low, high = _range_of(column) if minus is None else _range_of_difference(column, minus)
        if not low < level < high:
            advice = " radians; for degrees, write 20deg" if column.channel.unit == "radians" else ""
            raise SettingError(f"the level for {name} is {level:g}, but it must be {_between(low, high)}{advice}")
        room = level - low if sign > 0 else high - level  # from the level back to the end of the scale
        if release is None:
            share = _RELEASE_SHARE if column.channel.unit in ("", "radians") else _LENGTH_RELEASE_SHARE
            release = level - sign * min(share * abs(level), room / 2)
        elif not (math.isfinite(release) and 0 <= sign * (level - release) <= room):
            allowed = _between(low, level) if sign > 0 else _between(level, high)
            raise SettingError(f"the release for {name} is {release:g}, but it must be {allowed}")
        return cls(column, sign, level, release, minus)

    def read(self, face: Face) -> float:
        """The value that is compared with the levels, or NaN where that is not known."""
        value = self.column.read(face)
        return value if self.minus is None else value - self.minus.read(face)

    def is_met(self, value: float) -> bool:
        return self.sign * (value - self.level) > 0

    def is_released(self, value: float) -> bool:
        return self.sign * (value - self.release) <= 0


@dataclass(frozen=True, slots=True)
class Trigger:
    """An event of the user's own. It fires when all its conditions are met, and is released when any lets go."""

    name: str
    conditions: tuple[Condition, ...]
    hold: float = 0.0  # seconds for which all must be met before it fires
    cooldown: float = 0.0  # seconds from one firing to the earliest next
    is_state: bool = False  # like eye contact, it also counts if it already holds when the face appears
    subscription: int | None = None  # the number of the `Runner.when` that alone hears its events
    repeat: float = 0.0  # seconds after which it fires again while it is held; 0 for never
    face_id: int | None = None  # the only face on which it fires
    person: str = ""  # the name by which that face was given, if it was

    @property
    def columns(self) -> list[Column]:
        """All that its conditions read."""
        columns = [condition.column for condition in self.conditions]
        return columns + [condition.minus for condition in self.conditions if condition.minus is not None]

    def parts(self, gesture_parts: GestureParts) -> Parts:
        """The parts of the face that its conditions need."""
        return NOTHING.union(*(parts_of(column.name, gesture_parts) for column in self.columns))

    def is_met(self, values: Iterable[float]) -> bool:
        """Whether every condition is met, given one value for each."""
        return all(map(Condition.is_met, self.conditions, values))

    def is_released(self, values: Iterable[float]) -> bool:
        """Whether any condition has let go, given one value for each."""
        return any(map(Condition.is_released, self.conditions, values))


def face_id_of(who: int | str, people: Sequence[str]) -> int:
    """The face that a trigger is kept to, from its id or from the name of one of the `people`.

    A name stands for whoever was first seen in that region, and not for someone who takes their seat.
    """
    if not isinstance(who, str):
        if not (isinstance(who, Integral) and who >= 0):
            raise SettingError(f"the face is {who!r}, but it must be an id from 0 up, or a person's name")
        return int(who)
    typed = unicodedata.normalize("NFC", who.strip()).casefold()
    for first_id, name in enumerate(people):
        if name.casefold() == typed:
            return first_id
    advice = f"the people are {', '.join(people)}" if people else "name the people, or give a face's id, such as 0"
    raise SettingError(f"nobody is called {who!r:.60}; {advice}")


def _range_of(column: Column) -> tuple[float, float]:
    channel = column.channel
    if channel.unit == "radians":
        return max(channel.low, -math.pi), min(channel.high, math.pi)
    return channel.low, channel.high


def _range_of_difference(column: Column, minus: Column) -> tuple[float, float]:
    if column.name == minus.name:
        raise SettingError(f"{column.name} is compared with itself; name another column")
    if column.channel.unit != minus.channel.unit:
        raise SettingError(f"{column.name} and {minus.name} have different units, so they cannot be compared")
    low, high = _range_of(column)
    other_low, other_high = _range_of(minus)
    return low - other_high, high - other_low


def _between(low: float, high: float) -> str:
    return f"between {round(low, 3):g} and {round(high, 3):g}"
