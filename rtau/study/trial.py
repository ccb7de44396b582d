"""One trial of a study, or one table of a plain folder, and the names of the columns that label it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from rtau.notices import Notice
from rtau.spans import Span
from rtau.tables.columns import Cell

LEADING = ("trial", "video", "subject", "condition")  # the labels that lead each row of frames and of events
TIMES = ("start", "end", "marker")  # the labels that are seconds of the video
TRIAL_TIME = "trial_time"  # the column of seconds from a trial's marker or start
_SUMMARY_COLUMNS = (*LEADING, *TIMES, "table", "status", "face_id", "frames", "tracked", "clear", "usable", "notes")

Status = Literal["ok", "failed", "pending"]


@dataclass(frozen=True)
class Trial:
    """A table with its labels, or an input that has no table.

    Attributes:
        labels: `video`; in a study also `trial`, `subject`, `condition`, the times and the user's own columns.
        table: None if the trial failed.
        status: "pending" is found only in the index of a run that has not ended.
        notices: why it failed, or what its run warned of.
        key: the cache key of its table, or "" if that has none.
        source: the video or the images, if it is known where they are or were.
        person: if its table holds named people, the one whose rows it is. An index lists only whole tables.
    """

    labels: Mapping[str, Cell]
    table: Path | None
    status: Status = "ok"
    notices: tuple[Notice, ...] = ()
    key: str = ""
    source: Path | None = None
    person: str = ""

    @property
    def title(self) -> str:
        """How messages name it, such as "trial 2, P01, joke, talk.mp4"."""
        if "trial" not in self.labels:
            return ", ".join(filter(None, [str(self.labels["video"]), self.person]))
        parts = [f"trial {self.labels['trial']}"]
        parts += [str(self.labels[name]) for name in ("subject", "condition", "video") if self.labels.get(name)]
        return ", ".join(parts)

    @property
    def marked(self) -> bool:
        """Whether it was cut around a marker of a stimulus log."""
        return self.labels.get("marker") is not None

    @property
    def zero(self) -> float:
        """The second of the video from which the trial's own time counts."""
        return float(self.labels.get("marker" if self.marked else "start") or 0)

    @property
    def span(self) -> Span:
        """The seconds of its video that it covers."""
        return Span(float(self.labels.get("start") or 0), float(self.labels.get("end") or math.inf))

    def failed(self, why: Notice) -> "Trial":
        """The same trial without a table."""
        return Trial(self.labels, None, "failed", (why,), source=self.source)


def own_name(column: str) -> str:
    """The name that a user's own column has in the summary, where it must not hide one of rtau's."""
    return f"user_{column}" if column.casefold() in _SUMMARY_COLUMNS else column
