"""The smoother, against test vectors and a dense solve of the same system."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rtau.estimator.smoother import LOOK_AHEAD_TIME_CONSTANTS, Smoother, smooth_clip, time_constants

TAU = np.array([0.1])
TIMES = np.array([0, 40, 70, 100, 200, 240]) / 1000
VALUES = np.array([0, 1, np.nan, 3, 2, 0.0])
KEPT = np.isfinite(VALUES)

# (n, 2): each frame's step in seconds, and its value.
signals = st.lists(st.tuples(st.floats(0.001, 0.24), st.floats(-5, 5)), min_size=1, max_size=120).map(np.array)


def lagged(times, values, lag, taus=TAU):
    """What a `Smoother` gives when each value is popped `lag` frames after it was pushed."""
    smoother = Smoother(taus)
    out = []
    for count, (time, value) in enumerate(zip(times, values, strict=True)):
        smoother.push(time, np.array([value], float))
        if count >= lag:
            out.append(smoother.pop()[0])
    return np.array(out + [smoother.pop()[0] for _ in range(len(times) - len(out))])


def dense_solve(times, values, tau):
    steps = np.diff(np.eye(len(times)), axis=0)
    weights = 1 / (4 * np.sinh(np.minimum(np.diff(times) / (2 * tau), 40)) ** 2)
    return np.linalg.solve(np.eye(len(times)) + steps.T @ (weights[:, None] * steps), values)


@pytest.mark.parametrize(
    ("lag", "expected"),
    [
        (0, [0, 0.5375, 1.7097, 1.8867, 1.0648]),
        (1, [0.4625, 1.2310, 1.7636, 1.2375, 1.0648]),
        (9, [0.9860, 1.1459, 1.5658, 1.2375, 1.0648]),
    ],
)
def test_each_mode_gives_its_test_vector(lag, expected):
    assert lagged(TIMES[KEPT], VALUES[KEPT], lag) == pytest.approx(expected, abs=1e-4)


def test_a_missing_frame_stays_missing_in_a_whole_clip():
    expected = [0.9860, 1.1459, np.nan, 1.5658, 1.2375, 1.0648]
    assert smooth_clip(TIMES, VALUES[:, None], TAU)[:, 0] == pytest.approx(expected, abs=1e-4, nan_ok=True)


@given(signals, st.floats(0.005, 0.5))
def test_a_whole_clip_is_the_solution_of_the_dense_system(signal, tau):
    times = np.cumsum(signal[:, 0])
    values = signal[:, 1]
    expected = dense_solve(times, values, tau)
    assert smooth_clip(times, values[:, None], np.array([tau]))[:, 0] == pytest.approx(expected, abs=1e-7)


@given(signals, st.integers(0, 80))
def test_a_lagged_value_is_that_of_the_clip_so_far(signal, lag):
    times = np.cumsum(signal[:, 0])
    values = signal[:, 1]
    expected = [dense_solve(times[: t + lag + 1], values[: t + lag + 1], 0.1)[t] for t in range(len(times))]
    assert lagged(times, values, lag) == pytest.approx(expected, abs=1e-7)


def test_the_look_ahead_for_files_matches_whole_clip_smoothing():
    times = np.arange(300) / 30
    values = np.random.default_rng(0).uniform(0, 5, 300)
    expected = smooth_clip(times, values[:, None], TAU)[:, 0]
    assert lagged(times, values, round(LOOK_AHEAD_TIME_CONSTANTS * 0.1 * 30)) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("fps", [10, 30, 120])
def test_a_step_settles_with_the_time_constant_at_any_frame_rate(fps):
    smoothed = lagged(np.arange(4 * fps) / fps, np.arange(4 * fps) > 3 * fps, 0)
    assert smoothed[3 * fps + fps // 10] == pytest.approx(1 - np.exp(-1), abs=1e-6)


def test_a_long_gap_restarts_the_smoother():
    times = np.array([0, 0.03, 0.3, 0.33])
    values = np.array([5.0, 5, 1, 1])
    slow = np.array([2.0])
    assert lagged(times, values, 3, slow) == pytest.approx(values)
    assert smooth_clip(times, values[:, None], slow)[:, 0] == pytest.approx(values)


def test_a_time_constant_of_zero_turns_smoothing_off():
    assert lagged(TIMES[KEPT], VALUES[KEPT], 2, np.zeros(1)).tolist() == VALUES[KEPT].tolist()


def test_a_time_that_does_not_increase_is_an_error():
    with pytest.raises(ValueError, match=r"0\.1"):
        lagged([0.1, 0.1], [1, 2], 0)


def test_eye_closure_is_smoothed_less_than_the_rest():
    smile, closure = time_constants(["AU12", "AU45"], 50)
    assert smile == 0.05
    assert 0 < closure < smile / 2
