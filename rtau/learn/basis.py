"""KJRE's joint fit of a basis, codes and an estimator by ADMM, and the linear encoder that stands in for it live.

`sweep` explains the symbols, and `docs/method.md` the objective.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from rtau.errors import InputError, SettingError
from rtau.learn.arrays import Floats, as_floats, cross, times
from rtau.learn.chains import Chains
from rtau.learn.settings import BasisSettings
from rtau.learn.sweep import (
    AdmmState,
    Codes,
    Problem,
    column_lengths,
    column_products,
    constrained,
    feasible,
    project,
    sweep,
)


@dataclass(frozen=True)
class SweepRecord:
    """Where one sweep ended."""

    objective: float
    residual: float  # ‖Φ - C‖ / ‖Φ‖


@dataclass(frozen=True)
class BasisFit:
    """A learnt basis, without the rows that the l2,1 term switched off."""

    basis: Floats  # (K, D), rows of length 1
    encoder: Floats  # (K, D): a frame's codes are encoder @ z
    w: Floats  # (K,) the ADMM's own estimator. It was fitted on codes that saw their labels: predict with a head.
    b: float  # its bias
    history: tuple[SweepRecord, ...] = ()

    @property
    def sweeps(self) -> int:
        """How many sweeps the fit took."""
        return len(self.history)

    def encode(self, z: Floats) -> Floats:
        """The live codes (n, K) of scaled frames (n, D), in the frames' precision."""
        return times(z, self.encoder.T)


def fit_basis(
    labelled_z: ArrayLike,
    y: ArrayLike,
    unlabelled_z: ArrayLike | None,
    lengths: Sequence[int],
    settings: BasisSettings,
    start: BasisFit | None = None,
) -> BasisFit:
    """Learn a basis by ADMM.

    Args:
        labelled_z: (n_l, D) scaled frames. If they are float32, the large arrays all stay so.
        y: (n_l,) their labels.
        unlabelled_z: (n_u, D) scaled frames of rising segments, end to end, or None.
        lengths: the number of frames in each of those segments.
        settings: the weights of the objective's terms, and when to stop.
        start: an earlier fit to start from, in place of the principal axes.
    """
    labelled = as_floats(labelled_z)
    labels = np.asarray(y, dtype=np.float64)
    unlabelled = labelled[:0] if unlabelled_z is None else np.asarray(unlabelled_z, dtype=labelled.dtype)
    all_labelled = labels.shape == labelled.shape[:1] and np.isfinite(labels).all()
    if not len(labels) or not all_labelled:
        raise InputError(f"KJRE got {np.isfinite(labels).sum()} labels for {len(labelled)} frames; label each one")
    problem = build_problem(labelled, labels, unlabelled, lengths, settings)
    return solve(problem, settings, start)


def build_problem(
    labelled: Floats,
    y: Floats,
    unlabelled: Floats,
    lengths: Sequence[int],
    settings: BasisSettings,
    label_count: int | None = None,
) -> Problem:
    """Scale the per-frame weights to these data. The labelled rows stand for `label_count` frames, if given."""
    chains = Chains(lengths)
    if chains.frames != len(unlabelled):
        raise InputError(f"the segments' lengths add up to {chains.frames}, but they hold {len(unlabelled)} frames")
    label_count = label_count or len(y)
    frames = label_count + len(unlabelled)
    per_label = frames / label_count
    per_pair = frames / max(len(chains.earlier), 1)
    return Problem(
        labelled=labelled,
        y=y,
        unit=np.ones(len(y)),
        unlabelled=unlabelled,
        chains=chains,
        label=settings.label * per_label,
        sparsity=settings.sparsity * frames**0.5,
        score_smooth=settings.score_smooth * per_pair,
        code_smooth=settings.code_smooth * per_pair,
        ridge=settings.ridge * settings.label * per_label,
        rho_codes=settings.rho_codes,
        rho_rank=settings.rho_rank,
        rho_labelled=settings.rho_nonneg,
        rho_unlabelled=settings.rho_nonneg,
    )


def solve(problem: Problem, settings: BasisSettings, start: BasisFit | None) -> BasisFit:
    """Sweep until the objective and Φ - C have settled."""
    energy = sum(column_products(frames, frames).sum() for frames in (problem.labelled, problem.unlabelled))
    if not 0 < energy < np.inf:
        raise InputError("the scaled features are all 0, or hold NaN or infinity; give frames that show a face")
    state = initial_state(problem, settings, start)
    history: list[SweepRecord] = []
    while len(history) < settings.max_sweeps and not _settled(history, settings):
        overlap = sweep(problem, state, settings.solver)
        history.append(SweepRecord(objective(problem, state, energy, overlap), _residual(state)))
    return replace(freeze(problem, state), history=tuple(history))


