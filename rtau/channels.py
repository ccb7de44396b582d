"""Every value that rtau reports of a face. Tables, streams, readers and plots all iterate over `CHANNELS`."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property, partial
from operator import attrgetter
from typing import Any, Literal

import numpy as np

from rtau.errors import SettingError
from rtau.results import AUS, MAX_INTENSITY, PARTS, SHAPES, Face, side_names

Names = tuple[str, ...]
IBUG_POINTS = 68


def every_output(outputs: Names) -> Names:
    """The `keys` of a channel that has a value for each of the model's outputs."""
    return outputs


@dataclass(frozen=True)
class Channel:
    """Values of a face that belong together and share a unit, such as the three angles of the head.

    Attributes:
        name: its name in the JSON message.
        form: how a `Face` holds it. "list" is a sequence in the order of the keys, or an array of points. "named" is a
            mapping from key to value, "set" is the keys that are on, "number" is a single value, and "count" is a
            single whole number.
        keys: a name for each value; or a function that gives those, given the model's outputs.
        column: the pattern that turns a key into its column in the table.
        option: the name under which users include it; "" for a default channel.
        field: where a `Face` holds it, such as "gaze.angles", if not under `name`.
        address: its address in OSC, if not `name`.
        unit: for a plot's axis and a stream's description.
        low: the least value. A table with a value outside the range was misread.
        high: the greatest value.
        digits: the decimal places that are written.
        plotted: whether a plot draws it unasked.
    """

    name: str
    form: Literal["list", "named", "set", "number", "count"]
    keys: Names | Callable[[Names], Names]
    column: str = "{}"
    option: str = ""
    field: str = ""
    address: str = ""
    unit: str = ""
    low: float = 0.0
    high: float = 1.0
    digits: int = 3
    plotted: bool = False

    def __post_init__(self) -> None:
        has_default_range = (self.low, self.high) == (0, 1)
        if self.unit and has_default_range:
            raise ValueError(f"the channel {self.name} is in {self.unit}, so it needs its `low` and `high`")

    @property
    def is_per_output(self) -> bool:
        """Whether it has a column for each of the model's outputs, whatever those are called."""
        return self.keys is every_output

    @property
    def is_whole(self) -> bool:
        """Whether its cells are whole numbers."""
        return self.form in ("set", "count")

    def keys_for(self, outputs: Names) -> Names:
        """Its keys under a model with these outputs."""
        return self.keys(outputs) if callable(self.keys) else self.keys

    def columns(self, outputs: Names) -> Names:
        """Its columns under a model with these outputs."""
        return tuple(self.column.format(key) for key in self.keys_for(outputs))

    def of(self, face: Face) -> Any:
        """The face's values in the channel's `form`, or None if it has none."""
        if self.field:
            holder, _, _ = self.field.partition(".")
            if getattr(face, holder) is None:
                return None
        values = self._get_values(face)
        if isinstance(values, np.ndarray):
            return values.T.ravel().tolist()  # every point's x, then every point's y, ...
        return values

    def cells(self, face: Face, keys: Names) -> list[Any]:
        """A rounded number for each key, or None where it is not known."""
        values = self.of(face)
        if values is None:
            return [None] * len(keys)
        if self.form == "set":
            return [int(key in values) for key in keys]
        if self.form == "count":
            return [int(values)]
        if self.form == "number":
            return [rounded(values, self.digits)]
        if self.form == "named":
            return [rounded(values.get(key, math.nan), self.digits) for key in keys]
        return [rounded(value, self.digits) for value in values]

    @cached_property
    def _get_values(self) -> Callable[[Face], Any]:
        return attrgetter(self.field or self.name)


def _point_keys(*axes: str) -> Names:
    """OpenFace's names for the landmarks: x_0 to x_67, then y_0 to y_67, and so on."""
    return tuple(f"{axis}_{point}" for axis in axes for point in range(IBUG_POINTS))


_angles = partial(Channel, form="list", unit="radians", low=-math.tau, high=math.tau, digits=4)
_lengths = partial(Channel, form="list", low=-math.inf, high=math.inf, digits=1)

