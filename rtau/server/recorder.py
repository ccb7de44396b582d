"""Tables for the page to download, written by the same code as the commands' tables."""

import json
import shutil
from dataclasses import replace
from pathlib import Path
from tempfile import mkdtemp

from rtau.files.atomic import writing
from rtau.files.sidecar_file import sidecar_path
from rtau.results import Result, Run
from rtau.server.protocol import Reply
from rtau.tables.table import TableOutput


class Recorder:
    """Writes one run's table to a temporary file, and sends it to the page.

    A live run's rows go as they are made, and any other's at its end.

    Args:
        folder: the tab's, in which the table gets a folder of its own.
        run: what is being read.
        source_name: what the sidecar calls the source.
    """

    def __init__(self, folder: Path, run: Run, source_name: str) -> None:
        self.frame_count = 0
        self._is_live = run.live
        self._source_name = source_name
        self._sent_bytes = 0
        with writing(folder):
            self._path = Path(mkdtemp(dir=folder)) / "table.csv"
        self._table = TableOutput(self._path, live=run.live)
        self._table.open(run)

    def write(self, result: Result) -> None:
        self._table.write(result)
        self.frame_count += 1

    def send(self, reply: Reply, finished: bool = False) -> None:
        """Add the rows that the page lacks. The sidecar goes with the first, and again once it says `finished`."""
        is_due = self._is_live or finished
        if self.frame_count == 0 or not is_due:
            return
        if finished:
            self._table.close(finished=True)
        if finished or self._sent_bytes == 0:
            reply.files["sidecar"] = self._sidecar()
        with self._path.open("rb") as table:
            table.seek(self._sent_bytes)
            reply.files["rows"] = table.read()
            self._sent_bytes = table.tell()

    def close(self) -> None:
        """Delete the table."""
        self._table.close(finished=False)
        shutil.rmtree(self._path.parent, ignore_errors=True)

    def _sidecar(self) -> bytes:
        """The table's sidecar, without a word of our copy of a video, which is about to go."""
        stored = json.loads(sidecar_path(self._path).read_bytes())
        stored["source"] = self._source_name
        stored["origin"] = None
        return f"{json.dumps(stored, indent=2)}\n".encode()


class Recording(Recorder):
    """The table of a stretch of the camera's frames, which counts frames and seconds from its own first one."""

    _first: Result | None = None

    def write(self, result: Result) -> None:
        if self._first is None:
            self._first = result
        frame = result.frame - self._first.frame + 1
        time = result.time - self._first.time
        changes = tuple(replace(change, frame=frame, time=time) for change in result.changes)
        super().write(replace(result, frame=frame, time=time, changes=changes))
