"""The events file."""

import logging
from pathlib import Path

from rtau.channels import rounded
from rtau.errors import SettingError
from rtau.events.finished import EVENT_COLUMNS, FinishedEvents
from rtau.events.trace import MeasuredEvent
from rtau.files import PathLike
from rtau.files.output_lock import OutputLock
from rtau.files.sidecar import History, Sidecar
from rtau.results import TIME_DIGITS, Event, Result, Run
from rtau.tables.columns import Row
from rtau.tables.elan import Elan
from rtau.tables.formats import Csv, suffix_format
from rtau.tables.storage import Store, open_store

log = logging.getLogger(__name__)

REFRESH_S = 0.5  # how stale the row of an event under way may be in a recording


class EventsOutput:
    """Writes a row for each event, to a `.csv` table or an ELAN `.eaf` file, with a sidecar.

    `live` and `overwrite` are as for `TableOutput`. A recording ends in the events that are under way, as they stand,
    so that a run that is killed keeps them.
    """

    def __init__(self, path: PathLike, *, live: bool = False, overwrite: bool = False) -> None:
        if suffix_format(path) not in (Csv.format, Elan.format):
            raise SettingError(f"cannot tell an events format from the name {path}; end it in .csv or .eaf")
        self.path = path
        self._live, self._overwrite = live, overwrite
        self._store: Store | None = None
        self._claim: OutputLock | None = None

    @property
    def written(self) -> Path | None:
        """The file, once it has its name. That is not `path` if another program had `path` locked."""
        return self._claim.published if self._claim else None

    def open(self, run: Run) -> None:
        encoder = Elan(EVENT_COLUMNS, run, self.path) if suffix_format(self.path) == Elan.format else Csv(EVENT_COLUMNS)
        self._episodes, self._refreshed = FinishedEvents(), 0.0
        self._stills = run.stills
        self._keeps_rows = self._live or run.live
        sidecar, self._history = Sidecar.of(run, encoder.format), History(self._keeps_rows)
        self._store = open_store(
            self.path, encoder, sidecar, live=self._live, paced=run.live, overwrite=self._overwrite
        )
        self._claim = self._store.claim
        if run.stills:
            log.warning("%s stays empty: separate images have no events. Give --fps to make them a sequence", self.path)

    def write(self, result: Result) -> None:
        assert self._store, "write() before open()"
        if news := self._history.news(result):
            self._store.record(news)
        if self._stills:
            return
        rows, unfinished = event_rows(self._episodes.add(result)), None
        if self._keeps_rows and (rows or result.events or abs(result.time - self._refreshed) >= REFRESH_S):
            unfinished, self._refreshed = event_rows(self._episodes.unfinished()), result.time
        self._store.add(rows, unfinished)

    def mark(self, marker: Event) -> None:
        """Take a marker that came after the last frame."""
        self._episodes.mark(marker)

    def close(self, finished: bool) -> None:
        store, self._store = self._store, None
        if not store:
            return
        try:
            if (finished or self._keeps_rows) and (rows := event_rows(self._episodes.unfinished())):
                store.add(rows)
        except BaseException:
            store.close(False)
            raise
        store.close(finished)


def event_rows(events: list[MeasuredEvent]) -> list[Row]:
    """A row of `EVENT_COLUMNS` for each event, rounded as the table is."""
    return [_row(event) for event in events]


def _row(event: MeasuredEvent) -> Row:
    duration = None
    if event.cut is None:
        # From the rounded times, so that the three columns agree.
        duration = rounded(round(event.offset, TIME_DIGITS) - round(event.onset, TIME_DIGITS), TIME_DIGITS)
    return [
        int(event.face_id),
        event.name,
        rounded(event.onset, TIME_DIGITS),
        rounded(event.apex, TIME_DIGITS),
        rounded(event.offset, TIME_DIGITS),
        duration,
        rounded(event.peak),
        event.cut,
        None if event.rise is None else rounded(event.rise.seconds),
        None if event.fall is None else rounded(event.fall.seconds),
        None if event.rise is None else rounded(event.rise.speed),
        None if event.confidence is None else rounded(event.confidence),
    ]
