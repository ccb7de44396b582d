"""`rtau plot --top`, which draws the frames behind a table."""

import re
import shutil

import cv2
import pandas as pd
import pytest
from click.testing import CliRunner

import rtau
from rtau.cli import main

pytestmark = pytest.mark.slow


def plot(*arguments):
    return CliRunner().invoke(main, ["plot", *map(str, arguments)])


def frames_in(svg):
    return [int(number) for number in re.findall(r"s, frame (\d+)", svg.read_text())]


@pytest.fixture(scope="module")
def made(clip, tmp_path_factory):
    folder = tmp_path_factory.mktemp("made")
    shutil.copy(clip, folder / "in.mp4")
    rtau.process(folder / "in.mp4", include="box", outputs=[rtau.TableOutput(folder / "t.csv")])
    return folder


@pytest.fixture
def folder(made, tmp_path):
    return shutil.copytree(made, tmp_path / "copy")


def test_the_highest_frames_come_first_and_a_second_apart(folder):
    assert plot(folder / "t.csv", "--top", "12", "-o", folder / "top.svg").exit_code == 0
    table = pd.read_csv(folder / "t.csv").set_index("frame")
    shown = frames_in(folder / "top.svg")
    assert table.AU12_r[shown[0]] == pytest.approx(table.AU12_r.max(), abs=0.005)
    assert table.AU12_r[shown].is_monotonic_decreasing
    assert len(shown) > 1 and pd.Series(sorted(shown)).diff().min() >= 29


def test_the_picture_shows_the_frame_that_it_names(folder):
    plot(folder / "t.csv", "--top", "AU12", "--count", 1, "-o", folder / "top.png")
    with rtau.Estimator() as estimator:
        [face] = estimator.update(cv2.imread(str(folder / "top.png"))).faces
    assert face.aus["AU12"] == pytest.approx(pd.read_csv(folder / "t.csv").AU12_r.max(), abs=0.6)


def test_random_frames_come_in_order(folder):
    plot(folder / "t.csv", "--top", "AU04", "--random", "--count", 5, "-o", folder / "few.svg")
    shown = frames_in(folder / "few.svg")
    assert len(shown) == 5 and shown == sorted(shown)


def test_a_moved_video_is_asked_for_and_another_is_refused(folder):
    (folder / "in.mp4").rename(folder / "moved.mp4")
    arguments = [folder / "t.csv", "--top", "AU12", "-o", folder / "top.png"]
    assert "--video" in plot(*arguments).stderr
    assert "is not what" in plot(*arguments, "--video", rtau.assets.SAMPLE_CLIP).stderr
    assert plot(*arguments, "--video", folder / "moved.mp4").exit_code == 0


@pytest.mark.parametrize("arguments", [["--top", "AU99"], ["--top", "AU01,AU02"], ["--top", ""], ["--random"]])
def test_a_wrong_call_is_refused(folder, arguments):
    assert plot(folder / "t.csv", *arguments, "-o", folder / "top.png").exit_code == 2
