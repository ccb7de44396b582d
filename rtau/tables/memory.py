"""The result table as a pandas DataFrame, with its events."""

import json
import math
from array import array
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from rtau.errors import InputError
from rtau.events.finished import EVENT_COLUMNS, FinishedEvents
from rtau.results import Result, Run
from rtau.tables.columns import Columns, Row, is_whole
from rtau.tables.events import event_kinds, event_rows

if TYPE_CHECKING:
    import pandas as pd

# In a table's `attrs`. They are JSON text, as pandas copies and compares `attrs` in nearly everything that it does.
EVENTS_KEY = "rtau_events"


class MemoryOutput:
    """An output that gathers the rows that a `TableOutput` would write, at eight bytes a cell, and the events."""

    _is_open = False

    def open(self, run: Run) -> None:
        self.run = run
        self.events: list[Row] = []
        self._columns = Columns(run)
        self.kinds = self._columns.kinds
        text_places = [place for place, kind in enumerate(self.kinds.values()) if kind is str]
        self._texts: dict[int, list[object]] = {place: [] for place in text_places}
        self._numbers = array("d")
        self._finished_events = FinishedEvents()
        self._is_open = True

    def write(self, result: Result) -> None:
        for row in self._columns.rows(result):
            for place, texts in reversed(self._texts.items()):
                texts.append(row.pop(place))
            self._numbers.extend([math.nan if cell is None else float(cell) for cell in row])
        if not self.run.stills:
            self.events += event_rows(self._finished_events.add(result), self.run)

    def close(self, finished: bool) -> None:
        """The rows stay, for `one_table`."""
        if self._is_open:
            self._is_open = False
            self.events += event_rows(self._finished_events.unfinished(), self.run)
            del self._finished_events  # it holds the last frames

    def as_floats(self) -> "pd.DataFrame":
        """The rows, with every number a float. For one photograph, the other types take as long as its reading."""
        import pandas as pd

        names = [name for name, kind in self.kinds.items() if kind is not str]
        table = pd.DataFrame(np.array(self._numbers).reshape(-1, len(names)), columns=names)
        for place, texts in self._texts.items():
            table.insert(place, list(self.kinds)[place], texts)
        return table


def one_table(parts: Sequence[MemoryOutput], videos: Sequence[str] = ()) -> "pd.DataFrame":
    """The rows of runs that had the same settings, with their events. `videos` name the runs, if there are several."""
    import pandas as pd

    run = parts[0].run
    tables = [part.as_floats() for part in parts]
    table = with_integers(pd.concat(tables, ignore_index=True)).copy()  # else pandas warns that it is fragmented
    events = {"columns": list(event_kinds(run)), "data": parts[0].events}
    if videos:
        if "source" in table:  # which comes last if the first run is of a video
            table.insert(0, "source", table.pop("source"))
        table.insert(0, "video", np.repeat(np.array(videos, object), [len(rows) for rows in tables]))
        rows = [[video, *row] for video, part in zip(videos, parts, strict=True) for row in part.events]
        events = {"columns": ["video", *event_kinds(run)], "data": rows}
    table.attrs[EVENTS_KEY] = json.dumps({"events": events, "videos": list(videos), "rows": len(table)})
    if "gesture_parts" in run.settings:
        table.attrs["gesture_parts"] = run.settings["gesture_parts"]
    return table


def events_of(table: "pd.DataFrame") -> "pd.DataFrame":
    """The events that `rtau.process` found along with a table.

    Args:
        table: what `rtau.process` gave, or a selection of its rows.

    Returns:
        A row for each event, with the columns of an events file, after `video` if the table has that. Of a selection,
        it has the events that reach between the first and the last row of their face.

    Raises:
        InputError: the table is from a file, was joined with another, or is a selection whose rows cannot be placed.

    Examples:
        >>> table = rtau.process("talk.mp4", triggers="brows: AU02 > 2 for 300ms")
        >>> rtau.events_of(table).groupby("name").duration.mean()
    """
    import pandas as pd

    if EVENTS_KEY not in getattr(table, "attrs", {}):
        raise InputError("the table holds no events, as it is not from one call of rtau.process")
    stored = json.loads(table.attrs[EVENTS_KEY])
    events = pd.DataFrame(**stored["events"])
    events = events.astype({name: kind for name, kind in EVENT_COLUMNS.items() if kind is not str})
    is_selection = len(table) != stored["rows"]
    return _events_within(table, events, stored["videos"]) if is_selection else events


def _events_within(table: "pd.DataFrame", events: "pd.DataFrame", videos: list[str]) -> "pd.DataFrame":
    keys = ["video", "face_id"] if videos else ["face_id"]
    for name in (*keys, "timestamp"):
        if name not in table:
            raise InputError(f"the table has lost its column {name}, which tells what events are its own")
    if videos and not table["video"].isin(videos).all():
        raise InputError("the table's videos have been renamed, so its events are not known; take them before that")
    times = table.groupby(keys, as_index=False, observed=True)["timestamp"].agg(["min", "max"])
    reach = events[keys].merge(times, how="left")
    is_within = (events["offset"] >= reach["min"]) & (events["onset"] <= reach["max"])
    return events[is_within].reset_index(drop=True)


def with_integers(table: "pd.DataFrame") -> "pd.DataFrame":
    """Make integers of the columns that count or flag. One with empty cells stays float, so that it can hold NaN."""
    measured = [name for name in table.columns if is_whole(name)]
    whole = [*measured, *table.columns.intersection(["frame", "face_id", "success"])]
    return table.astype({name: "int64" for name in whole if table[name].notna().all()})
