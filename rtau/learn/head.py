"""The head: a linear estimator for each output on frozen codes, by Newton's method.

    min over w, b:  Σ weight · (s - y)² + ridge ‖w‖² + rank · mean over pairs of max(0, s_t - s_{t+gap})²
                    + smooth · mean (s_t - s_{t+1})² + nonneg · mean over all rows of max(0, -s)²

with s = codes @ w + b. Under the censored loss, a row with y = 0 counts only while s > 0. Every term is a square
that is switched on or off, so a Newton step is a least-squares fit to the rows that are switched on.
"""

import copy
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from rtau.errors import InputError
from rtau.learn.arrays import Floats, Indices, as_columns, as_floats, bordered_gram, cross, row_blocks, times
from rtau.learn.segments import ordered_pairs
from rtau.learn.settings import HeadSettings

GAPS = (1, 2, 4, 8, 16)  # frames between the two of a ranked pair
MAX_STEPS = 100  # of Newton's method
MAX_HALVINGS = 30  # of one step


@dataclass(frozen=True)
class Heads:
    """H linear heads on K codes. The scores are codes @ weights.T + bias."""

    weights: Floats  # (H, K)
    bias: Floats  # (H,)

    def predict(self, codes: Floats) -> Floats:
        """Unclipped scores (n, H)."""
        return times(codes, self.weights.T) + self.bias


@dataclass(frozen=True)
class LabelSums:
    """Labelled frames under the squared loss, known only by their sums. A = [codes, 1]."""

    gram: Floats  # AᵀA (K + 1, K + 1)
    right: Floats  # YᵀA (H, K + 1)


@dataclass(frozen=True)
class _Targets:
    """What one output's head is fitted to."""

    y: Floats  # (n,) labels, with 0 where there is none
    weights: Floats  # (n,) of the labels, with 0 where there is none
    segments: Sequence[Indices]
    summed_gram: Floats  # `LabelSums.gram`
    summed_right: Floats  # this output's row of `LabelSums.right`


def fit_heads(
    codes: ArrayLike,
    labels: ArrayLike,
    settings: HeadSettings,
    segments: Sequence[Sequence[Indices]] | None = None,
    weights: ArrayLike | None = None,
    sums: LabelSums | None = None,
) -> Heads:
    """Fit a head to each output.

    Args:
        codes: (n, K).
        labels: (n, H), or (n,) for one output, with NaN for an unlabelled frame.
        settings: the loss, and the weights of the objective's terms.
        segments: for each output, the runs of row numbers along which it rises.
        weights: (n,) or (n, H), which multiplies each label's loss.
        sums: further labelled frames, which are no longer at hand.
    """
    frames = as_floats(codes)
    label_columns = as_columns(labels)
    label_weights = np.where(np.isnan(label_columns), 0.0, 1.0 if weights is None else as_columns(weights))
    _check_labels(label_columns, label_weights, needs_labels=sums is None)
    outputs = label_columns.shape[1]
    if sums is None:
        size = frames.shape[1] + 1
        sums = LabelSums(np.zeros((size, size)), np.zeros((outputs, size)))

    labelled = _Gram(frames)  # outputs mostly share their labelled rows, so it seldom changes from one to the next
    solutions = []
    per_output = zip(
        np.nan_to_num(label_columns).T, label_weights.T, segments or [()] * outputs, sums.right, strict=True
    )
    for y, y_weights, runs, summed_right in per_output:
        targets = _Targets(y, y_weights, runs, sums.gram, summed_right)
        solutions.append(_fit_head(frames, targets, settings, labelled))
    stacked = np.array(solutions)
    return Heads(weights=stacked[:, :-1].copy(), bias=stacked[:, -1].copy())


def _check_labels(labels: Floats, weights: Floats, needs_labels: bool) -> None:
    weights_are_usable = np.all((weights >= 0) & (weights < np.inf))
    if np.isinf(labels).any() or not weights_are_usable:
        raise InputError("labels must be finite or NaN, and their weights finite and not negative")
    has_label = weights.any(axis=0)
    if needs_labels and not has_label.all():
        raise InputError(f"output {np.argmin(has_label) + 1} of {labels.shape[1]} has no label; label some frames")


def _fit_head(codes: Floats, targets: _Targets, settings: HeadSettings, labelled: "_Gram") -> Floats:
    """u = [w; b] for one output. `labelled` is left as the Gram matrix of its labelled rows."""
    labelled.reweigh(targets.weights)
    weighted_y = (targets.weights * targets.y).astype(codes.dtype)
    right = targets.summed_right + np.append(cross(codes, weighted_y), targets.weights @ targets.y)
    u = _newton(_Loss(codes, targets, settings), labelled.copy(), right)
    if settings.gain:
        return _restore_gain(u, targets.summed_gram + labelled.matrix, right)
    return u


