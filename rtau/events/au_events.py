"""The detectors of one face's runs of activity in its outputs, and of its blinks."""

from collections.abc import Mapping

from rtau.events.tracker import EventTracker
from rtau.events.visibility import Visibility
from rtau.parts import EYES, parts_of
from rtau.results import OFF_LEVEL, ON_LEVEL, Event

# Intensities of AU45 in the more open eye.
SHUT_LEVEL = 2.5
OPEN_LEVEL = 1.5
MAX_BLINK_S = 0.5
_BLINK_WAIT_S = 0.2  # how long a blink's count waits for AU45 to turn inactive, which low lids may never do


class AUEventDetector:
    """Finds where each output of one face turns active and inactive. The tracker knows each event by its name.

    Attributes:
        active: the outputs that are active. Unlike an event, this takes no account of what can be seen.
    """

    def __init__(self, face_id: int, tracker: EventTracker) -> None:
        self.active: frozenset[str] = frozenset()
        self._face_id = face_id
        self._tracker = tracker

    def update(self, time: float, intensities: Mapping[str, float], visibility: Visibility) -> None:
        """Take one frame's intensities, 0-5, at `time` in seconds."""
        under_way = self._tracker.under_way
        active = []
        for name, intensity in intensities.items():
            if intensity < OFF_LEVEL and name not in under_way:
                continue  # as most outputs are, in most frames
            stays_active = intensity >= OFF_LEVEL and name in self.active
            if intensity >= ON_LEVEL or stays_active:
                active.append(name)
            if name in under_way:
                self._continue_event(name, time, intensity, visibility)
            elif intensity >= ON_LEVEL:
                self._begin_event(name, time, intensity, visibility)
        self.active = frozenset(active)

    def lose(self, time: float | None) -> None:
        """The face has gone: cut every output's event, at `time` or else at its last clear frame."""
        self.active = frozenset()
        names = [key for key in self._tracker.under_way if isinstance(key, str)]
        for name in names:
            self._tracker.cut(name, time)

    def _begin_event(self, name: str, time: float, intensity: float, visibility: Visibility) -> None:
        parts = parts_of(name)
        if parts & visibility.unseen:
            return
        began_unseen = bool(parts & visibility.was_unseen)
        self._tracker.begin(name, Event(name, "onset", time, intensity, self._face_id, cut=began_unseen))

    def _continue_event(self, name: str, time: float, intensity: float, visibility: Visibility) -> None:
        parts = parts_of(name)
        if parts & visibility.unseen:
            if parts & visibility.lost:
                self._tracker.cut(name)
        elif intensity >= OFF_LEVEL:
            self._tracker.observe(name, time, intensity)
        elif parts & visibility.was_unseen:
            self._tracker.cut(name)
        else:
            self._tracker.end(name, time, intensity)


class BlinkCounter:
    """Counts one face's short closures of both eyes. A blink counts on the frame in which its AU45 event ends.

    Attributes:
        count: the blinks so far.
    """

    def __init__(self, tracker: EventTracker) -> None:
        self.count = 0
        self._tracker = tracker
        self._was_seen_open = False
        self._shut_since: float | None = None
        self._reopened_at: float | None = None  # the end of a blink that is not yet counted

    def update(self, time: float, left: float, right: float, visibility: Visibility) -> None:
        """Take each eye's AU45 at `time` in seconds. Call this after the frame's `AUEventDetector.update`."""
        if visibility.unseen & EYES:
            if visibility.lost & EYES:
                self.lose()
            return
        closure = min(left, right)
        is_shut = closure >= SHUT_LEVEL
        if is_shut and self._was_seen_open and self._shut_since is None:
            self._shut_since = time
        elif closure < OPEN_LEVEL and self._shut_since is not None:
            is_blink = time - self._shut_since <= MAX_BLINK_S
            self._reopened_at = time if is_blink else None
            self._shut_since = None
        if not is_shut:
            self._was_seen_open = True
        self._count_when_over(time, is_shut)

    def lose(self) -> None:
        """The eyes have gone out of sight: forget a closure under way."""
        self._was_seen_open = False
        self._shut_since = None
        self._reopened_at = None

    def _count_when_over(self, time: float, is_shut_again: bool) -> None:
        if self._reopened_at is None:
            return
        event_has_ended = "AU45" not in self._tracker.under_way
        has_waited_enough = time - self._reopened_at > _BLINK_WAIT_S
        if event_has_ended or has_waited_enough or is_shut_again:
            self.count += 1
            self._reopened_at = None
