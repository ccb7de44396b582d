import cv2
import numpy as np
import pytest

import rtau
from models.augment import alter, close_up
from rtau.tracking.landmark_tracker import fit_region


def read(estimator, image):
    estimator.reset()
    return estimator.update(image).faces[0]


@pytest.mark.parametrize("cut_out", [False, True])
def test_an_altered_copy_looks_different_but_keeps_its_expression_and_says_where_the_face_is(pictures, cut_out):
    image, rng = pictures["smile"], np.random.default_rng(0)
    with rtau.Estimator() as estimator:
        original = read(estimator, image)
        if cut_out:
            outline = cv2.convexHull(original.landmarks[:, :2].astype(np.int32))
            image = image * cv2.fillConvexPoly(np.zeros_like(image), outline, (1, 1, 1))
        copies = [alter(*close_up(image, original.landmarks), rng) for _ in range(12)]
        faces = [read(estimator, copy) for copy, _ in copies]
    assert np.std([copy.mean() for copy, _ in copies]) > 5
    assert np.mean([copy[[0, -1]].mean() > 10 for copy, _ in copies]) > 0.5  # the black is painted over
    assert np.mean([abs(face.aus["AU12"] - original.aus["AU12"]) for face in faces]) < 0.5
    for face, (_, moved) in zip(faces, copies, strict=True):
        found, told = fit_region(face.landmarks)[1], fit_region(moved)[1]
        assert found.distance(told) < 0.05 and abs(found.angle - told.angle) < 0.1
