"""Ranges of seconds in a recording, and how users write them."""

import math
import re
from collections.abc import Sequence
from numbers import Real
from typing import Any, NamedTuple

from rtau.errors import SettingError

ROUNDING_S = 1e-6  # tables round times to `TIME_DIGITS` places, so a copied time is within this of its frame's own

_SECONDS = r"\s*(\d+(?:[.,]\d*)?|[.,]\d+)\s*s?\s*"  # "2", "2.5", "2,5", ".5 s"
_RANGE = re.compile(f"{_SECONDS}[-–]{_SECONDS}")


class Span(NamedTuple):
    """Seconds from the first frame, both ends included. An end that is a frame's rounded time includes that frame."""

    start: float
    end: float

    def starts_after(self, time: float) -> bool:
        return time < self.start - ROUNDING_S

    def ends_before(self, time: float) -> bool:
        return time > self.end + ROUNDING_S

    def shifted(self, seconds: float) -> "Span":
        return Span(self.start + seconds, self.end + seconds)

    def mostly_overlaps(self, other: "Span") -> bool:
        """Whether the two share at least half of the shorter one."""
        shared_s = min(self.end, other.end) - max(self.start, other.start)
        return 2 * shared_s >= min(self.end - self.start, other.end - other.start)

    def holds(self, time: float) -> bool:
        return not self.starts_after(time) and not self.ends_before(time)

    def __str__(self) -> str:
        return f"{self.start:.10g}-{self.end:.10g}"


WHOLE = Span(0, math.inf)


def parse_span(given: object) -> Span | None:
    """The range that "0-2.5" or (0, 2.5) stands for, or None for anything that does not look like one."""
    ends: Sequence[Any]
    if isinstance(given, tuple | list):
        ends = given
    elif isinstance(given, str) and (match := _RANGE.fullmatch(given)):
        ends = [float(end.replace(",", ".")) for end in match.groups()]
    else:
        return None
    is_pair = len(ends) == 2 and all(isinstance(end, Real) for end in ends)
    if not is_pair or not 0 <= ends[0] < ends[1] < math.inf:
        raise SettingError(f"{given!r} is not a range of seconds; give a start and a later end, such as 0-2.5")
    return Span(float(ends[0]), float(ends[1]))
