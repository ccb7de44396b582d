"""Laying a result table out along the x axis of a plot.

A table may have millions of rows, so it is neither copied nor sorted. Only the positions of its rows are, and in the
smallest types that will do. A *part* of a table is one of its recordings or images.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rtau.errors import InputError
from rtau.results import DOUBT_LEVEL, Floats
from rtau.tables.trust import trusted_rows

BINS = 2000  # more than the pixels across a plot
# Rows that are further apart than both of these are not joined.
GAP_SECONDS = 0.25
GAP_USUAL_STEPS = 3
PART_COLUMNS = ("video", "subject", "condition", "source")  # those that tell recordings or images apart
PART_SPACING = 0.02  # the space before each recording, as a share of the length of them all
HOURS_FROM_SECONDS = 3 * 3600  # an axis this long is marked in hours
MINUTES_FROM_SECONDS = 300
NO_ROW = -1

Rows = NDArray[np.int32]  # positions in a table
Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class FaceRows:
    """One face's rows of a table in order of time, with a blank one in the middle of every gap."""

    table: pd.DataFrame
    rows: Rows  # (n,) NO_ROW in a gap
    x: Floats  # (n,) in the unit of the timeline

    @property
    def name(self) -> str:
        """What the table calls the face."""
        row = self.table.iloc[self.rows[0]]
        return str(row["person"]) if pd.notna(row.get("person")) else f"face {row['face_id']:.0f}"

    def values(self, column: str) -> Floats:
        """(n,) the column's values, with NaN in each gap."""
        values = self.table[column].to_numpy()[self.rows].astype(np.float32)
        values[self.rows == NO_ROW] = np.nan
        return values

    @cached_property
    def doubtful(self) -> Mask:
        """(n,) where the confidence is low."""
        return self.values("confidence") < DOUBT_LEVEL

    def untrusted(self, column: str) -> Mask:
        """(n,) where the confidence is low because of what this column needs. The confidence needs the whole face."""
        if column == "confidence" or not self.doubtful.any():
            return self.doubtful
        name = column.removesuffix("_r")
        return self.doubtful & ~trusted_rows(self.table, name, self.table.attrs.get("gesture_parts", {}))[self.rows]

    def thinned(self, values: Floats) -> tuple[Floats, Floats]:
        """The x and y of few enough points to draw. Each bin of x keeps its least and greatest, so no peak is lost."""
        if len(self.x) <= 2 * BINS:
            return self.x, values
        bin_edges = np.linspace(self.x[0], self.x[-1], BINS, endpoint=False)
        firsts = np.unique(np.searchsorted(self.x, bin_edges))
        lasts = np.append(firsts[1:], len(self.x)) - 1
        x = np.column_stack([self.x[firsts], self.x[lasts]])
        extremes = np.column_stack([np.fmin.reduceat(values, firsts), np.fmax.reduceat(values, firsts)])
        return x.ravel(), extremes.ravel()


@dataclass(frozen=True)
class Timeline:
    """Where each row of a table lies on the x axis. Several recordings or images lie one after another."""

    table: pd.DataFrame
    faces: dict[int, FaceRows]  # by face id
    ends: tuple[float, float]  # of the x axis
    unit: str  # of x: "seconds", "minutes", "hours", "frames" or "images"
    parts: dict[float, str]  # from the x at which a part begins to its name; empty for a table of one recording
    stills: bool  # whether the rows are of independent images

    @classmethod
    def of(cls, table: pd.DataFrame, name: object) -> "Timeline":
        """Lay out `table`. Errors call it `name`."""
        if table.empty:
            raise InputError(f"{name} has no rows, so there is nothing to plot")
        has_clock = table["timestamp"].any()
        stills = not has_clock and "source" in table
        # OpenFace gives every image of a folder the time 0, so such a table is laid out by its frame numbers.
        by_frame = not has_clock and (stills or np.ptp(table["frame"].to_numpy()) > 0)

        part_columns = _part_columns(table, stills)
        part_numbers = _part_numbers(table, part_columns)
        rows = _ordered_rows(table, part_numbers, name)
        starts_part = _differs_from_previous(part_numbers[rows])

        x = table["frame" if by_frame else "timestamp"].to_numpy()[rows].astype(float, copy=False)
        steps = np.diff(x, prepend=x[0]).astype(np.float32)
        steps[starts_part] = 0
        follows_gap = starts_part | _is_long_step(steps)
        if stills:
            x = part_numbers[rows] + 1.0
        elif part_columns:
            x = (steps + starts_part * PART_SPACING * steps.sum()).cumsum()
        del steps

        if by_frame:
            unit = "images" if stills else "frames"
        else:
            unit, unit_seconds = _time_unit(np.ptp(x))
            x /= unit_seconds
        parts = {}
        if part_columns:
            parts = dict(zip(x[starts_part], _part_names(table, part_columns, rows[starts_part]), strict=True))
        faces = dict(_face_traces(table, rows, x, follows_gap))
        return cls(table, faces, ends=(x.min(), x.max()), unit=unit, parts=parts, stills=stills)


def _part_columns(table: pd.DataFrame, stills: bool) -> list[str]:
    """The columns that tell this table's parts apart. An image is named even if it is the only one."""
    present = [column for column in PART_COLUMNS if column in table]
    if stills:
        return present
    return [column for column in present if table[column].nunique(dropna=False) > 1]


