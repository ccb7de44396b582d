import json
import re
from pathlib import Path

import pandas as pd
import pytest

import rtau
from rtau.adaptation.trial_neutral import TrialNeutral
from rtau.batch.markers import Window, read_markers
from rtau.batch.rows import TrialRequest
from rtau.spans import Span

A, B = (TrialRequest(2, f"{name}/talk.mp4", Path(f"{name}/talk.mp4"), name.upper()) for name in ("p1", "p2"))
ALONE = TrialRequest(0, "talk.mp4", Path("talk.mp4"))


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def of(text, *recordings, **options):
        Path("log.csv").write_text(text, encoding="utf-8")
        return read_markers("log.csv", recordings, Window(1, 2), **options)

    return of


def test_a_marker_gives_a_window_its_columns_and_the_baseline_before_it(read):
    first, second = read("My log\nOnset;Trial;trial_type\n0,4;a;joke\n10,1;b;sad\nTotal;;2\n", ALONE)
    assert (first.span, first.rest.span) == ((0, 2.4), (0, 0.4))
    assert (second.marker, second.condition, second.own) == (10.1, "sad", {"user_Trial": "b"})
    assert (second.span, second.rest) == ((9.1, 12.1), TrialNeutral(ALONE.path, (9.1, 10.1), optional=True))


def test_a_neutral_that_was_given_is_kept(read):
    rest = TrialNeutral(Path("rest.jpg"))
    assert read("time,label\n5,a", TrialRequest(2, "a", Path("a"), rest=rest))[0].rest == rest
    assert read("time,label\n5,a", ALONE, calibrate=False)[0].rest is None


@pytest.mark.parametrize(
    ("text", "recordings", "found"),
    [
        ("time,label\n5,a", [A, B], [("p1/talk.mp4", "P1"), ("p2/talk.mp4", "P2")]),
        ("time,label,subject\n5,a,p2\n6,a,P9", [A, B], [("p2/talk.mp4", "P2")]),
        ("time,label,video\n5,a,p2\\talk.mp4", [A, B], [("p2/talk.mp4", "P2")]),
        ("time,label,video,subject\n5,a,talk,S", [ALONE], [("talk.mp4", "S")]),
        ("time,label,subject\n5,a,S", [ALONE], [("talk.mp4", "S")]),
        ("time,label,video,subject\n5,a,x.mp4,S", [], [("x.mp4", "S")]),
        ("time,label\n5,a\n50,b", [TrialRequest(2, "a", Path("a"), span=Span(40, 60))], [("a", "")]),
        ("face_id,name,onset,apex,peak\n0,AU12,1,2,3\n-1,go,5,5,", [ALONE], [("talk.mp4", "")]),
    ],
)
def test_a_marker_goes_to_the_recordings_that_it_names(read, text, recordings, found):
    assert [(trial.video, trial.subject) for trial in read(text, *recordings)] == found


@pytest.mark.parametrize(
    ("text", "recordings", "message"),
    [
        ("when,label\n5,a", [A], "no header line that names time and label"),
        ("time,label\n", [A], "lists no marker"),
        ("time,label\n1,a\n,b", [A], "line 3: time is blank"),
        ("time,label\n-2,a", [A], "line 2: time is '-2'"),
        ("time,label\n00:01:30,a", [A], "line 2: a time with a colon"),
        ("time,label\n5,a", [], "line 2: no video is named"),
        ("time,label,video\n5,a,talk.mp4", [A, B], "line 2: 'talk.mp4' could be"),
        ("time,label,subject\n5,a,S\n6,a,T", [ALONE], "line 2: nothing says which video shows 'S'"),
        ("time,label,subject\n5,a,P9", [A], "no marker is for these recordings"),
    ],
)
def test_a_log_that_reads_two_ways_or_none_is_refused(read, text, recordings, message):
    with pytest.raises(rtau.InputError, match=re.escape(message)):
        read(text, *recordings)


def test_a_log_becomes_trials_with_time_from_the_stimulus_and_a_checked_baseline(process, put, grin):
    put("talk.mp4", source=grin)
    Path("log.csv").write_text("time,label,rating\n1,joke,4\n2,late,\n")
    process("talk.mp4", "--markers", "log.csv", "--before", 0.5, "--after", 0.5, "-o", "out")
    joke, late = rtau.Study.load("out").trials.to_dict("records")
    assert (joke["condition"], joke["marker"], joke["rating"], joke["notes"]) == ("joke", 1, 4, "")
    frames = pd.read_csv("out/combined.csv").query("trial == 1")
    assert frames["trial_time"].tolist() == [-0.5, -0.25, 0, 0.25, 0.5]
    before, after = frames.groupby(frames["trial_time"] >= 0)["AU12_r"].mean()
    assert joke["AU12_change"] == pytest.approx(after - before, abs=0.002) and joke["AU12_change"] > 1
    assert re.search("left uncalibrated, as .* is not at rest.*the calmest stretch is", late["notes"])
    assert late["AU12_mean"] > 2
    trials = json.loads(Path("out/summary.csv.meta.json").read_text())["trials"]
    assert [trial["neutral"] for trial in trials] == ["0.5-1 s of talk.mp4", None]
