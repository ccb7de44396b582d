"""A person's markers cut only their own video."""

from pathlib import Path

import pytest

import rtau
from rtau.batch.manifest import read_manifest
from rtau.batch.rows import TrialRequest
from rtau.batch.stimulus_logs.columns import ColumnError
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


@pytest.mark.parametrize(
    ("header", "cells", "recordings"),
    [
        ("subj", ["P01", "P02"], ["P01.mp4", "P02.mp4"]),
        ("subj", ["P01", "P02"], ["P01.mp4"]),
        ("subject_nr", ["1", "2"], ["P01.mp4", "P02.mp4"]),
        ("code", ["P01"], ["P01.mp4", "P02.mp4"]),
        ("code", ["101", "102"], ["101.mp4", "102.mp4"]),
        ("viewer", ["ann", "bo"], ["ann_face.mp4", "bo_face.mp4"]),
        ("viewer", ["C1", "C2"], [listed("a.mp4", "C1"), listed("b.mp4", "C2")]),
    ],
)
def test_an_unknown_column_that_names_the_people_is_refused_and_offered(cut, header, cells, recordings):
    log = log_of(*cells, header=header)
    with pytest.raises(ColumnError) as refusal:
        cut(log, *recordings)
    assert refusal.value.candidates == {"--subject-column": [header]}
    assert len(cut(log, *recordings, subject_column=header)) == min(len(cells), len(recordings))


@pytest.mark.parametrize(
    ("header", "cells"),
    [("trial", ["1", "2"]), ("rating", ["01", "02"]), ("task", ["faces", "words"]), ("rt", ["101", "350", "420"])],
)
def test_a_column_that_fits_by_chance_leaves_the_log_for_everyone(cut, header, cells):
    assert len(cut(log_of(*cells, header=header), "P01_faces.mp4", "P02_faces.mp4", "P101.mp4")) == 3 * len(cells)


@pytest.mark.parametrize(
    "logs", [{"P07.csv": ANYONE}, {"S07.csv": ANYONE}, log_of("P01", header="subj"), log_of("P01", header="subject")]
)
def test_the_user_can_say_that_a_log_is_for_everyone(cut, logs):
    assert videos(cut(logs, "P01.mp4", "S02.mp4", subject_column="none")) == ["P01.mp4", "S02.mp4"]


@pytest.mark.parametrize(
    ("names", "recordings"),
    [
        (["P07.csv"], ["P01.mp4", "P02.mp4"]),
        (["subject7_log.csv"], [listed("a.mp4", "1"), listed("b.mp4", "2")]),
        (["P07.csv", "P08.csv"], ["ann.mp4", "bo.mp4"]),
        (["S07.csv"], ["S01.mp4", "S02.mp4"]),
        (["1.csv"], ["P01.mp4", "P02.mp4"]),
        (["ann.csv"], ["ann.mp4", "bo.mp4"]),
    ],
)
def test_a_log_that_is_named_after_one_person_does_not_cut_the_others(cut, names, recordings):
    with pytest.raises(rtau.InputError, match=f"{names[0]}.*--subject-column none"):
        cut(dict.fromkeys(names, ANYONE), *recordings)


def test_the_log_of_a_person_without_a_video_cuts_nobodys(cut):
    trials = cut(dict.fromkeys(["ann.csv", "cy.csv"], ANYONE), "ann.mp4", "bo.mp4")
    assert [(trial.video, trial.subject) for trial in trials] == [("ann.mp4", "ann")]


@pytest.mark.parametrize("name", ["block1.csv", "run2.csv", "S1.csv", "faces.csv"])
def test_a_log_that_is_named_after_a_part_of_the_experiment_is_for_everyone(cut, name):
    assert len(cut({name: ANYONE}, "P01_faces.mp4", "P02_faces.mp4")) == 2


TWO_SESSIONS = "time,label,participant,session\n1,a,P1,1\n2,b,P1,2"
TWO_BIDS_SESSIONS = {"sub-1_ses-1_events.tsv": ANYONE, "sub-1_ses-2_events.tsv": "time,label\n2,b"}
TWO_SESSIONS_FOR_EVERYONE = "time,label,session\n1,a,1\n2,b,2"


@pytest.mark.parametrize("logs", [TWO_SESSIONS, TWO_BIDS_SESSIONS, TWO_SESSIONS_FOR_EVERYONE])
def test_two_sessions_do_not_both_cut_both_videos(cut, logs):
    with pytest.raises(rtau.InputError, match=r"a\.mp4.*--manifest.*session"):
        cut(logs, listed("a.mp4", "P1"), listed("b.mp4", "P1"))


@pytest.mark.parametrize("logs", [TWO_SESSIONS, TWO_BIDS_SESSIONS, TWO_SESSIONS_FOR_EVERYONE])
def test_a_manifests_sessions_part_those_of_the_logs(cut, logs):
    trials = cut(logs, listed("a.mp4", "P1", session="1"), listed("b.mp4", "P1", session="2"))
    assert [(trial.video, trial.marker) for trial in trials] == [("a.mp4", 1), ("b.mp4", 2)]


def test_a_plain_log_may_have_two_sessions_in_a_persons_only_video(cut):
    assert videos(cut(TWO_SESSIONS, "P1.mp4", "P2.mp4")) == ["P1.mp4", "P1.mp4"]


@pytest.mark.parametrize("first_time", ["1", ""])
def test_a_participant_who_is_named_only_on_their_first_row_is_refused(cut, first_time):
    with pytest.raises(rtau.InputError, match="line 3"):
        cut(f"time,label,participant\n{first_time},a,P1\n2,b,\n{first_time},a,P2\n2,b,", "P1.mp4", "P2.mp4")


def test_a_blank_under_subject_is_for_everyone(cut):
    assert videos(cut(log_of("P2", "", header="subject"), "P1.mp4", "P2.mp4")) == ["P2.mp4", "P1.mp4", "P2.mp4"]
