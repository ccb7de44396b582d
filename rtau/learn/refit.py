"""Adapting a frozen head group to one person's unlabelled video.

The training frames are gone, and an *anchor* of their second moments stands in for them. A refit starts from the frozen
parameters, adapts the basis and then the heads, and ends with an acceptance test. The person's frames are the *buffer*.

A refit is deterministic, and its heavy calls are NumPy's and SciPy's FFT, which release the GIL.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from rtau.learn.arrays import Floats, Indices, as_columns, as_floats, bordered_gram, row_blocks
from rtau.learn.basis import BasisFit, build_problem, solve
from rtau.learn.evidence import PLAIN_LEVEL, Video, errors
from rtau.learn.head import Heads, LabelSums, fit_heads
from rtau.learn.segments import MIN_RISE, find_segments, stack_segments
from rtau.learn.settings import BasisSettings, HeadSettings

SWEEPS = 5
# Weights, as multiples of the whole buffer's.
BASIS_ANCHOR_BUFFERS = 4  # of the training frames, in the sweeps
HEAD_ANCHOR_BUFFERS = 0.1  # and in the heads, where the person is to have the last word
PLAIN_MOVEMENT_BUFFERS = 0.2  # of each output's plain movements, however few there were
HEAD_SETTINGS = HeadSettings(ridge=0, rank=0.2, smooth=0, nonneg=0, gain=False)

# The acceptance test's limits, as root mean squares on the scale of 0-5.
MAX_TRAINING_CHANGE = 1.0
MAX_BUFFER_CHANGE = 1.6
MAX_PLAIN_LOSS = 0.3


@dataclass(frozen=True)
class Anchor:
    """What a head group remembers of its training frames."""

    moments: Floats  # (D + 1, D + 1) mean of aaᵀ over all frames, a = [z, 1]
    label_moments: Floats | None = None  # (D + 2, D + 2) of [z, 1, y] over labelled frames; None anchors on predictions


@dataclass(frozen=True)
class Parameters:
    """The part of a head group that a refit replaces. The scaler stays."""

    basis: Floats  # (K, D)
    encoder: Floats  # (K, D)
    weights: Floats  # (H, K)
    bias: Floats  # (H,)

    @property
    def folded(self) -> Floats:
        """(H, D + 1): the scores are folded @ [z, 1]."""
        return np.column_stack([self.weights.astype(np.float64) @ self.encoder, self.bias])

    def scores(self, z: Floats) -> Floats:
        """Unclipped scores (n, H) of scaled frames (n, D)."""
        folded = self.folded
        return Heads(folded[:, :-1], folded[:, -1]).predict(z)


@dataclass(frozen=True)
class AcceptanceTest:
    """How far a candidate moves the frozen scores. Each figure is a root mean square, for the worst output."""

    training_change: float  # on the training frames
    buffer_change: float  # on the person's
    plain_loss: float  # by how much the frames with a plain movement read lower

    @property
    def accepted(self) -> bool:
        """Whether every figure is within its limit. NaN is not."""
        return (
            self.training_change <= MAX_TRAINING_CHANGE
            and self.buffer_change <= MAX_BUFFER_CHANGE
            and self.plain_loss <= MAX_PLAIN_LOSS
        )


def make_anchor(z: ArrayLike, labels: ArrayLike, settings: HeadSettings) -> Anchor:
    """Summarise all scaled training frames z (n, D) and their labels, (n, H) or (n,), with NaN for unlabelled.

    Moments can express only a squared loss, so the labels' own are kept only for a single head with that loss.
    """
    frames = as_floats(z)
    targets = as_columns(labels)
    label_moments = None
    if targets.shape[1] == 1 and settings.loss == "squared":
        known = np.isfinite(targets[:, 0])
        labelled = np.column_stack([frames[known], np.ones(known.sum())])
        label_moments = _moments(labelled, targets[known, 0])
    return Anchor(_moments(frames, np.ones(len(frames))), label_moments)


def refit(
    frozen: Parameters, anchor: Anchor, names: Sequence[str], video: Video, total: Floats, settings: BasisSettings
) -> tuple[Parameters, AcceptanceTest]:
    """A candidate that is adapted to one person, and its acceptance test.

    Args:
        frozen: the head group as it was trained. Never pass an earlier candidate, or errors could build up.
        anchor: that of its training frames.
        names: its outputs.
        video: the person's frames.
        total: (n,) the whole model's `total_intensity` in each of them.
        settings: those with which the basis was trained.
    """
    if not len(video.z) or not np.isfinite(video.z).all():
        return frozen, AcceptanceTest(np.nan, np.nan, np.nan)
    scores = frozen.scores(video.z)
    steady_scores = video.steady(scores)

    basis_fit = BasisFit(frozen.basis, frozen.encoder, w=frozen.weights.sum(axis=0), b=float(frozen.bias.sum()))
    segments = _rising_rows(video, np.maximum(steady_scores, 0).sum(axis=1))
    if segments:
        segment_frames, lengths = stack_segments(video.z, segments)
        basis_fit = _adapt_basis(basis_fit, frozen, anchor, segment_frames, lengths, settings)

    not_movement = errors(steady_scores, names, video.steady(total), video.covariates)
    targets = np.where(scores < PLAIN_LEVEL, scores - not_movement, scores)
    heads = _adapt_heads(frozen, anchor, basis_fit, video, steady_scores, targets)

    candidate = Parameters(basis_fit.basis, basis_fit.encoder, heads.weights, heads.bias)
    return candidate, compare_to_frozen(frozen, candidate, anchor, video.z)


def compare_to_frozen(frozen: Parameters, candidate: Parameters, anchor: Anchor, z: Floats) -> AcceptanceTest:
    """How far `candidate` moves the scores of the training frames, of the buffer `z`, and of its plain movements."""
    scores = frozen.scores(z)
    change = candidate.scores(z) - scores
    is_plain = scores >= PLAIN_LEVEL
    plain_squares = np.sum(np.minimum(change, 0) ** 2 * is_plain, axis=0)
    plain_loss = np.sqrt(plain_squares / np.maximum(is_plain.sum(axis=0), 1))
    return AcceptanceTest(
        training_change=float(_rms(candidate.folded - frozen.folded, anchor.moments).max()),
        buffer_change=float(np.sqrt(np.mean(change**2, axis=0)).max()),
        plain_loss=float(plain_loss.max()),
    )


def _adapt_basis(
    start: BasisFit, frozen: Parameters, anchor: Anchor, frames: Floats, lengths: Sequence[int], settings: BasisSettings
) -> BasisFit:
    """Sweep on total intensity, with a square root of the anchor's moments in place of the labelled frames."""
    label_count = BASIS_ANCHOR_BUFFERS * len(frames)
    values, vectors = np.linalg.eigh(_target_moments(frozen, anchor))
    root = (vectors * np.sqrt(label_count * np.maximum(values, 0))).T  # each row stands for a frame's [z, 1, y]
    z, unit, y = root[:, :-2], root[:, -2], root[:, -1]
    problem = build_problem(z.astype(frames.dtype), y, frames, lengths, settings, label_count)
    problem = replace(problem, unit=unit, rho_labelled=0.0)  # these rows are not faces: their sign is arbitrary
    return solve(problem, replace(settings, min_sweeps=SWEEPS, max_sweeps=SWEEPS), start)


