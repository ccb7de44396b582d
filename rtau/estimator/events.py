"""The stage that finds events: runs of activity, blinks, nods, shakes, eye contact and triggers."""

from rtau.estimator.people import Person
from rtau.estimator.settings import Settings
from rtau.estimator.stage import Reading, Stage
from rtau.events.au_events import AUEventDetector
from rtau.events.head_gestures import NOD, SHAKE, HeadGestureDetector
from rtau.events.trigger_state import TriggerState
from rtau.events.triggers import Trigger, columns_of, parse_triggers
from rtau.events.visibility import Visibility
from rtau.parts import HEAD, doubted_parts
from rtau.results import Event, Face

# Unlike a user's trigger, it is a state: it also counts if it holds when the face appears.
EYE_CONTACT = "eye_contact: eye_contact > 0.5 release 0.35 for 100ms"


class Rules:
    """Which events there are beside the outputs' own. A gesture or a trigger displaces a built-in of its name."""

    def __init__(self, settings: Settings) -> None:
        triggers = settings.parsed_triggers()
        taken = {name.casefold() for name in (*settings.names, *(trigger.name for trigger in triggers))}
        self.patterns = [pattern for pattern in (NOD, SHAKE) if pattern.name not in taken]
        self.triggers: dict[Trigger, bool] = dict.fromkeys(triggers, False)  # with whether it is a state
        if "gaze" in settings.include and "eye_contact" not in taken:
            self.triggers |= dict.fromkeys(parse_triggers(EYE_CONTACT, columns_of(())), True)

    @property
    def names(self) -> list[str]:
        return [each.name for each in (*self.patterns, *self.triggers)]  # type: ignore[attr-defined]


class FindEvents(Stage):
    """The last stage, so `reading.face` has every channel. It reports `active`, `events` and `blinks`."""

    def __init__(self, settings: Settings) -> None:
        self.rules = Rules(settings)  # any thread may replace them

    def report(self, reading: Reading) -> None:
        person, face, stamp = reading.person, reading.face, reading.frame.stamp
        finder = person.events = person.events or EventFinder(person.id)
        events = finder.follow(stamp.time, face, self.rules)  # type: ignore[arg-type]
        face.active, face.blinks = finder.activity.active, finder.activity.blinks
        face.events = () if stamp.source else tuple(events)  # an image on its own has no onset

    def lose(self, person: Person, time: float) -> list[Event]:
        return person.events.lose(time) if person.events else []


class EventFinder:
    """For one face."""

    def __init__(self, face_id: int) -> None:
        self.activity = AUEventDetector(face_id)
        self._face_id, self._sight = face_id, Visibility()
        self._rules: Rules | None = None
        self._swings: list[HeadGestureDetector] = []
        self._switches: list[TriggerState] = []

    def follow(self, time: float, face: Face, rules: Rules) -> list[Event]:
        sight, activity = self._sight, self.activity
        events = [] if rules is self._rules else self._adopt(rules)
        sight.update(time, doubted_parts(face.doubt, getattr(face, "hidden", ())))
        events += activity.follow(time, face.aus, sight)
        if "AU45_left" in face.sides:
            activity.follow_eyes(time, face.sides["AU45_left"], face.sides["AU45_right"], sight)
        for swings in self._swings:
            if HEAD.isdisjoint(sight.unseen):
                events += swings.follow(time, face.pose)
            elif HEAD & sight.lost:
                events += swings.lose()
        for switch in self._switches:
            events += switch.follow(time, face, sight)
        return events

    def lose(self, time: float) -> list[Event]:
        """End every event: at `time` or, if the face was already in doubt, where that began."""
        end, self._sight = None if self._sight.unseen else time, Visibility()
        events = self.activity.lose(end) + [event for swings in self._swings for event in swings.lose()]
        return events + [event for switch in self._switches for event in switch.lose(end)]

    def _adopt(self, rules: Rules) -> list[Event]:
        """What is in both the old rules and the new goes on undisturbed; the events of the rest end here."""
        swings = {each.pattern: each for each in self._swings}
        switches = {each.trigger: each for each in self._switches}
        self._rules = rules
        self._swings = [swings.pop(each, HeadGestureDetector(each, self._face_id)) for each in rules.patterns]
        self._switches = [
            switches.pop(trigger, TriggerState(trigger, self._face_id, state))
            for trigger, state in rules.triggers.items()
        ]
        return [event for dropped in (swings, switches) for each in dropped.values() for event in each.lose()]
