"""Windowed, lagged cross-correlation and its test, on made-up signals."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter1d

from rtau.learn.synchrony import RATE_HZ, synchrony


def smiles(seed, seconds=100):
    """Mostly 0, with a bump now and then."""
    noise = gaussian_filter1d(np.random.default_rng(seed).normal(size=seconds * RATE_HZ), 0.4 * RATE_HZ)
    return np.maximum(noise / noise.std() - 0.5, 0)


@given(st.integers(0, 1000), st.integers(-30, 30))
def test_a_known_lag_is_found(seed, steps):
    first = smiles(seed)
    found = synchrony(first, np.roll(first, steps) + 0.3 * smiles(seed + 1), 10, 2)
    assert found.lag_s == pytest.approx(steps / RATE_HZ, abs=0.051)
    assert found.p < 0.01 and found.r > 0.8 > found.chance


def test_each_correlation_is_pearsons():
    first, second = smiles(1), smiles(2)
    found = synchrony(first, second, 10, 2)
    lag = list(found.lags_s).index(0.5)
    assert found.correlations[3, lag] == pytest.approx(np.corrcoef(first[600:790], second[610:800])[0, 1])


def test_unrelated_signals_pass_one_time_in_twenty_even_with_a_shared_drift():
    drift = np.linspace(0, 1, 60 * RATE_HZ)
    p = [synchrony(smiles(seed, 60) + drift, smiles(seed + 999, 60) + drift, 10, 1).p for seed in range(150)]
    assert 0.01 <= np.mean(np.array(p) < 0.05) <= 0.09


def test_windows_that_are_mostly_unknown_are_left_out():
    first = smiles(0)
    second = first.copy()
    second[200:300] = second[410:420] = np.nan
    found = synchrony(first, second, 10, 2)
    assert found.starts_s.tolist() == [0, *range(20, 100, 10)] and found.lag_s == 0


def test_a_still_face_or_too_few_windows_give_no_figure():
    assert np.isnan(synchrony(smiles(0), np.zeros(100 * RATE_HZ), 10, 2).r)
    assert np.isnan(synchrony(np.zeros(0), np.zeros(0), 10, 2).r)
    short = synchrony(smiles(0, 30), smiles(0, 30), 10, 2)
    assert short.r > 0.99 and np.isnan(short.p)
