"""The event tracker: the one place where an onset is paired with its apex and its offset."""

from collections.abc import Hashable, Iterable, KeysView
from dataclasses import dataclass, replace

from rtau.results import Episode, Event


@dataclass(slots=True)
class _OpenEvent:
    """An event under way, with two of its readings as (seconds, value)."""

    episode: Episode
    sign: int  # 1 if the apex is the highest reading, -1 if it is the lowest
    furthest: tuple[float, float]
    latest: tuple[float, float]


class EventTracker:
    """Holds the events that are under way, and reports each as an `Episode` twice: when it begins, and when it ends.

    A detector calls `begin`, then `observe` on each clear frame, and last `end` or `cut`. It names its event by a key
    of its own choice, since two events under way may share a name. A key with no event under way is ignored.

    Args:
        person: the name that the events are given, if they are a named person's.
    """

    def __init__(self, person: str = "") -> None:
        self._person = person
        self._open: dict[Hashable, _OpenEvent] = {}
        self._updates: list[Episode] = []

    @property
    def under_way(self) -> KeysView[Hashable]:
        """The keys of the events that have begun and not ended, oldest first."""
        return self._open.keys()

    def begin(self, key: Hashable, onset: Event, sign: int = 1, subscription: int | None = None) -> None:
        """Start an event. Its apex will be its highest reading or, with a `sign` of -1, its lowest."""
        if self._person:
            onset = replace(onset, person=self._person)
        episode = Episode(onset, subscription=subscription)
        reading = (onset.time, onset.intensity)
        self._open[key] = _OpenEvent(episode, sign, furthest=reading, latest=reading)
        self._updates.append(episode)

    def observe(self, key: Hashable, time: float, value: float) -> None:
        """Note a clear reading within an event. `time` is in seconds."""
        event = self._open.get(key)
        if event is None:
            return
        event.latest = (time, value)
        _, furthest_value = event.furthest
        if event.sign * (value - furthest_value) > 0:
            event.furthest = event.latest

    def end(self, key: Hashable, time: float, value: float, cut: bool = False) -> None:
        """End an event with this reading. `cut` says that its real end was not seen."""
        event = self._open.get(key)
        if event is None:
            return
        onset = event.episode.onset
        apex_time, peak = event.furthest
        self._set_apex(key, replace(onset, kind="apex", time=apex_time, intensity=peak, cut=False))
        self._finish(key, replace(onset, kind="offset", time=time, intensity=value, cut=cut))

    def cut(self, key: Hashable, time: float | None = None) -> None:
        """End an event that went out of sight: at `time`, or else at its last clear reading."""
        event = self._open.get(key)
        if event is None:
            return
        latest_time, latest_value = event.latest
        self.end(key, latest_time if time is None else time, latest_value, cut=True)

    def replay(self, events: Iterable[Event]) -> None:
        """Track events that were detected elsewhere, such as those of results that a user made or filtered.

        A marker is an episode of no length. The end of an event whose onset was never given is ignored.
        """
        for event in events:
            key = (event.face_id, event.name)
            if event.kind == "marker":
                self._updates.append(Episode.instant(event))
            elif event.kind == "onset":
                self.begin(key, event)
            elif key not in self._open:
                continue
            elif event.kind == "apex":
                self._set_apex(key, event)
            else:
                self._finish(key, event)

    def take_updates(self) -> list[Episode]:
        """The episodes that began or ended since the last call, in that order."""
        updates = self._updates
        self._updates = []
        return updates

    def _set_apex(self, key: Hashable, apex: Event) -> None:
        event = self._open[key]
        event.episode = replace(event.episode, apex=apex)

    def _finish(self, key: Hashable, offset: Event) -> None:
        event = self._open.pop(key)
        self._updates.append(replace(event.episode, offset=offset))


def events_of(episodes: Iterable[Episode]) -> tuple[Event, ...]:
    """The moments that users are told of: the onset of an episode that began, the apex and offset of one that ended.

    An episode of a subscription is only for its subscriber, and is left out.
    """
    events = []
    for episode in episodes:
        if episode.subscription is not None:
            continue
        if episode.offset is None:
            events.append(episode.onset)
            continue
        if episode.apex is not None:
            events.append(episode.apex)
        events.append(episode.offset)
    return tuple(events)
