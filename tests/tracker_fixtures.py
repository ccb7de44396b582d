"""Fixtures for tests that need a face's landmarks."""

from contextlib import closing

import pytest

from rtau.tracking.face_tracker import FaceTracker


@pytest.fixture(scope="session")
def find_landmarks():
    """`find_landmarks(picture)` gives the `Landmarks` of the largest face in a `Picture`."""
    with closing(FaceTracker()) as tracker:
        yield lambda picture: tracker.find_faces(picture)[0].landmarks
