"""`rtau calibrate`"""

import re
from pathlib import Path

import cv2
import numpy as np
import pytest
from click.testing import CliRunner

import rtau
from rtau.assets import SAMPLE_CLIP
from rtau.cli import calibrate as module
from rtau.cli import main
from tests.rig import Camera


@pytest.fixture
def calibrate(tmp_path, monkeypatch, pictures):
    """Runs the command in a folder that holds smile.png and black.png."""
    monkeypatch.chdir(tmp_path)
    cv2.imwrite("smile.png", pictures["smile"])
    cv2.imwrite("black.png", np.zeros((64, 64, 3), np.uint8))
    return lambda *arguments: CliRunner().invoke(main, ["calibrate", *map(str, arguments)])


def test_a_photograph_gives_a_profile_that_corrects_the_readings(calibrate):
    assert calibrate("smile.png", "-o", "me.npz").exit_code == 0
    plain = rtau.process("smile.png").AU12_r[0]
    assert rtau.process("smile.png", neutral="me.npz").AU12_r[0] < plain - 0.5


def test_a_photograph_that_does_not_look_at_rest_gets_a_warning_that_names_it(calibrate):
    assert re.search(r"smile\.png.*AU\d\d", calibrate("smile.png", "-o", "me.npz").stderr)


@pytest.mark.slow
def test_seconds_that_show_a_smile_are_refused(calibrate):
    assert calibrate(SAMPLE_CLIP, "--seconds", "13.2-13.5", "-o", "me.npz").exit_code == 1
    assert not Path("me.npz").exists()


@pytest.mark.slow
def test_auto_names_the_seconds_that_it_took(calibrate, clip):
    output = calibrate(clip, "--seconds", "auto", "-o", "auto.npz").stdout
    [seconds] = re.findall(r"[\d.]+-[\d.]+", output)
    calibrate(clip, "--seconds", seconds, "-o", "named.npz")
    assert rtau.Profile.load("auto.npz").hash == rtau.Profile.load("named.npz").hash


def test_only_the_given_seconds_of_a_video_are_used(calibrate, clip):
    assert calibrate(clip, "--seconds", "0.09-0.21", "-o", "me.npz").exit_code == 0
    assert len(rtau.Profile.load("me.npz").features) == 4


@pytest.mark.slow
def test_a_camera_gets_a_countdown(calibrate, monkeypatch, pictures):
    camera = Camera(monkeypatch, pictures["rest"])
    monkeypatch.setattr(module, "COUNTDOWN_S", 1)
    result = calibrate("-o", "me.npz")
    assert "1... " in result.stderr
    assert len(rtau.Profile.load("me.npz").features) > 1
    assert camera.released


@pytest.mark.parametrize(
    ("arguments", "status", "named"),
    [
        ("black.png -o me.npz", 1, "black.png"),
        ("99 -o me.npz", 1, "99"),
        ("smile.png -o smile.png", 2, "smile.png"),
        ("smile.png -o me.jpg", 2, "me.jpg"),
        ("99 -o smile.png/me.npz", 1, "me.npz"),
        ("smile.png -o me.npz --seconds 0-1", 2, "--seconds"),
        ("smile.png -o me.npz --seconds soon", 2, "soon"),
    ],
)
def test_a_mistake_gets_one_line_and_writes_nothing(calibrate, arguments, status, named):
    result = calibrate(*arguments.split())
    assert result.exit_code == status
    [line] = result.stderr.splitlines()
    assert named in line
    assert sorted(path.name for path in Path().iterdir()) == ["black.png", "smile.png"]


def test_a_profile_is_replaced_only_when_asked(calibrate, pictures):
    cv2.imwrite("rest.png", pictures["rest"])
    codes = [calibrate("rest.png", "-o", "me.npz", *flags).exit_code for flags in ([], [], ["--overwrite"])]
    assert codes == [0, 1, 0]
