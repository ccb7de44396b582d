"""Matching people between two readings of one video."""

import numpy as np

from rtau.tracking.id_switch import damped
from rtau.tracking.identity import Identity


def best_match(person: Identity, others: list[Identity]) -> Identity | None:
    """Which of the people from another reading of a video this person is."""
    scores = [damped(max(map(other.odds, person.signatures))) + other.was_at(person.place) for other in others]
    return others[np.argmax(scores)] if scores and max(scores) > 0 else None
