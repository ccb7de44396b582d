"""Giving each decoded picture its number and its time."""

import heapq
from collections.abc import Callable
from fractions import Fraction

from rtau.video.seeking import RESTART_SECONDS

FALLBACK_FPS = 25.0
SUSPECT_PACKETS = 32  # for this long after damage, a gap in time is taken for lost frames


class Timing:
    """Frames count from 1 and time from 0, and time never runs backwards.

    A frame that damage has destroyed keeps its number, so that the others have those of the whole video, to which
    labels refer. `tick` is the clock's unit in seconds, and `jumped` is called when the clock starts again.
    """

    def __init__(self, tick: Fraction, fps: float | None, broadcast: bool, jumped: Callable[[], None]) -> None:
        self._broadcast = broadcast
        self._tick, self._step, self._jumped = tick, 1 / (fps or FALLBACK_FPS), jumped
        self.origin: Fraction | None = None  # seconds: where the clock stood at frame 1
        self._number, self._time = 0, -self._step
        self._waiting: list[int] = []  # a heap of the times of packets that have given no picture yet
        self._key: int | None = None  # the time of the first packet that the video can begin with
        self._suspect: int | None = None  # packets since the latest damage

    def resume(self, origin: int, number: int) -> None:
        """The next picture is frame `number` of a video whose first frame is at the tick `origin`."""
        self.origin, self._number, self._waiting = origin * self._tick, number - 1, []

    def sent(self, ticks: int | None, opens: bool) -> None:
        """A packet has gone to the decoder. `opens` says that a video could begin with it."""
        if self._suspect is not None:
            self._suspect += 1
        if ticks is not None:
            self._key = ticks if opens and self._key is None else self._key
            if self._key is not None and (self._number or ticks >= self._key):
                heapq.heappush(self._waiting, ticks)

    def damage(self) -> None:
        if self._key is not None:  # a video that was cut between key frames begins with errors
            self._suspect = 0

    def shown(self, ticks: int | None, interlaced: bool) -> tuple[int, float]:
        """The number and the seconds of the picture that the decoder has given."""
        if ticks is None:
            self._number, self._time, self._waiting = self._number + 1, self._time + self._step, []
            return self._number, self._time
        stamp, lost = ticks * self._tick, []
        while self._waiting and self._waiting[0] <= ticks:
            if (passed := heapq.heappop(self._waiting)) < ticks and self._suspect is not None:
                lost.append(passed)
        if self.origin is None:
            self.origin = (
                stamp - Fraction(self._time + self._step) if self._number else min(lost, default=ticks) * self._tick
            )
        elif stamp - self.origin < self._time - RESTART_SECONDS:
            self._jumped()
            self.origin, self._waiting = stamp - Fraction(self._time + self._step), []
        time = max(float(stamp - self.origin), self._time)
        missing, gap = len(lost), max(round((time - self._time) / self._step) - 1, 0)
        if interlaced:  # each field may have had a packet
            missing = min(missing, gap)
        suspect = self._number and self._suspect is not None and self._suspect < SUSPECT_PACKETS
        if suspect and (self._broadcast or not lost):  # the packets themselves may be gone
            missing = gap
        self._number, self._time = self._number + 1 + missing, time
        return self._number, time
