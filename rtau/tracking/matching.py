"""Matching tracks with the gallery: the one cost matrix, and the one rule for a return.

A *score* is the log odds that a track shows a certain person, against its showing someone new.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from rtau.tracking.assignment import assign
from rtau.tracking.cooccurrence import Cooccurrence
from rtau.tracking.id_switch import IdSwitchCheck
from rtau.tracking.identity import Identity
from rtau.tracking.track import Track
from rtau.tracking.verifier import damped

# The log odds, before the face is looked at, that the one person who is away has come back; and what adds to them.
_RETURN_LOG_ODDS = -1.5
_SAME_PLACE_LOG_ODDS = 1.0  # the face is where they were
_EXPECTED_LOG_ODDS = 1.0  # they gave the neutral, and are yet to appear

# The most that a crowd counts against a match, so that a plain one counts in any crowd. Of pairs of FairFace's
# strangers, fewer than 1 in 10,000 match well enough to overcome it.
_MAX_CROWD_LOG_ODDS = 5.5
# At a cut, a covered face is excused for matching poorly. In a crowd, that excuse must soon be worth nothing: this was
# chosen on the kiosk of `benchmarks.identity --design`.
_CUT_CROWD_WEIGHT = 2

_NEWCOMER_S = 3.0  # until this long after they are first seen clearly, a newcomer may turn out to be someone earlier
_CHANGE_OF_MIND_LOG_ODDS = 4.5  # the score that this takes


@dataclass
class Query:
    """A track whose embedding was taken in this frame: one row of the cost matrix."""

    track: Track
    is_confirmed: bool  # it still shows its person, so the one question is whether they were here before
    cooccurrence: Cooccurrence = field(default_factory=Cooccurrence)


def match(queries: Sequence[Query], candidates: Sequence[Identity]) -> list[Identity | None]:
    """The candidate whom each query shows, if any. The `candidates` are those who are not confirmed on any track."""
    crowd_penalty = _crowd_penalty(candidates)
    costs = np.empty((len(queries), len(candidates)))
    for row, query in enumerate(queries):
        costs[row] = [-_score(query, candidate, crowd_penalty) for candidate in candidates]
    columns = assign(costs)
    return [candidates[columns[row]] if row in columns else None for row in range(len(queries))]


def best_match(person: Identity, others: list[Identity]) -> Identity | None:
    """Which of the people from another reading of the same video this person is, if any."""
    best = None
    best_score = 0.0
    for other in others:
        score = damped(max(map(other.log_odds, person.embeddings), default=-math.inf))
        if other.was_at(person.region):
            score += _SAME_PLACE_LOG_ODDS
        if score > best_score:
            best = other
            best_score = score
    return best


def _score(query: Query, candidate: Identity, crowd_penalty: float) -> float:
    track = query.track
    if query.is_confirmed:
        if not _may_be_earlier_self(track, candidate):
            return -math.inf
        return _return_score(track, candidate, crowd_penalty) - _CHANGE_OF_MIND_LOG_ODDS
    if query.cooccurrence.rules_out(candidate):
        return -math.inf
    score = _return_score(track, candidate, crowd_penalty)
    if candidate is track.identity and track.switch_check is not None:
        return max(score, _continuation_score(track.switch_check, crowd_penalty))
    return score


def _continuation_score(check: IdSwitchCheck, crowd_penalty: float) -> float:
    """The score for a track's person having been there all along."""
    if check.is_cut:
        return check.score - _CUT_CROWD_WEIGHT * crowd_penalty
    return check.score


def _return_score(track: Track, absent: Identity, crowd_penalty: float) -> float:
    """The rule for a return: the score for a track's showing someone who was away."""
    prior = _RETURN_LOG_ODDS
    if absent.was_at(track.region):
        prior += _SAME_PLACE_LOG_ODDS
    if absent.is_expected:
        prior += _EXPECTED_LOG_ODDS
    return damped(absent.log_odds(track.embedding) - crowd_penalty) + prior


def _crowd_penalty(candidates: Sequence[Identity]) -> float:
    """The log odds by which a match counts for less, because so many people have come and gone.

    The odds of a return are shared among them all. They are lower still where few have ever come back, as at a kiosk.
    """
    absent = [candidate for candidate in candidates if not candidate.is_expected]
    if not absent:
        return 0.0
    returners = sum(identity.has_returned for identity in absent)
    visitors_per_returner = max(len(absent) / (2 * returners + 1), 1)
    return min(math.log(len(absent) * visitors_per_returner), _MAX_CROWD_LOG_ODDS)


def _may_be_earlier_self(track: Track, absent: Identity) -> bool:
    """Whether the track's person, who seemed new, perhaps behind a hand, can be one who was away."""
    newcomer = track.identity
    if newcomer is None or absent in newcomer.seen_with or absent.last_seen >= newcomer.first_seen:
        return False
    is_still_new = track.last_seen - newcomer.first_seen_clearly < _NEWCOMER_S
    lacks_expected_neutral = absent.is_expected and newcomer.neutral_id is None
    return is_still_new or lacks_expected_neutral
