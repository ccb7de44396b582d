"""A baseline must be at rest."""

import json
import re

import cv2
import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

import rtau
from rtau.adaptation import prescan
from rtau.adaptation.neutral import read_baseline
from rtau.adaptation.rest import STRETCH_S, NeutralWindow
from rtau.assets import SAMPLE_CLIP
from rtau.cli import main
from rtau.errors import BaselineError
from rtau.estimator.settings import AUTO, Settings
from rtau.notices import NoticeLog
from rtau.spans import Span


def test_a_smile_is_refused_and_auto_takes_the_stretch_that_the_refusal_names(ffmpeg, tmp_path):
    clip = tmp_path / "in.mp4"
    ffmpeg("-i", SAMPLE_CLIP, "-vf", "select='between(n,228,272)',setpts=N/24/TB", "-r", 24, clip)
    with pytest.raises(BaselineError, match=r"during 1\.2-1\.5 s is not at rest: AU\d\d reads") as refusal:
        rtau.process(clip, neutral="1.2-1.5")
    calmest = re.search(r"; the calmest stretch is (\S+) s", str(refusal.value))[1]
    named, auto = (
        rtau.process(clip, neutral=calmest),
        rtau.process(clip, outputs=[rtau.TableOutput(tmp_path / "auto.csv")], neutral=" Auto"),
    )
    assert auto.equals(named)
    assert auto.AU12_r.max() > 0.7 * rtau.process(clip).AU12_r.max()
    assert json.loads((tmp_path / "auto.csv.meta.json").read_text())["settings"]["neutral"] == f"auto {calmest}"


def test_a_covered_face_is_refused(pictures):
    with pytest.raises(BaselineError, match=r"during 5-6 s is covered; the calmest stretch is"):
        rtau.process(SAMPLE_CLIP, neutral="5-6")
    with pytest.raises(BaselineError, match="the neutral image is covered"):
        rtau.Estimator(neutral=pictures["covered"])


def test_a_face_that_always_looks_so_still_calibrates(ffmpeg, tmp_path):
    ffmpeg("-i", SAMPLE_CLIP, "-vf", "select='between(n,325,350)',setpts=N/30/TB", "-r", 30, tmp_path / "smile.mp4")
    assert rtau.process(tmp_path / "smile.mp4", neutral="0-0.3").AU12_r.mean() < 1


@pytest.mark.parametrize("name", ["grid02.mpg", "grid09.mpg", "grid14.mpg"])
def test_a_talker_calibrates_in_mid_sentence(data, name):
    assert read_baseline(data / "talk" / name, Span(1, 2), Settings.of(), NoticeLog()).profiles


def test_the_trials_of_one_recording_share_one_survey(clip, monkeypatch):
    surveys, real = [], prescan._survey
    monkeypatch.setattr(prescan, "_survey", lambda *arguments: surveys.append(1) or real(*arguments))
    spans = {read_baseline(clip, AUTO, Settings.of(), NoticeLog(), trial=Span(at, at + 1)).spans for at in range(3)}
    prescan.forget_prescan()
    assert len(surveys) == len(spans) == 1


def test_a_long_recording_is_only_sampled(clip, monkeypatch):
    monkeypatch.setattr(prescan, "_SAMPLES", 2)
    monkeypatch.setattr(prescan, "_SAMPLE_S", 0.8)
    ((_, times, calmest),) = prescan.prescan(clip, Settings.of())
    assert not [time for time in times if 0.9 < time < 2.1]
    assert max(times) > 2.8 > 0.9 > calmest.span.end


def test_auto_needs_a_sequence_with_a_clear_face(ffmpeg, tmp_path):
    ffmpeg("-f", "lavfi", "-i", "color=black:s=64x64:d=1", tmp_path / "black.mp4")
    ffmpeg("-i", SAMPLE_CLIP, "-frames:v", 1, tmp_path / "one.png")
    with pytest.raises(BaselineError, match=r"no face in .*black\.mp4 is in clear view"):
        rtau.process(tmp_path / "black.mp4", neutral="auto")
    with pytest.raises(rtau.SettingError, match="not a sequence, so neutral cannot be auto"):
        rtau.process(tmp_path / "one.png", neutral="auto")


