"""The stage that finds events: runs of activity, blinks, nods, shakes, eye contact and triggers."""

import threading
from dataclasses import replace

from rtau.estimator.people import Person
from rtau.estimator.settings import Settings
from rtau.estimator.stage import Reading, Stage
from rtau.events.detector import EventDetector, EventRules
from rtau.events.tracker import events_of
from rtau.events.triggers import Trigger
from rtau.results import Episode


def event_rules(settings: Settings) -> EventRules:
    """The events that these settings ask for."""
    return EventRules.of(settings.names, settings.parsed_triggers(), has_gaze="gaze" in settings.include)


class EventStage(Stage):
    """Gives each person's face to their `EventDetector`, and reports `active`, `blinks` and `events`.

    It is the last stage, so that `reading.face` has every channel that a trigger may watch.
    """

    def __init__(self, settings: Settings) -> None:
        self._rules = event_rules(settings)  # replaced whole, so that the frame loop needs no lock
        self._rules_lock = threading.Lock()
        self._episodes: list[Episode] = []

    def set_triggers(self, settings: Settings) -> None:
        """Replace the triggers by those of `settings`. Subscriptions stay. Any thread may call this."""
        rules = event_rules(settings)
        with self._rules_lock:
            subscribed = [trigger for trigger in self._rules.triggers if trigger.subscription is not None]
            self._rules = replace(rules, triggers=(*rules.triggers, *subscribed))

    def subscribe(self, trigger: Trigger) -> None:
        """Add a trigger that has a `subscription`, from the next result on. Any thread may call this."""
        with self._rules_lock:
            self._rules = replace(self._rules, triggers=(*self._rules.triggers, trigger))

    def report(self, reading: Reading) -> None:
        person = reading.person
        face = reading.face
        stamp = reading.frame.stamp
        detector = person.events or EventDetector(person.id)
        episodes = detector.update(stamp.time, face, self._rules)  # type: ignore[arg-type]
        face.active = detector.active
        face.blinks = detector.blinks
        if stamp.source:
            return  # an image on its own has no events
        person.events = detector
        face.events = events_of(episodes)
        self._episodes += episodes

    def lose(self, person: Person, time: float) -> None:
        if person.events is not None:
            self._episodes += person.events.lose(time)

    def take_episodes(self) -> tuple[Episode, ...]:
        """The episodes of all faces that began or ended since the last call: one frame's `Result.episodes`."""
        episodes = tuple(self._episodes)
        self._episodes.clear()
        return episodes
