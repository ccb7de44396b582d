"""A trial's table and events in memory, with the clock and the masks that every measure shares."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rtau.channels import channel_of
from rtau.errors import InputError, SettingError
from rtau.events.columns import columns_of
from rtau.events.head_gestures import NOD, SHAKE
from rtau.events.trigger_parser import parse_triggers
from rtau.files.sidecar import Sidecar, read_sidecar
from rtau.parts import EVERYTHING, EYES, HEAD, NO_GESTURES, GestureParts, Parts, parts_of
from rtau.results import BLINK, NO_FACE, TIME_DIGITS, Floats
from rtau.study.trial import Trial
from rtau.tables.columns import PERSON
from rtau.tables.events_reader import events_beside
from rtau.tables.reader import read_table
from rtau.tables.trust import trusted_rows

Mask = NDArray[np.bool_]

# A step between two frames is a gap in the recording if it is longer than both of these.
MIN_GAP_S = 2.0
MIN_GAP_USUAL_STEPS = 4

_COLUMN_THAT_NEEDS = {"brows": "AU01", "eyes": "AU45", "mouth": "AU12", "head": "pose_Rx"}  # that part alone
_EVENT_PARTS = {BLINK: EYES, NOD.name: HEAD, SHAKE.name: HEAD}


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
        events = events_beside(trial.table)
        if trial.person:
            table = _rows_of(trial.person, table)
            events = None if events is None else _rows_of(trial.person, events)
        if table.empty:
            raise InputError(f"{trial.table} has no rows")
        return cls(trial, table, read_sidecar(trial.table), events)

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

    @cached_property
    def presence(self) -> Floats:
        """(rows, outputs): the `_c` columns, 0 or 1, with NaN for an output that has none."""
        return self.numbers([f"{name}_c" for name in self.outputs])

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
    def timestamps(self) -> Floats:
        """Seconds of the video."""
        return self.table["timestamp"].to_numpy(float)

    @cached_property
    def time(self) -> Floats:
        """Seconds from the trial's marker, or else from its start."""
        return trial_time(self.timestamps, self.trial)

    @cached_property
    def before_marker(self) -> Mask:
        """The rows before the trial's marker. A trial without one has none."""
        return (self.time < 0) & self.trial.marked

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
        """The first is the subject. In rtau's tables that is face 0 or a named person's id, even if unseen."""
        seen = np.unique(self._face_id_by_row[self.found]).astype(int).tolist()
        if self.sidecar or not seen:
            names = self._person_names
            subject_id = names.index(self.trial.person) if self.trial.person in names else 0
            return sorted({subject_id, *seen})
        return seen

    @cached_property
    def found(self) -> Mask:
        """The rows that hold a face."""
        return self.table["success"].to_numpy() == 1

    def tracked(self, face_id: int) -> Mask:
        """The rows that hold this face."""
        return self.found & (self._face_id_by_row == face_id)

    def clear(self, face_id: int, parts: Parts = HEAD) -> Mask:
        """The rows that hold this face, with no doubt about these parts. The head is clear if any other part is."""
        rows = self.tracked(face_id)
        for part, is_trusted in self._trusted_by_part.items():
            if part in parts:
                rows &= is_trusted
        return rows

    def clear_for(self, face_id: int, name: str) -> Mask:
        """The rows that hold this face, and in which an output, another column or an event can be trusted."""
        return self.clear(face_id, self.parts_of(name))

    def parts_of(self, name: str) -> Parts:
        """The parts of the face that an output, another column or an event needs."""
        if name in self.triggers:
            return self.triggers[name]
        if name in _EVENT_PARTS and name not in self.outputs:
            return _EVENT_PARTS[name]
        return parts_of(name, self._gesture_parts)

    @cached_property
    def apexes(self) -> dict[tuple[int, str], list[float]]:
        """By face id and name, the seconds of the video at which the events peaked. It needs an events file."""
        assert self.events is not None
        apexes: dict[tuple[int, str], list[float]] = {}
        for face_id, name, apex in zip(self.events["face_id"], self.events["name"], self.events["apex"], strict=True):
            apexes.setdefault((face_id, name), []).append(apex)
        return apexes

    @cached_property
    def triggers(self) -> dict[str, Parts]:
        """The triggers of the table's run by name, each with the parts of the face that it needs."""
        texts = self.sidecar.settings.get("triggers") if self.sidecar else None
        if not isinstance(texts, list) or not texts:
            return {}
        triggers = {text.partition(":")[0].strip(): EVERYTHING for text in texts}
        columns = columns_of(tuple(self.outputs))
        for text in texts:
            with suppress(SettingError):  # a text that this release cannot read, or that is for another trial's person
                [trigger] = parse_triggers(text, columns, people=self._person_names)
                triggers[trigger.name] = trigger.parts(self._gesture_parts)
        return triggers

    @cached_property
    def _person_names(self) -> list[str]:
        return [person.name for person in self.sidecar.people] if self.sidecar else []

    @cached_property
    def _gesture_parts(self) -> GestureParts:
        recorded = self.table.attrs.get("gesture_parts")
        return recorded if isinstance(recorded, dict) else NO_GESTURES

    @cached_property
    def _trusted_by_part(self) -> dict[str, Mask]:
        return {part: trusted_rows(self.table, column) for part, column in _COLUMN_THAT_NEEDS.items()}

    @cached_property
    def _face_id_by_row(self) -> NDArray[np.int64]:
        return self.table["face_id"].to_numpy()


def trial_time(timestamps: Floats, trial: Trial) -> Floats:
    """Seconds of the video as seconds of the trial. Adding 0 turns -0.0 into 0.0."""
    return np.round(timestamps - trial.zero, TIME_DIGITS) + 0.0


def _rows_of(person: str, rows: pd.DataFrame) -> pd.DataFrame:
    """A named person's rows of a table or of its events. Markers are everyone's."""
    if PERSON not in rows:
        raise InputError(f"a table or its events file has lost the column {PERSON}; make it again")
    return rows[(rows[PERSON] == person) | (rows["face_id"] == NO_FACE)].reset_index(drop=True)


def _is_not_landmark(column: str) -> bool:
    channel = channel_of(column)
    return channel is None or channel.option != "landmarks"
