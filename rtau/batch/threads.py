"""Keeping the native libraries to one thread while jobs run, and no longer."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import cv2
from threadpoolctl import threadpool_limits


class _SharedLimit:
    """The limit is the whole process's, and a Dask worker may run several jobs at once. So the last one lifts it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._holders = 0
        self._restore = ExitStack()

    def acquire(self) -> None:
        with self._lock:
            if self._holders == 0:
                self._restore.callback(cv2.setNumThreads, cv2.getNumThreads())
                cv2.setNumThreads(1)
                self._restore.enter_context(threadpool_limits(1))
            self._holders += 1

    def release(self) -> None:
        with self._lock:
            self._holders -= 1
            if self._holders == 0:
                self._restore.close()


_limit = _SharedLimit()


@contextmanager
def one_thread() -> Iterator[None]:
    """Each job has one core. A pool of threads in each would fight the others, and could change the order of sums."""
    _limit.acquire()
    try:
        yield
    finally:
        _limit.release()
