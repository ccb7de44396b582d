"""One sweep of KJRE's ADMM, a function to a step.

X holds the frames, B the basis, Φ the codes and s = Φw + b the scores; _l and _u mark labelled and unlabelled rows.
C is the sparse copy of Φ, Z0, Z1 and Z2 are the feasible copies of Γs_u, s_l and s_u, and U and V are their scaled
duals. Arrays with a row for each frame keep the frames' precision; small matrices are float64.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rtau.learn.arrays import Floats, bordered_gram, cross, row_blocks, times
from rtau.learn.chains import Chains


@dataclass(frozen=True)
class Problem:
    """The data and the weights, which no sweep changes."""

    labelled: Floats  # (n_l, D)
    y: Floats  # (n_l,)
    unit: Floats  # (n_l,) what multiplies b: ones, except in the rows that come from an anchor
    unlabelled: Floats  # (n_u, D)
    chains: Chains
    label: float  # λ0
    sparsity: float  # λ1
    score_smooth: float  # λ2
    code_smooth: float  # λ3
    ridge: float  # λw
    rho_codes: float  # ρ1
    rho_rank: float  # ρ2
    rho_labelled: float  # ρ3 on s_l
    rho_unlabelled: float  # ρ3 on s_u

    @property
    def kappa(self) -> float:
        """κ = 2λ2 + ρ2, the weight of s_uᵀLs_u in the augmented Lagrangian."""
        return 2 * self.score_smooth + self.rho_rank


@dataclass(frozen=True)
class Codes:
    """Φ = [Φ_l; Φ_u] with the Gram matrices that several steps share. A = [Φ, 1]."""

    values: Floats  # (n_l + n_u, K)
    labelled_gram: Floats  # A_lᵀA_l
    unlabelled_gram: Floats  # A_uᵀA_u
    drop_gram: Floats  # A_uᵀLA_u

    @classmethod
    def of(cls, problem: Problem, values: Floats) -> "Codes":
        """The codes `values`, with their Gram matrices worked out."""
        labelled, unlabelled = np.split(values, [len(problem.y)])
        drops = problem.chains.drops(unlabelled)
        return cls(
            values,
            labelled_gram=bordered_gram(labelled, problem.unit),
            unlabelled_gram=bordered_gram(unlabelled, np.ones(len(unlabelled))),
            drop_gram=np.pad(cross(drops, drops), (0, 1)),
        )

    @property
    def gram(self) -> Floats:
        """ΦᵀΦ."""
        return (self.labelled_gram + self.unlabelled_gram)[:-1, :-1]


@dataclass
class AdmmState:
    """The variables of the ADMM."""

    basis: Floats  # B (K, D)
    codes: Codes
    head: Floats  # [w; b]
    sparse: Floats  # C
    dual: Floats  # U
    slacks: list[Floats]  # Z0, Z1, Z2
    slack_duals: list[Floats]  # V0, V1, V2


def sweep(problem: Problem, state: AdmmState, solver: str) -> float:
    """Update every variable of `state` once. Returns ⟨X, ΦB⟩, which the objective needs and is cheap only here."""
    state.basis = update_basis(problem, state)
    projections = project(problem, state.basis)
    targets = score_targets(problem, state)
    state.codes = Codes.of(problem, update_codes(problem, state, projections, targets, solver))
    state.head = update_head(problem, state.codes, targets)
    update_sparse_copy(problem, state)
    update_feasible_copies(problem, state)
    return float(column_products(projections, state.codes.values).sum())


def update_basis(problem: Problem, state: AdmmState) -> Floats:
    """B = (ΦᵀΦ + εI)⁻¹(ΦᵀX + εB) with rows of length 1.

    A row that C has switched off is held still. Its codes are fading to 0, so solving for it would magnify rounding
    until the row swung round and came back as a copy of another.
    """
    labelled, unlabelled = np.split(state.codes.values, [len(problem.y)])
    gram = state.codes.gram
    basis = state.basis.copy()
    live = state.sparse.any(axis=0)
    epsilon = 1e-8 * np.trace(gram) / len(gram)
    right = cross(labelled, problem.labelled) + cross(unlabelled, problem.unlabelled) + epsilon * basis
    right -= gram[:, ~live] @ basis[~live]
    basis[live] = np.linalg.solve(gram[np.ix_(live, live)] + epsilon * np.eye(live.sum()), right[live])
    return basis / np.linalg.norm(basis, axis=1, keepdims=True)


def project(problem: Problem, rows: Floats) -> Floats:
    """X rowsᵀ: every frame, labelled ones first, projected on `rows` (K, D)."""
    return np.concatenate([times(problem.labelled, rows.T), times(problem.unlabelled, rows.T)])


def score_targets(problem: Problem, state: AdmmState) -> Floats:
    """[t_l; t_u], the pull on each score: t_l = λ0 y + ρ3(Z1 - V1), t_u = ρ3(Z2 - V2) + ρ2 Γᵀ(Z0 - V0)."""
    drops, labelled, unlabelled = (slack - dual for slack, dual in zip(state.slacks, state.slack_duals, strict=True))
    return np.concatenate(
        [
            problem.label * problem.y + problem.rho_labelled * labelled,
            problem.rho_unlabelled * unlabelled + problem.rho_rank * problem.chains.spread(drops),
        ]
    )


def update_codes(problem: Problem, state: AdmmState, projections: Floats, targets: Floats, solver: str) -> Floats:
    """The new Φ, from the right-hand sides R = XBᵀ + ρ1(C - U) + (t - the bias's share of t) wᵀ."""
    labelled = np.s_[: len(problem.y)]
    unlabelled = np.s_[len(problem.y) :]
    w = state.head[:-1]
    b = state.head[-1]
    pull = targets.copy()
    pull[labelled] -= (problem.label + problem.rho_labelled) * b * problem.unit
    pull[unlabelled] -= problem.rho_unlabelled * b
    right = projections.copy()
    for rows in row_blocks(len(right)):
        right[rows] += problem.rho_codes * (state.sparse[rows] - state.dual[rows])
        right[rows] += np.outer(pull[rows].astype(right.dtype), w.astype(right.dtype))

    # Solve in place: each part of R becomes that part of Φ.
    gram = state.basis @ state.basis.T + problem.rho_codes * np.eye(len(w))
    right[labelled] = solve_labelled(problem, gram, w, right[labelled])
    if solver == "exact":
        right[unlabelled] = solve_unlabelled(problem, gram, w, right[unlabelled])
    else:
        right[unlabelled] = descend_unlabelled(problem, gram, w, right[unlabelled], state.codes.values[unlabelled])
    return right


def solve_labelled(problem: Problem, gram: Floats, w: Floats, right: Floats) -> Floats:
    """Φ_l = R_l (G + (λ0 + ρ3) wwᵀ)⁻¹, where G = BBᵀ + ρ1 I."""
    return times(right, np.linalg.inv(gram + (problem.label + problem.rho_labelled) * np.outer(w, w)))


def solve_unlabelled(problem: Problem, gram: Floats, w: Floats, right: Floats) -> Floats:
    """The Φ_u with H(Φ_u) = R_u, where H(Φ) = Φ(G + ρ3 wwᵀ) + LΦ(2λ3 I + κ wwᵀ).

    In the eigenvectors of G and of L, each row has its own system: a diagonal d plus c vvᵀ (Sherman-Morrison).
    """
    values, vectors = np.linalg.eigh(gram)
    spectrum = problem.chains.dct(times(right, vectors))
    g = values.astype(right.dtype)  # the eigenvalues of G
    theta = problem.chains.eigenvalues.astype(right.dtype)  # and of L
    v = (vectors.T @ w).astype(right.dtype)
    for rows in row_blocks(len(spectrum)):
        d = g + 2 * problem.code_smooth * theta[rows, None]
        c = problem.rho_unlabelled + problem.kappa * theta[rows]
        diagonal_solution = spectrum[rows] / d
        v_over_d = v / d
        correction = c * (diagonal_solution @ v) / (1 + c * (v_over_d @ v))
        spectrum[rows] = diagonal_solution - correction[:, None] * v_over_d
    return times(problem.chains.inverse_dct(spectrum), vectors.T)


def descend_unlabelled(problem: Problem, gram: Floats, w: Floats, right: Floats, codes: Floats) -> Floats:
    """One gradient step from `codes` towards H(Φ_u) = R_u, of the best length, as the paper takes."""
    along_rows = gram + problem.rho_unlabelled * np.outer(w, w)
    along_time = 2 * problem.code_smooth * np.eye(len(w)) + problem.kappa * np.outer(w, w)

    def apply_h(matrix: Floats) -> Floats:
        return times(matrix, along_rows) + problem.chains.spread(times(problem.chains.drops(matrix), along_time))

    gradient = apply_h(codes) - right
    curvature = column_products(gradient, apply_h(gradient)).sum()
    if not curvature > 0:
        return codes
    step = float(column_products(gradient, gradient).sum() / curvature)
    return codes - step * gradient


def update_head(problem: Problem, codes: Codes, targets: Floats) -> Floats:
    """[w; b] = ((λ0 + ρ3) A_lᵀA_l + A_uᵀ(ρ3 I + κL)A_u + λw diag(1, …, 1, 0))⁻¹ Aᵀt."""
    count = len(problem.y)
    system = (problem.label + problem.rho_labelled) * codes.labelled_gram
    system += problem.rho_unlabelled * codes.unlabelled_gram + problem.kappa * codes.drop_gram
    system[:-1, :-1] += problem.ridge * np.eye(len(system) - 1)
    on_bias = problem.unit @ targets[:count] + targets[count:].sum()
    right = np.append(cross(codes.values, targets.astype(codes.values.dtype)), on_bias)
    return np.linalg.lstsq(system, right)[0]  # singular when terms are dropped


def update_sparse_copy(problem: Problem, state: AdmmState) -> None:
    """C = shrink(Φ + U), and U += Φ - C. U is as large as Φ, so it is changed in place."""
    state.dual += state.codes.values
    state.sparse = shrink_columns(state.dual, problem.sparsity / problem.rho_codes)
    state.dual -= state.sparse


def update_feasible_copies(problem: Problem, state: AdmmState) -> None:
    """Z = the feasible point nearest to the constrained values + V, and V += those values - Z."""
    shifted = [value + dual for value, dual in zip(constrained(problem, state), state.slack_duals, strict=True)]
    state.slacks = feasible(shifted)
    state.slack_duals = [value - slack for value, slack in zip(shifted, state.slacks, strict=True)]


def shrink_columns(codes: Floats, threshold: float) -> Floats:
    """Proximal step of the l2,1 norm: shorten each column by `threshold`, or zero it."""
    lengths = column_lengths(codes)
    kept = np.divide(lengths - threshold, lengths, out=np.zeros_like(lengths), where=lengths > threshold)
    return codes * kept.astype(codes.dtype)


def constrained(problem: Problem, state: AdmmState) -> list[Floats]:
    """The values that the constraints bound: Γs_u, s_l and s_u."""
    w = state.head[:-1]
    b = state.head[-1]
    labelled, unlabelled = np.split(times(state.codes.values, w).astype(np.float64), [len(problem.y)])
    return [problem.chains.drops(unlabelled), labelled + b * problem.unit, unlabelled + b]


def feasible(values: Sequence[Floats]) -> list[Floats]:
    """The nearest point with Γs_u ≤ 0, s_l ≥ 0 and s_u ≥ 0."""
    drops, labelled, unlabelled = values
    return [np.minimum(drops, 0), np.maximum(labelled, 0), np.maximum(unlabelled, 0)]


def column_lengths(matrix: Floats) -> Floats:
    """The Euclidean length of each column, in float64."""
    return np.sqrt(column_products(matrix, matrix))


def column_products(left: Floats, right: Floats) -> Floats:
    """The diagonal of leftᵀ right, in float64."""
    total = np.zeros(left.shape[1])
    for rows in row_blocks(len(left)):
        total += np.einsum("nk,nk->k", left[rows], right[rows])
    return total
