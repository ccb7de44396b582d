"""Moments that a program marks while a run goes on."""

import logging
import math
from collections import deque
from collections.abc import Collection, Iterable
from dataclasses import replace
from time import perf_counter

from rtau.errors import SettingError
from rtau.events.triggers import name_fault
from rtau.results import NO_FACE, Event, Output, Result
from rtau.tables.events import EventsOutput

log = logging.getLogger(__name__)


class Markers:
    """Each joins the events of the next result. Unless the source is `live`, it has the time of the result before."""

    def __init__(self, live: bool) -> None:
        self._live, self._ended = live, False
        self._waiting: deque[tuple[str, float]] = deque()  # the name, and `perf_counter` when it was marked
        self._last: Result | None = None

    def mark(self, name: str, taken: Collection[str]) -> None:
        """Any thread may call this. `taken` holds the names of the other events."""
        now = perf_counter()
        if fault := name_fault(name, taken):
            raise SettingError(f"cannot mark {name!r:.60}: {fault}")
        if self._ended:
            log.warning("the marker %r came after the end of the run, so it is not recorded", name)
        else:
            self._waiting.append((name, now))

    def add_to(self, result: Result) -> Result:
        if self._waiting:
            result = replace(result, events=(*self._take(self._last or result), *result.events))
        self._last = result
        return result

    def finish(self, outputs: Iterable[Output]) -> None:
        """No result is left to carry those that came after the last frame, so they go straight to the files."""
        self._ended = True
        for marker in self._take(self._last) if self._last else ():
            for output in outputs:
                if isinstance(output, EventsOutput):
                    output.mark(marker)

    def _take(self, clock: Result) -> list[Event]:
        marked = [self._waiting.popleft() for _ in range(len(self._waiting))]
        times = [clock.time + (moment - clock.arrived if self._live else 0) for _, moment in marked]
        return [Event(name, "marker", time, math.nan, NO_FACE) for (name, _), time in zip(marked, times, strict=True)]
