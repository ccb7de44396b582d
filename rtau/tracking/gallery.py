"""The gallery: everyone who is remembered in one video."""

from collections.abc import Collection, Iterable

from rtau.face.region import Region
from rtau.results import Floats
from rtau.tracking.identity import Identity

MAX_ABSENT = 64  # people who are remembered while they are out of view


class Gallery:
    """The identities of one video, in the order in which they appeared.

    Args:
        expected: people from another reading of the video. They are copied, and those who have an id keep it.
    """

    def __init__(self, expected: Iterable[Identity] = ()) -> None:
        self.identities = [identity.as_expected() for identity in expected]
        self._forgotten_ids: list[int] = []

    def add(self, embedding: Floats, region: Region, time: float) -> Identity:
        """A new identity for a face that matches nobody."""
        identity = Identity(region, last_seen=time, first_seen=time)
        identity.learn(embedding, time)
        self.identities.append(identity)
        return identity

    def merge(self, newcomer: Identity, earlier: Identity) -> Identity:
        """Keep one of two identities that turned out to be one person: the earlier, unless they were never read."""
        if earlier.id is not None:
            self._forget(newcomer)
            return earlier
        if earlier.neutral_id is not None:
            newcomer.neutral_id = earlier.neutral_id
        self._forget(earlier)
        return newcomer

    def note_seen_with(self, identity: Identity, others: set[Identity]) -> None:
        """Record that a face of this identity was in view beside those others, so that it is none of them."""
        if identity not in others:  # or else it was their own face that was seen
            identity.seen_with |= others.intersection(self.identities)

    def trim(self, present: Collection[Identity]) -> None:
        """Forget absent people beyond `MAX_ABSENT`, passers-by first."""
        while len(self.identities) > MAX_ABSENT + len(present):
            absent = [identity for identity in self.identities if identity not in present]
            self._forget(min(absent, key=_worth_remembering))

    def take_forgotten_ids(self) -> tuple[int, ...]:
        """The ids that were given up since the last call. They never come back."""
        ids = tuple(self._forgotten_ids)
        self._forgotten_ids.clear()
        return ids

    def _forget(self, identity: Identity) -> None:
        self.identities.remove(identity)
        for other in self.identities:
            other.seen_with.discard(identity)
        if identity.id is not None:
            self._forgotten_ids.append(identity.id)


def _worth_remembering(identity: Identity) -> tuple[bool, bool, int, float]:
    """A sort key. Face 0 is worth most, then those with a neutral, and then those who were seen most and last."""
    return identity.id == 0, identity.neutral_id is not None, identity.times_recognised, identity.last_seen