def _part_numbers(table: pd.DataFrame, part_columns: list[str]) -> NDArray[np.integer]:
    """Each row's part, numbered from 0 in order of appearance."""
    if not part_columns:
        return np.zeros(len(table), np.int8)
    return table.groupby(part_columns, sort=False, dropna=False, observed=True).ngroup().to_numpy(np.int32)


def _part_names(table: pd.DataFrame, part_columns: list[str], first_rows: Rows) -> Iterator[str]:
    for cells in table[part_columns].iloc[first_rows].astype(object).itertuples(index=False):
        yield " ".join(str(cell) for cell in cells if pd.notna(cell))


def _is_long_step(steps: NDArray[np.float32]) -> Mask:
    is_forward = steps > 0
    usual_step = np.median(steps[is_forward], overwrite_input=True) if is_forward.any() else 0
    return steps > max(GAP_SECONDS, GAP_USUAL_STEPS * usual_step)


def _time_unit(length_seconds: float) -> tuple[str, int]:
    """The unit in which to mark an axis of this length, and its seconds."""
    if length_seconds >= HOURS_FROM_SECONDS:
        return "hours", 3600
    if length_seconds >= MINUTES_FROM_SECONDS:
        return "minutes", 60
    return "seconds", 1


def _face_traces(table: pd.DataFrame, rows: Rows, x: Floats, follows_gap: Mask) -> Iterator[tuple[int, FaceRows]]:
    """Each face's id and trace. `x` and `follows_gap` have a value for each of `rows`."""
    # This count rises by 1 from a frame to the next, and by more across a gap. So a face's line is broken wherever
    # the count rises by more than 1 between two of its rows, whether the face was away or the frames were missing.
    starts_frame = _differs_from_previous(table["frame"].to_numpy()[rows])
    frame_count = (starts_frame + np.int8(2) * follows_gap).cumsum(dtype=np.int32)
    del starts_frame
    face_ids = table["face_id"].to_numpy()[rows]
    has_face = table["success"].to_numpy()[rows] == 1
    for face_id in sorted(pd.unique(face_ids[has_face]).tolist()):
        is_own = has_face & (face_ids == face_id)
        after_gaps = np.flatnonzero(np.diff(frame_count[is_own]) > 1) + 1
        own_x = x[is_own]
        gap_middles = (own_x[after_gaps - 1] + own_x[after_gaps]) / 2
        own_x = np.insert(own_x, after_gaps, gap_middles)
        yield face_id, FaceRows(table, np.insert(rows[is_own], after_gaps, NO_ROW), own_x)


def _differs_from_previous(values: NDArray[Any]) -> Mask:
    """True for the first value, and for each that is not the same as the one before."""
    return np.append(True, values[1:] != values[:-1])


def _ordered_rows(table: pd.DataFrame, part_numbers: NDArray[np.integer], name: object) -> Rows:
    """The positions of the rows by part, time, frame and face. Of a row that is repeated, one is kept."""
    if _is_in_order(table, part_numbers):
        return np.arange(len(table), dtype=np.int32)
    frames = table["frame"].to_numpy()
    face_ids = table["face_id"].to_numpy()
    rows = np.lexsort((face_ids, frames, part_numbers))
    is_new = _differs_from_previous(part_numbers[rows])
    is_new |= _differs_from_previous(frames[rows])
    is_new |= _differs_from_previous(face_ids[rows])
    _check_repeats_agree(table, repeats=rows[~is_new], originals=rows[np.roll(~is_new, -1)], name=name)
    rows = rows[is_new]
    times = table["timestamp"].to_numpy()
    return rows[np.lexsort((times[rows], part_numbers[rows]))].astype(np.int32)


def _is_in_order(table: pd.DataFrame, part_numbers: NDArray[np.integer]) -> bool:
    """Whether each row comes strictly after the one before, as in a table that rtau wrote."""
    times = table["timestamp"].to_numpy()
    frames = table["frame"].to_numpy()
    face_ids = table["face_id"].to_numpy()
    is_next_face = (frames[1:] == frames[:-1]) & (face_ids[1:] > face_ids[:-1])
    is_later = ((frames[1:] > frames[:-1]) | is_next_face) & (times[1:] >= times[:-1])
    is_same_part = part_numbers[1:] == part_numbers[:-1]
    is_next_part = part_numbers[1:] > part_numbers[:-1]
    return bool((is_next_part | (is_same_part & is_later)).all())


def _check_repeats_agree(
    table: pd.DataFrame, repeats: NDArray[np.integer], originals: NDArray[np.integer], name: object
) -> None:
    """Refuse a table in which two rows for one frame of one face differ."""
    for column in table:
        values = table[column].to_numpy()
        both_blank = pd.isna(values[repeats]) & pd.isna(values[originals])
        differs = (values[repeats] != values[originals]) & ~both_blank
        if differs.any():
            frame = table["frame"].iloc[repeats[differs.argmax()]]
            raise InputError(
                f"{name} has two different rows for frame {frame} of one face; "
                "if it joins recordings, add a column `video` that tells them apart"
            )
