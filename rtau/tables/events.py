"""The events file."""

import logging
from pathlib import Path

from rtau.channels import rounded
from rtau.errors import SettingError
from rtau.events.finished import EVENT_COLUMNS, FinishedEvents
from rtau.events.trace import MeasuredEvent
from rtau.files import PathLike
from rtau.files.sidecar import History, Sidecar
from rtau.results import TIME_DIGITS, Event, Result, Run
from rtau.tables.columns import PERSON, Kinds, Row
from rtau.tables.elan import Elan
from rtau.tables.formats import Csv, suffix_format
from rtau.tables.storage import Store, open_store

log = logging.getLogger(__name__)

REFRESH_S = 0.5  # how stale the row of an event under way may be in a recording


class EventsOutput:
    """Writes a row for each event, in the order in which they ended, with a sidecar beside the file.

    A recording ends in the events that are under way, as they stand, so that a run that is killed keeps them.

    Args:
        path: a `.csv` table, or an ELAN `.eaf` file, which needs the extra `elan`.
        live: keep the rows however the run ends, as for a camera. See `TableOutput`.
        overwrite: replace a file that rtau would otherwise refuse to.

    Attributes:
        path: as it was given.

    Raises:
        SettingError: the name ends in neither `.csv` nor `.eaf`.

    Examples:
        >>> table = rtau.process("talk.mp4", outputs=[rtau.EventsOutput("talk.events.csv")])
    """

    def __init__(self, path: PathLike, *, live: bool = False, overwrite: bool = False) -> None:
        if suffix_format(path) not in (Csv.format, Elan.format):
            raise SettingError(f"cannot tell an events format from the name {path}; end it in .csv or .eaf")
        self.path = path
        self._live = live
        self._overwrite = overwrite
        self._store: Store | None = None
        self._is_open = False

    @property
    def written(self) -> Path | None:
        """The file, once it has its name. That is not `path` if another program had `path` locked."""
        return self._store.written if self._store else None

    def open(self, run: Run) -> None:
        """Begin the file.

        Raises:
            OutputError: it cannot be written, or would replace one that rtau must keep.
            SetupError: it is for ELAN, and that extra is not installed.
        """
        is_elan = suffix_format(self.path) == Elan.format
        kinds = event_kinds(run)
        encoder = Elan(kinds, run, self.path) if is_elan else Csv(kinds)
        self._run = run
        self._events = FinishedEvents()
        self._refreshed_at = 0.0
        self._has_stills = run.stills
        self._is_recording = self._live or run.live
        self._history = History(self._is_recording)
        sidecar = Sidecar.of(run, encoder.format)
        self._store = open_store(
            self.path, encoder, sidecar, live=self._live, paced=run.live, overwrite=self._overwrite
        )
        self._is_open = True
        if run.stills:
            log.warning("%s stays empty: separate images have no events. Give --fps to make them a sequence", self.path)

    def write(self, result: Result) -> None:
        """Take the next result. An event's row is written once its fall is known."""
        assert self._store, "write() before open()"
        news = self._history.news(result)
        if news:
            self._store.record(news)
        if self._has_stills:
            return
        rows = event_rows(self._events.add(result), self._run)
        unfinished_rows = None
        has_changed = bool(rows or result.events)
        is_stale = abs(result.time - self._refreshed_at) >= REFRESH_S
        if self._is_recording and (has_changed or is_stale):
            unfinished_rows = event_rows(self._events.unfinished(), self._run)
            self._refreshed_at = result.time
        self._store.add(rows, unfinished_rows)

    def mark(self, marker: Event) -> None:
        """For the rest of rtau: take a marker that came after the last frame."""
        self._events.mark(marker)

    def close(self, finished: bool) -> None:
        """Add the events that are under way, and give the file its name.

        Args:
            finished: whether the run reached its end. If not, only a recording is kept.
        """
        store = self._store
        if store is None or not self._is_open:
            return
        self._is_open = False
        try:
            if finished or self._is_recording:
                self._add_unfinished(store)
        except BaseException:
            store.close(False)
            raise
        store.close(finished)

    def _add_unfinished(self, store: Store) -> None:
        rows = event_rows(self._events.unfinished(), self._run)
        if rows:
            store.add(rows)


def event_kinds(run: Run) -> Kinds:
    """The columns of a run's events."""
    return {**EVENT_COLUMNS, PERSON: str} if run.people else EVENT_COLUMNS


def event_rows(events: list[MeasuredEvent], run: Run) -> list[Row]:
    """A row of `event_kinds` for each event, rounded as the table is."""
    if not run.people:
        return [_row(event) for event in events]
    return [[*_row(event), run.person_of(event.face_id)] for event in events]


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
