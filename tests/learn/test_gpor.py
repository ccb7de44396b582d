import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import ndtr

from rtau.learn.gpor import find_mode, fit_gpor


def test_the_mode_and_its_curvature_match_finite_differences(numeric_gradient):
    random = np.random.default_rng(0)
    features = random.normal(size=(40, 3))
    level = np.digitize(features @ [1, -1, 0] + random.normal(size=40), [-1, 0, 1.5])

    def cost(point):
        edges = np.array([-np.inf, *point[3:], np.inf])
        f = features @ point[:3]
        return point[:3] @ point[:3] / 8 - np.log(ndtr(edges[level + 1] - f) - ndtr(edges[level] - f)).sum()

    mode, value, hessian = find_mode(features, level, 2.0, np.array([0, 0, 0, -9, 8.9, 9]))
    assert value == pytest.approx(cost(mode))
    assert_allclose(numeric_gradient(cost, mode), 0, atol=5e-3)
    assert_allclose(numeric_gradient(lambda p: numeric_gradient(cost, p), mode, 1e-3), hessian, atol=1e-3)


def test_it_follows_a_curve_that_no_linear_map_can():
    z = np.linspace(-2, 2, 120)[:, None]
    predicted = fit_gpor(z[::2], np.rint(z[::2, 0] ** 2)).predict(z[1::2])
    assert np.abs(predicted - z[1::2, 0] ** 2).mean() < 0.25
