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


def test_a_part_is_said_to_be_gone_just_where_its_pixels_are(face):
    (image, landmarks), rng, whole = face, np.random.default_rng(0), []
    for _ in range(60):
        copy, moved, (worse, both) = hide(image, landmarks, image, rng)
        (xs, ys), (old_xs, old_ys) = (
            np.moveaxis(each[PART_POINTS, :2].astype(int), -1, 0) for each in (moved, landmarks)
        )
        inside = (ys >= 0) & (ys < len(copy))
        same = inside & np.isclose(copy[ys.clip(0, len(copy) - 1), xs], image[old_ys, old_xs], atol=1).all(axis=-1)
        assert (same[worse == 0].mean(axis=(1, 2)) >= 0.5).all()
        assert not same[both == 1].any()
        whole.append(both == 1)
    assert np.any(whole, axis=0).all()
