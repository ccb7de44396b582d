"""Spreading one frame's faces over the cores. The networks and the kernels release Python's lock."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Generic, TypeVar

Tool = TypeVar("Tool")
Item = TypeVar("Item")


class Cores:
    """The caller's thread and a pool of others, which start only once there are several faces."""

    def __init__(self) -> None:
        self._count = _usable_cores()
        self._pool = ThreadPoolExecutor(self._count, "rtau-faces")

    def for_each(self, work: Callable[[Item], None], items: Sequence[Item]) -> None:
        """Call `work` on every item, and wait until all are done. An error on any thread is raised here."""
        if len(items) == 1:  # as in most frames
            work(items[0])
            return

        remaining = iter(items)  # shared, so that each thread takes the next item when it is free

        def work_through() -> None:
            for item in remaining:
                work(item)

        futures = []
        with suppress(RuntimeError):  # a pool takes no work once the main thread has ended
            for _ in range(min(len(items), self._count) - 1):
                futures.append(self._pool.submit(work_through))
        try:
            work_through()
        finally:
            for future in futures:
                if not future.cancel():
                    future.result()

    def close(self) -> None:
        """End the other threads. The caller's then does all the work."""
        self._pool.shutdown()


class ToolPool(Generic[Tool]):
    """Tools that serve one thread at a time, such as networks. There is one at first, and more as threads need them."""

    def __init__(self, make: Callable[[], Tool]) -> None:
        self._make = make
        self._free = [make()]

    def take(self) -> Tool:
        """A tool that no other thread is using."""
        try:
            return self._free.pop()
        except IndexError:
            return self._make()

    def put_back(self, tool: Tool) -> None:
        self._free.append(tool)

    def clear(self) -> None:
        self._free = []


def _usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
