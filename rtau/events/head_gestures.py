"""Nods and shakes: quick swings of the head to and fro about one axis."""

import math
from typing import NamedTuple

from rtau.events.open_event import OpenEvent
from rtau.results import Event

PLAY = 0.6  # degrees either way that the pose may jitter without moving
MIN_SPEED = 8.0  # degrees a second; anything slower is drift
MIN_STEP_S = 0.025  # between frames that are closer, jitter would pass for speed
MAX_PAUSE_S = 0.4  # within a swing, or between two
MAX_SWING_S = 0.8
DOMINANCE = 2.0  # a swing turns this many times further about its own axis than about the other


class Pattern(NamedTuple):
    name: str
    axis: int  # in the pose
    swings: tuple[tuple[int, float], ...]  # it is recognised at any of these: so many swings in a row, of such degrees


NOD = Pattern("nod", 0, ((2, 8.0), (3, 6.0), (4, 3.5)))
SHAKE = Pattern("shake", 1, ((3, 7.0), (4, 3.5)))  # two swings are a look aside and back


class _Swing(NamedTuple):
    sign: int
    start: float  # seconds
    end: float
    origin: tuple[float, float]  # degrees at its start, about its own axis and the other
    size: float  # degrees
    stray: float  # about the other axis

    def fits(self, degrees: float) -> bool:
        return self.size >= max(degrees, DOMINANCE * self.stray) and self.end - self.start <= MAX_SWING_S


class HeadGestureDetector:
    """One pattern on one face. An event's intensity is the size of a swing in degrees.

    The onset is reported once enough swings have been seen, and carries the time at which the first began.
    """

    def __init__(self, pattern: Pattern, face_id: int) -> None:
        self.pattern, self._face_id = pattern, face_id
        self._least = min(degrees for _, degrees in pattern.swings)
        self._most = max(count for count, _ in pattern.swings)
        self._swings: list[_Swing] = []  # the newest few, each against the one before
        self._episode: OpenEvent | None = None
        self._before: tuple[float, float, float] | None = None  # the last frame's time and two angles
        self._held = 0.0  # the angle, followed with `PLAY`
        self._since = self._until = 0.0  # when the head came into sight; the end of the last swing that counted

    def follow(self, time: float, pose: tuple[float, float, float]) -> list[Event]:
        angle, other = math.degrees(pose[self.pattern.axis]), math.degrees(pose[1 - self.pattern.axis])
        if self._before and 0 <= time - self._before[0] < MIN_STEP_S:
            return []
        before, self._before = self._before, (time, angle, other)
        if before is None or time - before[0] > MAX_PAUSE_S:
            events = self.lose()
            self._before, self._held, self._since = (time, angle, other), angle, time
            return events
        if (step := abs(angle - self._held) - PLAY) > 0:
            sign = 1 if angle > self._held else -1
            self._held += sign * step
            if step >= MIN_SPEED * (time - before[0]):
                return self._move(time, sign, angle, other, before)
        if self._swings and time - self._swings[-1].end > MAX_PAUSE_S:
            self._swings = []
            return self._end()
        return []

    def lose(self) -> list[Event]:
        self._swings, self._before = [], None
        return self._end(cut=True)

    def _move(self, time: float, sign: int, angle: float, other: float, before: tuple[float, ...]) -> list[Event]:
        swings, events = self._swings, []
        if not swings or swings[-1].sign != sign:
            if swings and not swings[-1].fits(self._least):
                swings.clear()
                events = self._end()
            turn = swings[-1].origin[0] + swings[-1].sign * swings[-1].size if swings else before[1]
            swings[:] = [*swings[1 - self._most :], _Swing(sign, before[0], time, (turn, before[2]), 0, 0)]
        origin = swings[-1].origin
        swing = swings[-1] = swings[-1]._replace(end=time, size=abs(angle - origin[0]), stray=abs(other - origin[1]))
        if not swing.fits(self._least):
            return events
        self._until = time
        if self._episode:
            self._episode.see(time, swing.size)
            return events
        return events + self._recognise()

    def _recognise(self) -> list[Event]:
        for count, degrees in self.pattern.swings:
            swings = self._swings[-count:]
            if len(swings) == count and all(swing.fits(degrees) for swing in swings):
                first, cut = self._swings[0], self._swings[0].start <= self._since
                onset = Event(self.pattern.name, "onset", first.start, first.size, self._face_id, cut)
                self._episode = OpenEvent(onset)
                for swing in self._swings:
                    self._episode.see(swing.end, swing.size)
                return [onset]
        return []

    def _end(self, cut: bool = False) -> list[Event]:
        episode, self._episode = self._episode, None
        return episode.end(self._until, 0.0, cut) if episode else []
