"""Adapting a frozen block to one person's unlabelled video: the anchor, the warm-start refit and its guard.

A refit is deterministic, and its heavy calls are NumPy's and SciPy's FFT, which release the GIL.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from rtau.learn.arrays import Floats, Indices, as_floats, bordered_gram, row_blocks
from rtau.learn.basis import BasisFit, pose, solve
from rtau.learn.evidence import PLAIN_LEVEL, Video, errors
from rtau.learn.head import Heads, Summary, fit_heads
from rtau.learn.segments import MIN_RISE, find_segments, stack_segments
from rtau.learn.settings import BasisSettings, HeadSettings

SWEEPS = 5
ANCHOR_WEIGHT = 4  # in the sweeps, the training frames count as this many buffers
HEAD_ANCHOR = 0.1  # and in the heads as this many, because there the person is to have the last word
PLAIN_WEIGHT = 0.2  # in buffers: each output's plain movements, however few there were
HEAD = HeadSettings(ridge=0, rank=0.2, smooth=0, nonneg=0, gain=False)

# The guard's limits, as root mean squares on the scale of 0-5.
MAX_TRAINING_CHANGE = 1.0
MAX_BUFFER_CHANGE = 1.6
MAX_PLAIN_LOSS = 0.3


@dataclass(frozen=True)
class Anchor:
    """What a block remembers of its training frames."""

    moments: Floats  # (D + 1, D + 1) mean of aaᵀ over all frames, a = [z, 1]
    label_moments: Floats | None = None  # (D + 2, D + 2) of [z, 1, y] over labelled frames; None anchors on predictions


@dataclass(frozen=True)
class Parameters:
    """The part of a block that a refit replaces. The scaler stays."""

    basis: Floats  # (K, D)
    encoder: Floats  # (K, D)
    weights: Floats  # (H, K)
    bias: Floats  # (H,)

    @property
    def folded(self) -> Floats:
        """(H, D + 1): the scores are folded @ [z, 1]."""
        return np.column_stack([self.weights.astype(np.float64) @ self.encoder, self.bias])

    def scores(self, z: Floats) -> Floats:
        """(n, H), unclipped."""
        folded = self.folded
        return Heads(folded[:, :-1], folded[:, -1]).predict(z)


@dataclass(frozen=True)
class AcceptanceTest:
    """The guard's figures for the worst output."""

    training_change: float
    buffer_change: float
    plain_loss: float  # by how much the frames with a plain movement read lower

    @property
    def accepted(self) -> bool:
        """False too if a figure is NaN."""
        return (
            self.training_change <= MAX_TRAINING_CHANGE
            and self.buffer_change <= MAX_BUFFER_CHANGE
            and self.plain_loss <= MAX_PLAIN_LOSS
        )


def make_anchor(z: ArrayLike, labels: ArrayLike, settings: HeadSettings) -> Anchor:
    """Summarise all scaled training frames z (n, D) and their labels, (n, H) or (n,), with NaN for unlabelled.

    Moments can express only a squared loss, so the labels' own are kept only for a single head with that loss.
    """
    frames, targets = as_floats(z), np.column_stack([np.asarray(labels, dtype=np.float64)])
    known = np.isfinite(targets)
    label_moments = None
    if targets.shape[1] == 1 and settings.loss == "squared":
        rows = known[:, 0]
        label_moments = _moments(np.column_stack([frames[rows], np.ones(rows.sum())]), targets[rows, 0])
    return Anchor(_moments(frames, np.ones(len(frames))), label_moments)


def refit(
    frozen: Parameters, anchor: Anchor, names: Sequence[str], video: Video, total: Floats, settings: BasisSettings
) -> tuple[Parameters, AcceptanceTest]:
    """A candidate adapted to the person in `video`, and the guard's verdict on it.

    `total` (n,) is the whole model's `total_intensity` in each frame. Always pass the block as it was
    trained, never an earlier candidate, so that errors cannot build up.
    """
    if not len(video.z) or not np.isfinite(video.z).all():
        return frozen, AcceptanceTest(np.nan, np.nan, np.nan)
    scores = frozen.scores(video.z)
    steady = video.steady(scores)
    fit = BasisFit(frozen.basis, frozen.encoder, frozen.weights.sum(axis=0), float(frozen.bias.sum()))
    if segments := _segments(video, np.maximum(steady, 0).sum(axis=1)):
        fit = _adapt_basis(fit, frozen, anchor, *stack_segments(video.z, segments), settings)
    wrong = errors(steady, names, video.steady(total), video.circumstances)
    heads = _adapt_heads(frozen, anchor, fit, video, steady, np.where(scores < PLAIN_LEVEL, scores - wrong, scores))
    candidate = Parameters(fit.basis, fit.encoder, heads.weights, heads.bias)
    return candidate, guard(frozen, candidate, anchor, video.z)


