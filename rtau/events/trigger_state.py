"""One trigger on one face: it fires once for each gesture, unless it repeats, and each firing is released once."""

import math

from rtau.events.tracker import EventTracker
from rtau.events.triggers import Trigger
from rtau.events.visibility import Visibility
from rtau.parts import NOTHING, Parts
from rtau.results import Event, Face

ARM_S = 0.06  # a face that has just appeared must be seen without the gesture for this long
RELEASE_S = 0.15  # a shorter dip does not end a gesture
UNKNOWN_S = 0.5  # nor does a shorter time without a value, as gaze has in a blink
_ROUNDING_S = 1e-6  # so that nine frames at 30 a second make 300 ms


class TriggerState:
    """Finds one trigger's events on one face. An event's intensity is the value of its first condition.

    It waits for the conditions to be met and held, fires, and is then spent until they are released.
    """

    def __init__(self, trigger: Trigger, face_id: int, tracker: EventTracker) -> None:
        self._trigger = trigger
        self._face_id = face_id
        self._tracker = tracker
        self._is_armed = False  # the gesture's start can be seen
        self._is_spent = False  # the gesture under way has fired, or came too soon to
        self._met_since: float | None = None
        self._unmet_since: float | None = None
        self._release: tuple[float, float] | None = None  # the time and the value at which a release began
        self._fired_at = -math.inf
        self._repeat_from = 0.0  # the beat on which the last firing was due, so that repeats do not fall behind
        self._known_at = -math.inf  # when every column last had a value

    @property
    def is_waiting(self) -> bool:
        """Whether its gesture is on the face but cannot fire, as it was not seen to begin, or came too soon."""
        if self._is_spent:
            return self not in self._tracker.under_way
        return self._met_since is not None and not (self._is_armed or self._trigger.is_state)

    def update(self, time: float, face: Face, visibility: Visibility) -> None:
        """Take the face of the frame at `time`, in seconds."""
        values = [condition.read(face) for condition in self._trigger.conditions]
        parts = self._trigger.parts(face.gesture_parts) if visibility.unseen else NOTHING
        if parts & visibility.unseen or math.isnan(sum(values)):
            self._wait_unseen(time, parts & visibility.lost)
        else:
            self.observe(time, values)

    def observe(self, time: float, values: list[float]) -> None:
        """Take a clear reading: one value for each of the trigger's conditions."""
        self._known_at = time
        if self._is_spent:
            self._wait_for_release(time, values)
        elif self._trigger.is_met(values):
            self._hold(time, values[0])
        else:
            self._rest(time)

    def lose(self, time: float | None = None) -> None:
        """The face can no longer be read. A gesture that is still held when it returns does not fire again."""
        if self._release is None:
            self._tracker.cut(self, time)
        else:
            self._tracker.end(self, *self._release)
        if self._release is not None or self._trigger.is_state:
            self._is_spent = False
        self._is_armed = False
        self._met_since = None
        self._unmet_since = None
        self._release = None

    def _wait_unseen(self, time: float, lost_parts: Parts) -> None:
        self._met_since = None
        self._unmet_since = None
        is_long_unknown = time - self._known_at > UNKNOWN_S
        if lost_parts or is_long_unknown:
            self.lose()

    def _rest(self, time: float) -> None:
        self._met_since = None
        if self._unmet_since is None:
            self._unmet_since = time
        if time - self._unmet_since >= ARM_S:
            self._is_armed = True

    def _hold(self, time: float, value: float) -> None:
        self._unmet_since = None
        if self._met_since is None:
            self._met_since = time
        may_fire = self._is_armed or self._trigger.is_state
        if not may_fire or not _has_lasted(self._met_since, time, self._trigger.hold):
            return
        self._is_spent = True
        self._met_since = None
        if _has_lasted(self._fired_at, time, self._trigger.cooldown):
            self._repeat_from = time
            self._fire(time, value)

    def _repeat_if_due(self, time: float, value: float) -> None:
        """End the firing that is under way, and begin the next. Beats that fall between two frames count as one."""
        repeat_s = self._trigger.repeat
        if self in self._tracker.under_way and _has_lasted(self._repeat_from, time, repeat_s):
            beats_passed = (time - self._repeat_from + _ROUNDING_S) // repeat_s
            self._repeat_from += repeat_s * beats_passed
            self._tracker.end(self, time, value)
            self._fire(time, value)

    def _fire(self, time: float, value: float) -> None:
        self._fired_at = time
        trigger = self._trigger
        first = trigger.conditions[0]
        follows = first.column.name if first.sign > 0 and first.minus is None else ""
        onset = Event(trigger.name, "onset", time, value, self._face_id, cut=not self._is_armed, follows=follows)
        self._tracker.begin(self, onset, sign=first.sign, subscription=trigger.subscription)

    def _wait_for_release(self, time: float, values: list[float]) -> None:
        if not self._trigger.is_released(values):
            self._release = None
            self._tracker.observe(self, time, values[0])
            if self._trigger.repeat:
                self._repeat_if_due(time, values[0])
            return
        if self._release is None:
            self._release = (time, values[0])
        release_time, release_value = self._release
        if _has_lasted(release_time, time, RELEASE_S):
            self._tracker.end(self, release_time, release_value)
            self._release = None
            self._is_armed = True
            self._is_spent = False


def _has_lasted(start: float, now: float, seconds: float) -> bool:
    return now - start >= seconds - _ROUNDING_S