def _adapt_heads(
    frozen: Parameters, anchor: Anchor, basis_fit: BasisFit, video: Video, steady_scores: Floats, targets: Floats
) -> Heads:
    """Fit the heads on the new codes to `targets` (n, H), held to the frozen ones on the training frames."""
    is_plain = targets >= PLAIN_LEVEL
    weights = 1 / len(targets) + PLAIN_MOVEMENT_BUFFERS * is_plain / np.maximum(is_plain.sum(axis=0), 1)
    # An output that has shown no plain movement gets one made up, which counts for that output alone.
    made_up = _made_up_movements(frozen, anchor, video.z.mean(axis=0))
    made_up_weights = np.diag(PLAIN_MOVEMENT_BUFFERS * ~is_plain.any(axis=0))
    return fit_heads(
        codes=basis_fit.encode(np.vstack([video.z, made_up])),
        labels=np.vstack([targets, frozen.scores(made_up)]),
        settings=HEAD_SETTINGS,
        segments=[_rising_rows(video, output) for output in np.maximum(steady_scores, 0).T],
        weights=np.vstack([weights, made_up_weights]),
        sums=_training_sums(frozen, anchor, basis_fit.encoder),
    )


def _training_sums(frozen: Parameters, anchor: Anchor, encoder: Floats) -> LabelSums:
    """The training frames under a new `encoder`, labelled with their frozen scores."""
    to_codes = np.pad(encoder, (0, 1))  # takes [z, 1] to [φ, 1]
    to_codes[-1, -1] = 1
    cross_moments = HEAD_ANCHOR_BUFFERS * to_codes @ anchor.moments
    return LabelSums(gram=cross_moments @ to_codes.T, right=frozen.folded @ cross_moments.T)


def _made_up_movements(frozen: Parameters, anchor: Anchor, face: Floats) -> Floats:
    """(H, D): `face` (D,) with each output raised to a plain level, as training faces move when it rises."""
    mean = anchor.moments[-1, :-1]
    covariance = anchor.moments[:-1, :-1] - np.outer(mean, mean)
    slopes = frozen.folded[:, :-1]
    directions = slopes @ covariance
    rise_per_step = np.maximum(np.sum(directions * slopes, axis=1), 1e-6)
    rise_needed = np.maximum(PLAIN_LEVEL - frozen.scores(face[None])[0], 0)
    return face + directions * (rise_needed / rise_per_step)[:, None]


def _rising_rows(video: Video, steady_scores: Floats) -> list[Indices]:
    """The video's segments: the runs of rows along which scores (n,) rise."""
    segments = []
    for rows in video.stretches:
        if np.ptp(steady_scores[rows]) >= MIN_RISE:
            segments += [rows[run] for run in find_segments(steady_scores[rows])]
    return segments


def _target_moments(frozen: Parameters, anchor: Anchor) -> Floats:
    """Moments of [z, 1, y] with the frozen total as y, averaged with the labels' own if the anchor has them."""
    append_total = np.vstack([np.eye(len(anchor.moments)), frozen.folded.sum(axis=0)])
    predicted = append_total @ anchor.moments @ append_total.T
    if anchor.label_moments is None:
        return predicted
    return (predicted + anchor.label_moments) / 2


def _moments(rows: Floats, column: Floats) -> Floats:
    """The mean of aaᵀ in float64, over a = [row, its entry of `column`]."""
    size = rows.shape[1] + 1
    total = np.zeros((size, size))
    for block in row_blocks(len(rows)):
        total += bordered_gram(rows[block].astype(np.float64), column[block])
    return total / len(rows)


def _rms(maps: Floats, moments: Floats) -> Floats:
    """The root mean square of each row of `maps` applied to the frames behind `moments`."""
    return np.sqrt(np.maximum(np.sum(maps @ moments * maps, axis=1), 0))
