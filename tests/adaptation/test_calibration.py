import cv2
import numpy as np
import pytest

import rtau
from rtau.adaptation.calibration import Sample
from rtau.model.profile import MAX_FRAMES
from rtau.spans import Span, parse_span


def smile(pictures, **settings):
    with rtau.Estimator(**settings) as estimator:
        return estimator.update(pictures["smile"]).faces[0].aus


def test_a_photograph_an_array_and_a_saved_profile_calibrate_alike(pictures, tmp_path):
    cv2.imwrite(tmp_path / "rest.png", pictures["rest"])
    with rtau.Estimator(neutral=pictures["rest"]) as estimator:
        estimator.neutral.save(tmp_path / "me.npz")
    calibrated = smile(pictures, neutral=pictures["rest"])
    assert calibrated == smile(pictures, neutral=tmp_path / "rest.png") == smile(pictures, neutral=tmp_path / "me.npz")
    assert sum(calibrated.values()) < sum(smile(pictures).values())


def test_the_resting_face_reads_nothing_and_a_plain_movement_is_left_alone(pictures):
    with rtau.Estimator(neutral=pictures["rest"]) as estimator:
        assert set(estimator.update(pictures["rest"], 0).faces[0].aus.values()) == {0}
        calibrated = estimator.update(pictures["frown"], 0).faces[0].aus
    with rtau.Estimator() as estimator:
        assert calibrated["AU45"] == estimator.update(pictures["frown"]).faces[0].aus["AU45"] > 3


@pytest.mark.parametrize("neutral", [None, "0-0.2"], ids=["on request", "by a range"])
def test_calibrating_live_takes_effect_when_its_time_is_up(pictures, neutral):
    with rtau.Estimator(neutral=neutral, smooth_ms=0) as estimator:
        if not neutral:
            estimator.calibrate(0.2)
        steps = [(estimator.update(pictures["rest"], 7 + at / 30), estimator.calibrating) for at in range(9)]
        assert len(estimator.neutral.features) in (6, 7)
    assert [busy for _, busy in steps[5::2]] == [True, False]
    assert steps[8][0].faces[0].aus["AU25"] < steps[5][0].faces[0].aus["AU25"] - 0.2


def test_a_range_of_a_recording_also_corrects_the_frames_before_it(clip):
    plain, calibrated = rtau.process(clip), rtau.process(clip, neutral="1.6-1.8")
    assert (calibrated.AU25_r < plain.AU25_r)[:10].all()


def test_calibrating_on_nobody_changes_nothing_and_says_so(estimator, caplog):
    estimator.calibrate(0.05)
    for at in range(4):
        estimator.update(np.zeros((90, 90), np.uint8), at / 30)
    assert estimator.neutral is None
    assert "no face was seen while calibrating" in caplog.text


def test_a_resting_face_that_cannot_be_right_is_named(clip, pictures, caplog):
    with pytest.raises(rtau.InputError, match="no face was found in the neutral image"):
        rtau.Estimator(neutral=np.zeros((90, 90), np.uint8))
    with pytest.raises(rtau.InputError, match=r"ends at 2\.97 s, before the resting range 5-6"):
        rtau.process(clip, neutral="5-6")
    smile(pictures, neutral=pictures["frown"])
    assert "does not look at rest" in caplog.text


@pytest.mark.parametrize("given", ["0-2.5", " 0 - 2,5 ", "0s–2.5s", (0, 2.5)])
def test_a_range_may_be_typed_in_several_ways(given):
    assert parse_span(given) == Span(0, 2.5)


@pytest.mark.parametrize("given", ["3-1", "2-2", (1,), (-1, 2), ("a", "b")])
def test_a_range_that_is_empty_or_backwards_is_refused(given):
    with pytest.raises(rtau.SettingError, match="not a range of seconds"):
        parse_span(given)


def test_a_long_rest_is_sampled_evenly_in_bounded_memory():
    sample = Sample()
    for frame in range(5000):
        sample.offer(frame)
    assert MAX_FRAMES / 2 <= len(sample.frames) <= MAX_FRAMES
    assert len(set(np.diff(sample.frames))) == 1
    assert sample.frames[-1] > 4800