# In the order of the table's columns. Optional channels come last, so that they move no default column.
CHANNELS = (
    _angles("pose", keys=("Rx", "Ry", "Rz"), column="pose_{}"),
    Channel("aus", "named", keys=every_output, column="{}_r", address="au", high=MAX_INTENSITY),
    Channel("active", "set", keys=every_output, column="{}_c"),
    Channel("hidden", "set", keys=PARTS, column="hidden_{}"),
    Channel("blinks", "count", keys=("blinks",), unit="blinks", high=math.inf),
    Channel("sides", "named", keys=side_names, option="sides", address="au", high=MAX_INTENSITY),
    Channel(
        "gaze",
        "list",
        keys=("0_x", "0_y", "0_z", "1_x", "1_y", "1_z"),
        column="gaze_{}",
        option="gaze",
        field="gaze.vectors",
        low=-1,
        digits=4,
    ),
    _angles("gaze_angle", keys=("x", "y"), column="gaze_angle_{}", option="gaze", field="gaze.angles", plotted=True),
    Channel("eye_contact", "number", keys=("eye_contact",), option="gaze", field="gaze.contact", plotted=True),
    _lengths("position", keys=("Tx", "Ty", "Tz"), column="pose_{}", option="position", unit="mm", plotted=True),
    _lengths("landmarks_2d", keys=_point_keys("x", "y"), option="landmarks", field="points.pixels", unit="pixels"),
    _lengths("landmarks_3d", keys=_point_keys("X", "Y", "Z"), option="landmarks", field="points.mm", unit="mm"),
    Channel("shapes", "named", keys=SHAPES, option="shapes", address="shape"),
    _lengths("box", keys=("x", "y", "width", "height"), column="box_{}", option="box", unit="pixels"),
    Channel("speaking", "number", keys=("speaking",), option="speech", plotted=True),
    Channel("pointer", "list", keys=("x", "y"), column="pointer_{}", option="pointer", low=-1, digits=4, plotted=True),
)

# What users may include. "mouth" has no channel of its own: it adds outputs to `aus`.
OPTIONS = (*dict.fromkeys(channel.option for channel in CHANNELS if channel.option), "mouth")
ALWAYS_STREAMED = ("sides",)

# The columns whose names do not depend on what a model was trained or taught.
FIXED_COLUMNS = {column: channel for channel in CHANNELS for column in channel.columns(AUS)}


def rounded(value: float, digits: int = 3) -> float | None:
    """A plain float, never -0.0; None where the value is not finite."""
    if not math.isfinite(value):
        return None
    return round(float(value), digits) + 0.0


def parse_include(include: str | Iterable[str] | None) -> Names:
    """The options in "gaze,sides", ["gaze", "sides"] or "all", each once and in the table's order."""
    if include is None:
        return ()
    is_list = isinstance(include, Iterable) and not isinstance(include, str)
    text = " ".join(map(str, include)) if is_list else str(include)
    asked = set(text.lower().replace(",", " ").split())
    unknown = sorted(asked - {*OPTIONS, "all", "hidden"})  # the hidden parts are there, whether asked for or not
    if unknown:
        raise SettingError(f"cannot include {unknown[0]!r:.60}; choose from {', '.join(OPTIONS)}, or all")
    if "all" in asked:
        return OPTIONS
    return tuple(option for option in OPTIONS if option in asked)


def included(options: Iterable[str]) -> tuple[Channel, ...]:
    """The default channels, and those of `options`."""
    wanted = set(options)
    return tuple(channel for channel in CHANNELS if not channel.option or channel.option in wanted)


def channel_of(column: str) -> Channel | None:
    """The channel that a table's column belongs to. Any name may be an output's, as in `grin_r`."""
    if column in FIXED_COLUMNS:
        return FIXED_COLUMNS[column]
    for channel in CHANNELS:
        suffix = channel.column.format("")
        if channel.is_per_output and column.endswith(suffix):
            return channel
    return None
