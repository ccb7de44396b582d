"""All the event detectors of one face, and the rules that say which there are."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

from rtau.events.au_events import AUEventDetector, BlinkCounter
from rtau.events.columns import columns_of
from rtau.events.head_gestures import NOD, SHAKE, HeadGesture, HeadGestureDetector
from rtau.events.tracker import EventTracker
from rtau.events.trigger_parser import parse_triggers
from rtau.events.trigger_state import TriggerState
from rtau.events.triggers import Trigger
from rtau.events.visibility import Visibility
from rtau.parts import HEAD, doubted_parts
from rtau.results import Episode, Face

EYE_CONTACT = "eye_contact: eye_contact > 0.5 release 0.35 for 100ms"


@dataclass(frozen=True)
class EventRules:
    """Which events are sought, beside the runs of each output."""

    head_gestures: tuple[HeadGesture, ...] = ()
    triggers: tuple[Trigger, ...] = ()

    @classmethod
    def of(cls, outputs: Iterable[str], triggers: tuple[Trigger, ...], has_gaze: bool) -> Self:
        """A user's triggers and the built-in events. An output or a trigger displaces the built-in of its name."""
        taken = {name.casefold() for name in outputs}
        taken.update(trigger.name.casefold() for trigger in triggers)
        head_gestures = tuple(gesture for gesture in (NOD, SHAKE) if gesture.name not in taken)
        if has_gaze and "eye_contact" not in taken:
            [eye_contact] = parse_triggers(EYE_CONTACT, columns_of(()))
            triggers = (*triggers, replace(eye_contact, is_state=True))
        return cls(head_gestures, triggers)

    @property
    def names(self) -> list[str]:
        """The names of their events."""
        return [gesture.name for gesture in self.head_gestures] + [trigger.name for trigger in self.triggers]


class EventDetector:
    """Finds every kind of event on one face. Its detectors share one tracker, whose episodes it returns."""

    def __init__(self, face_id: int) -> None:
        self._face_id = face_id
        self._tracker = EventTracker()
        self._visibility = Visibility()
        self._rules = EventRules()
        self._outputs = AUEventDetector(face_id, self._tracker)
        self._blinks = BlinkCounter(self._tracker)
        self._head_gestures: dict[HeadGesture, HeadGestureDetector] = {}
        self._triggers: dict[Trigger, TriggerState] = {}

    @property
    def active(self) -> frozenset[str]:
        """`Face.active` of the last frame."""
        return self._outputs.active

    @property
    def blinks(self) -> int:
        """`Face.blinks` of the last frame."""
        return self._blinks.count

    def update(self, time: float, face: Face, rules: EventRules) -> list[Episode]:
        """Take the face of the frame at `time`, in seconds. Returns the episodes that began or ended."""
        if rules is not self._rules:
            self._adopt(rules)
        visibility = self._visibility
        visibility.update(time, doubted_parts(face.doubt, face.hidden))
        self._outputs.update(time, face.aus, visibility)
        if "AU45_left" in face.sides:
            self._blinks.update(time, face.sides["AU45_left"], face.sides["AU45_right"], visibility)
        for head_gesture in self._head_gestures.values():
            if HEAD.isdisjoint(visibility.unseen):
                head_gesture.update(time, face.pose)
            elif HEAD & visibility.lost:
                head_gesture.lose()
        for trigger in self._triggers.values():
            trigger.update(time, face, visibility)
        return self._tracker.take_updates()

    def lose(self, time: float) -> list[Episode]:
        """The face has gone. Every event ends: at `time` or, if the face was already in doubt, where that began."""
        end_time = None if self._visibility.unseen else time
        self._visibility = Visibility()
        self._outputs.lose(end_time)
        self._blinks.lose()
        for head_gesture in self._head_gestures.values():
            head_gesture.lose()
        for trigger in self._triggers.values():
            trigger.lose(end_time)
        return self._tracker.take_updates()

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
            state = old_triggers.pop(trigger, None)
            self._triggers[trigger] = state or TriggerState(trigger, self._face_id, self._tracker)
        for dropped_trigger in old_triggers.values():
            dropped_trigger.lose()
