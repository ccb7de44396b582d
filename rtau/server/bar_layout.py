"""Which numbers of a face have a bar on the page, where, and on what scale."""

import math
from dataclasses import dataclass
from typing import Literal

from rtau.channels import included, rounded
from rtau.estimator.settings import Settings
from rtau.events.columns import Column, columns_of
from rtau.results import AU_NAMES, MAX_INTENSITY, MOUTH_NAMES


@dataclass(frozen=True)
class BarScale:
    """How one kind of number is shown. `low` and `high` are the bar's ends, in `unit`."""

    group: Literal["bars", "more", "shapes"]  # the id of its place on the page
    unit: str
    low: float
    high: float
    digits: int  # after the decimal point

    def shown(self, value: float) -> float | None:
        """A column's value in `unit`, or None if it is not known. Only angles differ: a column has radians."""
        if self.unit == "°":
            value = math.degrees(value)
        return rounded(value)


@dataclass(frozen=True)
class Bar:
    """One column of a face, as the page shows it."""

    column: Column
    scale: BarScale
    caption: str  # beside its name


_INTENSITY = BarScale("bars", "AU", low=0, high=MAX_INTENSITY, digits=1)
_ANGLE = BarScale("more", "°", low=-60, high=60, digits=0)
# By channel or by column. The rest, such as landmarks and gaze vectors, go only to the table.
_SCALES = {
    "pose": _ANGLE,
    "sides": BarScale("more", "", low=0, high=MAX_INTENSITY, digits=1),
    "gaze_angle": _ANGLE,
    "eye_contact": BarScale("more", "", low=0, high=1, digits=2),
    "speaking": BarScale("more", "", low=0, high=1, digits=2),
    "pointer": BarScale("more", "", low=-1, high=1, digits=2),
    "position": BarScale("more", "mm", low=-400, high=400, digits=0),
    "pose_Tz": BarScale("more", "mm", low=0, high=2000, digits=0),
    "shapes": BarScale("shapes", "", low=0, high=1, digits=2),
}
_CAPTIONS = {
    **AU_NAMES,
    **MOUTH_NAMES,
    "pose_Rx": "head down, °",
    "pose_Ry": "head turn, °",
    "pose_Rz": "head tilt, °",
    "gaze_angle_x": "across, °",
    "gaze_angle_y": "down, °",
    "pointer_x": "right",
    "pointer_y": "down",
    "pose_Tx": "across, mm",
    "pose_Ty": "down, mm",
    "pose_Tz": "away, mm",
}

BarLayout = dict[str, Bar]  # by column name, in the order in which a frame's values are sent


def bar_layout(settings: Settings) -> BarLayout:
    """A bar for each number that is read under `settings` and is worth watching."""
    channels = included(settings.include)
    layout = {}
    for column in columns_of(settings.names).values():
        scale = _scale_of(column)
        if scale is not None and column.channel in channels:
            layout[column.name] = Bar(column, scale, _CAPTIONS.get(column.name, ""))
    return layout


def _scale_of(column: Column) -> BarScale | None:
    if column.channel.name == "aus":  # first, as a gesture may have the name of any column or channel
        return _INTENSITY
    return _SCALES.get(column.name) or _SCALES.get(column.channel.name)
