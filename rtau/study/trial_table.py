"""A trial's table and events in memory, with the clock and the masks that every measure shares."""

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
from rtau.study.trial import Trial
from rtau.tables.derived_files import EVENTS, beside, outdated
from rtau.tables.reader import read_table

Mask = NDArray[np.bool_]

# A step between two frames is a gap in the recording if it is longer than both of these.
MIN_GAP_S = 2.0
MIN_GAP_USUAL_STEPS = 4

_EVENT_COLUMNS = {"face_id", "name", "onset", "apex"}  # those that the measures need


@dataclass(frozen=True, eq=False)
class TrialTable:
    """One trial's rows. Each array and mask has a value for each row of `table`.

    Attributes:
        trial: its labels.
        table: a row for each frame and face.
        sidecar: None for a table that rtau did not make, such as OpenFace's.
        events: a row for each event, or None if the table has no events file.
    """

    trial: Trial
    table: pd.DataFrame
    sidecar: Sidecar | None
    events: pd.DataFrame | None

    @classmethod
    def read(cls, trial: Trial, *, landmarks: bool = False) -> "TrialTable":
        """Read the trial's files. The landmarks' many columns are left out unless they are asked for."""
        assert trial.table
        table = read_table(trial.table, None if landmarks else _is_not_landmark)
        if table.empty:
            raise InputError(f"{trial.table} has no rows")
        return cls(trial, table, read_sidecar(trial.table), _read_events(trial.table))

    @cached_property
    def columns(self) -> list[str]:
        """The names of the columns that were read."""
        return self.table.columns.tolist()

    @cached_property
    def outputs(self) -> list[str]:
        """The AUs and taught gestures."""
        return [name.removesuffix("_r") for name in self.columns if name.endswith("_r")]

    @cached_property
    def intensities(self) -> Floats:
        """(rows, outputs), 0-5."""
        return self.numbers([f"{name}_r" for name in self.outputs])

    def numbers(self, columns: list[str]) -> Floats:
        """(rows, columns), with NaN in a column that the table lacks."""
        return self.table.reindex(columns=columns).to_numpy(float)

    @cached_property
    def frame_index(self) -> NDArray[np.intp]:
        """Which frame or image each row is of, from 0. The rows of one frame's faces share an index."""
        begins_frame = np.diff(self.table["frame"].to_numpy()) != 0
        if "source" in self.table:
            images = self.table["source"].to_numpy()
            begins_frame |= images[1:] != images[:-1]
        return np.concatenate([[0], np.cumsum(begins_frame)])

    @property
    def frame_count(self) -> int:
        return int(self.frame_index[-1]) + 1

    @cached_property
    def has_clock(self) -> bool:
        """False for separate images, and for a single frame."""
        return "source" not in self.table and bool(np.ptp(self.time) > 0)

    @cached_property
    def time(self) -> Floats:
        """Seconds from the trial's marker, or else from its start."""
        return trial_time(self.table["timestamp"].to_numpy(float), self.trial)

    @cached_property
    def durations(self) -> Floats:
        """Seconds until the next frame. Without a clock, each frame counts 1.

        The last frame, and one before a gap, last as long as a frame usually does.
        """
        if not self.has_clock:
            return np.ones(len(self.table))
        is_first_row = np.diff(self.frame_index, prepend=-1) > 0
        steps = np.maximum(np.diff(self.time[is_first_row]), 0)
        usual = np.median(steps[steps > 0]) if steps.any() else 0.0
        is_gap = steps > max(MIN_GAP_S, MIN_GAP_USUAL_STEPS * usual)
        frame_durations = np.append(np.where(is_gap, usual, steps), usual)
        return frame_durations[self.frame_index]

    @cached_property
    def face_ids(self) -> list[int]:
        """The first is the subject. In rtau's tables that is face 0, even if only others were seen."""
        seen = np.unique(self.table["face_id"].to_numpy()[self.found]).astype(int).tolist()
        if self.sidecar or not seen:
            return sorted({0, *seen})
        return seen

    @cached_property
    def found(self) -> Mask:
        """The rows that hold a face."""
        return self.table["success"].to_numpy() == 1

    def tracked(self, face_id: int) -> Mask:
        """The rows that hold this face."""
        return self.found & (self.table["face_id"].to_numpy() == face_id)

    def clear(self, face_id: int) -> Mask:
        """The rows that hold this face, and are not doubtful."""
        return self.tracked(face_id) & (self.table["confidence"].to_numpy() >= DOUBT_LEVEL)


def trial_time(timestamps: Floats, trial: Trial) -> Floats:
    """Seconds of the video as seconds of the trial. Adding 0 turns -0.0 into 0.0."""
    return np.round(timestamps - trial.zero, TIME_DIGITS) + 0.0


def _read_events(table: Path) -> pd.DataFrame | None:
    """The events that rtau wrote beside `table`, if it did, and if they are of the same run's settings."""
    path = beside(table, EVENTS)
    if not path.is_file() or not read_sidecar(path) or path in outdated(table):
        return None
    try:
        events = pd.read_csv(
            path, converters={"name": from_text}, dtype={"face_id": int, "onset": float, "apex": float}
        )
    except (OSError, ValueError):
        events = pd.DataFrame()
    if not _EVENT_COLUMNS.issubset(events.columns):
        raise InputError(f"{path} is not as rtau wrote it; delete it, or make the table again")
    return events


def _is_not_landmark(column: str) -> bool:
    channel = channel_of(column)
    return channel is None or channel.option != "landmarks"
