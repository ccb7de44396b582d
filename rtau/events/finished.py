"""The rows of the events table: each event from its onset to its offset, with its shape."""

import math
from collections import deque
from collections.abc import Iterable, Mapping
from itertools import takewhile
from statistics import fmean
from typing import NamedTuple

from rtau.channels import rounded
from rtau.events.slopes import slope
from rtau.parts import Parts, doubted_parts, parts_of
from rtau.results import BLINK, OFF_LEVEL, ON_LEVEL, TIME_DIGITS, Event, Result
from rtau.tables.columns import Kinds, Row

EVENT_COLUMNS: Kinds = {
    "face_id": int,
    "name": str,
    **dict.fromkeys(("onset", "apex", "offset", "duration", "peak"), float),
    "cut": str,
    **dict.fromkeys(("rise", "fall", "speed", "confidence"), float),
}
AROUND_S = 2.0  # before an onset and after an offset, where the level that an event rose from and fell to is sought
_MAX_POINTS, _ENDS = 1000, 300  # a longer event's trace is thinned, apart from this many points at each end
_CUTS = {(False, False): None, (True, False): "start", (False, True): "end", (True, True): "both"}


class _Seen(NamedTuple):
    """One face in one frame."""

    time: float
    quality: float
    aus: Mapping[str, float]
    doubted: Parts


class _Point(NamedTuple):
    time: float
    level: float | None  # None where it is doubted, or is not an intensity
    quality: float


class _Trace:
    """One event, and the frames in and around it."""

    def __init__(self, onset: Event, before: list[_Seen]) -> None:
        self.onset = onset
        self.apex: Event | None = None
        self.offset: Event | None = None
        self.settled = False  # later frames can no longer change its row
        self._output = onset.follows or onset.name
        self._parts = parts_of(self._output)
        self._points = [self._point(seen) for seen in before]

    def add(self, seen: _Seen | None) -> None:
        if seen is None:
            self.settled = self.offset is not None
            return
        self._points.append(point := self._point(seen))
        if self.offset:
            self.settled = self.offset.cut or not point.level or point.time - self.offset.time >= AROUND_S
        elif len(self._points) > _MAX_POINTS:
            del self._points[_ENDS:-_ENDS:2]

    def row(self, name: str, now: float) -> Row:
        """An event that has not ended is cut at its last clear frame or, if it is not an intensity's, `now`."""
        onset, points = self.onset, self._points
        clear = [(time, level) for time, level, _ in points if level is not None and time >= onset.time]
        end = self.offset.time if self.offset else clear[-1][0] if clear else now
        cut_end = self.offset.cut if self.offset else True
        within = [point for point in clear if point[0] <= end]
        apex, peak = max(within, key=lambda point: point[1], default=(onset.time, math.nan))
        if self.apex:
            apex, peak = self.apex.time, self.apex.intensity
        before = [] if onset.cut else _to_lowest(point for point in points[::-1] if point.time < onset.time)[::-1]
        after = _to_lowest(point for point in points if point.time > end)
        # A trigger fires some time into its gesture, whose foot may be further back than is remembered.
        footless = onset.follows and all(level > onset.intensity * OFF_LEVEL / ON_LEVEL for _, level in before)
        rise = None if onset.cut or footless else slope(before + within, whole=not cut_end)
        fall = None if cut_end else slope((before + within + after)[::-1], whole=not onset.cut)
        last = end if cut_end or end == onset.time else math.nextafter(end, -math.inf)
        qualities = [quality for time, _, quality in points if onset.time <= time <= last]
        duration = math.nan if onset.cut or cut_end else round(end, TIME_DIGITS) - round(onset.time, TIME_DIGITS)
        return [
            int(onset.face_id),
            name,
            *[rounded(time, TIME_DIGITS) for time in (onset.time, apex, end, duration)],
            rounded(peak),
            _CUTS[onset.cut, cut_end],
            rise and rounded(rise.seconds),
            fall and rounded(fall.seconds),
            rise and rounded(rise.speed),
            rounded(fmean(qualities)) if qualities else None,
        ]

    def _point(self, seen: _Seen) -> _Point:
        return _Point(seen.time, None if seen.doubted & self._parts else seen.aus.get(self._output), seen.quality)


