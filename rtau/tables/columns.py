"""The result table's columns and rows."""

from collections.abc import Iterable, Mapping
from operator import itemgetter

from rtau.channels import CHANNELS, Channel, channel_of, included, rounded
from rtau.results import TIME_DIGITS, Face, Result, Run
from rtau.text import encodable

Cell = int | float | str | None
Row = list[Cell]
Kinds = Mapping[str, type]  # each column's name and the type of its cells, in order

OPENFACE_NEEDS = ("gaze", "position", "landmarks", "AU28", "camera_axes")
_OPENFACE_AUS = tuple(f"AU{number:02}" for number in (1, 2, 4, 5, 6, 7, 9, 10, 12, 14, 15, 17, 20, 23, 25, 26, 28, 45))
_OPENFACE_CHANNELS = ("gaze", "gaze_angle", "position", "pose", "landmarks_2d", "landmarks_3d", "aus", "active")
PERSON = "person"  # the last column, if people are named
_KEY_KINDS = {"frame": int, "face_id": int, "timestamp": float, "confidence": float, "success": int}


def is_flag(column: str) -> bool:
    """Whether a channel's column holds only 0 and 1."""
    channel = channel_of(column)
    return channel is not None and channel.form == "set"


def is_whole(column: str) -> bool:
    """Whether a channel's column holds only whole numbers: flags, or a count."""
    channel = channel_of(column)
    return channel is not None and channel.is_whole


class Columns:
    """Turns results into rows: one for each face, or one for a frame without any. `kinds` names the columns."""

    def __init__(self, run: Run, *, openface: bool = False) -> None:
        self._stills = run.stills
        channels = included((*run.include, *run.needed) if openface else run.include)
        self._channels = [(channel, channel.keys_for(run.names)) for channel in channels]
        measured = _kinds_of(channels, run.names)
        self._unmeasured: Row = [kind(0) if openface else None for kind in measured.values()]
        source_kind = {"source": str} if run.stills else {}
        self.kinds: Kinds = {**source_kind, **_KEY_KINDS, **measured}
        self._openface_order: list[int] = []  # where each of its columns is in a plain row
        if openface:
            self._rearrange_for_openface(run)
        self._run = run
        if run.people:
            self.kinds = {**self.kinds, PERSON: str}

    def rows(self, result: Result) -> list[Row]:
        """The rows of one frame, in order of face id."""
        rows = self._plain_rows(result)
        if self._openface_order:
            rows = [[row[place] for place in self._openface_order] for row in rows]
        if self._run.people:
            id_column = list(self.kinds).index("face_id")
            rows = [[*row, self._run.person_of(int(row[id_column] or 0))] for row in rows]
        return rows

    def _rearrange_for_openface(self, run: Run) -> None:
        places = {column: place for place, column in enumerate(self.kinds)}
        places["face"] = places["face_id"]
        kinds = {**self.kinds, "face": int}
        self.kinds = {column: kinds[column] for column in _openface_layout(run) if column in kinds}
        self._openface_order = [places[column] for column in self.kinds]

    def _plain_rows(self, result: Result) -> list[Row]:
        start: Row = [encodable(result.source), int(result.frame)] if self._stills else [int(result.frame)]
        time = rounded(result.time, TIME_DIGITS)
        rows = [[*start, int(face.id), time, rounded(face.quality), 1, *self._cells(face)] for face in result.faces]
        if not (result.faces or result.absent):
            return [[*start, 0, time, 0.0, 0, *self._unmeasured]]
        if result.absent:
            rows += [[*start, face_id, time, 0.0, 0, *self._unmeasured] for face_id in result.absent]
            rows.sort(key=itemgetter(len(start)))
        return rows

    def _cells(self, face: Face) -> Row:
        cells: Row = []
        for channel, keys in self._channels:
            cells += channel.cells(face, keys)
        return cells


def _kinds_of(channels: Iterable[Channel], names: tuple[str, ...]) -> dict[str, type]:
    """The columns of `channels` for the outputs `names`, each with the type of its cells."""
    kinds: dict[str, type] = {}
    for channel in channels:
        kinds |= dict.fromkeys(channel.columns(names), int if channel.is_whole else float)
    return kinds


def _openface_layout(run: Run) -> list[str]:
    """OpenFace's columns, in its order, and then all that the run itself asks for."""
    by_name = {channel.name: channel for channel in CHANNELS}
    theirs = _kinds_of([by_name[name] for name in _OPENFACE_CHANNELS], _OPENFACE_AUS)
    del theirs["AU28_r"]  # OpenFace gives only its presence
    asked_outputs = tuple(name for name in run.names if name not in run.needed or "mouth" in run.include)
    measured = [*theirs, *_kinds_of(included(run.include), asked_outputs)]
    if run.stills:  # OpenFace makes a table for each image, so it has no need of the last five
        return ["face", "confidence", *measured, "frame", "face_id", "success", "timestamp", "source"]
    return [*_KEY_KINDS, *measured]
