"""The id-switch check: noticing, at next to no cost, that the face on a track may have become someone else's.

Every frame's features are compared with those of the frame before. An embedding is taken only at a *break* (a jump in
the features, a gap or a leap to another place), and otherwise now and then.
"""

from typing import NamedTuple

from rtau.face.region import Region
from rtau.results import Floats
from rtau.tracking.embedding import default_embedder, is_clear, is_covered
from rtau.tracking.identity import Identity
from rtau.tracking.verifier import SURE_LOG_ODDS, damped

# A `least_change` above both of the first two is a jump. It is a break if the frames' `resemblance` is below the third.
_JUMP_SPREADS = 0.25
_JUMP_OVER_USUAL = 1.5
_BREAK_COSINE = 0.5
_USUAL_CHANGE_RATE = 0.1  # each frame's weight in the running mean of the change

# A break is a cut if the `resemblance` is below this. Of FairFace's strangers, 99 pairs in 100 are at 0.22 or less, and
# the quick turns and passing hands of the Intel and the bundled clips are at 0.29 or more.
_CUT_COSINE = 0.28

# The log odds, before the face is looked at, that a track still shows the same person.
_TRUSTED_LOG_ODDS = 7.0
_UNTRUSTED_LOG_ODDS = -0.5
_UNCLEAR_LOG_ODDS = 3.5  # more, if the face has an excuse for matching poorly

_MAX_STRIKES = 3  # a trusted track is doubted only after this many checks in a row against its person
_SHORTEST_INTERVAL_S = 0.1  # between checks, just after a disturbance
_LONGEST_INTERVAL_S = 2.0  # and once a track has long been undisturbed
_PROBATION_S = 3.0  # a track against whose person nothing has spoken for this long is trusted


class _PendingEmbedding(NamedTuple):
    """An embedding that is learnt only if the next check passes too."""

    embedding: Floats
    time: float
    log_odds: float


class IdSwitchCheck:
    """Watches whether one track goes on showing one person.

    Args:
        identity: the person whom the track shows from `time` on.
        embedding: the track's embedding at that time.
        time: seconds.

    Attributes:
        is_broken: whether the newest frame does not follow from the one before.
        is_cut: whether it is so unlike that one that the face may as well be anybody's.
        score: from the last `verify`, the log odds that the track still shows the person.
    """

    def __init__(self, identity: Identity, embedding: Floats, time: float) -> None:
        self.is_broken = False
        self.is_cut = False
        self.score = 0.0
        self._identity = identity
        self._is_trusted = identity.log_odds(embedding) >= SURE_LOG_ODDS
        self._strikes = 0
        self._pending: _PendingEmbedding | None = None
        self._usual_change = 0.0
        self._disturbed_at = time
        self._due_at = time + _SHORTEST_INTERVAL_S

    def see_frame(self, before: Floats, after: Floats, region: Region, was_hidden: bool) -> None:
        """Set `is_broken` and `is_cut`. `before` and `after` are the (2, FEATURES) features of the last two frames."""
        embedder = default_embedder()
        change = embedder.least_change(before, after)
        has_jumped = change > max(_JUMP_SPREADS, _JUMP_OVER_USUAL * self._usual_change)
        is_interrupted = was_hidden or not self._identity.was_at(region)
        resemblance = embedder.resemblance(before, after) if has_jumped or is_interrupted else 1.0
        self.is_broken = is_interrupted or resemblance < _BREAK_COSINE
        self.is_cut = resemblance < _CUT_COSINE

        bounded_change = min(change, self._usual_change + _JUMP_SPREADS)
        self._usual_change += _USUAL_CHANGE_RATE * (bounded_change - self._usual_change)

    def is_due(self, time: float) -> bool:
        """Whether the newest frame should be verified."""
        return self.is_broken or time >= self._due_at

    def verify(self, embedding: Floats, region: Region, time: float) -> bool:
        """Compare the newest frame's embedding with the person's. True if there is no doubt that it is still they."""
        log_odds = self._identity.log_odds(embedding)
        self._update_trust(log_odds, is_clear(embedding), time)
        self.score = damped(log_odds) + self._prior_log_odds(embedding)

        has_leapt = self.is_broken and not self._identity.was_at(region)
        if not self._is_trusted or has_leapt:
            is_confirmed = False
        elif self.score < 0:
            self._strikes += 1
            self._disturbed_at = time
            is_confirmed = self._strikes < _MAX_STRIKES
        else:
            self._strikes = 0
            self._learn_later(_PendingEmbedding(embedding, time, log_odds))
            is_confirmed = True

        undisturbed_s = time - self._disturbed_at
        self._due_at = time + min(max(undisturbed_s, _SHORTEST_INTERVAL_S), _LONGEST_INTERVAL_S)
        return is_confirmed

    def _update_trust(self, log_odds: float, clear: bool, time: float) -> None:
        has_served_probation = clear and not self.is_broken and time - self._disturbed_at > _PROBATION_S
        if log_odds >= SURE_LOG_ODDS or has_served_probation:
            self._is_trusted = True
        elif self.is_broken:
            self._is_trusted = False
            self._disturbed_at = time

    def _prior_log_odds(self, embedding: Floats) -> float:
        """That the track still shows its person, before the face is looked at."""
        prior = _TRUSTED_LOG_ODDS if self._is_trusted else _UNTRUSTED_LOG_ODDS
        if self.is_cut:
            # A head cannot turn away between two frames, but a hand or a passer-by can cover it.
            has_excuse = is_covered(embedding) and self._identity.was_seen_clearly
        else:
            has_excuse = not (is_clear(embedding) and self._identity.was_seen_clearly)
        return prior + _UNCLEAR_LOG_ODDS if has_excuse else prior

    def _learn_later(self, newest: _PendingEmbedding) -> None:
        """Learn the embedding before: only now is it plain that it was no blend of two faces, as in a dissolve."""
        if self._pending is not None and newest.log_odds > 0:
            self._identity.learn(*self._pending)
        self._pending = newest
