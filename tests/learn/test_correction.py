"""Correcting one output from a few labels, choosing those, and the resting face's labels."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize

from rtau.learn import correction
from rtau.learn.choice import most_informative
from rtau.learn.correction import cross_validate, fit_correction
from rtau.learn.resting import resting_labels


def faces(count, seed=0, size=8):
    """Codes, the scores of a model that misses what the first code says, and the labels."""
    random = np.random.default_rng(seed)
    codes = random.normal(size=(count, size)) / size**0.5
    scores = random.normal(1, 1.2, count)
    return codes, scores, np.clip(scores + 2 * codes[:, 0], 0, 5)


def error(fitted, codes, scores, labels):
    return np.abs(np.clip(fitted.apply(codes, scores), 0, 5) - labels).mean()


def test_without_labels_nothing_changes():
    codes, scores, _ = faces(20)
    assert np.array_equal(fit_correction(*faces(0)).apply(codes, scores), scores)


def test_it_learns_what_the_scores_miss():
    assert error(fit_correction(*faces(100)), *faces(500, seed=1)) < 0.1


def test_a_label_of_0_leaves_a_negative_score_alone():
    codes, scores, _ = faces(30)
    below = -np.abs(scores) - 0.1
    assert np.array_equal(fit_correction(codes, below, np.zeros(30)).apply(codes, below), below)


def test_wrong_labels_do_little_harm():
    codes, scores, labels = faces(100)
    labels[::10] = 5 - labels[::10]
    assert error(fit_correction(codes, scores, labels), *faces(500, seed=1)) < 0.15


@given(st.integers(0, 1000), st.sampled_from([5, 40]))
def test_the_fit_is_a_minimum_of_its_objective(seed, count):
    codes, scores, labels = faces(count, seed)
    variances = np.array([*[correction.CODES_VARIANCE] * 8, correction.GAIN_VARIANCE, correction.OFFSET_VARIANCE])

    def objective(terms):
        corrected = scores + np.column_stack([codes, scores, np.ones(count)]) @ terms
        errors = np.where(labels == 0, np.maximum(corrected, 0), corrected - labels) / correction.HALF_WEIGHT_ERROR
        return correction.HALF_WEIGHT_ERROR**2 * np.log1p(errors**2).sum() + np.sum(terms**2 / variances)

    fitted = fit_correction(codes, scores, labels)
    terms = np.array([*fitted.weights, fitted.gain, fitted.offset])
    assert objective(terms) <= 1.02 * minimize(objective, terms).fun + 1e-3


def test_cross_validation_accepts_a_real_gain():
    assert cross_validate(*faces(60), folds=np.arange(60) % 5).is_better


def test_cross_validation_refuses_labels_that_are_only_noisy():
    accepted = []
    for seed in range(20):
        codes, scores, _ = faces(60, seed, size=100)
        noisy = np.clip(scores + np.random.default_rng(seed).normal(0, 0.5, 60), 0, 5)
        accepted.append(cross_validate(codes, scores, noisy, folds=np.arange(60) % 5).is_better)
    assert sum(accepted) <= 3


def test_one_fold_shows_nothing():
    assert not cross_validate(*faces(10), folds=np.zeros(10, int)).is_better


def test_the_choice_covers_each_person_before_it_repeats_one():
    random = np.random.default_rng(0)
    people = np.repeat(np.arange(6), [60, 20, 20, 20, 20, 20])
    codes = np.eye(6)[people] + random.normal(0, 0.02, (160, 6))
    assert set(people[most_informative(codes, np.ones((160, 1)), 7)]) == set(range(6))


def test_the_choice_prefers_frames_that_show_an_au():
    codes = np.random.default_rng(0).normal(size=(100, 20)) / 20**0.5
    scores = np.where(np.arange(100) < 10, 2.0, -1.0)[:, None]
    assert sum(row < 10 for row in most_informative(codes, scores, 10)) >= 8


def test_the_choice_gives_each_frame_once():
    assert sorted(most_informative(np.zeros((4, 2)), np.zeros((4, 1)), 9)) == [0, 1, 2, 3]


NAMES = ("AU04", "AU07", "AU12")


def test_a_resting_offset_goes_but_not_from_a_smile():
    labels = resting_labels(np.tile([0.6, -0.9, 1.0], (50, 1)), NAMES)
    assert labels[:, 0] == pytest.approx(-0.6)
    assert np.isnan(labels[:, 1:]).all()


def test_an_expression_keeps_its_scores_however_long_it_lasts():
    scores = np.repeat([[0.6, 0, 0], [3, 2, 0]], [40, 400], axis=0)
    labels = resting_labels(scores, NAMES)
    assert labels[0, 0] == pytest.approx(-0.6)
    assert labels[-1, :2].tolist() == [3, 2]


def test_an_expression_throughout_gives_no_labels():
    assert np.isnan(resting_labels(np.tile([3.0, 2, 0], (50, 1)), NAMES)).all()


def test_a_few_calm_frames_are_believed_less():
    assert 0 < resting_labels(np.tile([0.6, 0, 0], (20, 1)), NAMES)[0, 0] < 0.6


def test_a_hidden_part_gets_no_labels():
    labels = resting_labels(np.tile([np.nan, 0.3, 0], (50, 1)), NAMES)
    assert np.isnan(labels[:, 0]).all() and np.isfinite(labels[:, 1]).all()
