"""Each step against dense algebra. Every weight is of order 1, because the defaults would hide a wrong term."""

from copy import deepcopy
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.linalg import block_diag
from scipy.optimize import minimize

from rtau.learn import sweep as steps
from rtau.learn.basis import objective
from rtau.learn.chains import Chains
from rtau.learn.sweep import AdmmState, Codes, Problem

LENGTHS = [1, 2, 5, 5, 7]
LABELS, SIZE, FEATURES = 6, 4, 7


def differences(lengths):
    """Γ as a dense matrix."""
    return block_diag(*(-np.diff(np.eye(length), axis=0) for length in lengths))


def random_case(seed=0, lengths=LENGTHS):
    random = np.random.default_rng(seed)
    draw = random.standard_normal
    count = sum(lengths)
    data = draw((LABELS, FEATURES)), draw(LABELS), draw(LABELS), draw((count, FEATURES)), Chains(lengths)
    weights = random.uniform(0.5, 1.5, 9).tolist()
    problem = Problem(*data, *weights)

    codes, sparse, dual = draw((3, LABELS + count, SIZE))
    constraint_sizes = (count - len(lengths), LABELS, count)
    slacks = [draw(size) for size in constraint_sizes]
    slack_duals = [draw(size) for size in constraint_sizes]
    basis = draw((SIZE, FEATURES))
    head = draw(SIZE + 1)
    return problem, AdmmState(basis, Codes.of(problem, codes), head, sparse, dual, slacks, slack_duals)


def frames_of(problem):
    return np.vstack([problem.labelled, problem.unlabelled])


def constraints(problem, codes, head):
    scores = codes[LABELS:] @ head[:-1] + head[-1]
    return differences(LENGTHS) @ scores, codes[:LABELS] @ head[:-1] + head[-1] * problem.unit, scores


def smooth_terms(problem, basis, codes, head):
    drops, labelled, _ = constraints(problem, codes, head)
    return (
        np.sum((frames_of(problem) - codes @ basis) ** 2) / 2
        + problem.label / 2 * np.sum((labelled - problem.y) ** 2)
        + problem.score_smooth * np.sum(drops**2)
        + problem.code_smooth * np.sum((differences(LENGTHS) @ codes[LABELS:]) ** 2)
        + problem.ridge / 2 * np.sum(head[:-1] ** 2)
    )


def lagrangian(problem, state, codes, head):
    rhos = problem.rho_rank, problem.rho_labelled, problem.rho_unlabelled
    parts = zip(rhos, constraints(problem, codes, head), state.slacks, state.slack_duals, strict=True)
    return (
        smooth_terms(problem, state.basis, codes, head)
        + problem.rho_codes / 2 * np.sum((codes - state.sparse + state.dual) ** 2)
        + sum(rho / 2 * np.sum((value - slack + dual) ** 2) for rho, value, slack, dual in parts)
    )


def unlabelled_system(problem, state, lengths):
    """The arguments of `solve_unlabelled`, and its answer by one dense solve."""
    w = state.head[:-1]
    laplacian = differences(lengths).T @ differences(lengths)
    gram = state.basis @ state.basis.T + problem.rho_codes * np.eye(SIZE)
    kappa = 2 * problem.score_smooth + problem.rho_rank
    dense = np.kron(np.eye(sum(lengths)), gram + problem.rho_unlabelled * np.outer(w, w))
    dense += np.kron(laplacian, 2 * problem.code_smooth * np.eye(SIZE) + kappa * np.outer(w, w))
    right = state.dual[LABELS:]
    return (problem, gram, w, right), np.linalg.solve(dense, right.ravel()).reshape(right.shape)


def test_the_basis_is_the_least_squares_one_with_unit_rows():
    problem, state = random_case()
    best = np.linalg.lstsq(state.codes.values, frames_of(problem))[0]
    expected = best / np.linalg.norm(best, axis=1, keepdims=True)
    assert_allclose(steps.update_basis(problem, state), expected, atol=1e-6)


def test_a_row_that_is_switched_off_stays_while_the_others_fit_the_rest():
    problem, state = random_case()
    state.sparse[:, 0] = 0
    codes = state.codes.values
    held = state.basis[:1]
    best = np.vstack([held, np.linalg.lstsq(codes[:, 1:], frames_of(problem) - codes[:, :1] @ held)[0]])
    assert_allclose(steps.update_basis(problem, state), best / np.linalg.norm(best, axis=1, keepdims=True), atol=1e-6)


