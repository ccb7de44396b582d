from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rtau.errors import InputError
from rtau.learn.osvr import fit_osvr
from rtau.learn.ranking import BINS, draw_pairs, fit_ordinal_ranking, fit_rankboost
from rtau.learn.settings import OsvrSettings


@given(st.lists(st.sampled_from([0, 0, 1, 2.5, np.nan]), max_size=12))
def test_labels_give_each_pair_that_differs_once(labels):
    y = np.array([0, 1, 2, *labels])
    expected = [(i, j) for i, j in product(range(len(y)), repeat=2) if y[i] < y[j]]
    assert sorted(zip(*draw_pairs(y, []), strict=True)) == expected


def test_ordinal_ranking_is_osvr_without_labels(study):
    pairs = [run[[2, 9]] for run in study.segments]
    y = np.full(len(study.z), np.nan)
    osvr, _ = fit_osvr(study.z, y, pairs, OsvrSettings("l1", margin=1, max_steps=5000, tolerance=1e-8))
    assert fit_ordinal_ranking(study.z, y, pairs).weights == pytest.approx(osvr.weights, abs=1e-3)


def test_rankboost_takes_the_stumps_that_trying_every_one_would():
    random = np.random.default_rng(0)
    z = random.normal(size=(60, 3))
    y = np.full(60, np.nan)
    segments = list(np.arange(60).reshape(6, 10))
    model = fit_rankboost(z, y, segments)
    lower, higher = draw_pairs(y, segments)
    stumps = np.array([column > cut for column in z.T for cut in np.quantile(column, np.arange(1, BINS) / BINS)], float)
    scores = np.zeros(60)
    for feature, threshold, vote in zip(model.features[:10], model.thresholds, model.votes, strict=False):
        weights = np.exp(scores[lower] - scores[higher])
        edges = (stumps[:, higher] - stumps[:, lower]) @ weights / weights.sum()
        assert abs(np.tanh(vote)) == pytest.approx(np.abs(edges).max())
        scores += vote * (z[:, feature] > threshold)
        assert np.exp(scores[lower] - scores[higher]).sum() < weights.sum()


def test_too_few_pairs_are_named():
    with pytest.raises(InputError, match="pairs"):
        draw_pairs(np.array([0, 1.0]), [])
