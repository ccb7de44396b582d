"""A results folder holds one study."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

from rtau.files.output_lock import lock_folder
from tests.batch.studies import counts, left_out, manifest, summary

pytestmark = pytest.mark.slow

LOG_RUN = ("--before", 0, "--after", 0.5, "-o", "out")


@pytest.fixture(autouse=True)
def videos(put, takes):
    for name, take in zip(("a.mp4", "b.mp4", "c.mp4"), takes, strict=True):
        put(name, source=take)


@pytest.mark.parametrize("rows", [["c.mp4,P3"], ["a.mp4,P1", "c.mp4,P3"]], ids=["no shared row", "one shared row"])
def test_another_manifest_is_refused_with_the_ways_to_go_on(process, file_states, rows):
    process(*manifest("a.mp4,P1", "b.mp4,P2"))
    before = file_states("out")
    refusal = process(*manifest(*rows, name="other.csv"), status=1).stderr
    assert all(fact in refusal for fact in ("study.csv", "--manifest", "--overwrite"))
    assert file_states("out") == before


def test_manifests_that_are_given_together_are_one_study_in_that_order(process):
    process(*manifest("a.mp4,P1", "b.mp4,P2"))
    result = process(*manifest("c.mp4,P3", name="more.csv"), "--manifest", "study.csv")
    assert counts(result) == [1, 2, 0]
    assert summary("trial", "subject") == [[1, "P3"], [2, "P1"], [3, "P2"]]


def test_leaving_one_of_two_manifests_out_is_refused(process):
    first = manifest("a.mp4,P1")
    process(*first, *manifest("c.mp4,P3", name="more.csv"))
    assert "more.csv" in process(*first, status=1).stderr


def test_a_manifest_that_is_named_twice_counts_once(process):
    process(*manifest("a.mp4,P1"), "--manifest", "./study.csv")
    assert summary("subject") == [["P1"]]


def test_videos_of_one_name_beside_two_manifests_keep_apart(process, put, takes):
    put("leeds/talk.mp4", source=takes[0])
    put("york/talk.mp4", source=takes[1])
    process(*manifest("talk.mp4", name="leeds/study.csv"), *manifest("talk.mp4", name="york/study.csv"))
    assert summary("video") == [["leeds/talk.mp4"], ["york/talk.mp4"]]


def test_a_subject_is_spelt_one_way_across_manifests(process):
    refusal = process(*manifest("a.mp4,P1"), *manifest("b.mp4,p1", name="more.csv"), status=1).stderr
    assert "more.csv line 2" in refusal
    assert "study.csv line 2" in refusal


def test_overwrite_replaces_the_study_and_keeps_its_tables(process):
    process(*manifest("a.mp4,P1", "b.mp4,P2"))
    process(*manifest("c.mp4,P3", name="other.csv"), "--overwrite")
    assert summary("subject") == [["P3"]]
    assert left_out() == ["P1_a.csv", "P2_b.csv"]


def test_a_removed_row_leaves_the_study_but_its_table_stays_and_is_counted(process):
    process(*manifest("a.mp4,P1", "b.mp4,P2"))
    result = process(*manifest("a.mp4,P1"))
    assert summary("subject") == [["P1"]]
    assert set(pd.read_csv("out/combined.csv")["subject"]) == {"P1"}
    assert Path("out/trials/P2_b.csv").exists()
    assert " 1 table" in result.stdout


def test_a_renamed_manifest_is_the_same_study(process):
    process(*manifest("a.mp4,P1"))
    Path("study.csv").rename("final.csv")
    assert counts(process("--manifest", "final.csv", "-o", "out")) == [0, 1, 0]


@pytest.mark.parametrize("carry", [shutil.move, shutil.copytree])
def test_a_study_that_was_carried_elsewhere_whole_and_then_edited_reruns(process, put, carry):
    put("here/a.mp4", "here/b.mp4")
    process(*manifest("a.mp4,P1", name="here/study.csv", out="here/out"))
    Path("there").mkdir()
    carry("here", "there/deeper", copy_function=shutil.copy)  # which does not keep the files' times
    arguments = manifest("a.mp4,P1", "b.mp4,P2", name="there/deeper/study.csv", out="there/deeper/out")
    assert counts(process(*arguments)) == [1, 1, 0]


def test_results_that_were_moved_away_from_their_manifest_rerun(process):
    process(*manifest("a.mp4,P1"))
    Path("archive").mkdir()
    Path("out").rename("archive/out")
    assert counts(process("--manifest", "study.csv", "-o", "archive/out")) == [0, 1, 0]


def test_two_logs_that_share_a_time_each_keep_their_trial(process):
    Path("jokes.csv").write_text("time,label\n0.5,joke\n")
    Path("sounds.csv").write_text("time,label\n0.5,beep\n")
    process("a.mp4", "--markers", "jokes.csv", *LOG_RUN)
    assert "jokes.csv" in process("a.mp4", "--markers", "sounds.csv", *LOG_RUN, status=1).stderr
    result = process("a.mp4", "--markers", "sounds.csv", "--markers", "jokes.csv", *LOG_RUN)
    assert counts(result) == [1, 1, 0]
    assert summary("condition", "table") == [["beep", "trials/beep_a_0.5.csv"], ["joke", "trials/joke_a_0.5.csv"]]


def test_the_same_log_without_one_of_its_videos_is_refused_unless_that_is_gone(process):
    Path("log.csv").write_text("time,label\n0.5,joke\n")
    process("a.mp4", "--markers", "log.csv", *LOG_RUN)
    assert "a.mp4" in process("b.mp4", "--markers", "log.csv", *LOG_RUN, status=1).stderr
    Path("a.mp4").unlink()
    process("b.mp4", "--markers", "log.csv", *LOG_RUN)
    assert summary("video") == [["b.mp4"]]


def test_plain_inputs_into_a_study_are_refused(process):
    process(*manifest("a.mp4,P1"))
    assert "--overwrite" in process("b.mp4", "-o", "out", status=1).stderr
    assert not Path("out/b.csv").exists()


def test_plain_inputs_that_replace_a_study_leave_no_combined_table_behind(process):
    process(*manifest("a.mp4,P1"))
    process("b.mp4", "-o", "out", "--overwrite")
    assert summary("video") == [["b.mp4"]]
    assert sorted(path.name for path in Path("out").glob("*.csv")) == ["b.csv", "summary.csv"]


def test_a_study_into_a_plain_folder_is_refused(process):
    process("b.mp4", "-o", "out/")
    assert "--overwrite" in process(*manifest("a.mp4,P1"), status=1).stderr


def test_a_study_in_which_nothing_was_made_gives_way(process):
    process(*manifest("typo.mp4,P1"), status=1)
    process(*manifest("a.mp4,P1", name="other.csv"))
    assert summary("video") == [["a.mp4"]]


def test_a_study_that_another_run_is_writing_is_refused(process):
    with lock_folder("out"):
        process(*manifest("a.mp4,P1"), status=1)
    assert not list(Path("out").iterdir())


def test_a_damaged_index_is_named_and_once_it_is_deleted_no_table_is_made_again(process):
    process(*manifest("a.mp4,P1"))
    Path("out/rtau-index.json").write_text("{")
    assert "rtau-index.json" in process(*manifest("a.mp4,P1"), status=1).stderr
    Path("out/rtau-index.json").unlink()
    assert counts(process(*manifest("a.mp4,P1"))) == [0, 1, 0]
