"""The JSON message on standard output, one line a frame."""

import queue
import sys
import threading
from contextlib import suppress
from typing import BinaryIO

from rtau.results import Result, Run
from rtau.streams.message import message_text
from rtau.streams.network import HANDOVER_S
from rtau.tables.storage import writing_stdout

QUEUED_LINES = 512
LINGER_S = 1.0  # how long closing waits for queued lines to be printed

_Lines = queue.SimpleQueue[bytes | None]  # None tells the printing thread to end


class StdoutOutput:
    """Prints each result's JSON message from a thread, so that a full pipe never holds up the frame loop.

    Attributes:
        dropped: the lines that were left out, because the reader was too slow.
    """

    def __init__(self) -> None:
        self._thread: threading.Thread | None = None
        self.dropped = 0

    def open(self, run: Run) -> None:
        """Start the printing thread."""
        self._include = run.include
        self.dropped = 0
        self._lines: _Lines = queue.SimpleQueue()
        self._idle = threading.Event()
        self._idle.set()
        self._error: OSError | None = None
        sys.stdout.flush()
        # A thread that is stuck inside the buffered stream would hold its lock, and Python could not exit.
        stream = getattr(sys.stdout.buffer, "raw", sys.stdout.buffer)
        self._thread = threading.Thread(target=self._print, args=(stream, self._lines), name="rtau-stdout", daemon=True)
        self._thread.start()

    def write(self, result: Result) -> None:
        """Queue one line.

        Raises:
            BrokenPipeError: the reader has closed the pipe, which ends the run.
        """
        if self._error is not None:
            with writing_stdout():
                raise self._error
        if self._lines.qsize() >= QUEUED_LINES:
            self.dropped += 1
            return
        is_keeping_up = self._idle.is_set()
        self._idle.clear()
        self._lines.put(message_text(result, self._include).encode() + b"\n")
        if is_keeping_up:
            self._idle.wait(HANDOVER_S)

    def close(self, finished: bool) -> None:
        """Give the queued lines a moment to be printed, and count the rest as dropped."""
        thread = self._thread
        if thread is None:
            return
        self._thread = None
        self._lines.put(None)
        thread.join(LINGER_S)
        if thread.is_alive():
            self._abandon_lines()

    def _abandon_lines(self) -> None:
        """Leave the thread only the line that it is stuck on, so that nothing counted as dropped is printed later."""
        with suppress(queue.Empty):
            while self._lines.get_nowait() is not None:
                self.dropped += 1
        self._lines.put(None)

    def _print(self, stream: BinaryIO, lines: _Lines) -> None:
        try:
            while (line := lines.get()) is not None:
                _write_all(stream, line)
                if lines.empty():
                    self._idle.set()
        except OSError as error:
            self._error = error


def _write_all(stream: BinaryIO, data: bytes) -> None:
    """An unbuffered stream may take only a part at a time."""
    while data:
        written = stream.write(data)
        data = data[written:]
