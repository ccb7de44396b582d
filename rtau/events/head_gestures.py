"""Nods and shakes: quick swings of the head to and fro about one axis."""

import math
from dataclasses import dataclass, replace

from rtau.events.tracker import EventTracker
from rtau.results import Event, Pose

DEAD_BAND_DEG = 0.6  # the pose may jitter this far either way without moving
MIN_SPEED_DEG_PER_S = 8.0  # anything slower is drift
MIN_STEP_S = 0.025  # between frames that are closer, jitter would pass for speed
MAX_PAUSE_S = 0.4  # within a swing, or between two
MAX_SWING_S = 0.8
DOMINANCE = 2.0  # a swing turns this many times further about its own axis than about the other


@dataclass(frozen=True)
class HeadGesture:
    """What makes a nod or a shake."""

    name: str
    axis: int  # its place in the pose: 0 for pitch, 1 for yaw
    series: tuple[tuple[int, float], ...]  # any of these is the gesture: (swings in a row, degrees of each)


# The sizes were chosen on half of the clips of talk; see "Nods" in benchmarks/README.md.
NOD = HeadGesture("nod", axis=0, series=((2, 8.0), (3, 6.0), (4, 3.5)))
SHAKE = HeadGesture("shake", axis=1, series=((3, 7.0), (4, 3.5)))  # two swings are a look aside and back


@dataclass(slots=True)
class _Angles:
    """The head in one frame."""

    time: float  # seconds
    along: float  # degrees about the gesture's axis
    across: float  # degrees about the other


@dataclass(slots=True)
class _Swing:
    """A turn of the head one way."""

    sign: int
    start: _Angles
    end_time: float
    size_deg: float = 0.0
    stray_deg: float = 0.0  # about the other axis

    def extend(self, angles: _Angles) -> None:
        self.end_time = angles.time
        self.size_deg = abs(angles.along - self.start.along)
        self.stray_deg = abs(angles.across - self.start.across)

    def counts(self, min_size_deg: float) -> bool:
        """Whether it is large, straight and quick enough."""
        is_straight = self.size_deg >= DOMINANCE * self.stray_deg
        is_quick = self.end_time - self.start.time <= MAX_SWING_S
        return self.size_deg >= min_size_deg and is_straight and is_quick


class HeadGestureDetector:
    """Finds one gesture on one face. An event's intensity is the size of a swing in degrees.

    The onset is reported once enough swings have been seen, and carries the time at which the first began.
    """

    def __init__(self, gesture: HeadGesture, face_id: int, tracker: EventTracker) -> None:
        self._gesture = gesture
        self._face_id = face_id
        self._tracker = tracker
        self._min_size_deg = min(size_deg for _, size_deg in gesture.series)
        self._max_swings = max(count for count, _ in gesture.series)
        self._swings: list[_Swing] = []  # the newest few, each against the one before
        self._previous: _Angles | None = None
        self._steady_deg = 0.0  # the angle without its jitter: it trails the real one by up to the dead band
        self._in_sight_since = 0.0
        self._last_counted_time = 0.0  # the end of the last swing that counted

    def update(self, time: float, pose: Pose) -> None:
        """Take the head's pose, in radians, at `time` in seconds."""
        previous = self._previous
        if previous is not None and 0 <= time - previous.time < MIN_STEP_S:
            return
        axis = self._gesture.axis
        angles = _Angles(time, math.degrees(pose[axis]), math.degrees(pose[1 - axis]))
        if previous is None or time - previous.time > MAX_PAUSE_S:
            self._restart(angles)
            return
        self._previous = angles
        sign = self._direction(previous, angles)
        if sign:
            self._swing(sign, previous, angles)
        elif self._swings and time - self._swings[-1].end_time > MAX_PAUSE_S:
            self._end_series()

    def lose(self) -> None:
        """The head has gone out of sight: cut a gesture under way."""
        self._previous = None
        self._end_series(cut=True)

    def _restart(self, angles: _Angles) -> None:
        self._end_series(cut=True)
        self._previous = angles
        self._steady_deg = angles.along
        self._in_sight_since = angles.time

    def _direction(self, previous: _Angles, angles: _Angles) -> int:
        """Move the steady angle on. Returns 1 or -1 if the head is swinging, and 0 if it rests, jitters or drifts."""
        step_deg = abs(angles.along - self._steady_deg) - DEAD_BAND_DEG
        if not step_deg > 0:
            return 0
        sign = 1 if angles.along > self._steady_deg else -1
        self._steady_deg += sign * step_deg
        is_quick = step_deg >= MIN_SPEED_DEG_PER_S * (angles.time - previous.time)
        return sign if is_quick else 0

    def _swing(self, sign: int, previous: _Angles, angles: _Angles) -> None:
        if not self._swings or self._swings[-1].sign != sign:
            self._begin_swing(sign, previous)
        swing = self._swings[-1]
        swing.extend(angles)
        if not swing.counts(self._min_size_deg):
            return
        self._last_counted_time = angles.time
        if self in self._tracker.under_way:
            self._tracker.observe(self, angles.time, swing.size_deg)
        elif self._is_gesture():
            self._begin_event()

    def _begin_swing(self, sign: int, start: _Angles) -> None:
        if self._swings and not self._swings[-1].counts(self._min_size_deg):
            self._end_series()
        if self._swings:
            last = self._swings[-1]
            turning_point_deg = last.start.along + last.sign * last.size_deg
            start = replace(start, along=turning_point_deg)
        self._swings.append(_Swing(sign, start, end_time=start.time))
        del self._swings[: -self._max_swings]

    def _is_gesture(self) -> bool:
        for count, size_deg in self._gesture.series:
            newest = self._swings[-count:]
            if len(newest) == count and all(swing.counts(size_deg) for swing in newest):
                return True
        return False

    def _begin_event(self) -> None:
        first = self._swings[0]
        began_unseen = first.start.time <= self._in_sight_since
        onset = Event(self._gesture.name, "onset", first.start.time, first.size_deg, self._face_id, cut=began_unseen)
        self._tracker.begin(self, onset)
        for swing in self._swings:
            self._tracker.observe(self, swing.end_time, swing.size_deg)

    def _end_series(self, cut: bool = False) -> None:
        self._swings = []
        self._tracker.end(self, self._last_counted_time, 0.0, cut=cut)
