"""The result table's columns and rows."""

from collections.abc import Mapping
from operator import itemgetter

from rtau.channels import CHANNELS, included, rounded
from rtau.results import TIME_DIGITS, Result, Run
from rtau.text import encodable

Cell = int | float | str | None
Row = list[Cell]
Kinds = Mapping[str, type]  # each column's name and the type of its cells, in order


OPENFACE_NEEDS = ("gaze", "position", "landmarks", "AU28")
_OPENFACE_AUS = tuple(f"AU{number:02}" for number in (1, 2, 4, 5, 6, 7, 9, 10, 12, 14, 15, 17, 20, 23, 25, 26, 28, 45))
_OPENFACE_CHANNELS = ("gaze", "gaze_angle", "position", "pose", "landmarks_2d", "landmarks_3d", "aus", "active")
OPENFACE_COLUMNS = tuple(  # those after `success` that rtau has
    column
    for name in _OPENFACE_CHANNELS
    for channel in CHANNELS
    if channel.name == name
    for column in channel.columns(_OPENFACE_AUS)
    if column != "AU28_r"
)


class Columns:
    """Turns results into rows: one for each face, or one for a frame without any."""

    def __init__(self, run: Run, *, openface: bool = False) -> None:
        self._stills = run.stills
        channels = included((*run.include, *run.needed) if openface else run.include)
        self._channels = [(channel, channel.keys_for(run.names)) for channel in channels]
        measured = {
            column: int if channel.form == "set" else float
            for channel in channels
            for column in channel.columns(run.names)
        }
        self._order: list[int] = []  # with `openface`: where each column is among the channels' cells
        if openface:
            places = {column: at for at, column in enumerate(measured)}
            names = tuple(name for name in run.names if name not in run.needed or "mouth" in run.include)
            asked = [column for channel in included(run.include) for column in channel.columns(names)]
            measured = {column: measured[column] for column in (*OPENFACE_COLUMNS, *asked) if column in measured}
            self._order = [places[column] for column in measured]
        self._unmeasured: Row = [kind(0) if openface else None for kind in measured.values()]
        self.kinds: Kinds = {
            **({"source": str} if run.stills else {}),
            "frame": int,
            "face_id": int,
            "timestamp": float,
            "confidence": float,
            "success": int,
            **measured,
        }

    def rows(self, result: Result) -> list[Row]:
        start: Row = [encodable(result.source), int(result.frame)] if self._stills else [int(result.frame)]
        time, rows = rounded(result.time, TIME_DIGITS), []
        for face in result.faces:
            cells = [cell for channel, keys in self._channels for cell in channel.cells(face, keys)]
            if self._order:
                cells = [cells[at] or zero for at, zero in zip(self._order, self._unmeasured, strict=True)]
            rows.append([*start, int(face.id), time, rounded(face.quality), 1, *cells])
        if absent := result.absent or (() if rows else (0,)):
            rows += [[*start, face_id, time, 0.0, 0, *self._unmeasured] for face_id in absent]
            rows.sort(key=itemgetter(len(start)))
        return rows
