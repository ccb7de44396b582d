import pytest

from tests.tracking.scenes import load_sitters


@pytest.fixture(scope="session")
def sitters():
    return load_sitters()
