"""Spreading one frame's faces over the cores. The networks and the kernels release Python's lock."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import TypeVar

Item = TypeVar("Item")
Answer = TypeVar("Answer")


class Cores:
    """The caller's thread and its helpers, which start only once there are several faces."""

    def __init__(self) -> None:
        self._count = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        self._pool = ThreadPoolExecutor(self._count, "rtau-faces")

    def map(self, work: Callable[[Item], Answer], items: Sequence[Item]) -> list[Answer]:
        if len(items) < 2:
            return [*map(work, items)]
        left, helpers = enumerate(items), []
        answers: dict[int, Answer] = {}

        def take() -> None:
            for at, item in left:
                answers[at] = work(item)

        with suppress(RuntimeError):  # a pool takes no work once the main thread has ended
            for _ in items[1 : self._count]:
                helpers.append(self._pool.submit(take))
        try:
            take()
        finally:
            for helper in helpers:
                if not helper.cancel():
                    helper.result()
        return [answers[at] for at in range(len(items))]

    def close(self) -> None:
        self._pool.shutdown()
