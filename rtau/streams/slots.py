"""Slots: fixed places for faces whose ids come and go."""

from collections.abc import Iterable, Sequence

from rtau.results import Face

Slots = Sequence[Face | None]


def assign_slots(earlier: Slots, faces: Iterable[Face]) -> Slots:
    """Keep each face in its slot and give a new one the first free slot, so that a receiver's addresses last.

    A named person always has the slot of their place among the people.
    """
    unassigned = {face.id: face for face in faces}
    named = {face.id % len(earlier): face for face in unassigned.values() if face.person}
    if named:
        return [named.get(slot) for slot in range(len(earlier))]
    kept = [None if occupant is None else unassigned.pop(occupant.id, None) for occupant in earlier]
    newcomers = iter(unassigned.values())
    return [next(newcomers, None) if occupant is None else occupant for occupant in kept]