def test_the_calibrate_command_refuses_a_smile_and_takes_auto(tmp_path):
    def calibrate(seconds):
        return CliRunner().invoke(
            main, ["calibrate", str(SAMPLE_CLIP), "--seconds", seconds, "-o", str(tmp_path / "me.npz")]
        )

    assert calibrate("13.2-13.5").exit_code
    assert not (tmp_path / "me.npz").exists()
    assert "The calmest stretch is" in calibrate("auto").output
    assert rtau.Profile.load(tmp_path / "me.npz")


@pytest.fixture(scope="module")
def pictures(pictures):
    """In this frame she smiles least."""
    return pictures | {
        "rest": next(frame.image for frame in rtau.frames(SAMPLE_CLIP, start=9.5) if frame.number == 232)
    }


def show(estimator, pictures, *names):
    """0.7 s of each."""
    return [estimator.update(pictures[name], at / 10) for at, name in enumerate(np.repeat(names, 7))]


@pytest.mark.parametrize(("name", "fault"), [("smile", "is not at rest"), ("covered", "is covered")])
def test_a_live_calibration_that_is_refused_leaves_the_old_profile(pictures, name, fault):
    with rtau.Estimator(neutral=pictures["rest"]) as estimator:
        old = estimator.neutral
        show(estimator, pictures, "rest")
        estimator.calibrate(0.25)
        for at in range(7, 12):
            estimator.update(pictures[name], at / 10)
        assert estimator.neutral is old
        assert f"was refused, as face 0 {fault}" in estimator.notices[-1]


def test_a_live_calibration_is_withdrawn_once_the_face_is_seen_plainly_calmer(pictures):
    with rtau.Estimator(neutral="0-0.3", smooth_ms=0) as estimator:
        results = show(estimator, pictures, "smile", "rest", "smile")
        assert estimator.neutral is None
    assert results[6].faces[0].aus["AU12"] < 1 < 2 < results[-1].faces[0].aus["AU12"]
    assert sum(len(result.changes) for result in results) == 2


def test_live_auto_passes_over_a_smile_and_in_the_end_accepts_an_unusual_resting_face(pictures):
    with rtau.Estimator(neutral="auto", smooth_ms=0) as estimator:
        results = show(estimator, pictures, "smile", "rest")
        results += [estimator.update(pictures["rest"], time) for time in range(2, 14)]
        assert not any(result.changes for result in results[:14])
        assert max(results[-1].faces[0].aus.values()) < 0.2
        assert estimator.update(pictures["smile"], 14).faces[0].aus["AU12"] > 2


def test_live_auto_takes_a_calm_face_at_once(data):
    face = cv2.imread(str(data / "london" / "003_neutral.jpg"))
    with rtau.Estimator(neutral="auto") as estimator:
        results = [estimator.update(face, at / 10) for at in range(7)]
    assert [change.time for result in results for change in result.changes] == [0.5]


def test_shut_eyes_in_a_profile_do_not_hide_later_blinks(pictures):
    with rtau.Estimator(neutral=pictures["frown"]) as estimator:
        assert estimator.update(pictures["frown"]).faces[0].aus["AU45"] > 3


@given(st.lists(st.floats(0, 5), min_size=6, max_size=60))
def test_the_calmest_stretch_has_the_least_mean(levels):
    calmest = NeutralWindow()
    for at, level in enumerate(levels):
        calmest.offer(at / 10, np.array([level, -1.0]), np.zeros(1))
    start, end = calmest.stretch.span
    assert end - start == pytest.approx(STRETCH_S)
    assert np.mean(levels[round(10 * start) :][:6]) == pytest.approx(np.convolve(levels, np.ones(6) / 6, "valid").min())
