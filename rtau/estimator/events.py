"""One face's runs of activity, and its blinks."""

from collections.abc import Mapping

from rtau.estimator.people import Person
from rtau.estimator.stage import Reading, Stage
from rtau.results import OFF_LEVEL, ON_LEVEL, Event

SHUT_LEVEL, OPEN_LEVEL = 2.5, 1.5  # AU45 of the more open eye
MAX_BLINK_S = 0.5
_SETTLE_S = 0.2  # how long a blink's count waits for AU45 to turn inactive, which low lids may never do


class FindEvents(Stage):
    """The last stage, so `reading.face` has every channel. It reports `active`, `events` and `blinks`."""

    def report(self, reading: Reading) -> None:
        person, face, stamp = reading.person, reading.face, reading.frame.stamp
        activity = person.activity = person.activity or Activity(person.id)
        events = activity.follow(stamp.time, face.aus)
        if "AU45_left" in face.sides:
            activity.follow_eyes(stamp.time, face.sides["AU45_left"], face.sides["AU45_right"])
        face.active, face.blinks = activity.active, activity.blinks
        face.events = () if stamp.source else tuple(events)  # an image on its own has no onset

    def lose(self, person: Person, time: float) -> list[Event]:
        return person.activity.lose(time) if person.activity else []


class Activity:
    def __init__(self, face_id: int) -> None:
        self.blinks = 0
        self._face_id = face_id
        self._peaks: dict[str, tuple[float, float]] = {}  # the time and the intensity of each active output's peak
        self._last: Mapping[str, float] = {}
        self._shut_since: float | None = None
        self._blinked_at: float | None = None  # of a blink that is not yet counted

    @property
    def active(self) -> frozenset[str]:
        return frozenset(self._peaks)

    def follow(self, time: float, intensities: Mapping[str, float]) -> list[Event]:
        events, peaks, self._last = [], self._peaks, intensities
        for name, intensity in intensities.items():
            if name not in peaks:
                if intensity >= ON_LEVEL:
                    peaks[name] = time, intensity
                    events.append(Event(name, "onset", time, intensity, self._face_id))
            elif intensity < OFF_LEVEL:
                events += self._end(name, time)
            elif intensity > peaks[name][1]:
                peaks[name] = time, intensity
        return events

    def follow_eyes(self, time: float, left: float, right: float) -> None:
        """A blink is a short closure of both eyes, counted when its AU45 event ends. Call this after `follow`."""
        shut = min(left, right) >= SHUT_LEVEL
        if shut and self._shut_since is None:
            self._shut_since = time
        elif min(left, right) < OPEN_LEVEL and self._shut_since is not None:
            self._blinked_at = time if time - self._shut_since <= MAX_BLINK_S else None
            self._shut_since = None
        if self._blinked_at is not None and (shut or "AU45" not in self._peaks or time - self._blinked_at > _SETTLE_S):
            self.blinks, self._blinked_at = self.blinks + 1, None

    def lose(self, time: float) -> list[Event]:
        """End every run, because the face has gone."""
        self._shut_since = self._blinked_at = None
        return [event for name in list(self._peaks) for event in self._end(name, time)]

    def _end(self, name: str, time: float) -> list[Event]:
        apex = Event(name, "apex", *self._peaks.pop(name), self._face_id)
        return [apex, Event(name, "offset", time, self._last[name], self._face_id)]
