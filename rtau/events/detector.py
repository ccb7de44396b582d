"""All the event detectors of one face, and the rules that say which there are."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

from rtau.events.au_events import AUEventDetector
from rtau.events.blinks import Blink, BlinkDetector, EyeClosure
from rtau.events.columns import columns_of
from rtau.events.head_gestures import NOD, SHAKE, HeadGesture, HeadGestureDetector
from rtau.events.tracker import EventTracker
from rtau.events.trigger_parser import parse_triggers
from rtau.events.trigger_state import TriggerState
from rtau.events.triggers import Trigger
from rtau.events.visibility import Visibility
from rtau.parts import HEAD, NOTHING
from rtau.results import BLINK, Episode, Event, Face

# The built-in triggers, by the option that includes their column. Unlike a gesture, each may hold from the first frame.
STATES = {
    "gaze": "eye_contact: eye_contact > 0.5 release 0.35 for 100ms",
    "speech": "speaking: speaking > 0.5 release 0.3",
}
_NONE_WAITING: frozenset[str] = frozenset()


@dataclass(frozen=True)
class EventRules:
    """Which events are sought, beside the runs of each output."""

    head_gestures: tuple[HeadGesture, ...] = ()
    triggers: tuple[Trigger, ...] = ()

    @classmethod
    def of(cls, outputs: Iterable[str], triggers: tuple[Trigger, ...], include: Iterable[str]) -> Self:
        """A user's triggers and the built-in events. An output or a trigger displaces the built-in of its name."""
        taken = {name.casefold() for name in outputs}
        taken.update(trigger.name.casefold() for trigger in triggers)
        head_gestures = tuple(gesture for gesture in (NOD, SHAKE) if gesture.name not in taken)
        states = parse_triggers([STATES[option] for option in include if option in STATES], columns_of(()))
        triggers += tuple(replace(state, is_state=True) for state in states if state.name not in taken)
        return cls(head_gestures, triggers)

    @property
    def names(self) -> list[str]:
        """The names of their events, and of a blink."""
        return [BLINK, *(rule.name for rule in self.head_gestures), *(rule.name for rule in self.triggers)]


class EventDetector:
    """Finds every kind of event on one face. Its detectors share one tracker, whose episodes it returns.

    Its clock stands still while the caller's goes back, so that no event ends before it began.

    Attributes:
        blinks: `Face.blinks` of the last frame.
    """

    def __init__(self, face_id: int, person: str = "") -> None:
        self.blinks = 0
        self._face_id = face_id
        self._now = -math.inf
        self._hidden = NOTHING  # in the last frame
        self._tracker = EventTracker(person)
        self._visibility = Visibility()
        self._rules = EventRules()
        self._outputs = AUEventDetector(face_id, self._tracker)
        self._blink_detector = BlinkDetector()
        self._head_gestures: dict[HeadGesture, HeadGestureDetector] = {}
        self._triggers: dict[Trigger, TriggerState] = {}

    @property
    def active(self) -> frozenset[str]:
        """`Face.active` of the last frame."""
        return self._outputs.active

    @property
    def waiting(self) -> frozenset[str]:
        """`Face.waiting` of the last frame."""
        if not self._triggers:  # as in most runs
            return _NONE_WAITING
        triggers = [trigger for trigger, state in self._triggers.items() if state.is_waiting]
        return frozenset(trigger.name for trigger in triggers if trigger.subscription is None)

    def update(self, time: float, face: Face, rules: EventRules, eyes: EyeClosure | None = None) -> list[Episode]:
        """Take the face of the frame at `time`, in seconds. Returns the episodes that began or ended.

        `eyes` is their closure before smoothing, or None if this frame does not show them.
        """
        if rules is not self._rules:
            self._adopt(rules)
            self._outputs.keep_only(face.aus)
        self._now = max(time, self._now)
        self._visibility.update(self._now, face.doubted)
        self._outputs.update(self._now, face, self._visibility)
        blink = None if eyes is None else self._blink_detector.update(self._now, eyes)
        if blink is not None:
            self._report_blink(blink)
        self._update_head_gestures(face)
        for trigger in self._triggers.values():
            trigger.update(self._now, face, self._visibility)
        return self._tracker.take_updates()

    def lose(self, time: float) -> list[Episode]:
        """The face has gone. Every event ends: at `time` or, if the face was already in doubt, where that began."""
        end_time = None if self._visibility.unseen else max(time, self._now)
        self._visibility = Visibility()
        self._outputs.lose(end_time)
        self._blink_detector.lose()
        for head_gesture in self._head_gestures.values():
            head_gesture.lose()
        for trigger in self._triggers.values():
            trigger.lose(end_time)
        return self._tracker.take_updates()

    def _report_blink(self, blink: Blink) -> None:
        """A blink is known only once it is over, so it begins and ends in the same frame."""
        self.blinks += 1
        self._tracker.begin(BLINK, Event(BLINK, "onset", blink.onset.time, blink.onset.level, self._face_id))
        self._tracker.observe(BLINK, *blink.apex)
        self._tracker.end(BLINK, *blink.offset)

    def _update_head_gestures(self, face: Face) -> None:
        cover_has_moved = face.hidden != self._hidden  # a hand that comes or goes drags the pose with it
        self._hidden = face.hidden
        for head_gesture in self._head_gestures.values():
            if cover_has_moved or HEAD & self._visibility.lost:
                head_gesture.lose()
            elif HEAD.isdisjoint(self._visibility.unseen):
                head_gesture.update(self._now, face.pose)

    def _adopt(self, rules: EventRules) -> None:
        """What is in both the old rules and the new goes on undisturbed; the events of the rest end here."""
        self._rules = rules

        old_gestures = self._head_gestures
        self._head_gestures = {}
        for gesture in rules.head_gestures:
            detector = old_gestures.pop(gesture, None)
            self._head_gestures[gesture] = detector or HeadGestureDetector(gesture, self._face_id, self._tracker)
        for dropped_gesture in old_gestures.values():
            dropped_gesture.lose()

        old_triggers = self._triggers
        self._triggers = {}
        for trigger in rules.triggers:
            if trigger.face_id not in (None, self._face_id):
                continue
            state = old_triggers.pop(trigger, None)
            self._triggers[trigger] = state or TriggerState(trigger, self._face_id, self._tracker)
        for dropped_trigger in old_triggers.values():
            dropped_trigger.lose()
