"""A table, its sidecar and its events for the page, written by the same code as the commands' files."""

import json
import shutil
from pathlib import Path
from tempfile import mkdtemp

from rtau.events.finished import FinishedEvents
from rtau.events.trace import MeasuredEvent
from rtau.files.atomic import writing
from rtau.files.sidecar_file import sidecar_path
from rtau.results import Result, Run
from rtau.server.protocol import Reply
from rtau.tables.events import event_kinds, event_rows
from rtau.tables.formats import Csv
from rtau.tables.table import TableOutput


class Recorder:
    """Writes one run's table to a temporary file, and gathers its events.

    Args:
        folder: the tab's, in which the table gets a folder of its own.
        run: what is being read.
        source_name: what the sidecar calls the source.
    """

    def __init__(self, folder: Path, run: Run, source_name: str) -> None:
        self.frame_count = 0
        self._run = run
        self._source_name = source_name
        with writing(folder):
            self._path = Path(mkdtemp(dir=folder)) / "table.csv"
        self._table = TableOutput(self._path, live=run.live)
        self._table.open(run)
        self._events = FinishedEvents()
        self._events_csv = Csv(event_kinds(run))
        self._event_lines = bytearray(self._events_csv.head())  # of the settled events that the page lacks

    def write(self, result: Result) -> None:
        self._table.write(result)
        self._event_lines += self._lines_of(self._events.add(result))
        self.frame_count += 1

    def close(self) -> None:
        """Delete the table."""
        self._table.close(finished=False)
        shutil.rmtree(self._path.parent, ignore_errors=True)

    def _lines_of(self, events: list[MeasuredEvent]) -> bytes:
        return self._events_csv.encode(event_rows(events, self._run)) if events else b""

    def _sidecar(self) -> str:
        """The table's sidecar, without a word of our copy of a video, which is about to go."""
        stored = json.loads(sidecar_path(self._path).read_bytes())
        stored["source"] = self._source_name
        stored["origin"] = None
        return f"{json.dumps(stored, indent=2)}\n"


class VideoRecorder(Recorder):
    """For a dropped video. Its files can be made again, so the page gets them only once they are whole."""

    def offer(self, reply: Reply) -> None:
        """The video has ended."""
        self._table.close(finished=True)
        reply.files["table"] = self._path
        reply.files["sidecar"] = self._sidecar().encode()
        reply.files["events"] = bytes(self._event_lines) + self._lines_of(self._events.unfinished())
