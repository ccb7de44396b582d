"""The life of a spawned worker. It imports little at first, so that it soon listens for the order to stop."""

import _thread
import logging
import os
import pickle
import queue
import signal
import sys
import threading
from contextlib import suppress
from multiprocessing.connection import Connection

from rtau.text import printable

_PickledJobs = queue.SimpleQueue[bytes | None]  # None ends them


def serve(orders: Connection, reports: Connection) -> None:
    """Do each job that comes on `orders`. Report (frames done, frames to expect) on the way, and then its outcome.

    When `orders` closes, as it also does if the parent is killed, drop the job in hand and its temporary files.
    """
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole group, and the parent acts on it
    signal.signal(signal.SIGTERM, _leave_at_once)
    logging.getLogger("rtau").addHandler(_PrintWarnings(logging.WARNING))
    jobs = _PickledJobs()
    threading.Thread(target=_listen, args=(orders, jobs), daemon=True).start()

    from rtau.adaptation.cache import NeutralCache
    from rtau.batch.work import attempt

    signal.signal(signal.SIGTERM, _leave)

    def report_progress(done: int, expected: int | None) -> None:
        reports.send((done, expected))

    neutral_cache = NeutralCache()
    with suppress(BrokenPipeError):
        for pickled_job in iter(jobs.get, None):
            reports.send(attempt(pickle.loads(pickled_job), report_progress, neutral_cache))


class _PrintWarnings(logging.Handler):
    """Prints the warnings that are not notices. The parent tells those, from the job's outcome."""

    def emit(self, record: logging.LogRecord) -> None:
        if not hasattr(record, "notice"):
            print(f"Warning: {printable(record.getMessage())}", file=sys.stderr)


def _listen(orders: Connection, jobs: _PickledJobs) -> None:
    with suppress(EOFError, OSError):
        while True:
            jobs.put(orders.recv_bytes())
    _thread.interrupt_main(signal.SIGTERM)
    jobs.put(None)


def _leave_at_once(signal_number: int, _frame: object) -> None:
    """While it loads there is nothing to tidy up, and NumPy would print an exit as a failure of its own import."""
    os._exit(128 + signal_number)


def _leave(signal_number: int, _frame: object) -> None:
    signal.signal(signal_number, lambda *_: None)  # a second signal must not break into the tidying up
    sys.exit(128 + signal_number)
