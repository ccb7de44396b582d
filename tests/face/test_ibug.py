import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from rtau.face import geometry
from rtau.face.ibug import ibug_points
from rtau.face.perspective import Head, Intrinsics
from tests.rig import pasted, read_picture


@pytest.fixture(scope="module")
def face(pictures):
    return read_picture(pasted(pictures["smile"]), include="landmarks,position")


def test_the_points_are_in_ibugs_order(face):
    x, y = face.points.pixels.T
    for rightwards in (range(3, 14), range(17, 27), range(31, 36), [36, 37, 38, 39, 42, 43, 44, 45], range(48, 55)):
        assert (np.diff(x[rightwards]) > 0).all()
    for leftwards in ([39, 40, 41, 36], [45, 46, 47, 42], [*range(54, 60), 48], [64, 65, 66, 67, 60]):
        assert (np.diff(x[leftwards]) < 0).all()
    for downwards in (range(8), range(16, 8, -1), [19, 37, 41], [24, 44, 46], [27, 28, 29, 30, 33, 51, 62, 66, 57, 8]):
        assert (np.diff(y[downwards]) > 0).all()


def test_the_millimetres_project_onto_the_pixels(face):
    pixels, mm = face.points
    assert 500 * mm[:, :2] / mm[:, 2:] + (320, 240) == pytest.approx(pixels)


def test_the_millimetres_are_a_face_of_human_size_at_the_heads_position(face):
    _, mm = face.points
    nose_tip = 30
    assert np.linalg.norm(mm[36] - mm[45]) == pytest.approx(90, rel=0.1)
    assert mm[:, 2].argmin() == nose_tip
    assert mm.mean(axis=0) == pytest.approx(face.position, abs=12)


@pytest.mark.parametrize(("yaw", "far"), [(0.7, range(1, 5)), (-0.7, range(12, 16))])
def test_the_far_jaw_of_a_turned_face_lies_on_its_outline(face, yaw, far):
    size, own_rotation, centre = geometry.align(face.landmarks)
    upright = (face.landmarks - centre) @ own_rotation / size
    rotation = Rotation.from_euler("Y", yaw)
    turned = 100 * rotation.apply(upright)
    head = Head(rotation.as_matrix(), centre=(0, 0, 0), size=100, camera=Intrinsics(500, 0, 0))
    for x, y, _ in ibug_points(turned, head)[far]:
        cheek = turned[(abs(turned[:, 1] - y) < 3) & (abs(upright[:, 0]) > 0.35), 0]
        assert x == pytest.approx(cheek.min() if yaw > 0 else cheek.max(), abs=6)
