"""The JSON message on standard output, one line a frame."""

import queue
import sys
import threading
from contextlib import suppress
from typing import BinaryIO

from rtau.results import Result, Run
from rtau.streams.message import message_text
from rtau.streams.network import HANDOVER_SECONDS
from rtau.tables.storage import writing_stdout

QUEUED_LINES = 512
LINGER_SECONDS = 1.0


class StdoutOutput:
    """Prints from a thread, so that a full pipe never holds up the frame loop. `dropped` counts the lines left out.

    When the reader closes the pipe, the next `write` raises `BrokenPipeError`, which ends the run.
    """

    def __init__(self) -> None:
        self._thread: threading.Thread | None = None
        self.dropped = 0

    def open(self, run: Run) -> None:
        self._include = run.include
        sys.stdout.flush()
        self.dropped = 0
        self._lines: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._idle = threading.Event()
        self._idle.set()
        self._error: OSError | None = None
        # A thread that is stuck inside the buffered stream would hold its lock, and Python could not exit.
        stream = getattr(sys.stdout.buffer, "raw", sys.stdout.buffer)
        self._thread = threading.Thread(target=self._print, args=(stream, self._lines), name="rtau-stdout", daemon=True)
        self._thread.start()

    def write(self, result: Result) -> None:
        if self._error:
            with writing_stdout():
                raise self._error
        if self._lines.qsize() >= QUEUED_LINES:
            self.dropped += 1
            return
        keeping_up = self._idle.is_set()
        self._idle.clear()
        self._lines.put(message_text(result, self._include).encode() + b"\n")
        if keeping_up:
            self._idle.wait(HANDOVER_SECONDS)

    def close(self, finished: bool) -> None:
        thread, self._thread = self._thread, None
        if thread:
            self._lines.put(None)
            thread.join(LINGER_SECONDS)
            if thread.is_alive():
                self._abandon_lines()

    def _abandon_lines(self) -> None:
        """Leave the thread only the line that it is stuck on, so that nothing counted as dropped is printed later."""
        with suppress(queue.Empty):
            while self._lines.get_nowait():
                self.dropped += 1
        self._lines.put(None)

    def _print(self, stream: BinaryIO, lines: queue.SimpleQueue[bytes | None]) -> None:
        try:
            for line in iter(lines.get, None):
                while line:
                    line = line[stream.write(line) :]
                if lines.empty():
                    self._idle.set()
        except OSError as error:
            self._error = error
