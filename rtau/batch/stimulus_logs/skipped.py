"""Counting the rows of a study's logs that make no trial, for one note."""

from collections import Counter
from enum import Enum


class Reason(Enum):
    """Why a row makes no trial. Each value follows a count in the note."""

    NO_TIME = "with no time"
    NO_LABEL = "with no label"
    REPEATED = "with the time of the row before"
    NO_RECORDING = "for none of these recordings"
    OUTSIDE = "outside the video"


class SkippedRows:
    """How many rows were skipped for each reason, and where the first of each is."""

    def __init__(self) -> None:
        self.counts: Counter[Reason] = Counter()
        self._first_places: dict[Reason, str] = {}

    def add(self, reason: Reason, place: str) -> None:
        self.counts[reason] += 1
        self._first_places.setdefault(reason, place)

    def __str__(self) -> str:
        """Such as "2 with no time (first at log.csv line 2), 1 outside the video (log.csv line 9)"."""
        parts = []
        for reason, count in self.counts.items():
            first_at = "first at " if count > 1 else ""
            parts.append(f"{count:,} {reason.value} ({first_at}{self._first_places[reason]})")
        return ", ".join(parts)
