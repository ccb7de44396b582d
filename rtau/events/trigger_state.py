"""One trigger on one face: it fires once for each gesture, and is released once."""

import math

from rtau.events.open_event import OpenEvent
from rtau.events.triggers import Trigger
from rtau.events.visibility import Visibility
from rtau.parts import NOTHING, parts_of
from rtau.results import Event, Face

ARM_S = 0.06  # a face that has just appeared must be seen without the gesture for this long
RELEASE_S = 0.15  # a shorter dip does not end a gesture
UNKNOWN_S = 0.5  # nor does a shorter time without a value, as gaze has in a blink
_SLACK_S = 1e-6  # so that nine frames at 30 a second make 300 ms


class TriggerState:
    """With `at_once`, what a face already shows when it appears is an event too, whose start is cut."""

    def __init__(self, trigger: Trigger, face_id: int, at_once: bool = False) -> None:
        self.trigger, self._face_id, self._at_once = trigger, face_id, at_once
        self._parts = NOTHING.union(*(parts_of(condition.column.name) for condition in trigger.conditions))
        self._episode: OpenEvent | None = None
        self._armed = False  # the gesture's start can be seen
        self._spent = False  # the gesture under way has fired, or came too soon to
        self._met_at: float | None = None  # since when the conditions have been met, ...
        self._unmet_at: float | None = None  # ... have not, ...
        self._released_at: tuple[float, float] | None = None  # ... or have been released, with the reading then
        self._fired_at = self._known_at = -math.inf

    def follow(self, time: float, face: Face, sight: Visibility) -> list[Event]:
        readings = [condition.column.read(face) for condition in self.trigger.conditions]
        if self._parts & sight.unseen or math.isnan(sum(readings)):
            self._met_at = self._unmet_at = None
            return self.lose() if self._parts & sight.lost or time - self._known_at > UNKNOWN_S else []
        self._known_at = time
        pairs = list(zip(self.trigger.conditions, readings, strict=True))
        if self._spent:
            if any(each.sign * (reading - each.release) <= 0 for each, reading in pairs):
                return self._release(time, readings[0])
            self._released_at = None
            if self._episode:
                self._episode.see(time, readings[0])
        elif all(each.sign * (reading - each.level) > 0 for each, reading in pairs):
            return self._hold(time, readings[0])
        else:
            self._met_at, self._unmet_at = None, time if self._unmet_at is None else self._unmet_at
            self._armed = self._armed or time - self._unmet_at >= ARM_S
        return []

    def lose(self, time: float | None = None) -> list[Event]:
        """The face can no longer be read. A gesture that is still held when it returns does not fire again."""
        episode, released = self._episode, self._released_at
        self._episode = self._met_at = self._unmet_at = self._released_at = None
        self._armed, self._spent = False, self._spent and not (self._at_once or released)
        if episode is None:
            return []
        return episode.end(*released) if released else episode.cut(time)

    def _hold(self, time: float, reading: float) -> list[Event]:
        trigger, first = self.trigger, self.trigger.conditions[0]
        self._unmet_at, self._met_at = None, time if self._met_at is None else self._met_at
        if not (self._armed or self._at_once) or time - self._met_at < trigger.hold - _SLACK_S:
            return []
        self._spent, self._met_at = True, None
        if time - self._fired_at < trigger.cooldown - _SLACK_S:
            return []
        self._fired_at = time
        follows = first.column.name if first.sign > 0 else ""
        onset = Event(trigger.name, "onset", time, reading, self._face_id, not self._armed, follows)
        self._episode = OpenEvent(onset, first.sign)
        return [onset]

    def _release(self, time: float, reading: float) -> list[Event]:
        released = self._released_at = self._released_at or (time, reading)
        if time - released[0] < RELEASE_S - _SLACK_S:
            return []
        episode, self._episode, self._released_at = self._episode, None, None
        self._armed, self._spent = True, False
        return episode.end(*released) if episode else []
