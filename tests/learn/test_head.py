from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from rtau.errors import InputError
from rtau.learn.head import LabelSums, fit_heads
from rtau.learn.settings import HeadSettings

PLAIN = HeadSettings(gain=False)
CENSORED = HeadSettings("censored", nonneg=0, gain=False)
SEGMENTS = [[np.arange(20), np.arange(39, 30, -1)], [np.arange(10, 16)], []]


def random_case(seed=0):
    """Codes (40, 4), labels (40, 3) of which some are NaN, and their weights (40,)."""
    random = np.random.default_rng(seed)
    codes = random.normal(size=(40, 4))
    labels = np.maximum(codes @ random.normal(size=(4, 3)) + random.normal(size=(40, 3)), 0)
    labels[random.random(labels.shape) < 0.3] = np.nan
    return codes, labels, random.uniform(0.2, 2, 40)


def objective(u, codes, y, weights, segments, settings):
    s = codes @ u[:-1] + u[-1]
    errors = np.where((y == 0) & (settings.loss == "censored"), np.maximum(s, 0), s - y)
    total = np.nansum(weights * errors**2) + settings.ridge * u[:-1] @ u[:-1]
    total += settings.nonneg * np.mean(np.minimum(s, 0) ** 2)
    if segments:
        drops = np.concatenate([s[run[:-gap]] - s[run[gap:]] for run in segments for gap in (1, 2, 4, 8, 16)])
        total += settings.rank * np.mean(np.maximum(drops, 0) ** 2)
        total += settings.smooth * np.mean(np.concatenate([np.diff(s[run]) for run in segments]) ** 2)
    return total


@given(seed=st.integers(0, 999), loss=st.sampled_from(["squared", "censored"]), nonneg=st.sampled_from([0, 200]))
def test_each_head_is_the_minimum_of_its_objective(numeric_gradient, seed, loss, nonneg):
    codes, labels, weights = random_case(seed)
    settings = replace(PLAIN, loss=loss, nonneg=nonneg)
    heads = fit_heads(codes, labels, settings, SEGMENTS, weights)
    for u, y, segments in zip(np.column_stack([heads.weights, heads.bias]), labels.T, SEGMENTS, strict=True):
        slope = numeric_gradient(lambda v, y=y, runs=segments: objective(v, codes, y, weights, runs, settings), u, 1e-7)
        assert_allclose(slope, 0, atol=1e-4)


def test_the_censored_loss_recovers_scores_below_zero():
    codes = np.random.default_rng(0).normal(size=(9000, 3)).astype(np.float32)
    heads = fit_heads(codes, np.maximum(codes @ [2, -1, 0] - 1, 0), CENSORED)
    assert_allclose(np.append(heads.weights, heads.bias), [2, -1, 0, -1], atol=1e-3)


def test_the_gain_is_the_regression_of_labels_on_scores():
    codes, labels, _ = random_case()
    known = ~np.isnan(labels[:, 0])
    shrunk, restored = (
        fit_heads(codes, labels[:, 0], settings, SEGMENTS[:1]).predict(codes)[:, 0]
        for settings in (PLAIN, HeadSettings())
    )
    assert_allclose(restored, np.polyval(np.polyfit(shrunk[known], labels[known, 0], 1), shrunk))


def test_a_negative_gain_is_not_kept():
    codes = np.array([[0.0], [1], [-50]])  # lifting the last score above 0 turns w round
    labels = [-1, -0.9, np.nan]
    kept, plain = (fit_heads(codes, labels, HeadSettings(nonneg=0.1, gain=gain)) for gain in (True, False))
    assert plain.weights[0, 0] < 0
    assert_allclose(kept.weights, plain.weights)


def test_sums_stand_in_for_their_labelled_frames():
    codes, labels, _ = random_case()
    labels = np.nan_to_num(labels)
    settings = HeadSettings(nonneg=0)
    design = np.column_stack([codes, np.ones(40)])
    sums = LabelSums(design.T @ design, labels.T @ design)
    summarised = fit_heads(codes, labels * np.nan, settings, SEGMENTS, sums=sums)
    assert_allclose(summarised.predict(codes), fit_heads(codes, labels, settings, SEGMENTS).predict(codes), atol=1e-8)


@pytest.mark.parametrize(("settings", "level"), [(HeadSettings(), 2), (HeadSettings(), 0), (CENSORED, 0)])
def test_an_output_that_never_varies_is_predicted_as_that_constant(settings, level):
    codes = random_case()[0]
    assert_allclose(fit_heads(codes, np.full(40, level), settings, SEGMENTS[:1]).predict(codes), level, atol=1e-8)


def test_an_output_without_a_label_is_named():
    codes, labels, _ = random_case()
    with pytest.raises(InputError, match="2 of 3"):
        fit_heads(codes, labels * [1, np.nan, 1], PLAIN)


def test_negative_weights_are_refused():
    codes, labels, weights = random_case()
    with pytest.raises(InputError, match="weights"):
        fit_heads(codes, labels, PLAIN, weights=-weights)
