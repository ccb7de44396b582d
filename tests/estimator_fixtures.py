import numpy as np
import pytest

import rtau


@pytest.fixture(scope="module")
def _estimator():
    with rtau.Estimator() as estimator:
        yield estimator


@pytest.fixture
def estimator(_estimator):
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
    return lambda results: np.array([list(result.faces[0].aus.values()) for result in results])
