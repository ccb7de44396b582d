"""Absolute agreement, bias and presence, against other implementations."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import cohen_kappa_score, f1_score

from rtau.learn.metrics import figures, intervals


def icc21(table):
    """Straight from the two-way analysis of variance of (frames, raters)."""
    count, raters = table.shape
    rows = raters * np.var(table.mean(axis=1), ddof=1)
    columns = count * np.var(table.mean(axis=0), ddof=1)
    residuals = table - table.mean(axis=1, keepdims=True) - table.mean(axis=0) + table.mean()
    error = np.sum(residuals**2) / ((count - 1) * (raters - 1))
    return (rows - error) / (rows + (raters - 1) * error + raters * (columns - error) / count)


def coded(seed, count=60):
    random = np.random.default_rng(seed)
    labels = random.integers(0, 4, count).astype(float)
    return labels, np.clip(0.8 * labels + random.normal(0.5, 0.7, count), 0, 5)


@given(st.integers(0, 1000))
def test_each_figure_equals_an_independent_one(seed):
    labels, predicted = coded(seed)
    found = figures(np.append(labels, np.nan), np.append(predicted, 3))
    assert found["icc21"] == pytest.approx(icc21(np.column_stack([labels, predicted])))
    assert found["bias"] == pytest.approx(np.mean(predicted - labels))
    assert found["f1"] == pytest.approx(f1_score(labels >= 1, predicted >= 1))
    assert found["kappa"] == pytest.approx(cohen_kappa_score(labels >= 1, predicted >= 1))


def test_an_offset_lowers_only_the_absolute_agreement():
    labels, _ = coded(0)
    found = figures(labels, labels + 1)
    assert found["icc"] == pytest.approx(1) and found["icc21"] < 0.8


def test_presence_is_undefined_where_nobody_sees_the_au():
    found = figures(np.zeros(5), np.full(5, 0.2))
    assert np.isnan([found["f1"], found["kappa"]]).all()


def test_a_negative_bias_has_a_negative_interval():
    labels, predicted = coded(0, 300)
    low, high = intervals(labels, predicted - 1, np.arange(300) % 10)["bias"].mean
    assert low < figures(labels, predicted - 1)["bias"] < high < 0
