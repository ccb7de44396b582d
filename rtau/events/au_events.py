"""The detector of one face's runs of activity in its outputs."""

from collections.abc import Container

from rtau.events.tracker import EventTracker
from rtau.events.visibility import Visibility
from rtau.parts import Parts, parts_of
from rtau.results import OFF_LEVEL, ON_LEVEL, Event, Face


class AUEventDetector:
    """Finds where each output of one face turns active and inactive. The tracker knows each event by its name.

    Attributes:
        active: the outputs that are active. A hidden one never is but, unlike an event, this heeds no other doubt.
    """

    def __init__(self, face_id: int, tracker: EventTracker) -> None:
        self.active: frozenset[str] = frozenset()
        self._face_id = face_id
        self._tracker = tracker

    def update(self, time: float, face: Face, visibility: Visibility) -> None:
        """Take the face of the frame at `time`, in seconds."""
        under_way = self._tracker.under_way
        active = []
        for name, intensity in face.aus.items():
            if intensity < OFF_LEVEL and name not in under_way:
                continue  # as most outputs are, in most frames
            parts = parts_of(name, face.gesture_parts)
            level_needed = OFF_LEVEL if name in self.active else ON_LEVEL
            if intensity >= level_needed and parts.isdisjoint(face.hidden):
                active.append(name)
            if name in under_way:
                self._continue_event(name, parts, time, intensity, visibility)
            elif intensity >= ON_LEVEL:
                self._begin_event(name, parts, time, intensity, visibility)
        self.active = frozenset(active)

    def lose(self, time: float | None) -> None:
        """The face has gone: cut every output's event, at `time` or else at its last clear frame."""
        self.active = frozenset()
        self.keep_only((), time)

    def keep_only(self, names: Container[str], time: float | None = None) -> None:
        """Cut the events of all other outputs, at `time` or else at their last clear frame."""
        dropped = [key for key in self._tracker.under_way if isinstance(key, str) and key not in names]
        for name in dropped:
            self._tracker.cut(name, time)

    def _begin_event(self, name: str, parts: Parts, time: float, intensity: float, visibility: Visibility) -> None:
        if parts & visibility.unseen:
            return
        began_unseen = bool(parts & visibility.was_unseen)
        self._tracker.begin(name, Event(name, "onset", time, intensity, self._face_id, cut=began_unseen))

    def _continue_event(self, name: str, parts: Parts, time: float, intensity: float, visibility: Visibility) -> None:
        if parts & visibility.unseen:
            if parts & visibility.lost:
                self._tracker.cut(name)
        elif intensity >= OFF_LEVEL:
            self._tracker.observe(name, time, intensity)
        elif parts & visibility.was_unseen:
            self._tracker.cut(name)
        else:
            self._tracker.end(name, time, intensity)
