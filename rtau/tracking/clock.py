"""Turning the times that sources give into a clock that always advances."""

import math

RESTART_S = 0.25  # after this long without a value, the past is forgotten


class Clock:
    def __init__(self) -> None:
        self.now = 0.0  # seconds; equal to the given time for as long as that behaves
        self._given: float | None = None
        self._offset = self._step = 0.0

    def tick(self, time: float, independent: bool = False) -> bool:
        """Move to a frame's time. True if the frame has nothing to do with the one before.

        That is so when time jumps back, as for a video played again, or has never moved, as for separate images.
        """
        last, self._given = self._given, time
        if last is None:
            self.now = time
            return True
        if independent or time < last - RESTART_S or (time <= last and not self._step):
            self.now += 1
            self._offset, self._step = self.now - time, 0.0
            return True
        if time > last:
            self._step = min(time - last, RESTART_S)
        nudged = max(self.now + self._step / 2, math.nextafter(self.now, math.inf))
        self.now = time + self._offset if time + self._offset > self.now else nudged
        return False