def test_the_codes_minimise_the_augmented_lagrangian(numeric_gradient):
    problem, state = random_case()
    targets = steps.score_targets(problem, state)
    codes = steps.update_codes(problem, state, steps.project(problem, state.basis), targets, "exact")
    assert_allclose(numeric_gradient(lambda c: lagrangian(problem, state, c, state.head), codes), 0, atol=1e-7)


def test_the_estimator_minimises_the_augmented_lagrangian(numeric_gradient):
    problem, state = random_case()
    head = steps.update_head(problem, state.codes, steps.score_targets(problem, state))
    assert_allclose(numeric_gradient(lambda u: lagrangian(problem, state, state.codes.values, u), head), 0, atol=1e-7)


def test_the_exact_solve_and_500_gradient_steps_agree_with_a_dense_solve():
    problem, state = random_case()
    state.head /= np.linalg.norm(state.head)
    state.basis /= np.linalg.norm(state.basis, axis=1, keepdims=True)
    arguments, dense = unlabelled_system(problem, state, LENGTHS)
    codes = np.zeros_like(dense)
    for _ in range(500):
        codes = steps.descend_unlabelled(*arguments, codes)
    assert_allclose(steps.solve_unlabelled(*arguments), dense, rtol=0, atol=1e-12)
    assert_allclose(codes, dense, rtol=0, atol=1e-12)


@given(st.integers(0, 999), st.lists(st.integers(1, 9), min_size=1, max_size=6))
def test_the_exact_solve_holds_for_any_segments(seed, lengths):
    arguments, dense = unlabelled_system(*random_case(seed, lengths), lengths)
    assert_allclose(steps.solve_unlabelled(*arguments), dense, rtol=0, atol=1e-11)


def test_shrinking_columns_is_the_proximal_step():
    codes = np.random.default_rng(0).normal(size=(3, 3)) * [2, 0.1, 0]
    shrunk = steps.shrink_columns(codes, 0.7)
    best = minimize(lambda c: 0.7 * np.linalg.norm(c) + np.sum((c - codes[:, 0]) ** 2) / 2, codes[:, 0]).x
    assert_allclose(shrunk[:, 0], best, atol=1e-4)
    assert not shrunk[:, 1:].any()
    assert_allclose(steps.shrink_columns(codes, 0), codes)


def test_a_sweep_ends_by_projecting_the_copies_and_adding_the_gaps_to_the_duals():
    problem, before = random_case()
    after = deepcopy(before)
    steps.sweep(problem, after, "exact")
    codes = after.codes.values
    assert_allclose(after.sparse, steps.shrink_columns(codes + before.dual, problem.sparsity / problem.rho_codes))
    assert_allclose(after.dual, before.dual + codes - after.sparse)
    projections = (np.minimum, np.maximum, np.maximum)
    for k, (value, project) in enumerate(zip(constraints(problem, codes, after.head), projections, strict=True)):
        assert_allclose(after.slacks[k], project(value + before.slack_duals[k], 0), atol=1e-12)
        assert_allclose(after.slack_duals[k], before.slack_duals[k] + value - after.slacks[k], atol=1e-12)


def test_the_objective_from_gram_matrices_equals_the_plain_sum():
    problem, state = random_case()
    overlap = steps.sweep(problem, state, "gradient")
    codes = state.codes.values
    plain = smooth_terms(problem, state.basis, codes, state.head)
    plain += problem.sparsity * np.linalg.norm(codes, axis=0).sum()
    assert objective(problem, state, np.sum(frames_of(problem) ** 2), overlap) == pytest.approx(plain)


def test_float32_frames_keep_float32_codes():
    problem, state = random_case()
    narrow = {name: getattr(problem, name).astype(np.float32) for name in ("labelled", "unlabelled")}
    problem = replace(problem, **narrow)
    state.codes = Codes.of(problem, state.codes.values.astype(np.float32))
    state.sparse = state.sparse.astype(np.float32)
    state.dual = state.dual.astype(np.float32)
    steps.sweep(problem, state, "exact")
    assert state.codes.values.dtype == state.sparse.dtype == state.dual.dtype == np.float32
