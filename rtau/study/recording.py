"""A trial's table and events as they were read, with the clock and the masks that every measure shares."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rtau.channels import channel_of
from rtau.errors import InputError
from rtau.files.sidecar import Sidecar, read_sidecar
from rtau.files.spreadsheets import from_text
from rtau.results import DOUBT_LEVEL, TIME_DIGITS, Floats
from rtau.study.listing import Trial
from rtau.tables.derived_files import EVENTS, beside
from rtau.tables.reader import read_table

Mask = NDArray[np.bool_]

HOLE_SECONDS = 2.0  # a frame that seems to last longer, and much longer than the others, is followed by a hole


@dataclass(frozen=True, eq=False)
class Recording:
    """Each array has a value for each row of `table`."""

    trial: Trial
    table: pd.DataFrame
    sidecar: Sidecar | None  # OpenFace's tables have none
    events: pd.DataFrame | None

    @classmethod
    def read(cls, trial: Trial, *, landmarks: bool = False) -> "Recording":
        assert trial.table
        table = read_table(trial.table, None if landmarks else _not_landmark)
        if table.empty:
            raise InputError(f"{trial.table} has no rows")
        return cls(trial, table, read_sidecar(trial.table), read_events(trial.table))

    @cached_property
    def outputs(self) -> list[str]:
        return [name.removesuffix("_r") for name in self.table.columns if name.endswith("_r")]

    @cached_property
    def intensities(self) -> Floats:
        """(rows, outputs)"""
        return self.numbers([f"{name}_r" for name in self.outputs])

    def numbers(self, columns: list[str]) -> Floats:
        """(rows, columns), with NaN in a column that the table lacks."""
        return self.table.reindex(columns=columns).to_numpy(float)

    @cached_property
    def place(self) -> NDArray[np.intp]:
        """Which frame or image the row is of, from 0. The rows of a frame's faces share one."""
        new = np.diff(self.table["frame"].to_numpy()) != 0
        if "source" in self.table:
            sources = self.table["source"].to_numpy()
            new |= sources[1:] != sources[:-1]
        return np.concatenate([[0], np.cumsum(new)])

    @property
    def frames(self) -> int:
        return int(self.place[-1]) + 1

    @cached_property
    def timed(self) -> bool:
        """False for separate images, and for a single frame."""
        return "source" not in self.table and bool(np.ptp(self.time) > 0)

    @cached_property
    def time(self) -> Floats:
        """Seconds from the trial's marker, or else from its start."""
        return np.round(self.table["timestamp"].to_numpy(float) - self.trial.zero, TIME_DIGITS) + 0.0

    @cached_property
    def lasts(self) -> Floats:
        """Seconds until the next frame. Without a clock, each frame counts 1."""
        if not self.timed:
            return np.ones(len(self.table))
        steps = np.maximum(np.diff(self.time[np.diff(self.place, prepend=-1) > 0]), 0)
        usual = np.median(steps[steps > 0]) if steps.any() else 0.0
        return np.append(np.where(steps > max(HOLE_SECONDS, 4 * usual), usual, steps), usual)[self.place]

    @cached_property
    def face_ids(self) -> list[int]:
        """The first is the subject. In rtau's tables that is face 0, even if only others were seen."""
        seen = np.unique(self.table["face_id"].to_numpy()[self.found]).astype(int).tolist()
        return sorted({0, *seen}) if self.sidecar or not seen else seen

    def tracked(self, face_id: int) -> Mask:
        return self.found & (self.table["face_id"].to_numpy() == face_id)

    def clear(self, face_id: int) -> Mask:
        return self.tracked(face_id) & (self.table["confidence"].to_numpy() >= DOUBT_LEVEL)

    @cached_property
    def found(self) -> Mask:
        return self.table["success"].to_numpy() == 1


def _not_landmark(column: str) -> bool:
    return not ((channel := channel_of(column)) and channel.option == "landmarks")


def read_events(table: Path) -> pd.DataFrame | None:
    """The events that rtau wrote beside `table`, if it did."""
    path = beside(table, EVENTS)
    if not path.is_file() or not read_sidecar(path):
        return None
    try:
        events = pd.read_csv(
            path, converters={"name": from_text}, dtype={"face_id": int, "onset": float, "apex": float}
        )
    except (OSError, ValueError):
        events = pd.DataFrame()
    if not {"face_id", "name", "onset", "apex"} <= set(events.columns):
        raise InputError(f"{path} is not as rtau wrote it; delete it, or make the table again")
    return events
