"""One face's runs of activity in its outputs, and its blinks."""

from collections.abc import Mapping

from rtau.events.open_event import OpenEvent
from rtau.events.visibility import Visibility
from rtau.parts import EYES, parts_of
from rtau.results import OFF_LEVEL, ON_LEVEL, Event

SHUT_LEVEL, OPEN_LEVEL = 2.5, 1.5  # AU45 of the more open eye
MAX_BLINK_S = 0.5
_SETTLE_S = 0.2  # how long a blink's count waits for AU45 to turn inactive, which low lids may never do


class AUEventDetector:
    """`active` follows from the intensities alone. Events and blinks also need their part to be in sight."""

    def __init__(self, face_id: int) -> None:
        self.active: frozenset[str] = frozenset()
        self.blinks = 0
        self._face_id = face_id
        self._episodes: dict[str, OpenEvent] = {}
        self._shut_since: float | None = None
        self._blinked_at: float | None = None  # of a blink that is not yet counted
        self._opened = False  # the eyes have been seen open

    def follow(self, time: float, intensities: Mapping[str, float], sight: Visibility) -> list[Event]:
        events, active, before, episodes = [], [], self.active, self._episodes
        for name, intensity in intensities.items():
            if intensity >= ON_LEVEL or (intensity >= OFF_LEVEL and name in before):
                active.append(name)
            elif name not in episodes:
                continue
            parts, episode = parts_of(name), episodes.get(name)
            if not parts.isdisjoint(sight.unseen):
                if episode and not parts.isdisjoint(sight.lost):
                    events += episodes.pop(name).cut()
            elif episode is None:
                if intensity >= ON_LEVEL:
                    cut = not parts.isdisjoint(sight.was_unseen)
                    events.append(Event(name, "onset", time, intensity, self._face_id, cut))
                    episodes[name] = OpenEvent(events[-1])
            elif intensity >= OFF_LEVEL:
                episode.see(time, intensity)
            else:
                del episodes[name]
                events += episode.end(time, intensity) if parts.isdisjoint(sight.was_unseen) else episode.cut()
        self.active = frozenset(active)
        return events

    def follow_eyes(self, time: float, left: float, right: float, sight: Visibility) -> None:
        """A blink is a short closure of both eyes, counted when its AU45 event ends. Call this after `follow`."""
        if sight.unseen & EYES:
            if sight.lost & EYES:
                self._forget_eyes()
            return
        shut = min(left, right) >= SHUT_LEVEL
        if shut and self._shut_since is None and self._opened:
            self._shut_since = time
        elif min(left, right) < OPEN_LEVEL and self._shut_since is not None:
            self._blinked_at = time if time - self._shut_since <= MAX_BLINK_S else None
            self._shut_since = None
        self._opened = self._opened or not shut
        if self._blinked_at is None:
            return
        if shut or "AU45" not in self._episodes or time - self._blinked_at > _SETTLE_S:
            self.blinks, self._blinked_at = self.blinks + 1, None

    def lose(self, time: float | None) -> list[Event]:
        """End every run, because the face has gone."""
        episodes, self._episodes, self.active = self._episodes, {}, frozenset()
        self._forget_eyes()
        return [event for episode in episodes.values() for event in episode.cut(time)]

    def _forget_eyes(self) -> None:
        self._shut_since, self._blinked_at, self._opened = None, None, False
