"""Noticing, at next to no cost, that the face on a track may have become someone else's."""

import math
from collections.abc import Callable
from typing import NamedTuple

from rtau.face.features import FaceFeatures
from rtau.face.landmarks import Landmarks
from rtau.face.picture import Picture
from rtau.results import Floats, Image
from rtau.tracking.embedding import head_picture, is_clear, least_change, likeness, resemblance
from rtau.tracking.identity import Identity

SURE = 5.0  # log odds that leave no doubt

# The log odds, before the face is looked at, that a track still shows the same person.
_BROKEN, _UNBROKEN = -0.5, 7.0
_UNCLEAR = 3.5  # more, if the face is covered or turned, or always has been

_JUMP, _JUMP_OVER_USUAL = 0.25, 1.5  # a `least_change` above both may be a cut, ...
_RESEMBLANCE = 0.5  # ... and is one if the two frames resemble each other less than this
_STRIKES = 3  # an unbroken track changes its person only after this many checks against them
_CHECK_S = (0.1, 2.0)  # between checks: at first, and once a track has long been undisturbed
_TRIAL_S = 3.0  # a person against whom nothing has spoken for this long is accepted
_GAPS = ((13, 14), (159, 145))  # the landmarks above and below the gap of the lips, and of an eye
_STIR, _SHIFT = 0.03, 0.05  # a face is alive once a gap changes, or it moves, by this share of its size


class TrackedFace(NamedTuple):
    """One track in one frame."""

    track: int
    mark: Landmarks
    crop: Image
    description: FaceFeatures


Refind = Callable[[TrackedFace], TrackedFace]  # looks afresh at a face whose picture may have been cut


class Watch:
    signature: Floats  # from the last check

    def __init__(self, sight: TrackedFace, time: float) -> None:
        self.person: Identity | None = None
        self.sight, self.seen = sight, time
        self.began = time  # to show this person
        self.alive = False  # they have blinked, spoken or moved since then
        self._first, self._usual = sight.mark, 0.0
        self._broken, self._sure, self._strikes = True, False, 0
        self._pending: tuple[Floats, float, float] | None = None  # a signature to learn, its time and its odds
        self._disturbed = self._due = time

    def see(self, sight: TrackedFace, time: float, resumed: bool, refind: Refind) -> bool:
        """Take the next frame. True if a check is due."""
        before, after = self.sight.description.features, sight.description.features
        change = least_change(before, after)
        self._broken = (
            resumed
            or not (self.person and self.person.was_at(sight.mark.region))
            or (change > max(_JUMP, _JUMP_OVER_USUAL * self._usual) and resemblance(before, after) < _RESEMBLANCE)
        )
        self._usual += 0.1 * (min(change, self._usual + _JUMP) - self._usual)
        self.sight, self.seen = refind(sight) if self._broken and not resumed else sight, time
        self.alive = self.alive or self._stirred()
        return self._broken or time >= self._due

    def check(self, picture: Picture) -> float | None:
        """Take a signature. Gives the log odds that this is still the same person, or None if that is not in doubt."""
        described, head = self.sight.description, head_picture(picture, self.sight.mark.landmarks)
        signature = likeness().sign(described.features, described.conditions, head)
        score = self._judge(self.person, signature) if self.person else -math.inf
        soonest, latest = _CHECK_S
        self.signature, self._due = signature, self.seen + min(max(self.seen - self._disturbed, soonest), latest)
        return score

    def name(self, person: Identity) -> None:
        """The track shows this person from here on."""
        self.person, self._sure, self._strikes = person, person.odds(self.signature) >= SURE, 0
        self.began = self._disturbed = self.seen
        self._pending = None
        self._first, self.alive, self._due = self.sight.mark, False, self.seen + _CHECK_S[0]

    def _judge(self, person: Identity, signature: Floats) -> float | None:
        odds, clear = person.odds(signature), is_clear(signature)
        if odds >= SURE or (clear and self.seen - self._disturbed > _TRIAL_S and not self._broken):
            self._sure = True
        elif self._broken:
            self._sure, self._disturbed = False, self.seen
        score = damped(odds) + (_UNBROKEN if self._sure else _BROKEN) + _UNCLEAR * person.hard_to_tell(signature)
        if not self._sure or (self._broken and not person.was_at(self.sight.mark.region)):
            return score
        if score < 0:
            self._strikes, self._disturbed = self._strikes + 1, self.seen
            return score if self._strikes >= _STRIKES else None
        self._strikes = 0
        if self._pending and odds > 0:  # only now is it plain that it was no blend of two faces, as in a dissolve
            person.learn(*self._pending)
        self._pending = signature, self.seen, odds
        return None

    def _stirred(self) -> bool:
        first, mark = self._first, self.sight.mark
        least = max(_STIR * self.sight.description.conditions.size, 1.5)  # pixels, above the landmarks' noise
        return mark.region.distance(first.region) > _SHIFT or any(
            abs(_gap(mark, *points) - _gap(first, *points)) > least for points in _GAPS
        )


def damped(odds: float) -> float:
    """Beyond `SURE` a likeness counts little, so that place decides between two faces that look the same."""
    return min(odds, SURE) + 0.1 * max(odds - SURE, 0)


def _gap(mark: Landmarks, above: int, below: int) -> float:
    at = mark.landmarks.item
    return math.hypot(at(above, 0) - at(below, 0), at(above, 1) - at(below, 1))
