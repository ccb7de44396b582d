"""`plot`: a table as a Matplotlib figure."""

import os
from collections.abc import Iterable
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from rtau.errors import InputError
from rtau.files import PathLike
from rtau.tables.chunks import REQUIRED_COLUMNS
from rtau.tables.events_reader import events_beside
from rtau.tables.memory import EVENTS_KEY, events_of
from rtau.tables.reader import read_table
from rtau.view.plot import plot_table
from rtau.view.plot_columns import columns_for
from rtau.view.plot_events import EVENT_KEYS

_TABLE = "the table"  # in messages


def plot(
    table: pd.DataFrame | PathLike,
    aus: str | Iterable[str] = (),
    *,
    events: bool | pd.DataFrame = False,
    title: str | None = None,
) -> Figure:
    """Draw a table's intensities over time, as `rtau plot` does. Doubtful readings are grey.

    Args:
        table: what `rtau.process` gave, a selection of its rows, `Study.frames`, or the file of a table.
        aus: only these AUs, gestures, columns or channels, such as ["AU06", "AU12"].
        events: True shades each event in the lane of its AU. Blinks, nods and triggers get lanes of their own. To
            shade only some, give those rows of `rtau.events_of(table)`.
        title: by default the file's name, if there is one.

    Returns:
        The figure, which a notebook shows and `savefig` writes. It does not belong to pyplot, so it needs no closing.

    Raises:
        InputError: the table cannot be read, is empty, lacks a column, or has no events to shade.
        SettingError: one of `aus` is not in the table.

    Examples:
        >>> table = rtau.process("talk.mp4")
        >>> rtau.plot(table, ["AU06", "AU12"], events=True).savefig("talk.png")
    """
    aus = [aus] if isinstance(aus, str) else [str(name) for name in aus]
    shaded = _events_to_shade(table, events)
    if isinstance(table, str | os.PathLike):
        return plot_table(read_table(table, columns_for(aus), compact=True), table, aus, shaded, title)
    if not isinstance(table, pd.DataFrame):
        raise TypeError(f"the table is a {type(table).__name__}; expected a DataFrame or the path of a table")
    _require_columns(table, (*REQUIRED_COLUMNS, "face_id"), _TABLE)
    if shaded is not None and _are_of_other_videos(shaded, table):
        raise InputError("none of the events is of the table's videos; if you rename those, rename them in both")
    return plot_table(table, _TABLE, aus, shaded, title or "")


def _events_to_shade(table: pd.DataFrame | PathLike, events: bool | pd.DataFrame) -> pd.DataFrame | None:
    if isinstance(events, pd.DataFrame):
        _require_columns(events, EVENT_KEYS, "events")
        return events
    if not isinstance(events, bool):
        raise TypeError(f"events is {events!r:.60}; expected True, False or rows of rtau.events_of(table)")
    if not events:
        return None
    if isinstance(table, pd.DataFrame):
        if EVENTS_KEY not in table.attrs:
            raise InputError("this table is not from rtau.process, so give its events: events=pd.read_csv(...)")
        return events_of(table)
    found = events_beside(Path(table))
    if found is None:
        raise InputError(f"{table} has no events file beside it; make one with: rtau process --events")
    _require_columns(found, EVENT_KEYS, "events")
    return found


def _are_of_other_videos(events: pd.DataFrame, table: pd.DataFrame) -> bool:
    both_name_videos = "video" in events and "video" in table
    if events.empty or not both_name_videos:
        return False
    return not events["video"].isin(table["video"].unique()).any()


def _require_columns(table: pd.DataFrame, columns: Iterable[str], name: str) -> None:
    missing = [column for column in columns if column not in table]
    if missing:
        raise InputError(f"a plot needs the columns {', '.join(missing)}, which {name} must keep")
