"""The numbers of a face that a trigger can watch, and how people spell their names."""

import difflib
import math
import re
import unicodedata
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from rtau.channels import CHANNELS, Channel
from rtau.errors import SettingError
from rtau.results import Face

_CONFIDENCE = Channel("confidence", "number", ("confidence",), field="quality")
_FOUND_WITH_EVENTS = ("active", "blinks")  # these channels are not yet known when triggers are judged
_MIN_LIKENESS = 0.7  # of a name that is suggested for a misspelt one, on difflib's scale from 0 to 1


class Column(NamedTuple):
    """One number of a face that a trigger can watch."""

    name: str  # as in the table, but an intensity's has no `_r`
    channel: Channel
    key: str | int  # its name or its place in the channel

    def read(self, face: Face) -> float:
        """Its value in the channel's unit, or NaN where that is not known."""
        values = self.channel.of(face)
        if values is None:
            return math.nan
        form = self.channel.form
        if form == "named":
            return values.get(self.key, math.nan)
        if form == "set":
            return float(self.key in values)
        if form == "number":
            return values
        return values[self.key]


@lru_cache(maxsize=8)  # every estimator asks, which would be 5% of reading one photograph
def columns_of(outputs: tuple[str, ...]) -> Mapping[str, Column]:
    """The columns of every channel by name, for a model with these outputs."""
    channels = [channel for channel in CHANNELS if channel.name not in _FOUND_WITH_EVENTS]
    channels.append(_CONFIDENCE)
    channels.sort(key=_holds_outputs)  # they go last, so that a gesture keeps its name even if a column has it too
    columns = {}
    for channel in channels:
        keys = channel.keys_for(outputs)
        names = keys if _holds_outputs(channel) else channel.columns(outputs)
        for index, (name, key) in enumerate(zip(names, keys, strict=True)):
            columns[name] = Column(name, channel, index if channel.form == "list" else key)
    return columns


def find_column(typed: str, columns: Mapping[str, Column]) -> Column:
    """The column that someone means by `AU2`, `au02` or `AU02_r`. A `SettingError` suggests the nearest."""
    name = unicodedata.normalize("NFC", typed)
    if name in columns:
        return columns[name]
    by_folded_name = {column.name.casefold(): column for column in columns.values()}
    folded = name.casefold()
    padded = re.sub(r"^au ?0*([0-9]{1,2})(?![0-9])", lambda match: f"au{int(match[1]):02}", folded)
    for spelling in (folded, padded, padded.removesuffix("_r")):
        if spelling in by_folded_name:
            return by_folded_name[spelling]

    near = difflib.get_close_matches(padded, by_folded_name, cutoff=_MIN_LIKENESS)
    if near:
        suggestions = " or ".join(by_folded_name[spelling].name for spelling in near)
        advice = f"did you mean {suggestions}?"
    else:
        advice = "name an AU, a taught gesture or a column of the table"
    raise SettingError(f"there is no output or column {name!r:.60}; {advice}")


def column_text(name: str) -> str:
    """A column's name as a trigger must spell it: in quotes, unless it is one word."""
    if re.fullmatch(r"\w+", name):
        return name
    escaped = name.replace('"', '""')
    return f'"{escaped}"'


def _holds_outputs(channel: Channel) -> bool:
    return channel.name == "aus"
