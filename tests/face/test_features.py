import math

import cv2
import numpy as np
import pytest
from scipy.ndimage import correlate1d
from scipy.spatial.transform import Rotation

from rtau.face import anatomy, appearance, geometry
from rtau.face.features import SHAPE_FEATURES, FeatureExtractor, aligned_crop, crop_region
from rtau.face.picture import as_picture


@pytest.fixture
def face(find_landmarks, pictures):
    """The aligned crop and the landmarks of a smiling face."""
    picture = as_picture(pictures["smile"])
    landmarks = find_landmarks(picture).points
    return aligned_crop(picture, landmarks), landmarks


def features_of(crop, landmarks):
    return FeatureExtractor().describe(crop, landmarks).features


def shape_in_numpy(landmarks):
    """(2, lines): each line on the head's axes, with lengths not yet clipped."""
    size, rotation, centre = geometry.align(landmarks)
    upright = np.vstack([(landmarks - centre) @ rotation / size, np.zeros(3)])  # the landmark -1 is the centre
    point, first, second, axis = np.moveaxis(geometry.LINES, 2, 0)
    lines = upright[point] - (upright[first] + upright[second]) / 2
    lines[1, :, 0] *= -1
    choices = np.dstack([lines, np.linalg.norm(lines, axis=2)])
    return np.take_along_axis(choices, axis[..., None], axis=2)[..., 0]


def appearance_in_numpy(crop, landmarks):
    """(2, spots, channels): whole-picture filters, then a Gaussian mean at each spot."""
    logs = np.log(crop + 0.12 * crop[32:96, 32:96].mean() + 1)
    for axis in (0, 1):
        logs = correlate1d(logs, [0.21, 0.58, 0.21], axis, mode="nearest")
    padded = np.pad(logs, 2, "edge")

    def moved(x, y):
        return padded[2 + y : 130 + y, 2 + x : 130 + x]

    gradient = moved(1, 0) - moved(-1, 0) + 1j * (moved(0, 1) - moved(0, -1))
    edges = [(gradient / np.exp(1j * turn * np.pi / 4)).real - 0.6 * abs(gradient) for turn in range(8)]
    furrows = [moved(x, y) + moved(-x, -y) - 2 * logs for x, y in ((2, 0), (2, 2), (0, 2), (-2, 2))]
    cells = np.maximum([*edges, *furrows, logs], 0).reshape(13, 64, 2, 64, 2).mean(axis=(2, 4))

    def window(centre):
        first = np.clip(int(centre) - 3, 0, 56)
        weights = np.exp(-((np.arange(64) - centre) ** 2) / (2 * 1.25**2)) * (abs(np.arange(64) - first - 3.5) < 4)
        return weights / weights.sum()

    x, y, side, angle = crop_region(landmarks)
    spots = (landmarks[:, 0] - x + 1j * (landmarks[:, 1] - y))[appearance.SPOTS].mean(axis=2)
    spots *= 64 / side / np.exp(1j * angle)
    places = np.clip(np.dstack([spots.real, spots.imag]) + 31.5, 1, 62)
    pooled = np.array([[cells @ window(across) @ window(down) for across, down in half] for half in places])
    pooled[1] = pooled[1][:, appearance.MIRRORED[1]]
    local = pooled[..., :8].sum(axis=2, keepdims=True)
    light = pooled[..., 12:]
    shares = np.sqrt(8 * pooled[..., :12] / ((local + local.mean()) / 2 + 1e-4))
    return np.dstack([shares, (light - light.mean()) / (light.std() + 0.02)])


def test_the_appearance_kernels_match_plain_numpy(face):
    features = features_of(*face)[:, SHAPE_FEATURES:]
    np.testing.assert_allclose(features, appearance_in_numpy(*face).reshape(2, -1), atol=3e-3)


def test_the_shape_kernel_matches_plain_numpy(face):
    crop, landmarks = face
    expected = shape_in_numpy(landmarks)
    low, high = np.array([row[2:] for row in geometry._DISTANCES]).T
    expected[:, -len(low) :] = np.clip(expected[:, -len(low) :], low, high)
    np.testing.assert_allclose(features_of(crop, landmarks)[:, : expected.shape[1]], expected, atol=1e-5)


def test_the_alignment_matches_scipys_rotation_fit(face):
    _, landmarks = face
    size, rotation, centre = geometry.align(landmarks)
    rigid = landmarks[geometry.RIGID].astype(float)
    expected = Rotation.align_vectors(rigid - rigid.mean(axis=0), geometry.TEMPLATE)[0].as_matrix()
    np.testing.assert_allclose(rotation, expected, atol=1e-5)
    np.testing.assert_allclose(centre, rigid.mean(axis=0))
    assert size == pytest.approx(np.vdot((rigid - centre) @ expected, geometry.TEMPLATE) / np.sum(geometry.TEMPLATE**2))


def test_the_alignment_of_a_face_that_is_inside_out_is_no_reflection(face):
    _, landmarks = face
    assert np.linalg.det(geometry.align(landmarks * np.float32([1, 1, -1])).rotation) == pytest.approx(1)


@pytest.mark.parametrize("angles", [(0.3, 0, 0), (0, -0.6, 0), (0, 0, 1.0), (-0.2, 0.4, -0.5)])
def test_turning_the_head_changes_the_pose_and_not_the_shape(face, angles):
    crop, landmarks = face
    size, rotation, centre = geometry.align(landmarks)
    upright = (landmarks - centre) @ rotation / size
    turned = (70 * Rotation.from_euler("XYZ", angles).apply(upright) + 200).astype(np.float32)
    before = FeatureExtractor().describe(crop, landmarks)
    after = FeatureExtractor().describe(crop, np.ascontiguousarray(turned))
    np.testing.assert_allclose(after.rotation, Rotation.from_euler("XYZ", angles).as_matrix(), atol=1e-4)
    assert after.conditions.turn == pytest.approx(math.acos(math.cos(angles[0]) * math.cos(angles[1])), abs=1e-3)
    shape = np.s_[:, : SHAPE_FEATURES - 4]  # the last four are the pose
    np.testing.assert_allclose(after.features[shape], before.features[shape], atol=1e-4)


def test_a_mirror_image_swaps_the_two_sides(face, pictures):
    _, landmarks = face
    mirrored = landmarks.copy()
    points = np.setdiff1d(geometry.LINES[..., :3], [-1])
    for right, left in (*anatomy.both_sides([*points, *appearance.SPOTS.flat]).T, (127, 356), (234, 454)):
        mirrored[[right, left]] = landmarks[[left, right]]
    mirrored[:, 0] = pictures["smile"].shape[1] - mirrored[:, 0]
    crop = aligned_crop(as_picture(cv2.flip(pictures["smile"], 1)), mirrored)
    swapped = features_of(crop, mirrored)[::-1]
    features = features_of(*face)
    assert abs(swapped - features).mean() < 0.2 * abs(features[::-1] - features).mean()


@pytest.mark.parametrize("value", [0, 1e6])
def test_degenerate_landmarks_on_a_blank_crop_give_finite_features(value):
    features = features_of(np.zeros((128, 128), np.uint8), np.full((478, 3), value, np.float32))
    assert np.isfinite(features).all()
