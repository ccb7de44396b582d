"""The baselines that learn from order alone: ordinal ranking (OR) and RankBoost.

Both take their pairs from the segments and, where there are labels, from frames whose labels differ. Order has no
scale, so labels also set a gain and an offset. Without labels, only PCC is a fair measure of these scores.
"""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import LinearSVC

from rtau.errors import InputError
from rtau.learn.arrays import Floats, Indices
from rtau.learn.linear import Linear
from rtau.learn.segments import all_pairs

MAX_PAIRS = 4000  # from the segments, and as many from the labels
ORDER_COST = 1.0  # OR's C
ROUNDS = 200  # of RankBoost, each of which adds a stump
BINS = 32  # a stump cuts a feature between two of this many quantile bins


@dataclass(frozen=True)
class Stumps:
    """A sum of threshold stumps: bias + Σ vote · [z[feature] > threshold]."""

    features: Indices
    thresholds: Floats
    votes: Floats
    bias: float = 0.0

    def predict(self, z: Floats) -> Floats:
        """Unclipped scores (n,) of scaled frames (n, D)."""
        return (z[:, self.features] > self.thresholds) @ self.votes + self.bias


def fit_ordinal_ranking(z: Floats, y: Floats, segments: Sequence[Indices]) -> Linear:
    """min ½‖w‖² + C Σ [1 - w·(z_j - z_i)]₊, as a classifier of the rises against their negatives."""
    lower, higher = draw_pairs(y, segments)
    rises = z[higher] - z[lower]
    signs = np.resize([1, -1], len(rises))  # flipping a row with its class leaves its hinge as it is
    model = LinearSVC(C=ORDER_COST, loss="hinge", fit_intercept=False, max_iter=1000, random_state=0)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # the cap on steps is deliberate
        weights = model.fit(rises * signs[:, None], signs).coef_[0]
    gain, offset = _fit_scale(Linear(weights, 0.0).predict(z), y)
    return Linear(gain * weights, offset)


def fit_rankboost(z: Floats, y: Floats, segments: Sequence[Indices]) -> Stumps:
    """Add, round by round, the stump that best orders the pairs, and weigh up the pairs that are still wrong."""
    used_rows, places = np.unique(np.concatenate(draw_pairs(y, segments)), return_inverse=True)
    frames = z[used_rows]
    lower, higher = places.reshape(2, -1)  # each pair's rows of `frames`
    cuts = np.quantile(frames, np.arange(1, BINS) / BINS, axis=0).T
    members = _bin_members(frames, cuts)
    pair_weights = np.full(len(lower), 1 / len(lower))
    features = np.zeros(ROUNDS, np.intp)
    thresholds = np.zeros(ROUNDS)
    votes = np.zeros(ROUNDS)
    for stump in range(ROUNDS):
        pull = np.bincount(higher, pair_weights, len(frames)) - np.bincount(lower, pair_weights, len(frames))
        # A stump's edge is the pull of the frames above its cut, and all the pulls add up to 0.
        edges = -np.cumsum((members @ pull).reshape(-1, BINS), axis=1)[:, :-1]
        feature, cut = np.unravel_index(np.argmax(np.abs(edges)), edges.shape)
        features[stump] = feature
        thresholds[stump] = cuts[feature, cut]
        votes[stump] = np.arctanh(np.clip(edges[feature, cut], -0.999, 0.999))
        scores = votes[stump] * (frames[:, feature] > cuts[feature, cut])
        pair_weights *= np.exp(scores[lower] - scores[higher])
        pair_weights /= pair_weights.sum()
    gain, offset = _fit_scale(Stumps(features, thresholds, votes).predict(z), y)
    return Stumps(features, thresholds, gain * votes, offset)


def draw_pairs(y: Floats, segments: Sequence[Indices]) -> tuple[Indices, Indices]:
    """The rows of the lower and of the higher frame of each pair, drawn the same way each time."""
    random = np.random.default_rng(0)
    segment_lower, segment_higher = _pairs_from_segments(segments, random)
    label_lower, label_higher = _pairs_from_labels(y, random)
    if len(segment_lower) + len(label_lower) < 2:
        raise InputError("a ranking method needs at least 2 pairs of frames in a known order; give labels or segments")
    return np.append(segment_lower, label_lower), np.append(segment_higher, label_higher)


def _pairs_from_segments(segments: Sequence[Indices], random: np.random.Generator) -> tuple[Indices, Indices]:
    lower, higher, _ = all_pairs(segments)
    kept = random.permutation(len(lower))[:MAX_PAIRS]
    return lower[kept], higher[kept]


def _pairs_from_labels(y: Floats, random: np.random.Generator) -> tuple[Indices, Indices]:
    """Pairs of frames whose labels differ. There are too many to list, so they are numbered, and numbers are drawn."""
    rows_by_label = np.argsort(y)[: np.sum(~np.isnan(y))]
    sorted_labels = y[rows_by_label]
    lower_label_counts = np.searchsorted(sorted_labels, sorted_labels)  # the pairs in which each is the higher frame
    last_numbers = np.cumsum(lower_label_counts)
    total = int(lower_label_counts.sum())
    numbers = random.choice(total, min(total, MAX_PAIRS), replace=False)
    higher = np.searchsorted(last_numbers, numbers, side="right")
    lower = last_numbers[higher] - 1 - numbers
    return rows_by_label[lower], rows_by_label[higher]


def _bin_members(frames: Floats, cuts: Floats) -> sparse.csc_array:
    """(D · BINS, n): 1 where a frame's feature falls in a bin."""
    count, width = frames.shape
    bins = np.column_stack([np.searchsorted(edges, values) for edges, values in zip(cuts, frames.T, strict=True)])
    rows = (bins + BINS * np.arange(width)).ravel()
    column_starts = width * np.arange(count + 1)
    return sparse.csc_array((np.ones(len(rows)), rows, column_starts), shape=(width * BINS, count))


def _fit_scale(scores: Floats, y: Floats) -> tuple[float, float]:
    """The gain and offset that take the scores closest to the labels, if there are any."""
    known = ~np.isnan(y)
    if not known.any():
        return 1.0, 0.0
    gain, offset = np.linalg.lstsq(np.column_stack([scores[known], np.ones(known.sum())]), y[known])[0]
    return float(gain), float(offset)
