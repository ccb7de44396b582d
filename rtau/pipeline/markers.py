"""Moments that a program marks while a run goes on."""

import logging
import math
from collections import deque
from collections.abc import Collection, Iterable
from dataclasses import replace
from time import perf_counter

from rtau.errors import SettingError
from rtau.events.names import check_event_name
from rtau.results import NO_FACE, Event, Output, Result
from rtau.tables.events import EventsOutput

log = logging.getLogger(__name__)


class Markers:
    """The markers that wait to join the events of the next result.

    With a `live` source, a marker has the time of its call, on the table's clock. Otherwise that clock has nothing to
    do with real time, and a marker has the time of the result before it.
    """

    def __init__(self, live: bool) -> None:
        self._is_live = live
        self._has_ended = False
        self._waiting: deque[tuple[str, float]] = deque()  # the name, and `perf_counter` when it was marked
        self._last_result: Result | None = None

    def mark(self, name: str, taken: Collection[str]) -> None:
        """Mark this moment. `taken` holds the names of the other events. Any thread may call this."""
        marked_at = perf_counter()
        try:
            check_event_name(name, taken)
        except SettingError as error:
            raise SettingError(f"cannot mark {name!r:.60}: {error}") from None
        if self._has_ended:
            log.warning("the marker %r came after the end of the run, so it is not recorded", name)
        else:
            self._waiting.append((name, marked_at))

    def add_to(self, result: Result) -> Result:
        """The next result, with the waiting markers ahead of its own events."""
        if self._waiting:
            markers = self._take_waiting(self._last_result or result)
            result = replace(result, events=(*markers, *result.events))
        self._last_result = result
        return result

    def finish(self, outputs: Iterable[Output]) -> None:
        """No result is left to carry those that came after the last frame, so they go straight to the files."""
        self._has_ended = True
        if self._last_result is None:
            return
        files = [output for output in outputs if isinstance(output, EventsOutput)]
        for marker in self._take_waiting(self._last_result):
            for file in files:
                file.mark(marker)

    def _take_waiting(self, reference: Result) -> list[Event]:
        """`reference` ties `perf_counter` to the table's clock."""
        markers = []
        for _ in range(len(self._waiting)):  # another thread may be adding more
            name, marked_at = self._waiting.popleft()
            time = reference.time
            if self._is_live:
                time += marked_at - reference.arrived
            markers.append(Event(name, "marker", time, math.nan, NO_FACE))
        return markers