class Episodes:
    """Gives each event's row once its fall is known, in the order in which the events ended."""

    def __init__(self) -> None:
        self._time = 0.0
        self._recent: dict[int, deque[_Seen]] = {}  # by face id, for the faces in the last frame
        self._blinks: dict[int, int] = {}
        self._traces: dict[int, dict[str, _Trace]] = {}  # by face id and name: the newest event
        self._ended: deque[tuple[str, _Trace]] = deque()  # with the name of its row

    def add(self, result: Result) -> list[Row]:
        self._time = result.time
        ended = [trace for event in result.events if (trace := self._follow(event))]
        self._ended += [(trace.onset.name, trace) for trace in ended]
        self._ended += self._new_blinks(result, ended)
        self._remember(result)
        rows = []
        while self._ended and self._ended[0][1].settled:
            name, trace = self._ended.popleft()
            rows.append(trace.row(name, self._time))
        return rows

    def mark(self, marker: Event) -> None:
        self._ended.append((marker.name, _moment(marker)))

    def unfinished(self) -> list[Row]:
        """The rows that `add` has not given yet, as they would be if the recording ended now."""
        begun = [(name, each) for traces in self._traces.values() for name, each in traces.items() if not each.offset]
        return [trace.row(name, self._time) for name, trace in (*self._ended, *begun)]

    def _follow(self, event: Event) -> _Trace | None:
        """The trace that `event` ends, if it does."""
        if event.kind == "marker":
            return _moment(event)
        traces = self._traces.setdefault(event.face_id, {})
        trace = traces.pop(event.name, None)
        if event.kind == "onset":
            since = trace.offset.time if trace and trace.offset else -math.inf
            if trace:
                trace.settled = True
            trace = _Trace(event, [seen for seen in self._recent.get(event.face_id, ()) if seen.time >= since])
        elif trace is None:
            return None
        elif event.kind == "apex":
            trace.apex = event
        else:
            trace.offset = event
        traces[event.name] = trace
        return trace if event.kind == "offset" else None

    def _new_blinks(self, result: Result, ended: list[_Trace]) -> list[tuple[str, _Trace]]:
        """One for each rise of `Face.blinks`. It spans the AU45 event that ends with it, or else it is a moment."""
        blinks = []
        for face in result.faces:
            count, self._blinks[face.id] = face.blinks - self._blinks.get(face.id, 0), face.blinks
            if count > 0:
                closures = [each for each in ended if (each.onset.face_id, each.onset.name) == (face.id, "AU45")]
                moment = _moment(Event(BLINK, "marker", result.time, math.nan, face.id))
                moment.add(_Seen(result.time, face.quality, {}, frozenset()))
                blinks += [(BLINK, closures[0] if closures else moment)] * count
        return blinks

    def _remember(self, result: Result) -> None:
        self._recent = {face.id: self._recent.get(face.id) or deque() for face in result.faces}
        for face in result.faces:
            recent = self._recent[face.id]
            recent.append(_Seen(result.time, face.quality, face.aus, doubted_parts(face.doubt, face.hidden)))
            while result.time - recent[0].time > AROUND_S or len(recent) > _ENDS:
                recent.popleft()
        for face_id, traces in list(self._traces.items()):
            seen = self._recent[face_id][-1] if face_id in self._recent else None
            for trace in traces.values():
                if not trace.settled:
                    trace.add(seen)
            if seen is None and all(trace.settled for trace in traces.values()):
                del self._traces[face_id]


def _moment(event: Event) -> _Trace:
    trace = _Trace(event, [])
    trace.apex = trace.offset = event
    trace.settled = True
    return trace


def _to_lowest(points: Iterable[_Point]) -> list[tuple[float, float]]:
    """Up to the lowest before any doubt. What rises again beyond that is another movement."""
    clear = [(time, level or 0.0) for time, level, _ in takewhile(lambda point: point.level is not None, points)]
    return clear[: 1 + min(range(len(clear)), key=lambda at: clear[at][1], default=0)]
