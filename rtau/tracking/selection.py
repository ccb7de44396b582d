"""Which of the people in view are read, and under which ids. There are `max_faces` seats."""

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from rtau.face.picture import Picture
from rtau.tracking.cooccurrence import EVERY_S
from rtau.tracking.face_tracker import LARGER, REMEMBER_S, Search
from rtau.tracking.gallery import Gallery
from rtau.tracking.id_switch import Refind, TrackedFace, Watch
from rtau.tracking.identity import Identity

_LIFELESS_S = 1.0  # a face that has not stirred for this long since it appeared is taken for a picture


class Seat(NamedTuple):
    sight: TrackedFace
    id: int
    changed: bool  # the person has just come onto this track
    neutral_id: int | None = None  # as `Identity`'s


class SelectionStatus(NamedTuple):
    """What there is to say of those who are not read in a frame."""

    absent: tuple[int, ...] = ()  # the ids of those whose seats are empty
    forgotten: tuple[int, ...] = ()  # ids that will never come back
    waiting: bool = False  # a face is in view, but the empty seats are kept for people whom it was seen with
    overshadowed: bool = False  # a face is in view that is larger than one which keeps its seat


class Roster:
    """`expected` are people who were seen in a baseline. Those who have an id keep it."""

    def __init__(self, max_faces: int, expected: Iterable[Identity] = ()) -> None:
        self._seats = max_faces
        self._recogniser = Gallery(
            replace(
                person,
                seen=-math.inf,
                met=-math.inf,
                cleared=-math.inf if person.cleared < math.inf else math.inf,
                signatures=[*person.signatures],
                beside=set(),
            )
            for person in expected
        )
        self._next_id = max((person.id + 1 for person in self.known if person.id is not None), default=0)
        self._seated: list[Identity] = []
        self._present: list[Identity] = []
        self._vacated = self._due = -math.inf  # when a seat last fell empty, and when to take a snapshot
        self._overshadowed = False
        self.search, self.selection = Search(), SelectionStatus(self._absent_ids())

    @property
    def known(self) -> list[Identity]:
        return self._recogniser.known

    def call(self, picture: Picture, time: float, sights: list[TrackedFace], refind: Refind) -> list[Seat]:
        """The faces to read, in order of id. Afterwards, `search` and `selection` are this frame's too."""
        recogniser = self._recogniser
        present = recogniser.recognise(picture, time, sights, refind)
        steady = [*present] == self._present and len(present) == len(self._seated) and not self.search.idle
        if not steady or recogniser.forgotten or self.selection.forgotten or time >= self._due:
            self._seat(present, time)
            self._plan(present, time)
        if self._seated and time >= self._due:
            self._due = time + EVERY_S
            if time - self._vacated > REMEMBER_S:  # until then, the snapshots are to show who left
                recogniser.company.keep(picture, {person: person.place for person in self._seated})
        return [
            Seat(present[person].sight, person.id or 0, present[person].began == time, person.neutral_id)
            for person in self._seated
        ]

    def _seat(self, present: dict[Identity, Watch], time: float) -> None:
        seated = [person for person in self._seated if person in present]
        if len(seated) < len(self._seated):
            self._vacated = time
        for person in sorted(present, key=lambda person: (person.rank, -person.place.side)):
            if person in seated:
                continue
            if len(seated) == self._seats:
                if not (loser := next((each for each in seated[::-1] if _yields(each, person, present, time)), None)):
                    continue
                loser.is_static |= loser.rank < person.rank
                seated.remove(loser)
            elif (
                len(seated) + sum(_keeps_seat(each, person, time) for each in person.beside - {*present}) >= self._seats
            ):
                continue
            if person.id is None:
                person.id, self._next_id = self._next_id, self._next_id + 1
            seated.append(person)
        self._seated, self._present = sorted(seated, key=lambda person: person.id or 0), list(present)

    def _plan(self, present: dict[Identity, Watch], time: float) -> None:
        """Bystanders are followed only while a seat is empty, or may be about to be."""
        seated, forgotten = self._seated, self._recogniser.forgotten
        standing = [person for person in present if person not in seated]
        if len(seated) < self._seats:
            self.search = Search(len(standing), [person.place for person in self._absent()])
        else:
            least = min(person.place.side for person in seated)
            still = min((person.place.side for person in seated if not present[person].alive), default=math.inf)
            self._overshadowed |= still == math.inf and any(each.place.side > LARGER * least for each in standing)
            rival = LARGER * (still if self._overshadowed else least)
            if any(each.rank < seated[-1].rank and each not in present for each in self.known):
                rival = least / LARGER
            idle = [present[person].sight.track for person in standing if person.place.side < LARGER * still]
            self.search = Search(len(standing) - len(idle), rival=rival, idle=idle)
        gone = tuple(person.id for person in forgotten if person.id is not None)
        waiting = bool(standing) and len(seated) < self._seats
        self.selection = SelectionStatus(self._absent_ids(), gone, waiting, self._overshadowed)
        forgotten.clear()

    def _absent(self) -> list[Identity]:
        """For each empty seat, one of those who left last."""
        absent = [person for person in self.known if person.rank < math.inf and person not in self._seated]
        return sorted(absent, key=lambda person: (-person.seen, person.rank))[: self._seats - len(self._seated)]

    def _absent_ids(self) -> tuple[int, ...]:
        return tuple(sorted(person.id or 0 for person in self._absent()))


def _keeps_seat(absent: Identity, bystander: Identity, time: float) -> bool:
    """A seat is kept for good, unless the bystander has plainly settled where its owner was."""
    return absent.rank < bystander.rank and not (time - absent.seen > REMEMBER_S and absent.was_at(bystander.place))


def _yields(seated: Identity, other: Identity, present: dict[Identity, Watch], time: float) -> bool:
    """A seat goes back to one who had it earlier, and a picture gives it up to a larger face that is alive."""
    if other.rank < seated.rank:
        return LARGER * other.place.side > seated.place.side
    lifeless = not present[seated].alive and time - present[seated].began >= _LIFELESS_S
    return lifeless and present[other].alive and other.place.side > LARGER * seated.place.side
