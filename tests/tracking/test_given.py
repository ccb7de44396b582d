"""Landmarks from a real MediaPipe, in each form in which a program may hold them."""

import cv2
import numpy as np
import pytest

import rtau

mp = pytest.importorskip("mediapipe")


def face_mesh(image, **settings):
    with mp.solutions.face_mesh.FaceMesh(static_image_mode=True, **{"refine_landmarks": True, **settings}) as mesh:
        return mesh.process(cv2.cvtColor(image, cv2.COLOR_BGR2RGB))


@pytest.fixture(scope="module")
def estimator():
    with rtau.Estimator(smooth_ms=0) as estimator:
        yield estimator


@pytest.fixture(scope="module")
def found(pictures):
    return face_mesh(pictures["smile"])


@pytest.fixture(scope="module")
def pixels(pictures, found):
    height, width = pictures["smile"].shape[:2]
    shares = [(point.x, point.y, point.z) for point in found.multi_face_landmarks[0].landmark]
    return np.array(shares) * [width, height, width]


def test_every_form_of_the_same_landmarks_reads_as_our_own_tracking_does(estimator, pictures, found, pixels):
    image, one = pictures["smile"], found.multi_face_landmarks[0]
    points = [mp.tasks.components.containers.NormalizedLandmark(point.x, point.y, point.z) for point in one.landmark]
    task = mp.tasks.vision.FaceLandmarkerResult([points], [], [])
    shares = pixels / [image.shape[1], image.shape[0], image.shape[1]]
    [own] = estimator.update(image, 0).faces
    forms = found, found.multi_face_landmarks, one, one.landmark, task, task.face_landmarks, points
    for form in (*forms, pixels, pixels[None], pixels.tolist(), shares):
        [face] = estimator.update(image, 0, landmarks=form).faces
        np.testing.assert_allclose(face.landmarks, pixels, atol=0.01)
        assert np.mean([abs(face.aus[name] - own.aus[name]) for name in own.aus]) < 0.15
        assert face.aus["AU12"] > 2


def test_no_face_for_mediapipe_is_no_face_for_us(estimator, pictures):
    nobody = face_mesh(np.zeros((90, 90, 3), np.uint8)), mp.tasks.vision.FaceLandmarkerResult([], [], [])
    for form in (*nobody, [], np.zeros((0, 478, 3))):
        assert estimator.update(pictures["smile"], 0, landmarks=form).faces == ()


def test_faces_keep_their_ids_whatever_order_they_are_given_in(pictures, pixels):
    pair, right = np.hstack([pictures["smile"]] * 2), pixels + np.array([pictures["smile"].shape[1], 0, 0])
    with rtau.Estimator(max_faces=2) as estimator:
        orders = enumerate([(pixels, right), (right, pixels)])
        first, second = ([face.box for face in estimator.update(pair, at / 30, order).faces] for at, order in orders)
    assert first == second and len(set(first)) == 2
    with rtau.Estimator(roi=(pictures["smile"].shape[1], 0, 9999, 9999)) as estimator:
        [face] = estimator.update(pair, landmarks=[pixels, right]).faces
    np.testing.assert_allclose(face.landmarks, right, atol=0.01)


@pytest.mark.parametrize(
    ("spoil", "says"),
    [
        (lambda pixels: pixels[:468], "refine_landmarks=True"),
        (lambda pixels: pixels[:, :2], r"shape \(478, 2\)"),
        (lambda pixels: pixels[:68], r"shape \(68, 3\)"),
        (lambda pixels: pixels.ravel(), "not lists of points"),
        (lambda pixels: pixels * np.nan, "NaN"),
        (lambda pixels: pixels * [1, 1, 0.001], "flat"),
        (lambda pixels: pixels * 1e6, "far outside"),
        (lambda pixels: "face", "is a str"),
    ],
)
def test_wrong_landmarks_are_refused_by_name(estimator, pictures, pixels, spoil, says):
    with pytest.raises(rtau.InputError, match=says):
        estimator.update(pictures["smile"], landmarks=spoil(pixels))
