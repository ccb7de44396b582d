"""What a run does with the files that it finds in its folder."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

import rtau
from rtau.batch.jobs import BatchOptions
from rtau.batch.plan import StudyRequest, plan_inputs, plan_study
from rtau.batch.run import run
from rtau.batch.work import in_this_process
from rtau.estimator.settings import Settings
from rtau.files.provenance import Objection
from rtau.study.trial_table import TrialTable
from tests.batch.studies import counts, left_out, manifest, notice_codes, sidecar, summary

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("own", ["P01.csv", "summary.csv", "P01.events.csv", "P01.events.eaf"])
def test_a_users_own_file_is_named_and_nothing_is_written_unless_they_ask(process, put, file_states, own):
    put("study/P00.mp4", "study/P01.mp4")
    Path("study", own).write_text("mine")
    before = file_states(".")
    arguments = ["study", "-o", "study", "--events", "--elan"]
    assert str(Path("study", own)) in process(*arguments, status=1).stderr
    assert file_states(".") == before
    process(*arguments, "--overwrite")
    assert Path("study", own).read_text() != "mine"


@pytest.mark.parametrize("edited", ["trials/P1_a.csv", "summary.csv", "combined.csv", "events.csv"])
def test_a_file_that_was_edited_is_kept_unless_the_user_asks(process, put, edited):
    put("a.mp4")
    process(*manifest("a.mp4,P1"))
    path = Path("out", edited)
    made = path.read_bytes()
    path.write_bytes(made.replace(b"face_id", b"Face_ID"))
    assert str(path) in process(*manifest("a.mp4,P1"), status=1).stderr
    assert b"Face_ID" in path.read_bytes()
    process(*manifest("a.mp4,P1"), "--overwrite")
    assert path.read_bytes() == made


def test_another_video_of_the_same_name_does_not_take_the_table(process, put, brief):
    put("A/task.mp4")
    put("B/task.mp4", source=brief)
    process("A/task.mp4", "-o", "out/")
    assert "task.csv" in process("B/task.mp4", "-o", "out/", status=1).stderr
    assert summary("video", "frames") == [["A/task.mp4", 2]]
    process("B/task.mp4", "-o", "out/", "--overwrite")
    assert summary("video", "frames") == [["B/task.mp4", 9]]


@pytest.mark.parametrize("condition", ["calm", "relabelled"])
def test_a_trial_whose_video_was_recorded_over_is_refused(process, put, takes, file_states, condition):
    put("a.mp4", source=takes[0])
    process(*manifest("a.mp4,P1,calm"))
    before = file_states("out")
    put("a.mp4", source=takes[1])
    assert "P1_calm_a.csv" in process(*manifest(f"a.mp4,P1,{condition}"), status=1).stderr
    assert file_states("out") == before


@pytest.mark.parametrize("out", ["study", "folder/", "table.csv"])
def test_a_video_that_was_moved_and_then_recorded_over_is_refused(process, put, takes, file_states, out):
    def arguments(video):
        return manifest(f"{video},P1", out=out) if out == "study" else (video, "-o", out, "--events")

    put("a.mp4", source=takes[0])
    process(*arguments("a.mp4"))
    Path("raw").mkdir()
    Path("a.mp4").rename("raw/a.mp4")
    process(*arguments("raw/a.mp4"))
    put("raw/a.mp4", source=takes[1])
    before = file_states(".", "*.json")
    assert Objection.RECORDED_OVER in process(*arguments("raw/a.mp4"), status=1).stderr
    assert file_states(".", "*.json") == before


def test_a_plain_summary_covers_every_table_in_the_folder(process, put):
    put("a.mp4", "b.mp4", "c.mp4", "d.mp4")
    Path("bad.mp4").touch()
    process("a.mp4", "bad.mp4", "-o", "out", status=1)
    rtau.process("b.mp4", outputs=[rtau.TableOutput("out/more/mine.jsonl")])

    def with_another_run_meanwhile(jobs, progress):
        process("d.mp4", "-o", "out/")
        yield from in_this_process(jobs, progress)

    run(plan_inputs(["c.mp4"], "out/", BatchOptions(Settings.of())), with_another_run_meanwhile, print)
    tables = dict(summary("video", "table"))
    assert tables == {"a.mp4": "a.csv", "b.mp4": "more/mine.jsonl", "bad.mp4": "", "c.mp4": "c.csv", "d.mp4": "d.csv"}


def test_an_input_that_failed_is_listed_until_it_is_deleted(process, put):
    put("in/a.mp4")
    Path("in/bad.mp4").touch()
    process("in", "-o", "out", status=1)
    Path("in/bad.mp4").unlink()
    process("in", "-o", "out")
    assert summary("video") == [["in/a.mp4"]]


def test_a_renamed_video_counts_once(process, put):
    put("in/a.mp4")
    process("in", "-o", "out")
    Path("in/a.mp4").rename("in/b.mp4")
    for _ in range(2):
        assert " 1 table" in process("in", "-o", "out").stdout
        assert summary("video", "notes") == [["in/b.mp4", ""]]
    assert left_out() == ["a.csv"]
    assert len(rtau.Study.load("out").trials) == 1


def loaded(folder="out"):
    """The table of each trial that `Study.load` finds, with the codes of its notices."""
    trials = rtau.Study.load(folder).listing
    return {trial.table.name: [notice.code for notice in trial.notices] for trial in trials}


@pytest.mark.parametrize("first_out", ["out/", "out/a.csv"])
def test_a_renamed_video_that_is_run_into_one_table_counts_once(process, put, first_out):
    put("a.mp4")
    process("a.mp4", "-o", first_out)
    Path("a.mp4").rename("b.mp4")
    process("b.mp4", "-o", "out/b.csv")
    assert loaded() == {"b.csv": []}


def test_a_video_that_is_run_into_one_table_of_another_format_counts_once(process, put):
    put("a.mp4")
    process("a.mp4", "-o", "out/")
    process("a.mp4", "-o", "out/a.jsonl")
    assert loaded() == {"a.jsonl": []}


def test_a_video_that_was_deleted_since_the_last_run_is_noted_on_loading(process, put, takes):
    put("a.mp4", source=takes[0])
    put("b.mp4", source=takes[1])
    process("a.mp4", "-o", "out/")
    process("b.mp4", "-o", "out/b.csv")
    Path("a.mp4").unlink()
    Path("b.mp4").unlink()
    assert loaded() == {"a.csv": ["video-missing"], "b.csv": ["video-missing"]}


def test_a_table_that_followed_its_renamed_video_does_not_miss_it(process, put):
    put("a.mp4")
    process("a.mp4", "-o", "out/")
    Path("a.mp4").rename("b.mp4")
    process("b.mp4", "-o", "out/a.csv")
    assert loaded() == {"a.csv": []}


def test_a_table_that_was_replaced_by_another_videos_takes_its_name(process, put, takes):
    put("a.mp4", source=takes[0])
    put("b.mp4", source=takes[1])
    process("a.mp4", "-o", "out/")
    process("b.mp4", "-o", "out/a.csv", "--overwrite")
    assert rtau.Study.load("out").trials["video"].tolist() == ["b.mp4"]


def stopped(jobs, progress):
    raise KeyboardInterrupt


def test_a_stopped_rerun_of_a_study_leaves_no_file_that_passes_for_finished(process, put):
    put("a.mp4")
    process(*manifest("a.mp4,P1"))
    plan = plan_study(StudyRequest(["study.csv"]), "out", BatchOptions(Settings.of()), format="jsonl")
    with pytest.raises(KeyboardInterrupt):
        run(plan, stopped, print)
    assert [sidecar(f"out/{name}.csv")["finished"] for name in ("summary", "combined", "events")] == [False] * 3


def test_a_stopped_rerun_of_a_plain_folder_leaves_its_summary_unfinished(process, put):
    put("a.mp4", "b.mp4")
    process("a.mp4", "-o", "out/")
    with pytest.raises(KeyboardInterrupt):
        run(plan_inputs(["b.mp4"], "out/", BatchOptions(Settings.of())), stopped, print)
    assert not sidecar("out/summary.csv")["finished"]


def test_a_deleted_video_keeps_its_row_with_a_note_even_beside_a_copy_of_it(process, put):
    put("in/a.mp4", "in/b.mp4")
    process("in", "-o", "out")
    Path("in/b.mp4").unlink()
    process("in", "-o", "out")
    assert summary("video", "usable") == [["in/a.mp4", True], ["in/b.mp4", True]]
    assert notice_codes() == [[], ["video-missing"]]


def test_the_note_goes_when_the_video_is_back(process, put):
    put("a.mp4", "b.mp4")
    process("a.mp4", "b.mp4", "-o", "out")
    Path("b.mp4").unlink()
    process("a.mp4", "-o", "out")
    put("b.mp4")
    process("a.mp4", "-o", "out")
    assert notice_codes() == [[], []]


def test_a_video_counts_once_after_a_change_of_format(process, put):
    put("in/a.mp4")
    process("in", "-o", "out")
    process("in", "-o", "out", "--format", "jsonl")
    assert summary("table") == [["a.jsonl"]]
    assert left_out() == ["a.csv"]


def test_a_table_with_other_settings_than_most_gets_a_note(process, put):
    put("a.mp4", "b.mp4", "c.mp4")
    process("a.mp4", "b.mp4", "-o", "out")
    process("c.mp4", "-o", "out", "--smooth", 0)
    notes = dict(summary("video", "notes"))
    assert "smooth_ms" in notes["c.mp4"]
    assert notes["a.mp4"] == notes["b.mp4"] == ""


def test_a_relabelled_trial_takes_its_files_along(process, put):
    put("a.mp4")
    process(*manifest("a.mp4,P1,calm"), "--elan")
    names = [path.name for path in sorted(Path("out/trials").iterdir())]
    assert counts(process(*manifest("a.mp4,P1,rest"))) == [0, 1, 0]
    assert [path.name for path in sorted(Path("out/trials").iterdir())] == [n.replace("calm", "rest") for n in names]


def test_a_trial_whose_video_was_renamed_keeps_its_table(process, put):
    put("a.mp4")
    process(*manifest("a.mp4,P1"))
    Path("a.mp4").rename("b.mp4")
    assert counts(process(*manifest("b.mp4,P1"))) == [0, 1, 0]
    assert summary("table") == [["trials/P1_b.csv"]]
    assert left_out() == []


def test_two_subjects_that_were_mixed_up_swap_their_tables(process, put, takes):
    put("x/talk.mp4", source=takes[0])
    put("y/talk.mp4", source=takes[1])
    process(*manifest("x/talk.mp4,P1", "y/talk.mp4,P2"))
    first = Path("out/trials/P1_talk.csv").read_text()
    assert counts(process(*manifest("x/talk.mp4,P2", "y/talk.mp4,P1"))) == [0, 2, 0]
    assert Path("out/trials/P2_talk.csv").read_text() == first
    assert left_out() == []


def test_a_row_that_gets_another_video_of_the_same_name_sets_the_old_table_aside(process, put, takes):
    put("x/talk.mp4", source=takes[0])
    put("y/talk.mp4", source=takes[1])
    process(*manifest("x/talk.mp4,P1"))
    first = Path("out/trials/P1_talk.csv").read_text()
    process(*manifest("y/talk.mp4,P1"))
    assert Path("out/trials/P1_talk.old-1.csv").read_text() == first
    assert Path("out/trials/P1_talk.csv").read_text() != first


def test_a_relabelled_trial_does_not_move_over_a_users_file(process, put):
    put("a.mp4")
    process(*manifest("a.mp4,P1,calm"))
    Path("out/trials/P1_rest_a.csv").write_text("mine")
    assert "P1_rest_a.csv" in process(*manifest("a.mp4,P1,rest"), status=1).stderr
    assert Path("out/trials/P1_rest_a.csv").read_text() == "mine"


def test_a_trial_that_now_fails_leaves_the_study_as_in_a_fresh_run(process, put, grin):
    put("a.mp4", source=grin)
    process(*manifest("a.mp4,P1,0-0.5", header="video,subject,neutral"))
    process(*manifest("a.mp4,P1,1.5-2", header="video,subject,neutral"), status=1)
    assert summary("status", "table") == [["failed", ""]]
    assert left_out() == ["P1_a.csv"]


class TestWhileTheVideosAreAway:
    ROWS = ("disk/a.mp4,P1", "disk/b.mp4,P2")

    @pytest.fixture(autouse=True)
    def unplugged(self, process, put):
        put("disk/a.mp4", "disk/b.mp4")
        process(*manifest(*self.ROWS))
        process("disk", "-o", "plain")
        self.combined = Path("out/combined.csv").read_text()
        Path("disk").rename("unplugged")

    def test_a_study_keeps_its_rows_and_notes_why(self, process):
        assert "a.mp4" in process(*manifest(*self.ROWS), status=1).stderr
        assert Path("out/combined.csv").read_text() == self.combined
        assert notice_codes() == [["video-missing"]] * 2

    def test_a_plain_folder_keeps_its_rows(self, process):
        process("disk", "-o", "plain", status=1)
        assert pd.read_csv("plain/summary.csv")["frames"].sum() == 4

    def test_tables_of_other_settings_than_those_asked_for_are_noted(self, process):
        process(*manifest(*self.ROWS), "--smooth", 10, status=1)
        assert notice_codes() == [["video-missing", "table-outdated"]] * 2

    def test_trials_can_be_relabelled(self, process):
        process(*manifest("disk/a.mp4,P2", "disk/b.mp4,P1"), status=1)
        assert summary("table", "frames") == [["trials/P2_a.csv", 2], ["trials/P1_b.csv", 2]]

    def test_a_change_of_format_keeps_the_rows(self, process):
        process(*manifest(*self.ROWS), "--format", "jsonl", status=1)
        assert summary("frames") == [[2], [2]]
        assert len(pd.read_json("out/combined.jsonl", lines=True)) == 4

    def test_videos_that_moved_before_they_went_away_are_still_known(self, process):
        moved = manifest("unplugged/a.mp4,P1", "unplugged/b.mp4,P2")
        assert counts(process(*moved)) == [0, 2, 0]
        shutil.rmtree("unplugged")
        process(*moved, status=1)
        assert notice_codes() == [["video-missing"]] * 2

    def test_a_combined_table_that_holds_the_only_rows_is_not_replaced(self, process):
        shutil.rmtree("out/trials")
        assert "combined.csv" in process(*manifest(*self.ROWS), status=1).stderr
        assert Path("out/combined.csv").read_text() == self.combined


@pytest.mark.parametrize("is_study", [True, False])
def test_a_rerun_with_nothing_to_do_reads_no_table_and_still_tells_of_the_notes(
    process, put, faceless, file_states, monkeypatch, is_study
):
    put("in/a.mp4")
    put("in/b.mp4", source=faceless)
    arguments = manifest("in/a.mp4,P1", "in/b.mp4,P2") if is_study else ("in", "-o", "out")
    first = process(*arguments)
    before = file_states("out", "*.csv*")
    monkeypatch.delattr(TrialTable, "read")
    again = process(*arguments)
    assert counts(again) == [0, 2, 0]
    assert again.stdout.splitlines()[0] == first.stdout.splitlines()[-2]
    assert file_states("out", "*.csv*") == before


def test_a_rerun_sums_up_again_if_only_a_label_or_the_baseline_has_changed(process, put):
    put("a.mp4")
    header = "video,subject,condition,site"
    process(*manifest("a.mp4,P1,calm,Leeds", header=header))
    arguments = manifest("a.mp4,P1,calm,York", header=header)
    assert counts(process(*arguments)) == [0, 1, 0]
    assert summary("site") == [["York"]]
    process(*arguments, "--baseline", "calm")
    assert summary("AU12_change") == [[0]]


def test_a_rerun_sums_up_again_if_a_loose_table_has_changed_or_the_summary_is_gone(process, put):
    put("a.mp4")
    Path("out").mkdir()
    for intensity in (1, 3):
        Path("out/other.csv").write_text(f"frame,timestamp,confidence,success,AU12_r\n1,0,1,1,{intensity}\n")
        process("a.mp4", "-o", "out/")
        assert summary("AU12_mean")[1] == [intensity]
    Path("out/summary.csv").unlink()
    process("a.mp4", "-o", "out/")
    assert summary("AU12_mean")[1] == [3]
