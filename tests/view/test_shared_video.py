"""The annotated video's sound, its hidden face, and the picture that a photograph gives."""

import av
import cv2
import numpy as np
import pytest
from click.testing import CliRunner

import rtau
from rtau.cli import main

pytestmark = pytest.mark.slow

BEEP_S = 1.5  # after the first frame


def process(*arguments):
    result = CliRunner().invoke(main, ["process", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def beep_s(path):
    """When the sound first grows loud, or None if there is no sound."""
    with av.open(str(path)) as container:
        for frame in container.decode(audio=0) if container.streams.audio else ():
            loud = np.flatnonzero(np.abs(frame.to_ndarray()[0]) > 0.2)
            if len(loud):
                return frame.time + loud[0] / frame.sample_rate
    return None


def has_skin(image):
    blue, green, red = image.astype(int).transpose(2, 0, 1)
    return np.mean((red > green + 10) & (green > blue) & (red > 90) & (red < blue + 70)) > 0.02


@pytest.fixture
def beeping(clip, ffmpeg, tmp_path, monkeypatch):
    """Makes a video whose pictures begin `late_s` after its sound."""
    monkeypatch.chdir(tmp_path)

    def make(name, late_s=0.0):
        sound = f"aevalsrc='sin(3000*t)*gt(t,{BEEP_S + late_s})':s=22050:d=3"
        pictures = ["-itsoffset", late_s, "-t", 2, "-i", clip]
        ffmpeg(*pictures, "-f", "lavfi", "-i", sound, "-c:v", "copy", "-c:a", "aac", name)
        return name

    return make


@pytest.mark.parametrize(("name", "late_s"), [("a.mp4", 0), ("a.mkv", 0.4), ("a.ts", 0.4)])
def test_the_sound_is_kept_in_step(beeping, name, late_s):
    process(beeping(name, late_s), "-o", "t.csv", "--video")
    assert beep_s("t.annotated.mp4") == pytest.approx(BEEP_S, abs=0.03)


def test_a_trial_has_the_sound_of_its_own_seconds(beeping, tmp_path):
    (tmp_path / "study.csv").write_text(f"video,start,end\n{beeping('a.mp4')},1.2,1.9\n")
    process("--manifest", "study.csv", "-o", "out", "--video")
    [video] = tmp_path.glob("out/trials/*.mp4")
    with av.open(str(video)) as container:
        first_picture_s = next(container.decode(video=0)).time
    assert beep_s(video) - first_picture_s == pytest.approx(BEEP_S - 1.2, abs=0.03)


def test_a_hidden_face_replaces_a_shown_one_and_stays_hidden_when_it_is_made_again(beeping):
    def shows_face():
        return has_skin(next(iter(rtau.frames("t.annotated.mp4"))).image)

    process(beeping("a.mp4"), "-o", "t.csv", "--video")
    assert shows_face()
    for flags in (["--hide-face"], ["--smooth", 80]):
        assert "t.annotated.mp4" in process("a.mp4", "-o", "t.csv", *flags)
        assert not shows_face() and beep_s("t.annotated.mp4") is None


def test_a_photograph_gives_a_picture_that_is_no_further_photograph(pictures, tmp_path):
    cv2.imwrite(str(tmp_path / "a.jpg"), pictures["smile"])
    process(tmp_path / "a.jpg", "-o", tmp_path / "a.csv", "--video")
    assert has_skin(cv2.imread(str(tmp_path / "a.annotated.png")))
    assert [frame.source for frame in rtau.frames(tmp_path)] == ["a.jpg"]
    process(tmp_path / "a.jpg", "-o", tmp_path / "a.csv", "--hide-face")
    assert not has_skin(cv2.imread(str(tmp_path / "a.annotated.png")))
