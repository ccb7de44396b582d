import cv2
import numpy as np
import pytest

import rtau
from models.augment import alter, close_up
from rtau.tracking.landmark_tracker import fit_region

pytestmark = pytest.mark.slow


def read(estimator, image):
    estimator.reset()
    return estimator.update(image).faces[0]


@pytest.fixture(scope="module", params=["in a room", "cut out"])
def smile(request, pictures):
    """A smiling face, and twelve altered copies of it: each one's picture, its landmarks, and the face found in it."""
    image = pictures["smile"]
    rng = np.random.default_rng(0)
    copies = []
    with rtau.Estimator() as estimator:
        original = read(estimator, image)
        if request.param == "cut out":
            outline = cv2.convexHull(original.landmarks[:, :2].astype(np.int32))
            image = image * cv2.fillConvexPoly(np.zeros_like(image), outline, (1, 1, 1))
        for _ in range(12):
            picture, landmarks = alter(*close_up(image, original.landmarks), rng)
            copies.append((picture, landmarks, read(estimator, picture)))
    return original, copies


def test_altered_copies_differ_in_brightness(smile):
    _, copies = smile
    assert np.std([picture.mean() for picture, _, _ in copies]) > 5


def test_most_copies_have_no_black_border(smile):
    _, copies = smile
    assert np.mean([picture[[0, -1]].mean() > 10 for picture, _, _ in copies]) > 0.5


def test_altered_copies_keep_the_expression(smile):
    original, copies = smile
    assert np.mean([abs(face.aus["AU12"] - original.aus["AU12"]) for _, _, face in copies]) < 0.5


def test_a_copys_landmarks_say_where_its_face_is(smile):
    _, copies = smile
    for _, landmarks, face in copies:
        _, found = fit_region(face.landmarks)
        _, expected = fit_region(landmarks)
        assert found.distance(expected) < 0.05
        assert abs(found.angle - expected.angle) < 0.1
