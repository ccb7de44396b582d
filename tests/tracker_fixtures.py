from contextlib import closing

import pytest

from rtau.tracking.face_tracker import FaceTracker


@pytest.fixture(scope="module")
def _follower():
    with closing(FaceTracker()) as follower:
        yield follower


@pytest.fixture
def follower(_follower):
    _follower.reset()
    return _follower
