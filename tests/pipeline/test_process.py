"""`rtau.process` on many recordings, and the events and the plot of its table."""

import shutil
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
import pytest
from matplotlib.collections import PolyCollection
from pandas.testing import assert_frame_equal

import rtau
from rtau.view.plot import EVENT_OPACITY

SHUT = "shut $\\x$: AU45 > 2 for 300ms"
VIDEOS = ["clips/a.mp4", "clips/b.mp4"]


@pytest.fixture
def folder(squints, ffmpeg, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("clips").mkdir()
    shutil.copy(squints, VIDEOS[0])
    ffmpeg("-i", squints, "-t", 1.8, VIDEOS[1])


def rows_of(table, video):
    return table[table.video == video].drop(columns="video").reset_index(drop=True)


def test_a_list_and_a_folder_give_each_videos_own_rows_and_events(folder):
    table = rtau.process(VIDEOS, triggers=SHUT)
    assert_frame_equal(rtau.process("clips"), table)
    assert_frame_equal(rtau.process(iter(sorted(Path("clips").glob("*.mp4")))), table)
    for video in VIDEOS:
        alone = rtau.process(video, triggers=SHUT)
        assert_frame_equal(rows_of(table, video), alone)
        assert_frame_equal(rows_of(rtau.events_of(table), video), rtau.events_of(alone))


@pytest.mark.slow
def test_workers_give_the_same_table_and_do_not_run_the_script_again(folder):
    Path("script.py").write_text("import rtau\nprint('run')\nrtau.process('clips', jobs=2).to_pickle('table.pickle')")
    assert subprocess.check_output([sys.executable, "script.py"], text=True) == "run\n"
    table = pd.read_pickle("table.pickle")
    in_turn = rtau.process("clips")
    assert_frame_equal(table, in_turn, atol=0.002)
    assert list(rtau.events_of(table).name) == list(rtau.events_of(in_turn).name)


@pytest.mark.parametrize("jobs", [1, pytest.param(2, marks=pytest.mark.slow)])
def test_a_neutral_that_is_not_at_rest_is_refused_with_its_videos_name(folder, jobs):
    with pytest.raises(rtau.BaselineError, match=r"the face in .*[ab]\.mp4"):
        rtau.process(VIDEOS, neutral=(0.5, 1.4), jobs=jobs)


def test_images_and_videos_mix_and_a_warning_names_its_file(folder, pictures, caplog):
    cv2.imwrite("pair.png", np.hstack([pictures["rest"], pictures["smile"]]))
    table = rtau.process([VIDEOS[1], "pair.png"])
    assert list(table.columns[:3]) == ["video", "source", "frame"]
    assert table.AU12_r.iloc[-1] == rtau.process("pair.png").AU12_r[0]
    assert caplog.records[0].notice.code == "others-in-view"
    assert "pair.png" in caplog.messages[0]


@pytest.mark.filterwarnings("error")
def test_start_and_end_keep_the_videos_own_clock(folder):
    table = rtau.process(VIDEOS, start=1, end=2, include="all")
    assert table.groupby("video").frame.agg(["min", "max"]).to_numpy().tolist() == [[11, 21], [11, 18]]


def test_a_bar_is_shown_only_if_it_is_wanted(folder, capsys):
    rtau.process(VIDEOS[1])
    assert capsys.readouterr().err == ""
    rtau.process(VIDEOS, progress=True)
    assert "2/2" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("source", "arguments", "error"),
    [
        ([], {}, rtau.InputError),
        ([*VIDEOS, "missing.mp4"], {}, rtau.InputError),
        ([np.zeros((9, 9, 3), np.uint8)], {}, TypeError),
        (VIDEOS, {"start": 2, "end": 1}, rtau.SettingError),
        (VIDEOS, {"jobs": 0}, rtau.SettingError),
        (VIDEOS, {"outputs": [rtau.TableOutput("out.csv")]}, rtau.SettingError),
    ],
)
def test_a_wrong_call_is_refused_before_any_work(folder, capsys, source, arguments, error):
    with pytest.raises(error):
        rtau.process(source, progress=True, **arguments)
    assert capsys.readouterr().err == ""


def test_the_events_are_those_of_the_file_and_follow_a_selection(folder):
    table = rtau.process(VIDEOS[0], triggers=SHUT, outputs=[rtau.EventsOutput("a.events.csv")])
    assert_frame_equal(rtau.events_of(table), pd.read_csv("a.events.csv"))
    late = rtau.events_of(table[table.timestamp > 2])
    assert late[late.name.str.startswith("shut")].onset.tolist() == [2.3]
    with pytest.raises(rtau.InputError):
        rtau.events_of(pd.DataFrame(table.to_dict()))


def test_renaming_the_videos_never_loses_events_silently(folder):
    table = rtau.process(VIDEOS)
    renamed = table.assign(video=table.video.str.removeprefix("clips/"))
    assert_frame_equal(rtau.events_of(renamed), rtau.events_of(table))
    with pytest.raises(rtau.InputError):
        rtau.events_of(renamed[renamed.video == "a.mp4"])
    with pytest.raises(rtau.InputError):
        rtau.plot(renamed, events=True)


def shaded(figure):
    """By the first word of each lane's label, the (left, right) of its shaded events."""
    [axes] = figure.axes
    labels = {round(tick.get_position()[1] - 0.41): tick.get_text().split()[0] for tick in axes.get_yticklabels()}
    spans = {}
    for bars in axes.collections:
        if isinstance(bars, PolyCollection) and bars.get_facecolor()[0][3] == EVENT_OPACITY:
            for path in bars.get_paths():
                (left, floor), (right, _) = path.get_extents().get_points()
                spans.setdefault(labels[round(floor)], []).append((round(left, 2), round(right, 2)))
    return spans


def test_a_plot_shades_events_where_they_are_only_if_asked(folder):
    outputs = [rtau.TableOutput("a.csv"), rtau.EventsOutput("a.events.csv")]
    table = rtau.process(VIDEOS[0], triggers=SHUT, outputs=outputs)
    figure = rtau.plot(table, "AU45", events=True)
    assert shaded(figure).keys() == {"AU45", "shut"}
    assert shaded(figure)["shut"] == [(0.75, 1.45), (2.25, 2.85)]
    assert figure._repr_png_().startswith(b"\x89PNG")  # the trigger's name is no formula
    assert shaded(rtau.plot("a.csv", "AU45", events=True)) == shaded(figure)
    assert shaded(rtau.plot(table)) == {}


def test_each_videos_events_are_shaded_in_its_own_stretch(folder):
    table = rtau.process(VIDEOS, triggers=SHUT)
    events = rtau.events_of(table)
    [(left, _)] = shaded(rtau.plot(table, "AU12", events=events[events.video == VIDEOS[1]]))["shut"]
    assert left > 2.9 + 0.75


def test_a_table_that_cannot_be_plotted_says_why(folder):
    table = rtau.process(VIDEOS[1], outputs=[rtau.TableOutput("b.csv")])
    for unfit, events in [
        (table[["AU12_r"]], False),
        (table[:0], False),
        (pd.read_csv("b.csv"), True),
        ("b.csv", True),
    ]:
        with pytest.raises(rtau.InputError):
            rtau.plot(unfit, events=events)
