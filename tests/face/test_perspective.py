import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

import rtau
from rtau.face import geometry
from rtau.face.perspective import EYE_SPAN, Head, Intrinsics
from tests.rig import pasted, read_picture


def test_the_focal_length_is_openfaces_guess_unless_the_field_of_view_is_given():
    assert Intrinsics.of(640, 480) == (500, 320, 240)
    assert Intrinsics.of(1920, 1080).focal == 1312.5
    assert Intrinsics.of(640, 480, fov=90).focal == pytest.approx(320)


@given(st.tuples(*[st.floats(-0.5, 0.5)] * 3), st.floats(-0.4, 0.4), st.floats(-0.3, 0.3), st.floats(450, 2000))
def test_a_head_that_a_pinhole_camera_saw_is_put_back_where_it_was(angles, right, down, away):
    camera, centre = Intrinsics.of(640, 480), away * np.array([right, down, 1])
    truth = Rotation.from_euler("XYZ", angles).apply(EYE_SPAN * geometry.TEMPLATE) + centre
    landmarks = np.zeros((478, 3), np.float32)
    landmarks[geometry.RIGID, :2] = camera.focal * truth[:, :2] / truth[:, 2:] + (320, 240)
    landmarks[geometry.RIGID, 2] = (truth - centre) @ centre / np.linalg.norm(centre) * camera.focal / away
    size, rotation, middle = geometry.align(landmarks)
    head = Head(rotation, middle.tolist(), size, camera)
    assert head.pose == pytest.approx(angles, abs=math.radians(3.5))
    assert head.in_space(landmarks[geometry.RIGID]) == pytest.approx(truth, abs=0.07 * away)


def test_one_picture_of_a_face_is_turned_differently_at_each_side_of_the_frame(pictures):
    left, middle, right = (read_picture(pasted(pictures["rest"], x)) for x in (160, 320, 480))
    assert middle.pose.ry - left.pose.ry == pytest.approx(math.atan(160 / 500), abs=0.04)
    assert right.pose.ry - middle.pose.ry == pytest.approx(math.atan(160 / 500), abs=0.04)
    assert left.aus == pytest.approx(right.aus, abs=0.25)


def test_a_face_at_the_edge_of_a_wide_lens_is_not_doubted_as_turned(pictures):
    face = read_picture(pasted(pictures["rest"], 540), fov=130)
    assert face.pose.ry > math.radians(45) and face.doubt is None


def test_half_the_size_is_twice_as_far_and_a_narrow_lens_further_still(pictures):
    near, far = (read_picture(pasted(pictures["rest"], 420, 140, scale), include="position") for scale in (0.6, 0.3))
    narrow = read_picture(pasted(pictures["rest"], 420, 140, 0.6), include="position", fov=30)
    assert far.position.z == pytest.approx(2 * near.position.z, rel=0.05)
    assert near.position.x / near.position.z == pytest.approx(100 / 500, abs=0.03) and near.position.y < 0
    assert narrow.position.z == pytest.approx(near.position.z * 320 / math.tan(math.radians(15)) / 500, rel=0.02)


@pytest.mark.parametrize("fov", [0, 1.2, 180, math.nan, "wide", True])
def test_a_field_of_view_that_no_camera_has_is_refused(fov):
    with pytest.raises(rtau.SettingError, match="degrees"):
        rtau.Estimator(fov=fov)
