import re

import cv2
import numpy as np
import pytest
from click.testing import CliRunner

import rtau
from rtau.cli import main
from rtau.errors import InputError, SettingError
from rtau.events.columns import columns_of
from rtau.events.trigger_parser import parse_triggers
from rtau.teaching.advice import advise
from rtau.teaching.others import check_others

MARKS = {"rest": (0.1, 0.9), "peak": (0.5, 1.3)}


@pytest.fixture(scope="module")
def videos(pictures, ffmpeg, tmp_path_factory):
    """At ten frames a second. `lesson` shows a frown twice and, from 1.6 s, what `other` does: rest, then a smile."""
    folder = tmp_path_factory.mktemp("others")
    other = ["rest"] * 4 + ["smile"] * 12
    for video, shown in {"lesson": (["rest"] * 4 + ["frown"] * 4) * 2 + other, "other": other}.items():
        for place, name in enumerate(shown):
            cv2.imwrite(str(folder / f"{video}{place}.bmp"), pictures[name])
        ffmpeg("-r", 10, "-i", folder / f"{video}%d.bmp", "-preset", "veryfast", folder / f"{video}.mp4")
    ffmpeg("-f", "lavfi", "-i", "color=black:64x64:d=0.2", folder / "black.mp4")
    return folder


def test_the_recommended_trigger_fires_for_the_gesture_and_not_for_its_counter_examples(videos, tmp_path):
    arguments = ["frown", videos / "lesson.mp4", "--rest", "0.1,0.9", "--peak", "0.5,1.3", "-o", tmp_path / "m.npz"]
    arguments += ["--other", "1.6-3.1", "--other", videos / "other.mp4"]
    result = CliRunner().invoke(main, ["teach", *map(str, arguments)])
    assert "0.0 false fires a minute: 0 in 3 s of counter-examples" in result.stdout, result.output
    trigger = re.search(r'--trigger "(.*)"', result.stdout)[1]
    results = rtau.stream(videos / "lesson.mp4", model=tmp_path / "m.npz", triggers=trigger, smooth_ms=0)
    onsets = [event for each in results for event in each.events if (event.name, event.kind) == ("frown_on", "onset")]
    assert [event.time for event in onsets] == pytest.approx([0.7, 1.5])


@pytest.mark.parametrize(
    ("other", "error", "cause"),
    [
        ("1-2", SettingError, "holds the peak time 1.3 s"),
        ("9-12", InputError, "9-12 s is outside"),
        ("3-2", SettingError, "not a range of seconds"),
        ("2-400", SettingError, "the limit is 300"),
        ("absent.mp4", SettingError, "neither a file nor seconds"),
        ([2.5], SettingError, "neither a file nor seconds"),
        ("black.mp4", InputError, "no face was found in the counter-example"),
    ],
)
def test_a_bad_counter_example_names_its_cause(videos, monkeypatch, other, error, cause):
    monkeypatch.chdir(videos)
    with pytest.raises(error, match=cause):
        rtau.teach("x", "lesson.mp4", other=other, **MARKS)


@pytest.mark.parametrize(
    "given", ["4.4-7.5", "4,4-7,5", (4.4, 7.5), [(4.4, 7.5)], ["4.4-6, 5-7.5"], ["6-7.5", [4.4, 7]]]
)
def test_spans_may_be_given_in_any_form_and_count_once(given):
    assert check_others(given) == ([(4.4, 7.5)], [])


def bumps(level, seconds, count):
    """A minute of readings at 20 a second."""
    times = np.arange(1201) / 20
    return times, np.where((times % 10 < seconds) & (times < 10 * count), level, 0.0)


@pytest.mark.parametrize(
    ("readings", "peak", "rule", "rate"),
    [
        (bumps(0, 0, 0), 5, "2.5 for 300ms", "0.0"),
        (bumps(2.8, 2, 3), 5, "3.5 for 300ms", "0.0"),
        (bumps(5, 0.4, 3), 5, "2.5 for 500ms", "0.0"),
        (bumps(2.8, 2, 3), 3.2, "2.5 for 300ms", "3.0"),
    ],
    ids=["quiet", "weak movements", "short movements", "no level is high enough"],
)
def test_the_advice_clears_the_counter_examples_if_the_gesture_can(readings, peak, rule, rate):
    assert str(advise("x", (), peak, *readings)).startswith(f'Recommended: --trigger "x_on: x > {rule}"\n{rate} false')


@pytest.mark.parametrize("name", ['a "b" > c: d', "=[b]sí, 笑", "@", "x" * 100])
def test_the_advice_is_a_trigger_whatever_the_gesture_is_called(name):
    advice = advise(name, (name, "_ON"), 5, np.zeros(0), np.zeros(0))
    [trigger] = parse_triggers(advice.text, columns_of((name,)), (name, "_ON"))
    assert trigger.conditions[0].column.name == name
    assert "not known" in str(advice)
