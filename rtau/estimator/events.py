"""The last step of a reading: finding runs of activity, blinks, nods, shakes, eye contact and triggers."""

from dataclasses import replace

from rtau.adaptation.scoring import ScoredFace
from rtau.estimator.intensities import ScoreLayout
from rtau.estimator.settings import Settings
from rtau.events.blinks import EyeClosure
from rtau.events.detector import EventDetector, EventRules
from rtau.events.tracker import events_of
from rtau.parts import EYES
from rtau.results import Episode, Face


def event_rules(settings: Settings) -> EventRules:
    """The events that these settings ask for."""
    triggers = tuple(trigger for trigger in settings.parsed_triggers() if trigger.person not in settings.unread_people)
    return EventRules.of(settings.names, triggers, settings.include)


def eye_closure(scored: ScoredFace, layout: ScoreLayout) -> EyeClosure | None:
    """What blinks are found in. It comes from this frame alone, so that no smoothing or calibration changes them.

    It is None if the eyes cannot be seen, or if the model does not read them.
    """
    sides = layout.sides(scored.scores.tolist())
    if "AU45_left" not in sides or EYES & scored.doubted:
        return None
    return EyeClosure(sides["AU45_left"], sides["AU45_right"])


def find_events(
    detector: EventDetector,
    rules: EventRules,
    time: float,
    face: Face,
    eyes: EyeClosure | None,
    is_separate_image: bool,
) -> tuple[Face, list[Episode]]:
    """The face with this frame's `active`, `blinks`, `waiting` and `events`, and the episodes that began or ended.

    `face` has every channel that a trigger may watch, and still those fields of the frame before.
    """
    episodes = detector.update(time, face, rules, eyes)
    if is_separate_image:  # it has no onsets
        episodes = []
    active = detector.active
    waiting = detector.waiting
    is_unchanged = not episodes and (active, detector.blinks, waiting) == (face.active, face.blinks, face.waiting)
    if is_unchanged:  # as in most frames, which are spared the copy
        return face, episodes
    return replace(face, active=active, blinks=detector.blinks, waiting=waiting, events=events_of(episodes)), episodes
