"""From a log's clock to a video's: units, offsets, and rows that fall outside. `grin` ends at 2.5 s."""

import re
from pathlib import Path

import pytest

import rtau
from rtau.batch.rows import TrialRequest
from rtau.study.report.page import render
from tests.batch.stimulus_logs.layouts import BIDS, EPRIME_RUN, JSPSYCH, MARKERS, PSYCHOPY
from tests.batch.studies import counts, summary

TWO_PEOPLE = "time,label,participant\n10,a,1\n10,a,2"
THEIR_VIDEOS = ("P01.mp4", "P02.mp4")


def times(trials):
    return [trial.marker for trial in trials]


@pytest.mark.parametrize(
    ("offsets", "markers"),
    [
        (["2.5"], [12.5, 12.5]),
        (["1=-3", "P02=0,5"], [7, 10.5]),
        (["sub-02=1", "4"], [14, 11]),
        (["1=1", "01=1", "0"], [11, 10]),
    ],
)
def test_an_offset_is_added_for_everyone_or_for_its_subject(cut, notices, offsets, markers):
    assert times(cut(TWO_PEOPLE, *THEIR_VIDEOS, offsets=offsets)) == markers
    assert not notices()


def test_a_shared_log_takes_an_offset_for_each_video(cut):
    assert times(cut("time,label\n10,a", "P01_face.mp4", "bo.mp4", offsets=["1=1", "bo=2"])) == [11, 12]


def test_a_manifests_offset_comes_between_the_subjects_and_everyones(cut):
    cells = {"a": "1", "b": "2", "c": ""}
    recordings = [TrialRequest(name, Path(name), name, own={"Log offset": cell}) for name, cell in cells.items()]
    assert times(cut("time,label\n10,x", *recordings, offsets=["a=5", "7"])) == [15, 12, 17]


def test_a_manifests_column_offset_shifts_nothing_and_is_pointed_out(cut, notices):
    assert times(cut("time,label\n10,x", TrialRequest("a", Path("a"), own={"offset": "2"}))) == [10]
    assert "log-offset-unread" in notices()


def test_a_subject_whose_offset_was_forgotten_is_named(cut, notices):
    assert times(cut(TWO_PEOPLE, *THEIR_VIDEOS, offsets=["1=1"])) == [11, 10]
    assert "'2'" in notices()["log-offset-missing"]


def test_an_offset_may_wait_for_its_subjects_video(cut):
    assert times(cut(TWO_PEOPLE, "P01.mp4", offsets=["1=1", "2=2"])) == [11]


@pytest.mark.parametrize(
    ("offsets", "facts"),
    [
        (["P03=1"], "'P03'.*'1', '2'"),
        (["=1"], "''"),
        (["1=1", "P01=2"], "'1'"),
        (["1:30"], "1:30"),
        (["1e999"], "1e999"),
    ],
)
def test_a_mistyped_offset_is_refused(cut, offsets, facts):
    with pytest.raises(rtau.SettingError, match=facts):
        cut(TWO_PEOPLE, *THEIR_VIDEOS, offsets=offsets)


def test_the_offset_is_in_seconds_whatever_the_logs_unit(cut):
    assert times(cut("time,label\n1700000001100,a", "a.mp4", time_unit="ms", offsets=["-1700000000"])) == [1.1]


@pytest.mark.parametrize("header", ["onset_ms", "Time (ms)"])
def test_a_header_may_give_the_unit(cut, header):
    assert times(cut(f"{header},label\n1500.25,a", "a.mp4", time_columns=[header])) == [1.50025]


def test_milliseconds_as_seconds_are_one_error_with_the_flag(cut, grin):
    with pytest.raises(rtau.InputError, match=r"line 3: .*500.*2\.5 s.*--time-unit ms"):
        cut("time,label\n0,a\n500,a\n1500,b", str(grin))


def test_a_camera_that_stopped_early_is_not_taken_for_milliseconds(cut, grin):
    assert times(cut("time,label\n1,a\n5,a\n9,a\n14,a", str(grin))) == [1]


