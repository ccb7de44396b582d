"""Every value that rtau reports of a face. Tables, streams, readers and plots all iterate over `CHANNELS`."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter
from typing import Any, Literal

import numpy as np

from rtau.errors import SettingError
from rtau.results import AUS, MAX_INTENSITY, PARTS, SHAPES, Face, side_names

Names = tuple[str, ...]


@dataclass(frozen=True)
class Channel:
    """Values that share a unit. A `Face` holds a list in the order of the keys, names, a set, or one number.

    The list may be an array of points, whose first coordinates come first.
    """

    name: str  # in the JSON message
    form: Literal["list", "named", "set", "number"]
    keys: Names | Callable[[Names], Names]  # a function is given the model's outputs
    column: str = "{}"  # a key's column in the table
    option: str = ""  # the name under which it is included; "" for a default channel
    field: str = ""  # where a `Face` holds it, such as "gaze.angles", if not under `name`
    address: str = ""  # in OSC, if not `name`
    unit: str = ""
    low: float = 0.0  # a table with a value outside this range was misread
    high: float = 1.0
    digits: int = 3
    smoothing: float = 1.0  # its share of the smoother's time constant
    plotted: bool = False  # a plot draws it unasked

    @cached_property
    def _get(self) -> Callable[[Face], Any]:
        return attrgetter(self.field or self.name)

    def of(self, face: Face) -> Any:
        """The face's values in the channel's `form`, or None if it has none."""
        if self.field and getattr(face, self.field.partition(".")[0]) is None:
            return None
        held = self._get(face)
        return held.T.ravel().tolist() if isinstance(held, np.ndarray) else held

    def keys_for(self, outputs: Names) -> Names:
        return self.keys(outputs) if callable(self.keys) else self.keys

    def columns(self, outputs: Names) -> Names:
        return tuple(map(self.column.format, self.keys_for(outputs)))

    def cells(self, face: Face, keys: Names) -> list[Any]:
        """A rounded number for each key, or None where it is not known."""
        if (held := self.of(face)) is None:
            return [None] * len(keys)
        if self.form == "set":
            return [int(key in held) for key in keys]
        if self.form == "named":
            held = [held.get(key, math.nan) for key in keys]
        return [rounded(value, self.digits) for value in ([held] if self.form == "number" else held)]


def _numbered(*axes: str) -> Names:
    return tuple(f"{axis}_{point}" for axis in axes for point in range(68))


_VECTORS = tuple(f"{eye}_{axis}" for eye in "01" for axis in "xyz")
_RADIANS: dict[str, Any] = {"unit": "radians", "low": -math.tau, "high": math.tau, "digits": 4}
_PIXELS: dict[str, Any] = {"unit": "pixels", "low": -math.inf, "high": math.inf, "digits": 1}
_MM: dict[str, Any] = _PIXELS | {"unit": "mm"}
# In the order of the table's columns. Optional channels come last, so that they move no default column.
CHANNELS = (
    Channel("pose", "list", ("Rx", "Ry", "Rz"), "pose_{}", **_RADIANS),
    Channel("aus", "named", tuple, "{}_r", address="au", high=MAX_INTENSITY),
    Channel("active", "set", tuple, "{}_c"),
    Channel("sides", "named", side_names, option="sides", address="au", high=MAX_INTENSITY),
    Channel("hidden", "set", PARTS, "hidden_{}", option="hidden"),
    Channel("gaze", "list", _VECTORS, "gaze_{}", "gaze", "gaze.vectors", low=-1, digits=4),
    Channel("gaze_angle", "list", ("x", "y"), "gaze_angle_{}", "gaze", "gaze.angles", plotted=True, **_RADIANS),
    Channel("eye_contact", "number", ("eye_contact",), option="gaze", field="gaze.contact", plotted=True),
    Channel("position", "list", ("Tx", "Ty", "Tz"), "pose_{}", "position", plotted=True, **_MM),
    Channel("landmarks_2d", "list", _numbered(*"xy"), option="landmarks", field="points.pixels", **_PIXELS),
    Channel("landmarks_3d", "list", _numbered(*"XYZ"), option="landmarks", field="points.mm", **_MM),
    Channel("shapes", "named", SHAPES, option="shapes", address="shape"),
)
OPTIONS = (*dict.fromkeys(channel.option for channel in CHANNELS if channel.option), "mouth")  # that adds to `aus`
ALWAYS_STREAMED = ("sides",)


def rounded(value: float, digits: int = 3) -> float | None:
    """A plain float, never -0.0; None where the value is not finite."""
    return round(float(value), digits) + 0.0 if math.isfinite(value) else None


def parse_include(given: str | Iterable[str] | None) -> Names:
    """The options in "gaze,sides", ["gaze", "sides"] or "all", each once and in the table's order."""
    parts = given if isinstance(given, Iterable) and not isinstance(given, str) else [] if given is None else [given]
    asked = {name.lower() for part in parts for name in str(part).replace(",", " ").split()}
    if unknown := sorted(asked - {*OPTIONS, "all"}):
        raise SettingError(f"cannot include {unknown[0]!r:.60}; choose from {', '.join(OPTIONS)}, or all")
    return tuple(option for option in OPTIONS if option in asked or "all" in asked)


def included(options: Iterable[str]) -> tuple[Channel, ...]:
    """The default channels, and those of `options`."""
    wanted = {"", *options}
    return tuple(channel for channel in CHANNELS if channel.option in wanted)


def channel_of(column: str) -> Channel | None:
    """The channel that a table's column belongs to. Any name may be an output's, as in `grin_r`."""
    if found := FIXED_COLUMNS.get(column):
        return found
    return next((each for each in CHANNELS if each.keys is tuple and column.endswith(each.column.format(""))), None)


# The columns whose names do not depend on what a model was trained or taught.
FIXED_COLUMNS = {column: channel for channel in CHANNELS for column in channel.columns(AUS)}
