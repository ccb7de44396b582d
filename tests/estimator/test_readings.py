"""What the default model reads on a real face that it was never trained on."""

import cv2
import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

import rtau
from rtau.assets import SAMPLE_CLIP
from rtau.face.features import ImageConditions
from rtau.face.quality import doubt_measures, judge_quality


@pytest.fixture(scope="module")
def winking(pictures):
    """Her open-eyed face, with the shut lid of the frown pasted over her right eye."""
    with rtau.Estimator() as estimator:
        opened, shut = (estimator.update(pictures[name], 0).faces[0].landmarks[:, :2] for name in ("rest", "frown"))
    around = [33, 133, 223, 230]
    move = cv2.estimateAffinePartial2D(shut[around], opened[around], method=cv2.LMEDS)[0]
    lid = cv2.warpAffine(pictures["frown"], move, pictures["rest"].shape[1::-1])
    mask = cv2.ellipse(np.zeros(lid.shape[:2], np.float32), (opened[[33, 133]].mean(0).tolist(), (56, 32), 0), 1, -1)
    mask = cv2.blur(mask, (7, 7))
    return cv2.blendLinear(lid, pictures["rest"], mask, 1 - mask)


def test_the_sample_clip_shows_its_frown_its_shut_eyes_its_smile_and_its_hand():
    table = rtau.process(SAMPLE_CLIP).set_index("frame")
    assert table.loc[25:55, "AU04_r"].mean() >= 1.5
    assert table.loc[25:55, "AU45_r"].mean() > 3
    assert table.loc[320:400, "AU12_r"].mean() > 2.5
    covered, clear = table.confidence.loc[73:225], table.confidence.drop(range(56, 241))
    assert roc_auc_score([0] * len(covered) + [1] * len(clear), [*covered, *clear]) >= 0.95
    assert covered.median() < 0.5 < clear.quantile(0.1)


def test_sides_are_the_persons_own_and_a_mirror_view_swaps_them(look, winking):
    sides = look(winking).sides
    assert sides["AU45_right"] > sides["AU45_left"] + 2
    flipped = look(winking[:, ::-1]).sides
    assert flipped["AU45_left"] > flipped["AU45_right"] + 2
    with rtau.Estimator(mirrored=True) as estimator:
        assert estimator.update(winking[:, ::-1]).faces[0].sides["AU45_right"] == flipped["AU45_left"]


def test_a_blink_of_150_ms_peaks_above_3_and_is_counted_but_a_wink_is_not(estimator, pictures, winking):
    def play(shut):
        estimator.reset()
        images = [pictures["rest"]] * 4 + [shut] * 4 + [pictures["rest"]] * 9
        return [estimator.update(image, at / 30).faces[0] for at, image in enumerate(images)]

    blink = play(pictures["frown"])
    assert max(face.aus["AU45"] for face in blink) > 3
    assert blink[-1].blinks == 1
    assert play(winking)[-1].blinks == 0


def test_a_still_face_with_camera_noise_reads_still(estimator, pictures, intensities):
    rng, still = np.random.default_rng(0), pictures["smile"]
    noisy = (np.clip(still + rng.normal(0, 3, still.shape), 0, 255).astype(np.uint8) for _ in range(40))
    assert intensities([estimator.update(image, at / 30) for at, image in enumerate(noisy)])[5:].std(0).max() <= 0.05


def test_an_expression_held_for_a_minute_does_not_fade(estimator, pictures):
    smiles = [estimator.update(pictures["smile"], at / 4.1).faces[0].aus["AU12"] for at in range(250)]
    assert smiles[-1] == pytest.approx(smiles[2], abs=0.05)


@pytest.mark.parametrize(
    ("name", "spoil", "doubt"),
    [
        ("covered", lambda image: image, "covered"),
        ("smile", lambda image: image // 14, "dark"),
        ("smile", lambda image: cv2.resize(image, None, fx=0.17, fy=0.17, interpolation=cv2.INTER_AREA), "tiny"),
        ("smile", lambda image: cv2.GaussianBlur(image, (0, 0), 9), "blurred"),
    ],
)
def test_a_face_that_is_hard_to_see_is_doubted_for_the_right_reason(look, pictures, name, spoil, doubt):
    face = look(spoil(pictures[name]))
    assert face.quality < 0.5
    assert face.doubt == doubt


@pytest.mark.parametrize(("degrees", "doubt"), [(20, None), (55, "turned")])
def test_a_head_turned_far_away_is_doubted(degrees, doubt):
    assert judge_quality(doubt_measures(ImageConditions(100, np.radians(degrees), 120, 2.8), [-5] * 3))[1] == doubt
