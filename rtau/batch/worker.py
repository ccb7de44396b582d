"""The life of a spawned worker. It imports little at first, so that it soon listens for the order to stop."""

import _thread
import logging
import pickle
import queue
import signal
import sys
import threading
from contextlib import suppress
from multiprocessing.connection import Connection

from rtau.text import printable


def serve(orders: Connection, reports: Connection) -> None:
    """Do each job that comes, reporting (done, total) on the way and then its outcome.

    When `orders` closes, as it also does if the parent is killed, drop the job in hand with its drafts, and end.
    """
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole group, and the parent acts on it
    signal.signal(signal.SIGTERM, _leave)
    logging.getLogger("rtau").addHandler(logging.NullHandler())  # the parent tells the notices, from the outcome
    logging.getLogger("rtau.outputs").addHandler(_AboutFiles(logging.WARNING))
    waiting: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(orders, waiting), daemon=True).start()
    from rtau.batch.work import attempt

    with suppress(BrokenPipeError):
        for order in iter(waiting.get, None):
            reports.send(attempt(pickle.loads(order), lambda done, total: reports.send((done, total))))


class _AboutFiles(logging.Handler):
    """An output's warnings say nothing about the trial, so they are not among its notices."""

    def emit(self, record: logging.LogRecord) -> None:
        print(f"Warning: {printable(record.getMessage())}", file=sys.stderr)


def _listen(orders: Connection, waiting: queue.SimpleQueue[bytes | None]) -> None:
    with suppress(EOFError, OSError):
        while True:
            waiting.put(orders.recv_bytes())
    _thread.interrupt_main(signal.SIGTERM)
    waiting.put(None)


def _leave(number: int, _: object) -> None:
    signal.signal(number, lambda *_: None)  # a second signal must not break into the tidying up
    sys.exit(128 + number)