class _Gram:
    """Σ weight · aaᵀ over the rows a = [codes, 1], or over the differences of `pairs` of them. Weights start at 0."""

    def __init__(self, codes: Floats, pairs: tuple[Indices, Indices] | None = None) -> None:
        self._codes = codes
        self._pairs = pairs
        self._weights: Floats = np.zeros(len(codes if pairs is None else pairs[0]))
        size = codes.shape[1] + 1
        self.matrix: Floats = np.zeros((size, size))

    def copy(self) -> "_Gram":
        return copy.copy(self)  # `reweigh` replaces its arrays, and never writes into them

    def reweigh(self, weights: Floats) -> None:
        """Move to new weights through the rows that changed, or start afresh if that touches fewer."""
        change = weights - self._weights
        if np.count_nonzero(change) > np.count_nonzero(weights):
            self.matrix = self._sum(weights)
        else:
            self.matrix = self.matrix + self._sum(change) - self._sum(-change)
        self._weights = weights

    def _sum(self, weights: Floats) -> Floats:
        """The sum over the positive weights. It is float64, as rows that are later taken out must leave nothing."""
        total = np.zeros_like(self.matrix)
        chosen = np.flatnonzero(weights > 0)
        for block in row_blocks(len(chosen)):
            rows = chosen[block]
            root = np.sqrt(weights[rows])
            if self._pairs is None:
                total += bordered_gram(self._codes[rows] * root[:, None], root)
            else:
                lower, higher = self._pairs
                drops = (self._codes[lower[rows]] - self._codes[higher[rows]]) * root[:, None]
                total[:-1, :-1] += drops.T @ drops
        return total


class _Loss:
    """One output's objective, as a function of u = [w; b] and its scores.

    Attributes:
        codes: (n, K).
        pairs: the lower and the higher row of each ranked pair.
        fixed: the part of the Hessian that no switch changes.
    """

    def __init__(self, codes: Floats, targets: _Targets, settings: HeadSettings) -> None:
        lower, higher, gaps = ordered_pairs(targets.segments, GAPS)
        are_neighbours = gaps == 1
        self.codes = codes
        self.pairs = (lower, higher)
        self.fixed = targets.summed_gram + np.diag([settings.ridge] * codes.shape[1] + [0])
        self._targets = targets
        self._is_censored = (targets.y == 0) & (settings.loss == "censored")
        self._nonneg_weight = settings.nonneg / max(len(codes), 1)
        self._rank_weight = settings.rank / max(len(gaps), 1)
        self._smooth_weights = are_neighbours * settings.smooth / max(are_neighbours.sum(), 1)

    def scores(self, u: Floats) -> Floats:
        return times(self.codes, u[:-1]).astype(np.float64) + u[-1]

    def switches(self, scores: Floats) -> tuple[Floats, Floats]:
        """The weight that each row and each pair has at these scores."""
        is_negative = scores < 0
        label_weights = np.where(self._is_censored & is_negative, 0, self._targets.weights)
        row_weights = label_weights + self._nonneg_weight * is_negative
        pair_weights = self._smooth_weights + self._rank_weight * (self._drops(scores) > 0)
        return row_weights, pair_weights

    def value(self, u: Floats, scores: Floats) -> float:
        """The objective, up to a constant."""
        targets = self._targets
        row_weights, pair_weights = self.switches(scores)
        squares = row_weights @ scores**2 + pair_weights @ self._drops(scores) ** 2 + u @ self.fixed @ u
        return float(squares - 2 * (targets.weights * targets.y) @ scores - 2 * targets.summed_right @ u)

    def _drops(self, scores: Floats) -> Floats:
        lower, higher = self.pairs
        return scores[lower] - scores[higher]


def _newton(loss: _Loss, row_gram: _Gram, right: Floats) -> Floats:
    """Minimise `loss` from u = 0, until a full step leaves every switch as it was."""
    pair_gram = _Gram(loss.codes, loss.pairs)
    u: Floats = np.zeros(len(right))
    scores: Floats = np.zeros(len(loss.codes))
    for _ in range(MAX_STEPS):
        row_weights, pair_weights = loss.switches(scores)
        row_gram.reweigh(row_weights)
        pair_gram.reweigh(pair_weights)
        hessian = loss.fixed + row_gram.matrix + pair_gram.matrix
        damping = 1e-13 * np.trace(hessian)  # holds still what no row decides, such as b when all are censored
        goal = np.linalg.solve(hessian + damping * np.eye(len(u)), right + damping * u)
        goal_scores = loss.scores(goal)

        new_row_weights, new_pair_weights = loss.switches(goal_scores)
        if np.array_equal(new_row_weights, row_weights) and np.array_equal(new_pair_weights, pair_weights):
            return goal
        lower_point = _backtrack(loss, u, scores, goal, goal_scores)
        if lower_point is None:
            break
        u, scores = lower_point
    return u


def _backtrack(
    loss: _Loss, u: Floats, scores: Floats, goal: Floats, goal_scores: Floats
) -> tuple[Floats, Floats] | None:
    """Halve the step from `u` to `goal` until the loss falls. Returns that point and its scores, if there is one."""
    current = loss.value(u, scores)
    for _ in range(MAX_HALVINGS):
        if loss.value(goal, goal_scores) < current:
            return goal, goal_scores
        goal = (u + goal) / 2
        goal_scores = (scores + goal_scores) / 2
    return None


def _restore_gain(u: Floats, gram: Floats, right: Floats) -> Floats:
    """Regress the labels on codes @ w for a gain and an offset, and keep them if the gain is positive."""
    directions = np.zeros((2, len(u)))  # [w; 0] and [0; 1]
    directions[0, :-1] = u[:-1]
    directions[1, -1] = 1
    system = directions @ gram @ directions.T
    labelled_frames_score_alike = np.linalg.det(system) <= 1e-9 * system[0, 0] * system[1, 1]
    if labelled_frames_score_alike:
        return u
    gain_and_offset = np.linalg.solve(system, directions @ right)
    return gain_and_offset @ directions if gain_and_offset[0] > 1e-9 else u
