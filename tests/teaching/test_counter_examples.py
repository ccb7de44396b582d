import re

import cv2
import pytest
from click.testing import CliRunner

import rtau
from rtau.cli import main
from rtau.errors import InputError, SettingError
from rtau.teaching import counter_examples
from rtau.teaching.counter_examples import parse_counter_examples

MARKS = {"rest": (0.1, 0.9), "peak": (0.5, 1.3)}


@pytest.fixture(scope="module")
def videos(pictures, ffmpeg, tmp_path_factory):
    """At ten frames a second. `lesson` shows a frown twice and, from 1.6 s, what `other` does: rest, then a smile."""
    folder = tmp_path_factory.mktemp("counter_examples")
    frown = ["rest"] * 4 + ["frown"] * 4
    smile = ["rest"] * 4 + ["smile"] * 12
    for video, expressions in {"lesson": frown + frown + smile, "other": smile}.items():
        for index, expression in enumerate(expressions):
            cv2.imwrite(str(folder / f"{video}{index}.bmp"), pictures[expression])
        ffmpeg("-r", 10, "-i", folder / f"{video}%d.bmp", "-preset", "veryfast", folder / f"{video}.mp4")
    ffmpeg("-f", "lavfi", "-i", "color=black:64x64:d=0.2", folder / "black.mp4")
    return folder


@pytest.fixture(scope="module")
def printed(videos):
    """What the command prints when it teaches frown.npz, with a span and a video as counter-examples."""
    arguments = ["frown", videos / "lesson.mp4", "--rest", "0.1,0.9", "--peak", "0.5,1.3", "-o", videos / "frown.npz"]
    arguments += ["--other", "1.6-3.1", "--other", videos / "other.mp4"]
    result = CliRunner().invoke(main, ["teach", *map(str, arguments)])
    assert result.exit_code == 0, result.output
    return result.stdout


@pytest.mark.slow
@pytest.mark.usefixtures("printed")
def test_the_trigger_is_tried_on_both_the_span_and_the_video(videos):
    trigger = rtau.Model.load(videos / "frown.npz").card["taught"][0]["trigger"]
    assert trigger["seconds"] == pytest.approx(3)
    assert trigger["false_fires"] == 0


@pytest.mark.slow
def test_the_printed_trigger_fires_for_the_gesture_and_not_for_its_counter_examples(videos, printed):
    trigger = re.search(r'--trigger "(.*)"', printed)[1]
    onsets = []
    for result in rtau.stream(videos / "lesson.mp4", model=videos / "frown.npz", triggers=trigger, smooth_ms=0):
        onsets += [event.time for event in result.events if event.name == "frown_on" and event.kind == "onset"]
    assert onsets == pytest.approx([0.7, 1.5])


@pytest.mark.slow
def test_a_video_is_read_only_up_to_the_limit(videos, monkeypatch, notice_codes):
    monkeypatch.setattr(counter_examples, "MAX_OTHER_SECONDS", 1.05)
    model = rtau.teach("frown", videos / "lesson.mp4", other=videos / "other.mp4", **MARKS)
    assert model.card["taught"][0]["trigger"]["seconds"] == pytest.approx(1)
    assert "counter-examples-cut" in notice_codes()


@pytest.mark.parametrize(
    ("other", "error", "fact"),
    [
        pytest.param("1-2", SettingError, "1.3 s", id="holds a peak"),
        pytest.param("9-12", InputError, "9-12 s", id="after the end", marks=pytest.mark.slow),
        pytest.param("3-2", SettingError, "3-2", id="backwards"),
        pytest.param("2-400", SettingError, "300", id="too long"),
        pytest.param("absent.mp4", SettingError, "absent.mp4", id="no such file"),
        pytest.param([2.5], SettingError, "2.5", id="one number"),
        pytest.param("black.mp4", InputError, "black.mp4", id="no face"),
    ],
)
def test_a_bad_counter_example_names_its_cause(videos, monkeypatch, other, error, fact):
    monkeypatch.chdir(videos)
    with pytest.raises(error, match=re.escape(fact)):
        rtau.teach("x", "lesson.mp4", other=other, **MARKS)


@pytest.mark.parametrize(
    "other", ["4.4-7.5", "4,4-7,5", (4.4, 7.5), [(4.4, 7.5)], ["4.4-6, 5-7.5"], ["6-7.5", [4.4, 7]]]
)
def test_spans_may_be_given_in_any_form_and_count_once(other):
    spans, videos = parse_counter_examples(other)
    assert spans == [(4.4, 7.5)]
    assert videos == []