def guard(frozen: Parameters, candidate: Parameters, anchor: Anchor, z: Floats) -> AcceptanceTest:
    """How far `candidate` moves the scores of the training frames, of the buffer, and of its plain movements."""
    scores = frozen.scores(z)
    change, plain = candidate.scores(z) - scores, scores >= PLAIN_LEVEL
    loss = np.sqrt(np.sum(np.minimum(change, 0) ** 2 * plain, axis=0) / np.maximum(plain.sum(axis=0), 1))
    figures = _rms(candidate.folded - frozen.folded, anchor.moments), np.sqrt(np.mean(change**2, axis=0)), loss
    return AcceptanceTest(*(float(np.max(figure)) for figure in figures))


def _adapt_basis(
    start: BasisFit, frozen: Parameters, anchor: Anchor, frames: Floats, lengths: Sequence[int], settings: BasisSettings
) -> BasisFit:
    """Sweep on total intensity, with a square root of the anchor's moments in place of the labelled frames."""
    count = ANCHOR_WEIGHT * len(frames)
    values, vectors = np.linalg.eigh(_target_moments(frozen, anchor))
    rows = (vectors * np.sqrt(count * np.maximum(values, 0))).T
    problem = pose(rows[:, :-2].astype(frames.dtype), rows[:, -1], frames, lengths, settings, count)
    problem = replace(problem, unit=rows[:, -2], rho_labelled=0.0)  # these rows are not faces: their sign is arbitrary
    return solve(problem, replace(settings, min_sweeps=SWEEPS, max_sweeps=SWEEPS), start)


def _adapt_heads(
    frozen: Parameters, anchor: Anchor, fit: BasisFit, video: Video, steady: Floats, targets: Floats
) -> Heads:
    """Fit the heads on the new codes to `targets` (n, H), held to the frozen ones on the training frames."""
    to_codes = np.pad(fit.encoder, (0, 1))  # takes [z, 1] to [φ, 1]
    to_codes[-1, -1] = 1
    pulled = HEAD_ANCHOR * to_codes @ anchor.moments
    summary = Summary(pulled @ to_codes.T, frozen.folded @ pulled.T)
    plain = targets >= PLAIN_LEVEL
    weights = 1 / len(steady) + PLAIN_WEIGHT * plain / np.maximum(plain.sum(axis=0), 1)
    imagined = _plain_movements(frozen, anchor, video.z.mean(axis=0))
    return fit_heads(
        fit.encode(np.vstack([video.z, imagined])),
        np.vstack([targets, frozen.scores(imagined)]),
        HEAD,
        [_segments(video, column) for column in np.maximum(steady, 0).T],
        np.vstack([weights, np.diag(PLAIN_WEIGHT * ~plain.any(axis=0))]),
        summary,
    )


def _plain_movements(frozen: Parameters, anchor: Anchor, face: Floats) -> Floats:
    """(H, D): `face` (D,) with each output raised to a plain level, as training faces move when it rises."""
    mean, slopes = anchor.moments[-1, :-1], frozen.folded[:, :-1]
    along = slopes @ (anchor.moments[:-1, :-1] - np.outer(mean, mean))
    rise = np.maximum(PLAIN_LEVEL - frozen.scores(face[None])[0], 0)
    return face + along * (rise / np.maximum(np.sum(along * slopes, axis=1), 1e-6))[:, None]


def _segments(video: Video, scores: Floats) -> list[Indices]:
    """The rows along which steady scores (n,) rise."""
    moving = [rows for rows in video.stretches if np.ptp(scores[rows]) >= MIN_RISE]
    return [rows[run] for rows in moving for run in find_segments(scores[rows])]


def _target_moments(frozen: Parameters, anchor: Anchor) -> Floats:
    """Moments of [z, 1, y] with the frozen total as y, averaged with the labels' own if the anchor has them."""
    extend = np.vstack([np.eye(len(anchor.moments)), frozen.folded.sum(axis=0)])
    predicted = extend @ anchor.moments @ extend.T
    return predicted if anchor.label_moments is None else (predicted + anchor.label_moments) / 2


def _moments(rows: Floats, column: Floats) -> Floats:
    grams = (bordered_gram(rows[block].astype(np.float64), column[block]) for block in row_blocks(len(rows)))
    return sum(grams, np.zeros(1)) / len(rows)


def _rms(maps: Floats, moments: Floats) -> Floats:
    """The root mean square of each row of `maps` applied to the frames behind `moments`."""
    return np.sqrt(np.maximum(np.sum(maps @ moments * maps, axis=1), 0))
