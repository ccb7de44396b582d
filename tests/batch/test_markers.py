"""Cutting recordings into trials by a stimulus log."""

from pathlib import Path

import pandas as pd
import pytest

import rtau
from rtau.adaptation.neutral import NeutralSource, NeutralSpan
from rtau.batch.markers import read_markers
from rtau.batch.rows import TrialRequest
from rtau.batch.stimulus_logs.options import LogOptions
from rtau.spans import Span
from tests.batch.studies import notice_codes, sidecar

A, B = (TrialRequest(f"{name}/talk.mp4", Path(f"{name}/talk.mp4"), name.upper()) for name in ("p1", "p2"))
ALONE = TrialRequest("talk.mp4", Path("talk.mp4"))


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def of(text, *recordings, **options):
        Path("log.csv").write_text(text, encoding="utf-8")
        (trials,) = read_markers([Path("log.csv")], recordings, LogOptions(before_s=1, after_s=2, **options)).values()
        return trials

    return of


def test_a_row_gives_a_trial_its_time_condition_and_own_columns(read):
    (trial,) = read("My log\nOnset;Trial;trial_type\n10,1;b;sad\nTotal;;1\n", ALONE)
    assert trial.marker == 10.1
    assert trial.condition == "sad"
    assert trial.own == {"user_Trial": "b"}


@pytest.mark.parametrize(("time", "span"), [(10.1, (9.1, 12.1)), (0.4, (0, 2.4))])
def test_a_trial_lies_around_its_marker_and_rests_before_it(read, time, span):
    (trial,) = read(f"time,label\n{time},a", ALONE)
    assert trial.span == span
    assert trial.neutral == NeutralSpan(Span(span[0], time), ALONE.path, optional=True)


def test_a_neutral_that_was_given_is_kept(read):
    neutral = NeutralSource(Path("rest.jpg"))
    assert read("time,label\n5,a", TrialRequest("a", Path("a"), neutral=neutral))[0].neutral == neutral


def test_the_stretch_before_a_marker_need_not_calibrate(read):
    assert read("time,label\n5,a", ALONE, calibrate=False)[0].neutral is None


@pytest.mark.parametrize(
    ("text", "recordings", "found"),
    [
        ("time,label\n5,a", [A, B], [("p1/talk.mp4", "P1"), ("p2/talk.mp4", "P2")]),
        ("time,label,subject\n5,a,p2\n6,a,P9", [A, B], [("p2/talk.mp4", "P2")]),
        ("time,label,video\n5,a,p2\\talk.mp4", [A, B], [("p2/talk.mp4", "P2")]),
        ("time,label,video,subject\n5,a,talk,S", [ALONE], [("talk.mp4", "S")]),
        ("time,label,subject\n5,a,S", [ALONE], [("talk.mp4", "S")]),
        ("time,label,video,subject\n5,a,x.mp4,S", [], [("x.mp4", "S")]),
        ("time,label\n5,a\n50,b", [TrialRequest("a", Path("a"), span=Span(40, 60))], [("a", "")]),
        ("face_id,name,onset,apex,peak\n0,AU12,1,2,3\n-1,go,5,5,", [ALONE], [("talk.mp4", "")]),
    ],
)
def test_a_marker_goes_to_the_recordings_that_it_names(read, text, recordings, found):
    assert [(trial.video, trial.subject) for trial in read(text, *recordings)] == found


@pytest.mark.parametrize(
    ("text", "recordings", "facts"),
    [
        ("when,label\n5,a", [A], "log.csv.*--time-column.*'when'"),
        ("time,label\n", [A], "log.csv"),
        ("time,label\n1,a\nsoon,b", [A], "line 3: time.*'soon'"),
        ("time,label\n,a", [A], "line 2"),
        ("time,label\n-2,a", [A], "line 2: .*-2 s"),
        ("time,label\n00:01:30,a", [A], "line 2: .*time"),
        ("time,label\n5,a", [], "line 2: .*video"),
        ("time,label,video\n5,a,talk.mp4", [A, B], "line 2: 'talk.mp4'.*p1.*p2"),
        ("time,label,subject\n5,a,S\n6,a,T", [ALONE], "line 2: .*'S'"),
        ("time,label,subject\n5,a,P9", [A], "log.csv.*subject"),
    ],
)
def test_a_log_that_reads_two_ways_or_none_is_refused(read, text, recordings, facts):
    with pytest.raises(rtau.InputError, match=facts):
        read(text, *recordings)


@pytest.fixture
def run_log(process, put, grin):
    """Cuts half a second on each side of `time`, and returns the trial's row of the summary."""

    def run(time):
        put("talk.mp4", source=grin)
        Path("log.csv").write_text(f"time,label,rating\n{time},joke,4\n")
        process("talk.mp4", "--markers", "log.csv", "--before", 0.5, "--after", 0.5, "-o", "out")
        return rtau.Study.load("out").trials.iloc[0]

    return run


@pytest.mark.slow
def test_a_trial_counts_its_time_and_its_change_from_the_stimulus(run_log):
    trial = run_log(1)
    assert trial[["condition", "marker", "rating", "notes"]].tolist() == ["joke", 1, 4, ""]
    frames = pd.read_csv("out/combined.csv")
    assert frames["trial_time"].tolist() == [-0.5, -0.25, 0, 0.25, 0.5]
    before, after = frames.groupby(frames["trial_time"] >= 0)["AU12_r"].mean()
    assert trial["AU12_change"] == pytest.approx(after - before, abs=0.002)
    assert trial["AU12_change"] > 1
    assert sidecar("out/summary.csv")["trials"][0]["neutral"] == "0.5-1 s of talk.mp4"


@pytest.mark.slow
def test_a_trial_that_does_not_begin_at_rest_is_read_uncalibrated(run_log):
    assert run_log(2)["AU12_mean"] > 2
    assert notice_codes() == [["left-uncalibrated"]]
    assert sidecar("out/summary.csv")["trials"][0]["neutral"] is None
