import cv2
import numpy as np
import pytest

import rtau


@pytest.mark.parametrize("kind", ["array", "photograph", "video"])
def test_the_roi_says_whose_resting_face_is_taken(pictures, tmp_path, ffmpeg, kind):
    """The larger face smiles, so it would be taken without the roi."""
    height, width = pictures["rest"].shape[:2]
    pair = np.hstack([pictures["smile"], np.zeros_like(pictures["rest"])])
    pair[: height * 2 // 3, width : width + width * 2 // 3] = cv2.resize(
        pictures["rest"], (width * 2 // 3, height * 2 // 3)
    )
    cv2.imwrite(tmp_path / "pair.png", pair)
    ffmpeg("-i", tmp_path / "pair.png", "-c:v", "ffv1", tmp_path / "pair.mkv")
    neutral = {"array": pair, "photograph": tmp_path / "pair.png", "video": tmp_path / "pair.mkv"}[kind]
    with rtau.Estimator(neutral=neutral, roi=(width, 0, width, height)) as estimator:
        assert max(estimator.update(pair).faces[0].aus.values()) < 0.1
        assert estimator.update(np.hstack([pictures["smile"]] * 2), 0).faces[0].aus["AU12"] > 2
        assert estimator.notices == []


def test_a_calibration_is_announced_with_the_first_result_that_it_corrects(pictures):
    with rtau.Estimator(lag_ms=100) as estimator:
        estimator.calibrate(0.25)
        results = [estimator.update(pictures["rest"], at / 10) for at in range(6)] + estimator.flush()
    [(result, change)] = [(result, change) for result in results for change in result.changes]
    assert (change.kind, change.frame, change.time, change.face_id) == ("calibration", 4, 0.3, 0)
    assert result.frame == 4


def test_notices_are_kept_for_the_caller(estimator):
    estimator.calibrate(0.05)
    for at in range(4):
        estimator.update(np.zeros((90, 90), np.uint8), at / 30)
    assert "no face was seen while calibrating" in estimator.notices[-1]
