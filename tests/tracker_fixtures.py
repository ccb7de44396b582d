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


@pytest.fixture
def find_landmarks(follower):
    """`find_landmarks(picture)` gives the `Landmarks` of the largest face in a `Picture`."""

    def find(picture):
        follower.reset()
        return follower.follow(picture, 0)[0].mark

    return find