def initial_state(problem: Problem, settings: BasisSettings, start: BasisFit | None) -> AdmmState:
    """Principal axes with a ridge fit, or a fitted model with its live codes. The duals start at 0."""
    if start is None:
        basis = principal_axes(problem, settings.size)
        codes = Codes.of(problem, project(problem, basis))
        head = _ridge_head(problem, codes, settings.ridge)
    else:
        basis = start.basis
        codes = Codes.of(problem, project(problem, start.encoder))
        head = np.append(start.w, start.b)
    state = AdmmState(
        basis, codes, head, sparse=codes.values, dual=np.zeros_like(codes.values), slacks=[], slack_duals=[]
    )
    state.slacks = feasible(constrained(problem, state))
    state.slack_duals = [np.zeros_like(slack) for slack in state.slacks]
    return state


def principal_axes(problem: Problem, size: int) -> Floats:
    """The leading right singular vectors of X, as rows: `size` of them, or as many as its rank."""
    labelled = problem.labelled
    unlabelled = problem.unlabelled
    has_fewer_frames_than_features = len(labelled) + len(unlabelled) < labelled.shape[1]
    if has_fewer_frames_than_features:
        frames = np.concatenate([labelled, unlabelled], dtype=np.float64)
        _, singular_values, axes = np.linalg.svd(frames, full_matrices=False)
        energies = singular_values**2
    else:
        eigenvalues, eigenvectors = np.linalg.eigh(cross(labelled, labelled) + cross(unlabelled, unlabelled))
        energies = eigenvalues[::-1]
        axes = eigenvectors.T[::-1]
    rounding_noise = max(float(np.finfo(labelled.dtype).eps), 1e-13) * energies[0]
    rank = int(np.sum(energies > rounding_noise))
    return axes[: min(size, rank)].copy()


def objective(problem: Problem, state: AdmmState, energy: float, overlap: float) -> float:
    """KJRE's objective without its constraints, given energy = ‖X‖² and overlap = ⟨X, ΦB⟩."""
    gram = state.codes.gram
    w = state.head[:-1]
    drops, scores, _ = constrained(problem, state)
    return float(
        (energy - 2 * overlap + np.sum(gram * (state.basis @ state.basis.T))) / 2
        + problem.sparsity * np.sqrt(np.diag(gram)).sum()
        + problem.label / 2 * np.sum((scores - problem.y) ** 2)
        + problem.score_smooth * (drops @ drops)
        + problem.code_smooth * np.trace(state.codes.drop_gram)
        + problem.ridge / 2 * (w @ w)
    )


def freeze(problem: Problem, state: AdmmState) -> BasisFit:
    """The result of the ADMM: the rows of B whose columns of C are not 0, and their encoder.

    The encoder E = (BBᵀ + diag(λ1 / ‖C_k‖))⁻¹B treats the l2,1 term as a ridge.
    """
    lengths = column_lengths(state.sparse)
    live = lengths > 0
    if not live.any():
        raise SettingError("the sparsity weight switched off the whole basis; lower it, or scale the features")
    basis = state.basis[live]
    encoder = np.linalg.solve(basis @ basis.T + np.diag(problem.sparsity / lengths[live]), basis)
    return BasisFit(basis, encoder, state.head[:-1][live], float(state.head[-1]))


def _ridge_head(problem: Problem, codes: Codes, ridge: float) -> Floats:
    """[w; b] by ridge regression on the labelled codes. The bias is not penalised."""
    labelled = codes.values[: len(problem.y)]
    penalty = np.diag([ridge] * labelled.shape[1] + [0])
    right = np.append(cross(labelled, problem.y.astype(labelled.dtype)), problem.unit @ problem.y)
    return np.linalg.lstsq(codes.labelled_gram + penalty, right)[0]


def _residual(state: AdmmState) -> float:
    """‖Φ - C‖ / ‖Φ‖."""
    gap = np.linalg.norm(column_lengths(state.codes.values - state.sparse))
    return float(gap / np.sqrt(np.trace(state.codes.gram)))


def _settled(history: list[SweepRecord], settings: BasisSettings) -> bool:
    if len(history) < max(settings.min_sweeps, 2):
        return False
    previous, latest = history[-2:]
    is_steady = abs(latest.objective - previous.objective) < settings.tolerance * abs(latest.objective)
    return is_steady and latest.residual <= settings.tolerance
