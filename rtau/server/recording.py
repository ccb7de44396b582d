"""A recording: a stretch of the camera's frames, which counts frames and seconds from its own first one."""

import math
from dataclasses import replace
from pathlib import Path

from rtau.results import Change, Event, Result, Run
from rtau.server.protocol import Reply
from rtau.server.recorder import Recorder
from rtau.tables.events import REFRESH_S


class RecordingClock:
    """Follows all of a camera's results, and puts them on the clock of the newest recording.

    An event that began before the recording begins with it instead, and is cut there.
    """

    def __init__(self) -> None:
        self._first: Result | None = None
        self._onsets: dict[tuple[int, str], Event] = {}  # of the events under way, by face id and name

    def restart(self) -> None:
        """The next result is a recording's first."""
        self._first = None

    def follow(self, result: Result) -> Result:
        events = result.events
        if self._first is None:
            self._first = result
            events = (*self._onsets.values(), *events)
        for event in result.events:
            if event.kind == "onset":
                self._onsets[event.face_id, event.name] = event
            elif event.kind == "offset":
                self._onsets.pop((event.face_id, event.name), None)

        frame = result.frame - self._first.frame + 1
        time = result.time - self._first.time
        return replace(
            result,
            frame=frame,
            time=time,
            events=tuple(_shifted(event, self._first.time) for event in events),
            changes=tuple(replace(change, frame=frame, time=time) for change in result.changes),
        )


def _shifted(event: Event, start_s: float) -> Event:
    if event.time >= start_s:
        return replace(event, time=event.time - start_s)
    return replace(event, time=0.0, intensity=math.nan, cut=event.kind != "apex")


class Recording(Recorder):
    """Its rows cannot be made again, so each goes to the page along with its frame.

    Args:
        folder: the tab's.
        run: what is being read.
        face_id: whose calibration, or lack of one, the run's settings describe.
    """

    def __init__(self, folder: Path, run: Run, face_id: int | None) -> None:
        super().__init__(folder, run, run.source)
        self._described_ids = {face_id}  # of those whose calibration the sidecar tells
        self._sent_bytes = 0
        self._has_news = True  # for the sidecar
        self._open_events_due_s = 0.0
        self._now = 0.0

    def add(self, result: Result, is_calibrated: bool) -> None:
        """Take a result on the recording's clock. `is_calibrated` is said of its face."""
        for face in result.faces:
            has_come_back_calibrated = is_calibrated and face.id not in self._described_ids
            if has_come_back_calibrated and not result.changes:
                result = replace(result, changes=(Change("calibration", result.frame, result.time, face.id),))
            if is_calibrated:
                self._described_ids.add(face.id)
        self.write(result)
        self._now = result.time
        self._has_news = self._has_news or bool(result.changes)
        if result.events:
            self._open_events_due_s = 0.0

    def send(self, reply: Reply, finished: bool = False) -> None:
        """Add what the page lacks. With that, its files are right even if it hears no more."""
        if self.frame_count == 0:
            return
        if finished:
            self._table.close(finished=True)
        news: dict[str, object] = {"rows": self._new_rows(), "frameCount": self.frame_count, "isWhole": finished}
        if finished or self._has_news:
            news["sidecar"] = self._sidecar()
            self._has_news = False
        if finished or self._event_lines or self._now >= self._open_events_due_s:
            news["events"] = self._event_lines.decode()
            news["openEvents"] = self._lines_of(self._events.unfinished()).decode()
            self._event_lines.clear()
            self._open_events_due_s = self._now + REFRESH_S
        reply.head["recording"] = news

    def _new_rows(self) -> str:
        with self._path.open("rb") as table:
            table.seek(self._sent_bytes)
            rows = table.read()
        self._sent_bytes += len(rows)
        return rows.decode()
