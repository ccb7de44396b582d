"""Spreading one frame's faces over the cores. The networks and the kernels release Python's lock."""

import os
from collections.abc import Callable, Sequence
from threading import Thread
from typing import TypeVar

Item = TypeVar("Item")


def _usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def for_each(work: Callable[[Item], None], items: Sequence[Item]) -> None:
    """The caller's thread takes part. The others last for one call, so no pool must be closed or survive a fork."""
    left, errors = iter(items), []

    def take() -> None:
        try:
            for item in left:
                work(item)
        except Exception as error:
            errors.append(error)

    helpers = [Thread(target=take, name="rtau-faces") for _ in items[1 : _usable_cores()]] if items[1:] else []
    for helper in helpers:
        helper.start()
    try:
        take()
    finally:
        for helper in helpers:
            helper.join()
    if errors:
        raise errors[0]
