"""Turning the times that sources give into a clock that always advances."""

import math

RESTART_S = 0.25  # after this long without a value, the past is forgotten
_RESTART_GAP_S = 1.0  # how far the clock moves on for a frame that has nothing to do with the one before


class Clock:
    """A time for each frame that is later than the last, even if the source's own repeats or goes back."""

    def __init__(self) -> None:
        self.now = 0.0  # seconds; equal to the source's time for as long as that behaves
        self._source_time: float | None = None  # of the last frame
        self._offset_s = 0.0  # from the source's time to this clock's
        self._step_s = 0.0  # between the last two frames whose time rose, or 0 if it has not risen yet

    def tick(self, time: float, independent: bool = False) -> bool:
        """Move to a frame's time, in seconds. True if the frame has nothing to do with the one before.

        That is so if it is `independent`, if time jumps back, as for a video played again, or if time has never
        moved, as for separate images.
        """
        previous = self._source_time
        self._source_time = time
        if previous is None:
            self.now = time
            return True

        has_jumped_back = time < previous - RESTART_S
        has_never_moved = time <= previous and self._step_s == 0
        if independent or has_jumped_back or has_never_moved:
            self._restart(time)
            return True

        if time > previous:
            self._step_s = min(time - previous, RESTART_S)
        self._advance(time + self._offset_s)
        return False

    def _restart(self, source_time: float) -> None:
        self.now += _RESTART_GAP_S
        self._offset_s = self.now - source_time
        self._step_s = 0.0

    def _advance(self, time: float) -> None:
        """Move to `time`, or by half a step if that is not later than now."""
        if time > self.now:
            self.now = time
        else:
            self.now = max(self.now + self._step_s / 2, math.nextafter(self.now, math.inf))
