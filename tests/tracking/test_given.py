"""Landmarks from a real MediaPipe, in each form in which a program may hold them."""

import cv2
import numpy as np
import pytest

import rtau

pytestmark = pytest.mark.slow  # importing MediaPipe takes a second
mp = pytest.importorskip("mediapipe")


def face_mesh(image):
    with mp.solutions.face_mesh.FaceMesh(static_image_mode=True, refine_landmarks=True) as mesh:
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


@pytest.fixture(scope="module")
def forms(pictures, found, pixels):
    """The same landmarks, by the name of their form."""
    height, width = pictures["smile"].shape[:2]
    face = found.multi_face_landmarks[0]
    points = [mp.tasks.components.containers.NormalizedLandmark(point.x, point.y, point.z) for point in face.landmark]
    return {
        "Face Mesh's result": found,
        "its faces": found.multi_face_landmarks,
        "its face": face,
        "its face's points": face.landmark,
        "Face Landmarker's result": mp.tasks.vision.FaceLandmarkerResult([points], [], []),
        "Face Landmarker's faces": [points],
        "Face Landmarker's face": points,
        "an array": pixels,
        "an array of faces": pixels[None],
        "lists": pixels.tolist(),
        "shares of the image": pixels / [width, height, width],
    }


@pytest.fixture(scope="module")
def pair(pictures, pixels):
    """A picture of two faces, and the landmarks of the left one and the right one."""
    width = pictures["smile"].shape[1]
    return np.hstack([pictures["smile"]] * 2), pixels, pixels + np.array([width, 0, 0])


def test_every_form_gives_the_same_landmarks(estimator, pictures, pixels, forms):
    for name, form in forms.items():
        (face,) = estimator.update(pictures["smile"], 0, landmarks=form).faces
        np.testing.assert_allclose(face.landmarks, pixels, atol=0.01, err_msg=name)


def test_mediapipes_landmarks_read_as_our_own_tracking_does(estimator, pictures, found):
    (own,) = estimator.update(pictures["smile"], 0).faces
    (face,) = estimator.update(pictures["smile"], 0, landmarks=found).faces
    assert np.mean([abs(face.aus[name] - own.aus[name]) for name in own.aus]) < 0.15
    assert face.aus["AU12"] > 2


def test_no_face_for_mediapipe_is_no_face_for_us(estimator, pictures):
    from_face_mesh = face_mesh(np.zeros((90, 90, 3), np.uint8))
    from_landmarker = mp.tasks.vision.FaceLandmarkerResult([], [], [])
    for form in (from_face_mesh, from_landmarker, [], np.zeros((0, 478, 3))):
        assert estimator.update(pictures["smile"], 0, landmarks=form).faces == ()


def test_faces_keep_their_ids_whatever_order_they_are_given_in(pair):
    image, left, right = pair
    with rtau.Estimator(max_faces=2) as estimator:
        first = [face.box for face in estimator.update(image, 0, [left, right]).faces]
        second = [face.box for face in estimator.update(image, 0.03, [right, left]).faces]
    assert len(set(first)) == 2
    assert second == first


def test_a_region_of_interest_chooses_among_the_given_faces(pair):
    image, left, right = pair
    with rtau.Estimator(roi=(image.shape[1] // 2, 0, 9999, 9999)) as estimator:
        (face,) = estimator.update(image, landmarks=[left, right]).faces
    np.testing.assert_allclose(face.landmarks, right, atol=0.01)


def test_our_own_tracking_takes_over_when_the_caller_stops_giving_landmarks(pictures, pixels):
    with rtau.Estimator() as estimator:
        estimator.update(pictures["smile"], 0, pixels)
        (face,) = estimator.update(pictures["smile"], 0.03).faces
    assert face.id == 0
    assert 0 < np.abs(face.landmarks - pixels)[:, :2].mean() < 3


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda pixels: pixels[:468], "refine_landmarks=True"),
        (lambda pixels: pixels[:, :2], r"shape \(478, 2\)"),
        (lambda pixels: pixels[:68], r"shape \(68, 3\)"),
        (lambda pixels: pixels.ravel(), r"\(478, 3\)"),
        (lambda pixels: pixels * np.nan, "NaN"),
        (lambda pixels: pixels * [1, 1, 0.001], "flat"),
        (lambda pixels: pixels * 1e6, "far outside"),
        (lambda pixels: "face", "str"),
    ],
)
def test_wrong_landmarks_are_refused_by_name(estimator, pictures, pixels, spoil, cause):
    with pytest.raises(rtau.InputError, match=cause):
        estimator.update(pictures["smile"], landmarks=spoil(pixels))
