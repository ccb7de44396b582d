"""An event that has begun and not ended."""

from dataclasses import replace

from rtau.results import Event


class OpenEvent:
    """Its apex is the highest reading or, with a `sign` of -1, the lowest."""

    __slots__ = ("_apex", "_last", "_onset", "_sign")

    def __init__(self, onset: Event, sign: int = 1) -> None:
        self._onset, self._sign = onset, sign
        self._apex = self._last = onset.time, onset.intensity

    def see(self, time: float, reading: float) -> None:
        self._last = time, reading
        if self._sign * (reading - self._apex[1]) > 0:
            self._apex = self._last

    def end(self, time: float, reading: float, cut: bool = False) -> list[Event]:
        """The apex and the offset."""
        apex = replace(self._onset, kind="apex", time=self._apex[0], intensity=self._apex[1], cut=False)
        return [apex, replace(apex, kind="offset", time=time, intensity=reading, cut=cut)]

    def cut(self, time: float | None = None) -> list[Event]:
        """End it unseen: at `time`, or else at its last clear frame."""
        return self.end(self._last[0] if time is None else time, self._last[1], cut=True)
