"""Whom each track shows. All scores are log odds against its being someone new."""

import math
from collections.abc import Iterable
from operator import itemgetter
from typing import NamedTuple

from rtau.face.picture import Picture
from rtau.tracking.cooccurrence import Company
from rtau.tracking.face_tracker import REMEMBER_S
from rtau.tracking.id_switch import SURE, Refind, TrackedFace, Watch, damped
from rtau.tracking.identity import Identity

MAX_ABSENT = 64  # people who are remembered while they are out of view
_RETURN, _SAME_PLACE = -1.5, 1.0  # beforehand, that one who is away has come back; and more, if to where they were
_UNCLEAR = 2.0  # more if the face is covered or turned, or always was
_AWAITED = 1.0  # more for the person of a baseline, until they appear
_NEW_S = 3.0  # until this long after they are first seen clearly, a new person may turn out to be an old one


class _Claim(NamedTuple):
    score: float
    watch: Watch
    person: Identity


class Gallery:
    def __init__(self, known: Iterable[Identity] = ()) -> None:
        self.known = list(known)
        self.forgotten: list[Identity] = []  # for the caller to clear
        self.company: Company[Identity] = Company()
        self._watches: dict[int, Watch] = {}  # by track
        self._time = -math.inf

    def recognise(
        self, picture: Picture, time: float, sights: list[TrackedFace], refind: Refind
    ) -> dict[Identity, Watch]:
        """Who is in view, in the order of `sights`."""
        watches, due, arrival = [], [], False
        for sight in sights:
            if (watch := self._watches.get(sight.track)) is None:
                watch = self._watches[sight.track] = Watch(sight, time)
                arrival = True
            elif watch.see(sight, time, resumed := watch.seen != self._time, refind):
                due.append(watch)
                arrival |= resumed
            watches.append(watch)
        if arrival or due:  # one who arrives may be the person whom another track has slipped off
            self._check(picture, watches if arrival else due, watches)
        present = {watch.person: watch for watch in watches if watch.person}
        for person, watch in present.items():
            person.place, person.seen = watch.sight.mark.region, time
        self._time = time
        if arrival or due:
            self._tidy(set(present))
        return present

    def _check(self, picture: Picture, due: list[Watch], watches: list[Watch]) -> None:
        doubted = {watch: score for watch in due if (score := watch.check(picture)) is not None}
        taken = {watch.person for watch in watches if watch not in doubted}
        free = [person for person in self.known if person not in taken]
        claims, companies = [], {}
        for watch, score in doubted.items():
            region, own = watch.sight.mark.region, watch.person
            company, unmoved = set[Identity](), False
            if not own or score < 0 or not own.was_at(region):
                others = [each.sight.mark.region for each in watches if each is not watch]
                company, unmoved = self.company.of(picture, region, others)
            companies[watch] = company.intersection(self.known)
            claims += [
                _Claim(score if person is own else _return_score(person, watch, len(free)), watch, person)
                for person in free
                if not (unmoved and person in company)
            ]
        self._settle(claims, companies)
        for watch in due:
            self._reconsider(watch, {each.person for each in watches})

    def _settle(self, claims: list[_Claim], companies: dict[Watch, set[Identity]]) -> None:
        """Grant the strongest claims first. A track that is left without one shows someone new."""
        granted: dict[Watch, Identity] = {}
        for score, watch, person in sorted(claims, key=lambda claim: -claim.score):
            if score >= 0 and watch not in granted and person not in granted.values():
                granted[watch] = person
        for watch, company in companies.items():
            if watch not in granted:
                granted[watch] = Identity(watch.sight.mark.region, watch.seen, watch.seen)
                granted[watch].learn(watch.signature, watch.seen)
                self.known.append(granted[watch])
            if granted[watch] not in company:
                granted[watch].beside |= company
            if granted[watch] is not watch.person:
                self._name(watch, granted[watch])

    def _reconsider(self, watch: Watch, present: set[Identity | None]) -> None:
        """Someone who seemed new, perhaps behind a hand, may turn out to be one who was away."""
        new = watch.person
        assert new
        away = [
            each
            for each in self.known
            if each.seen < new.met < watch.seen and each not in present and each not in new.beside
            if watch.seen - new.cleared < _NEW_S or (each.awaited and new.neutral_id is None)
        ]
        odds, old = max(((each.odds(watch.signature), each) for each in away), key=itemgetter(0), default=(0, new))
        if odds < SURE + math.log(len(away) or 1):
            return
        if old.id is None:
            new.neutral_id = new.neutral_id if old.neutral_id is None else old.neutral_id
            self._forget(old)
        else:
            self._forget(new)
            self._name(watch, old)

    def _name(self, watch: Watch, person: Identity) -> None:
        self._unname(person)
        watch.name(person)

    def _tidy(self, present: set[Identity]) -> None:
        for person in present:
            person.beside |= present - {person}
        self._watches = {track: each for track, each in self._watches.items() if self._time - each.seen <= REMEMBER_S}
        while len(self.known) > MAX_ABSENT + len(present):  # passers-by go first
            absent = (person for person in self.known if person not in present)
            self._forget(
                min(absent, key=lambda each: (each.id == 0, each.neutral_id is not None, each.checks, each.seen))
            )

    def _forget(self, person: Identity) -> None:
        self.known.remove(person)
        self.forgotten.append(person)
        for other in self.known:
            other.beside.discard(person)
        self._unname(person)

    def _unname(self, person: Identity) -> None:
        for watch in self._watches.values():
            if watch.person is person:
                watch.person = None


def _return_score(person: Identity, watch: Watch, candidates: int) -> float:
    expected = _RETURN - math.log(candidates) / 2 + _SAME_PLACE * person.was_at(watch.sight.mark.region)
    expected += _AWAITED * person.awaited + _UNCLEAR * person.hard_to_tell(watch.signature)
    return damped(person.odds(watch.signature)) + expected
