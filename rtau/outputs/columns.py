"""The result table's columns and rows."""

from collections.abc import Mapping

from rtau.channels import included, rounded
from rtau.results import Result, Run

Cell = int | float | str | None
Row = list[Cell]
Kinds = Mapping[str, type]  # each column's name and the type of its cells, in order

TIME_DIGITS = 6


def encodable(text: str) -> str:
    """Spell out the bytes of a file name that are not UTF-8, which no format can hold.

    So too a carriage return, which `csv` leaves unquoted before Python 3.13, so that it would end the row.
    """
    return text.encode(errors="backslashreplace").decode().replace("\r", r"\r")


class Columns:
    """Turns results into rows: one for each face, or one for a frame without any."""

    def __init__(self, run: Run, *, openface: bool = False) -> None:
        self._stills = run.stills
        self._channels = [(channel, channel.keys_for(run.names)) for channel in included(run.include)]
        measured = {
            column: int if channel.form == "set" else float
            for channel, _ in self._channels
            for column in channel.columns(run.names)
        }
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
            row = [*start, int(face.id), time, rounded(face.quality), 1]
            for channel, keys in self._channels:
                row += channel.cells(face, keys)
            rows.append(row)
        return rows or [[*start, 0, time, 0.0, 0, *self._unmeasured]]
