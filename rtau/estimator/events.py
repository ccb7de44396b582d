"""The last step of a reading: finding runs of activity, blinks, nods, shakes, eye contact and triggers."""

from dataclasses import replace

from rtau.estimator.settings import Settings
from rtau.events.detector import EventDetector, EventRules
from rtau.events.tracker import events_of
from rtau.results import Episode, Face


def event_rules(settings: Settings) -> EventRules:
    """The events that these settings ask for."""
    return EventRules.of(settings.names, settings.parsed_triggers(), has_gaze="gaze" in settings.include)


def find_events(
    detector: EventDetector, rules: EventRules, time: float, face: Face, is_separate_image: bool
) -> tuple[Face, list[Episode]]:
    """The face with this frame's `active`, `blinks` and `events`, and the episodes that began or ended in it.

    `face` has every channel that a trigger may watch, and still the `active` and `blinks` of the frame before.
    """
    episodes = detector.update(time, face, rules)
    if is_separate_image:  # it has no onsets
        episodes = []
    is_unchanged = not episodes and detector.active == face.active and detector.blinks == face.blinks
    if is_unchanged:  # as in most frames, which are spared the copy
        return face, episodes
    return replace(face, active=detector.active, blinks=detector.blinks, events=events_of(episodes)), episodes
