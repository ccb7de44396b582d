from pathlib import Path

import cv2
import numpy as np
import pytest
from click.testing import CliRunner

import rtau
from rtau.cli import calibrate as module
from rtau.cli import main
from tests.rig import Camera


@pytest.fixture
def calibrate(tmp_path, monkeypatch, pictures):
    monkeypatch.chdir(tmp_path)
    cv2.imwrite("smile.png", pictures["smile"])
    cv2.imwrite("black.png", np.zeros((64, 64, 3), np.uint8))
    return lambda *arguments: CliRunner().invoke(main, ["calibrate", *map(str, arguments)])


def test_a_photograph_gives_a_profile_that_corrects_the_readings(calibrate):
    result = calibrate("smile.png", "-o", "me.npz")
    assert result.exit_code == 0 and "does not look at rest" in result.stderr
    plain, corrected = (rtau.process("smile.png", neutral=neutral)["AU12_r"][0] for neutral in (None, "me.npz"))
    assert corrected < plain - 0.5


def test_only_the_given_seconds_of_a_video_are_used(calibrate, clip):
    assert calibrate(clip, "--seconds", "0.09-0.21", "-o", "me.npz").exit_code == 0
    assert len(rtau.Profile.load("me.npz").features) == 4


def test_a_camera_gets_a_prompt_and_a_countdown(calibrate, monkeypatch, pictures):
    camera = Camera(monkeypatch, pictures["rest"])
    monkeypatch.setattr(module, "COUNTDOWN_S", 1)
    result = calibrate("-o", "me.npz")
    assert "relax your face" in result.stderr and "1... Hold still." in result.stderr
    assert len(rtau.Profile.load("me.npz").features) > 1 and camera.released


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        ("black.png -o me.npz", 1, "no face was found"),
        ("99 -o me.npz", 1, "cannot open camera 99"),
        ("smile.png -o smile.png", 2, "is an input"),
        ("smile.png -o me.jpg", 2, "end the name me.jpg in .npz"),
        ("99 -o smile.png/me.npz", 1, "cannot write"),
        ("smile.png -o me.npz --seconds 0-1", 2, "has no seconds"),
        ("smile.png -o me.npz --seconds soon", 2, "such as 0-2.5"),
    ],
)
def test_a_mistake_gets_one_line_and_writes_nothing(calibrate, arguments, status, words):
    result = calibrate(*arguments.split())
    assert (result.exit_code, len(result.stderr.splitlines())) == (status, 1) and words in result.stderr
    assert sorted(path.name for path in Path().iterdir()) == ["black.png", "smile.png"]


def test_a_profile_is_replaced_only_when_asked(calibrate, pictures):
    cv2.imwrite("rest.png", pictures["rest"])
    codes = [calibrate("rest.png", "-o", "me.npz", *flags).exit_code for flags in ([], [], ["--overwrite"])]
    assert codes == [0, 1, 0]
