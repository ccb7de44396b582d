"""Fixtures that read faces with one shared estimator."""

import numpy as np
import pytest

import rtau


@pytest.fixture(scope="module")
def _estimator():
    with rtau.Estimator() as estimator:
        yield estimator


@pytest.fixture
def estimator(_estimator):
    """One with the default settings, at the start of a video."""
    _estimator.reset()
    return _estimator


@pytest.fixture
def look(estimator):
    """The face in a picture on its own."""

    def read(image):
        estimator.reset()
        return estimator.update(image, 0).faces[0]

    return read


@pytest.fixture(scope="session")
def intensities():
    """Turns results into the (frames, outputs) of their first face."""

    def of(results):
        return np.array([list(result.faces[0].aus.values()) for result in results])

    return of
