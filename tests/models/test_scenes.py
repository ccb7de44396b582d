import numpy as np
import pytest

import rtau
from models.augment import close_up
from models.scenes import hide
from rtau.face.anatomy import PART_POINTS


@pytest.fixture(scope="module")
def face(pictures):
    with rtau.Estimator() as estimator:
        return close_up(pictures["smile"], estimator.update(pictures["smile"]).faces[0].landmarks)


def part_pixels(image, landmarks):
    """The colour at each of `PART_POINTS`, or NaN for one that is above or below the picture."""
    xs, ys = np.moveaxis(landmarks[PART_POINTS, :2].astype(int), -1, 0)
    colours = image[ys.clip(0, len(image) - 1), xs].astype(float)
    colours[(ys < 0) | (ys >= len(image))] = np.nan
    return colours


def test_a_part_is_said_to_be_gone_just_where_its_pixels_are(face):
    image, landmarks = face
    rng = np.random.default_rng(0)
    for _ in range(60):
        copy, moved, (worse_side, both_sides) = hide(image, landmarks, image, rng)
        is_same = np.isclose(part_pixels(copy, moved), part_pixels(image, landmarks), atol=1).all(axis=-1)
        assert (is_same[worse_side == 0].mean(axis=(1, 2)) >= 0.5).all()
        assert not is_same[both_sides == 1].any()


def test_every_part_is_sometimes_wholly_gone(face):
    image, landmarks = face
    rng = np.random.default_rng(0)
    shares = np.array([hide(image, landmarks, image, rng)[2] for _ in range(60)])
    assert (shares[:, 1] == 1).any(axis=0).all()
