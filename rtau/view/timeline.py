"""Laying a result table out along the x axis of a plot."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rtau.errors import InputError
from rtau.results import DOUBT_LEVEL, Floats

BINS = 2000  # more than the pixels across a plot
GAP_SECONDS, GAP_STEPS = 0.25, 3  # rows that are further apart than both are not joined
PARTS = ("video", "subject", "condition", "source")  # the columns that tell recordings or images apart
UNITS = ((3 * 3600, 3600, "hours"), (300, 60, "minutes"), (0, 1, "seconds"))  # from this length, in these units


@dataclass(frozen=True)
class Trace:
    """One face's rows in order of time, with a blank one in the middle of every gap."""

    table: pd.DataFrame
    rows: NDArray[np.int32]  # places in `table`; -1 in a gap
    x: Floats

    def values(self, column: str) -> Floats:
        values = self.table[column].to_numpy()[self.rows].astype(np.float32)
        values[self.rows < 0] = np.nan
        return values

    @cached_property
    def doubtful(self) -> NDArray[np.bool_]:
        return self.values("confidence") < DOUBT_LEVEL

    def thinned(self, values: Floats) -> tuple[Floats, Floats]:
        """x, and the least and the greatest of `values` in each bin of it, so that no peak is lost."""
        x = self.x
        if len(x) <= 2 * BINS:
            return x, values
        firsts = np.unique(np.searchsorted(x, np.linspace(x[0], x[-1], BINS, endpoint=False)))
        lasts = np.append(firsts[1:], len(x)) - 1
        ends = np.column_stack([np.fmin.reduceat(values, firsts), np.fmax.reduceat(values, firsts)])
        return np.column_stack([x[firsts], x[lasts]]).ravel(), ends.ravel()


@dataclass(frozen=True)
class Timeline:
    """A table may have millions of rows, so it is neither copied nor sorted; only the places of its rows are."""

    table: pd.DataFrame
    faces: dict[int, Trace]
    ends: tuple[float, float]  # of the x axis
    unit: str
    parts: dict[float, str]  # where each image lies, or each of several recordings begins
    stills: bool

    @classmethod
    def of(cls, table: pd.DataFrame, name: object) -> "Timeline":
        if table.empty:
            raise InputError(f"{name} has no rows, so there is nothing to plot")
        clockless = not table["timestamp"].any()
        stills = clockless and "source" in table
        timed = not clockless or (not stills and np.ptp(table["frame"].to_numpy()) == 0)
        keys = [key for key in PARTS if key in table and (table[key].nunique(dropna=False) > 1 or stills)]
        part = np.zeros(len(table), np.int8)
        if keys:
            part = table.groupby(keys, sort=False, dropna=False, observed=True).ngroup().to_numpy(np.int32)
        rows = _in_order(table, part, name)
        starts = _changes(part[rows])
        # OpenFace gives every image of a folder the time 0.
        x = table["timestamp" if timed else "frame"].to_numpy()[rows].astype(float, copy=False)
        pause = np.diff(x, prepend=x[0]).astype(np.float32)
        pause[starts] = 0
        usual = np.median(pause[pause > 0], overwrite_input=True) if (pause > 0).any() else 0
        broken = starts | (pause > max(GAP_SECONDS, GAP_STEPS * usual))
        unit = "images" if stills else "frames"
        if stills:
            x = part[rows] + 1.0
        elif keys:
            x = (pause + starts * 0.02 * pause.sum()).cumsum()
        del pause
        if timed:
            _, seconds, unit = next(each for each in UNITS if np.ptp(x) >= each[0])
            x /= seconds
        labels = table[keys].iloc[rows[starts]].astype(object).itertuples(index=False) if keys else ()
        parts = {
            at: " ".join(str(cell) for cell in cells if pd.notna(cell))
            for at, cells in zip(x[starts], labels, strict=False)
        }
        step = (_changes(table["frame"].to_numpy()[rows]) + np.int8(2) * broken).cumsum(dtype=np.int32)
        return cls(table, dict(_traces(table, rows, x, step)), (x.min(), x.max()), unit, parts, stills)


def _traces(
    table: pd.DataFrame, rows: NDArray[np.int32], x: Floats, step: NDArray[np.int32]
) -> Iterator[tuple[int, Trace]]:
    """`step` rises by 1 only between frames that are to be joined."""
    ids, found = table["face_id"].to_numpy()[rows], table["success"].to_numpy()[rows] == 1
    for face_id in sorted(pd.unique(ids[found]).tolist()):
        own = found & (ids == face_id)
        gaps, along = np.flatnonzero(np.diff(step[own]) > 1) + 1, x[own]
        along = np.insert(along, gaps, (along[gaps - 1] + along[gaps]) / 2)
        yield face_id, Trace(table, np.insert(rows[own], gaps, -1), along)


def _changes(values: NDArray[Any]) -> NDArray[np.bool_]:
    return np.append(True, values[1:] != values[:-1])


def _in_order(table: pd.DataFrame, part: NDArray[np.integer], name: object) -> NDArray[np.int32]:
    """The places of the rows by part, time, frame and face. Of a row that is repeated, one is kept."""
    time, frame, face = (table[key].to_numpy() for key in ("timestamp", "frame", "face_id"))
    later = (frame[1:] > frame[:-1]) | ((frame[1:] == frame[:-1]) & (face[1:] > face[:-1]))
    if ((part[1:] > part[:-1]) | ((part[1:] == part[:-1]) & later & (time[1:] >= time[:-1]))).all():
        return np.arange(len(table), dtype=np.int32)
    rows = np.lexsort((face, frame, part))
    repeated = ~(_changes(part[rows]) | _changes(frame[rows]) | _changes(face[rows]))
    again, first = rows[repeated], rows[np.roll(repeated, -1)]
    for column in table:
        values = table[column].to_numpy()
        if (differs := (values[again] != values[first]) & ~(pd.isna(values[again]) & pd.isna(values[first]))).any():
            raise InputError(
                f"{name} has two different rows for frame {frame[again[differs.argmax()]]} of one face; "
                "if it joins recordings, add a column `video` that tells them apart"
            )
    rows = rows[~repeated]
    return rows[np.lexsort((time[rows], part[rows]))].astype(np.int32)
