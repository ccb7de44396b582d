"""A person's markers cut only their own video."""

from pathlib import Path

import pytest

import rtau
from rtau.batch.manifest import read_manifest
from rtau.batch.rows import TrialRequest
from tests.batch.stimulus_logs.layouts import JSPSYCH

ANYONE = "time,label\n1,a"


def log_of(*subjects, header="participant"):
    return "\n".join([f"time,label,{header}", *(f"1,a,{subject}" for subject in subjects)])


def listed(video, subject, **own):
    return TrialRequest(video, Path(video), subject, own=own)


def videos(trials):
    return [trial.video for trial in trials]


@pytest.mark.parametrize(
    "header", ["subject", "Subject", "participant", "participant_id", "subject_id", "Participant ID"]
)
def test_each_usual_header_names_the_subject(cut, header):
    trials = cut(log_of("P2", header=header), "P1.mp4", "P2.mp4")
    assert [(trial.video, trial.subject) for trial in trials] == [("P2.mp4", "P2")]


def test_any_column_can_be_named_as_the_subject(cut):
    assert videos(cut(log_of("b7", header="PID"), "a5.mp4", "b7.mp4", subject_column="pid")) == ["b7.mp4"]


def test_a_manifests_participant_is_its_subject(tmp_path):
    (tmp_path / "study.csv").write_text("video,participant_id\na.mp4,sub-01")
    (trial,) = read_manifest(tmp_path / "study.csv")
    assert trial.subject == trial.own["participant_id"] == "sub-01"


@pytest.mark.parametrize("subject", ["1", "001", "1.0", "P01", "p1", "sub-01"])
@pytest.mark.parametrize(
    "pattern",
    [
        "{}.mp4",
        "0{}_face.mp4",
        "P0{}.mp4",
        "sub-0{}_task-x_video.mp4",
        "2024-01-01_participant_{}_take_1.mp4",
        "P{}/S1.mp4",
    ],
)
def test_a_number_finds_its_video_however_either_is_spelt(cut, subject, pattern):
    assert videos(cut(log_of(subject), *map(pattern.format, (11, 1, 2, 10)))) == [pattern.format(1)]


@pytest.mark.parametrize(
    ("subject", "video"),
    [
        ("1", "P02_take_1.mp4"),
        ("1", "2024-01-05.mp4"),
        ("1", "cam1.mp4"),
        ("P01", "S01.mp4"),
        ("P01", "C01.mp4"),
        ("ann", "joanne.mp4"),
    ],
)
def test_a_name_that_only_looks_alike_is_not_the_subjects(cut, notices, subject, video):
    assert videos(cut(log_of(subject, "Zoe"), video, "zoe_face.mp4")) == ["zoe_face.mp4"]
    assert subject in notices()["log-subject-without-video"]
    assert video in notices()["video-without-markers"]


def test_the_manifests_spelling_is_kept(cut):
    (trial,) = cut(log_of("1"), listed("a.mp4", "P01"), listed("b.mp4", "P02"))
    assert (trial.video, trial.subject) == ("a.mp4", "P01")


def test_a_manifest_may_give_a_subject_two_cameras(cut):
    assert videos(cut(log_of("1"), listed("a.mp4", "1"), listed("b.mp4", "1"))) == ["a.mp4", "b.mp4"]


def test_a_session_finds_its_own_video(cut):
    recordings = [listed("a.mp4", "1", session="1"), listed("b.mp4", "1", session="2")]
    assert videos(cut("time,label,Subject,Session\n1,a,1,002", *recordings)) == ["b.mp4"]


def test_a_bids_run_finds_its_own_video(cut):
    names = ["sub-01_task-x_run-1.mp4", "sub-01_task-x_run-2.mp4", "sub-01_task-y_run-2.mp4", "sub-02_task-x_run-2.mp4"]
    (trial,) = cut({"sub-01_task-x_run-02_events.tsv": ANYONE}, *names)
    assert (trial.video, trial.subject) == (names[1], "sub-01")


def test_a_bids_log_cuts_videos_that_name_nobody(cut, notices):
    assert videos(cut({"sub-01_events.tsv": ANYONE}, "front.mp4", "side.mp4")) == ["front.mp4", "side.mp4"]
    assert "log-subject-assumed" in notices()


@pytest.mark.parametrize("names", [("P01_log.csv", "P02_log.csv"), ("1.csv", "2.csv"), ("ann.csv", "bo.csv")])
def test_a_log_for_each_person_is_known_by_its_name(cut, names):
    trials = cut(dict(zip(names, ["time,label\n1,a", "time,label\n2,a"], strict=True)), "P02_bo.mp4", "P01_ann.mp4")
    assert [(trial.video, trial.marker) for trial in trials] == [("P01_ann.mp4", 1), ("P02_bo.mp4", 2)]


def test_one_log_whose_name_has_some_number_is_for_everyone(cut):
    assert videos(cut({"01_schedule.csv": ANYONE}, "01.mp4", "02.mp4")) == ["01.mp4", "02.mp4"]


def test_one_of_several_logs_that_names_nobody_is_pointed_out(cut, notices):
    assert len(cut({"all.csv": ANYONE, "log.csv": log_of("1")}, "P1.mp4", "P2.mp4")) == 3
    assert "all.csv" in notices()["log-for-everyone"]


def test_one_log_and_one_video_belong_together_but_another_id_is_pointed_out(cut, notices):
    assert videos(cut(log_of("539585"), "P02.mp4")) == ["P02.mp4"]
    assert "P02.mp4" in notices()["log-subject-assumed"]


def test_two_peoples_logs_do_not_share_the_one_video(cut):
    assert [trial.subject for trial in cut({"a.csv": log_of("1"), "b.csv": log_of("2")}, "P02.mp4")] == ["2"]


@pytest.mark.parametrize(
    ("log", "recordings", "facts"),
    [
        (log_of("1"), ["P01_rest.mp4", "P01_task.mp4"], "P01_rest.mp4, P01_task.mp4"),
        (log_of("1"), [listed("a.mp4", "P01"), listed("b.mp4", "S01")], "'P01', 'S01'"),
        (log_of("P01", "S01"), ["01.mp4", "02.mp4"], "'S01' and 'P01'.*01.mp4"),
        (log_of("7"), ["ann.mp4", "bo.mp4"], "'7'.*'ann.mp4', 'bo.mp4'.*--manifest"),
    ],
)
def test_a_pairing_that_would_be_a_guess_is_refused(cut, log, recordings, facts):
    with pytest.raises(rtau.InputError, match=facts):
        cut(log, *recordings)


def test_a_programs_log_that_names_nobody_does_not_cut_everyone(cut):
    with pytest.raises(rtau.InputError, match="--subject-column"):
        cut({"data.csv": JSPSYCH.text.replace("subject_id", "code")}, "1.mp4", "2.mp4", **JSPSYCH.options)


def test_a_long_log_for_very_many_videos_is_refused(cut):
    with pytest.raises(rtau.InputError, match="100,000"):
        cut("time,label" + "\n1,a" * 400, *(f"{number}.mp4" for number in range(300)))
