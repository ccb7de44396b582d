from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.optimize import LinearConstraint, minimize

from rtau.errors import InputError
from rtau.learn.osvr import fit_osvr
from rtau.learn.settings import OsvrSettings

SEGMENTS = [np.arange(5), np.array([8, 7, 6, 5])]
LABELLED = {"full": range(10), "weak": [0, 4, 5, 8], "none": []}


def quadratic_program(z, y, options):
    """OSVR with one slack variable for each hinge, handed to a general solver. Returns [w; b]."""
    rows = []
    for k in np.flatnonzero(~np.isnan(y)):
        rows += [(sign * np.append(z[k], 1), -sign * y[k] - options.epsilon, options.label) for sign in (1, -1)]
    for run in SEGMENTS:
        for i, j in combinations(range(len(run)), 2):
            rows.append((np.append(z[run[i]] - z[run[j]], 0), options.margin, options.order / (j - i)))
    a, c, costs = map(np.array, zip(*rows, strict=True))
    size = z.shape[1]
    l1 = options.loss == "l1"
    squares = np.concatenate([np.full(size, 0.5), [0], costs * (not l1)])
    slopes = np.concatenate([np.zeros(size + 1), costs * l1])
    return minimize(
        lambda v: (squares @ v**2 + slopes @ v, 2 * squares * v + slopes),
        np.zeros(len(squares)),
        jac=True,
        method="SLSQP",
        bounds=[(None, None)] * (size + 1) + [(0, None)] * len(c),
        constraints=LinearConstraint(np.hstack([-a, np.eye(len(c))]), lb=c),
        options={"ftol": 1e-15, "maxiter": 500},
    ).x[: size + 1]


@pytest.mark.parametrize("supervision", LABELLED)
@pytest.mark.parametrize("loss", ["l1", "l2"])
@settings(max_examples=4)
@given(seed=st.integers(0, 999))
def test_the_admm_matches_a_general_convex_solver(loss, supervision, seed):
    random = np.random.default_rng(seed)
    truth = np.array([0, 1, 2, 3, 4, 3, 2, 1, 0, 5.0])
    z = np.outer(truth, [0.3, -0.2, 0]) + random.normal(size=(10, 3)) / 3
    y = np.where(np.isin(range(10), LABELLED[supervision]), truth, np.nan)
    options = OsvrSettings(loss, label=2, order=1.5, margin=0.7, max_steps=20_000, tolerance=1e-9)
    found, _ = fit_osvr(z, y, SEGMENTS, options)
    best = quadratic_program(z, y, options)
    assert_allclose(found.weights, best[:-1], atol=1e-5)
    if supervision == "none":
        assert found.predict(z[[0, 8]]).mean() == pytest.approx(0, abs=1e-9)
    elif loss == "l2":  # under L1 a whole range of biases can be optimal
        assert found.bias == pytest.approx(best[-1], abs=1e-5)


@pytest.mark.parametrize("loss", ["l1", "l2"])
def test_key_frames_are_enough_for_the_frames_between_them(study, loss):
    keys = np.concatenate([run[[0, -1]] for run in study.segments])
    y = np.where(np.isin(range(len(study.z)), keys), study.truth, np.nan)
    model, _ = fit_osvr(study.z.astype(np.float32), y, study.segments, OsvrSettings(loss))
    assert np.abs(model.predict(study.test_z) - study.test_truth).mean() < 0.2


def test_with_nothing_to_learn_from_it_says_so():
    with pytest.raises(InputError, match="OSVR"):
        fit_osvr(np.eye(2), np.full(2, np.nan), [np.array([0])], OsvrSettings())
