"""A table for the page to download, written by the same code as the commands' tables."""

import json
import shutil
from pathlib import Path
from tempfile import mkdtemp

from rtau.files.atomic import writing
from rtau.files.sidecar import sidecar_path
from rtau.results import Result, Run
from rtau.server.protocol import Reply
from rtau.tables.table import TableOutput


class Recorder:
    """A live run's rows go to the page as they are made, and any other's at its end. `name` is the source's."""

    def __init__(self, folder: Path, run: Run, name: str) -> None:
        self.count = 0
        self._live, self._name = run.live, name
        self._sent = 0  # bytes
        with writing(folder):
            self._path = Path(mkdtemp(dir=folder)) / "table.csv"
        self._table = TableOutput(self._path, live=run.live)
        self._table.open(run)

    def write(self, result: Result) -> None:
        self._table.write(result)
        self.count += 1

    def send(self, reply: Reply, finished: bool = False) -> None:
        """Add the rows that the page lacks. The sidecar goes with the first, and again once it says `finished`."""
        if not (self.count and (self._live or finished)):
            return
        if finished:
            self._table.close(True)
        if finished or not self._sent:
            reply.files["sidecar"] = self._sidecar()
        with self._path.open("rb") as table:
            table.seek(self._sent)
            reply.files["rows"] = table.read()
            self._sent = table.tell()

    def close(self) -> None:
        self._table.close(False)
        shutil.rmtree(self._path.parent, ignore_errors=True)

    def _sidecar(self) -> bytes:
        """Without a word of our copy of a video, which is about to go."""
        stored = json.loads(sidecar_path(self._path).read_bytes()) | {"source": self._name, "origin": None}
        return f"{json.dumps(stored, indent=2)}\n".encode()
