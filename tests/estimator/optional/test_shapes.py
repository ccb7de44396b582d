import cv2
import numpy as np
import pytest

import rtau
from rtau.estimator.optional.shapes import TERMS, terms_of
from rtau.results import SHAPES
from tests.rig import read_photographs, read_picture


def shapes(image, **settings):
    return read_picture(image, include="shapes", **settings).shapes


def swapped(name):
    return name.replace("Left", "Right") if "Left" in name else name.replace("Right", "Left")


def test_every_one_of_arkits_shapes_has_its_terms_and_no_terms_are_left_over():
    assert len(set(SHAPES)) == 52 and all(map(terms_of, SHAPES))
    assert all(name in SHAPES or f"{name}Left" in SHAPES for name in TERMS)


def test_a_broad_smile_and_shut_eyes_reach_their_levels(pictures):
    smile, shut = shapes(pictures["smile"]), shapes(pictures["frown"])
    assert min(smile["mouthSmileLeft"], smile["mouthSmileRight"]) > 0.6 and smile["eyeBlinkLeft"] < 0.2
    assert min(shut["eyeBlinkLeft"], shut["eyeBlinkRight"]) > 0.8
    assert all(0 <= weight <= 1 for weight in (*smile.values(), *shut.values()))


def test_resting_faces_stay_low(data):
    peaks = [max(face.shapes.values()) for face in read_photographs(data.glob("london/*neutral.jpg"), "shapes")]
    assert len(peaks) == 50 and np.mean(np.less(peaks, 0.15)) >= 0.8


def test_a_calibration_zeroes_the_resting_face(pictures):
    lopsided = shifted_mouth(pictures["rest"])
    with rtau.Estimator(include="shapes") as estimator:
        assert estimator.update(lopsided).faces[0].shapes["mouthLeft"] > 0.15
        profile = rtau.Profile(estimator.observed.faces[0].features["face-2"][None], "face-2")
    assert max(shapes(lopsided, neutral=profile).values()) < 0.02


def shifted_mouth(image):
    """The mouth is pushed to the picture's right, which is the person's left."""
    x, y, _ = read_picture(image).landmarks[13]
    rows, columns = np.indices(image.shape[:2], np.float32)
    push = 22 * np.exp(-(((columns - x) / 80) ** 2) - ((rows - y - 8) / 32) ** 4)
    return cv2.remap(image, columns - push, rows, cv2.INTER_LINEAR)


def test_left_and_right_are_the_persons_own(pictures):
    winking = pictures["smile"].copy()  # her left eye, on the picture's right, is painted over with shut lids
    source, target = (read_picture(pictures[name]).landmarks[[362, 263], :2] for name in ("frown", "smile"))
    lids = cv2.warpAffine(pictures["frown"], cv2.estimateAffinePartial2D(source, target)[0], winking.shape[1::-1])
    patch = cv2.circle(np.zeros(winking.shape[:2], np.uint8), target.mean(axis=0).astype(int).tolist(), 36, 1, -1) > 0
    winking[patch] = lids[patch]
    cases = (
        (winking, "eyeBlinkLeft"),
        (shifted_mouth(pictures["rest"]), "mouthLeft"),
        (pictures["rest"], "eyeLookOutLeft"),
    )
    for image, name in cases:
        mirror = image[:, ::-1]
        for found, own in (
            (shapes(image), name),
            (shapes(mirror, mirrored=True), name),
            (shapes(mirror), swapped(name)),
        ):
            assert found[own] > found[swapped(own)] + 0.15, own


def test_a_model_of_the_first_release_gives_shapes_and_gaze(pictures, request):
    face = read_picture(pictures["ahead"], model=request.config.rootpath / "tests/data/default_v1.npz", include="all")
    assert face.shapes["mouthSmileLeft"] == pytest.approx(1, abs=0.4) and face.gaze.contact > 0.5