def test_seconds_that_the_user_vouches_for_are_believed(cut, grin):
    assert times(cut("time,label\n1,a\n500,a\n1500,b", str(grin), time_unit="s")) == [1]


def test_rows_without_a_time_or_outside_the_video_are_counted_in_one_note(cut, grin, notices):
    logs = {"a.csv": "time,label\n,a\n-0.1,a\n0,a\n2.5,a\n2.6,a", "b.csv": "time,label\nn/a,b\n1,b\n3,b"}
    assert times(cut(logs, str(grin))) == [0, 2.5, 1]
    assert re.search(r"2 .*a\.csv line 2.*3 .*a\.csv line 3", notices()["log-rows-skipped"])


def test_a_log_that_misses_its_video_altogether_is_one_error(cut, grin):
    with pytest.raises(rtau.InputError, match=r"line 2: .*7 s.*2\.5 s.*--offset"):
        cut("time,label\n7,a\n8,b", str(grin))


@pytest.mark.parametrize(
    "arguments", [("-live", 1, "-f", "matroska"), ("-c", "copy", "-f", "h264")], ids=["mkv", "raw"]
)
def test_a_video_that_states_no_length_is_measured(cut, grin, ffmpeg, arguments):
    ffmpeg("-i", grin, *arguments, "webcam.video")
    assert times(cut("time,label\n2.4,a\n2.6,b", "webcam.video")) == [2.4]


SHORT_TRIALS = ("--before", 0.25, "--after", 0.25)
PSYCHOPY_FLAGS = ("--time-column", "movie.started", "--label-column", "emotion")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("layout", "flags"),
    [
        (BIDS, ()),
        (PSYCHOPY, PSYCHOPY_FLAGS),
        (JSPSYCH, ("--label-column", "emotion", "--onset-from", "rt")),
        (
            EPRIME_RUN,
            (
                "--time-column",
                "Funny.OnsetTime",
                "--time-column",
                "Sad.OnsetTime",
                "--label-column",
                "Procedure[Trial]",
            ),
        ),
    ],
    ids=["bids", "psychopy", "jspsych", "eprime"],
)
def test_the_command_cuts_each_programs_log(process, put, grin, layout, flags):
    put("videos/P01.mp4", "videos/P02.mp4", source=grin)
    process("videos", "--markers", layout.write(), *flags, *SHORT_TRIALS, "-o", "out")
    assert summary("video", "marker", "condition") == [["videos/P01.mp4", *marker] for marker in MARKERS]
    calm, smiling = rtau.Study.load("out").trials["AU12_mean"]
    assert smiling > calm + 1


@pytest.mark.slow
def test_other_offsets_and_columns_into_the_same_folder_equal_a_fresh_run(process, put, grin):
    put("P01.mp4", source=grin)
    log = ("P01.mp4", "--markers", PSYCHOPY.write(), *SHORT_TRIALS)
    edits = [
        PSYCHOPY_FLAGS,
        (*PSYCHOPY_FLAGS, "--offset", "1=-1"),  # the sad trial takes the funny one's stretch
        ("--time-column", "movie.started", "--label-column", "video"),
        ("--time-column", "cross.started", "--label-column", "emotion", "--offset", 0.3),
        PSYCHOPY_FLAGS,
    ]
    for step, flags in enumerate(edits):
        fresh = f"fresh{step}/out"
        process(*log, *flags, "-o", fresh)
        rerun = process(*log, *flags, "-o", "out")
        for name in ("summary.csv", "combined.csv", "events.csv"):
            assert Path("out", name).read_text() == Path(fresh, name).read_text()
        assert render(rtau.Study.load("out")) == render(rtau.Study.load(fresh))
    assert counts(rerun) == [0, 2, 0]


def test_logs_that_the_shell_made_into_inputs_are_refused(process):
    assert "b.csv" in process("a.mp4", "--markers", "a.csv", "b.csv", "-o", "out", status=2).stderr
