"""Synthetic faces with a known intensity, for the learners."""

from dataclasses import dataclass

import numpy as np
import pytest

from rtau.learn.scaling import fit_scaler

LENGTH = 15  # frames in a run


@dataclass
class Study:
    """Rest-to-apex runs of many subjects. The first half of the subjects train, and the rest test."""

    x: np.ndarray
    z: np.ndarray
    truth: np.ndarray
    subjects: np.ndarray
    segments: list
    test_z: np.ndarray
    test_truth: np.ndarray

    def labels(self, count):
        """Labels for the training frames, with NaN for all but `count` of them."""
        y = np.full(len(self.truth), np.nan)
        rows = np.random.default_rng(count).choice(len(y), count, replace=False)
        y[rows] = self.truth[rows]
        return y


@pytest.fixture(scope="session")
def study():
    random = np.random.default_rng(0)
    runs = 80
    size = 30
    truth = np.concatenate([np.linspace(0, apex, LENGTH) for apex in random.uniform(2, 5, runs)])
    subjects = np.repeat(np.arange(runs // 2), 2 * LENGTH)
    identity = random.normal(size=(runs // 2, 3))[subjects] @ random.normal(size=(3, size))
    clutter = random.normal(size=(len(truth), 12)) @ random.normal(size=(12, size))
    x = 7 + np.outer(truth, random.normal(size=size)) + identity + clutter + random.normal(size=clutter.shape) / 2
    half = len(truth) // 2
    mean, scale = fit_scaler(x[:half])
    z = (x - mean) / scale
    segments = list(np.arange(half).reshape(-1, LENGTH))
    return Study(x[:half], z[:half], truth[:half], subjects[:half], segments, test_z=z[half:], test_truth=truth[half:])


@pytest.fixture(scope="session")
def numeric_gradient():
    """`gradient(function, point)`, by central differences."""

    def gradient(function, point, step=1e-5):
        nudges = step * np.eye(point.size).reshape(-1, *point.shape)
        slopes = [(function(point + nudge) - function(point - nudge)) / (2 * step) for nudge in nudges]
        return np.reshape(slopes, point.shape + np.shape(slopes[0]))

    return gradient
