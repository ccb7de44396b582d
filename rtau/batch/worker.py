"""The life of a spawned worker. It imports little at first, so that it soon listens for the order to stop."""

import _thread
import logging
import os
import pickle
import queue
import signal
import sys
import threading
from collections.abc import Sequence
from contextlib import closing, suppress
from multiprocessing.connection import Connection

from rtau.text import printable

_PickledOrders = queue.SimpleQueue[bytes | None]  # None ends them


def serve(orders: Connection, reports: Connection) -> None:
    """Do jobs. The first order is a list of them all, and each later one is the index of a job to do.

    Report (frames done, frames to expect) on the way, and then the job's outcome.
    When `orders` closes, as it also does if the parent is killed, drop the job in hand and its temporary files.
    """
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole group, and the parent acts on it
    signal.signal(signal.SIGTERM, _leave_at_once)
    logging.getLogger("rtau").addHandler(_PrintWarnings(logging.WARNING))
    pickled_orders = _PickledOrders()
    threading.Thread(target=_listen, args=(orders, pickled_orders), daemon=True).start()

    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # for SciPy, which may be loaded after `one_thread` has set its limit
    from rtau.batch.jobs import TableJob
    from rtau.batch.threads import one_thread
    from rtau.batch.work import attempt
    from rtau.pipeline.session import Shared

    signal.signal(signal.SIGTERM, _leave)

    def report_progress(done: int, expected: int | None) -> None:
        reports.send((done, expected))

    received = map(pickle.loads, iter(pickled_orders.get, None))
    jobs: Sequence[TableJob] = next(received, [])
    # Setting the limit on threads for each job would be 4% of a short trial.
    with one_thread(), closing(Shared()) as shared, suppress(BrokenPipeError):
        for index in received:
            reports.send(attempt(jobs[index], report_progress, shared))


class _PrintWarnings(logging.Handler):
    """Prints the warnings that are not notices. The parent tells those, from the job's outcome."""

    def emit(self, record: logging.LogRecord) -> None:
        if not hasattr(record, "notice"):
            print(f"Warning: {printable(record.getMessage())}", file=sys.stderr)


def _listen(orders: Connection, pickled_orders: _PickledOrders) -> None:
    with suppress(EOFError, OSError):
        while True:
            pickled_orders.put(orders.recv_bytes())
    _thread.interrupt_main(signal.SIGTERM)
    pickled_orders.put(None)


def _leave_at_once(signal_number: int, _frame: object) -> None:
    """While it loads there is nothing to tidy up, and NumPy would print an exit as a failure of its own import."""
    os._exit(128 + signal_number)


def _leave(signal_number: int, _frame: object) -> None:
    signal.signal(signal_number, lambda *_: None)  # a second signal must not break into the tidying up
    sys.exit(128 + signal_number)
