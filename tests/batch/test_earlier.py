"""What a run does with the files that it finds in its folder."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

import rtau
from rtau.batch.jobs import BatchOptions
from rtau.batch.plan import plan_inputs
from rtau.batch.run import run
from rtau.batch.work import in_this_process
from rtau.estimator.settings import Settings

DATA = Path(__file__).parents[1] / "data"


def study(*rows, name="study.csv"):
    Path(name).write_text("\n".join(["video,subject,condition,start,end", *rows]))
    return "--manifest", name, "-o", "out"


def summary(*columns):
    return pd.read_csv("out/summary.csv", keep_default_na=False)[list(columns)].to_numpy().tolist()


@pytest.mark.parametrize("own", ["P01.csv", "summary.csv", "P01.events.csv", "P01.events.eaf"])
def test_a_users_own_file_is_named_and_nothing_is_written_unless_they_ask(process, put, stamps, own):
    put("study/P00.mp4", "study/P01.mp4")
    Path("study", own).write_text("mine")
    before, arguments = stamps("."), ["study", "-o", "study", "--events", "--elan"]
    assert f"{Path('study', own)} exists already" in process(*arguments, status=1).stderr
    assert stamps(".") == before
    process(*arguments, "--overwrite")
    assert Path("study", own).read_text() != "mine"


@pytest.mark.parametrize("edited", ["trials/P1_a.csv", "summary.csv", "combined.csv", "events.csv"])
def test_a_file_that_was_edited_is_kept(process, put, edited):
    put("a.mp4")
    process(*study("a.mp4,P1,,,"))
    path = Path("out", edited)
    made = path.read_bytes()
    path.write_bytes(made.replace(b"face_id", b"Face_ID"))
    assert f"{path} was changed after rtau made it" in process(*study("a.mp4,P1,,,"), status=1).stderr
    assert b"Face_ID" in path.read_bytes()
    process(*study("a.mp4,P1,,,"), "--overwrite")
    assert path.read_bytes() == made


def test_a_summary_that_is_locked_costs_no_other_file(process, put, monkeypatch):
    def replace(draft, target, unlocked=Path.replace):
        if Path(target).name == "summary.csv":
            raise PermissionError(13, "it is open in another program")
        return unlocked(draft, target)

    put("a.mp4")
    monkeypatch.setattr(Path, "replace", replace)
    assert "summary.kept-1.csv" in process(*study("a.mp4,P1,,,"), status=1).stderr
    assert len(pd.read_csv("out/combined.csv")) == 2


def test_another_video_of_the_same_name_does_not_take_the_table(process, put, brief):
    put("A/task.mp4")
    put("B/task.mp4", source=brief)
    process("A/task.mp4", "-o", "out/")
    assert "was made from another input" in process("B/task.mp4", "-o", "out/", status=1).stderr
    assert summary("video", "frames") == [["A/task.mp4", 2]]
    process("B/task.mp4", "-o", "out/", "--overwrite")
    assert summary("video", "frames") == [["B/task.mp4", 9]]


def test_the_summary_covers_every_table_in_the_folder(process, put):
    put("a.mp4", "b.mp4", "c.mp4", "d.mp4")
    Path("bad.mp4").touch()
    process("a.mp4", "bad.mp4", "-o", "out", status=1)
    rtau.process("b.mp4", outputs=[rtau.TableOutput("out/more/mine.jsonl")])

    def with_another_meanwhile(jobs, ticks):
        process("d.mp4", "-o", "out/")
        yield from in_this_process(jobs, ticks)

    run(plan_inputs(["c.mp4"], "out/", BatchOptions(Settings.of()), None), with_another_meanwhile, print)
    found = dict(summary("video", "table"))
    assert found == {"a.mp4": "a.csv", "b.mp4": "more/mine.jsonl", "bad.mp4": "", "c.mp4": "c.csv", "d.mp4": "d.csv"}


def test_a_second_manifest_joins_the_study_and_a_dropped_row_leaves_it(process, put):
    put("a.mp4", "b.mp4", "c.mp4")
    process(*study("a.mp4,P1,,,", "b.mp4,P2,,,"))
    process(*study("c.mp4,P3,,,", name="more.csv"))
    assert summary("trial", "subject", "status") == [[1, "P3", "ok"], [2, "P1", "ok"], [3, "P2", "ok"]]
    process(*study("a.mp4,P1,,,"))
    assert summary("trial", "subject", "status") == [[1, "P1", "ok"], [2, "P3", "ok"], [3, "P2", "unlisted"]]
    assert pd.read_csv("out/combined.csv")["subject"].unique().tolist() == ["P1", "P3"]
    process("b.mp4", "-o", "out")
    assert summary("subject", "status") == [["P1", "ok"], ["P3", "ok"], ["", "unlisted"], ["P2", "unlisted"]]


def test_a_trial_with_new_labels_or_times_leaves_no_second_table(process, put):
    put("a.mp4")
    process(*study("a.mp4,P1,calm,0,0.02"))
    assert "1 up to date" in process(*study("a.mp4,P1,rest,0,0.02")).stdout
    assert "1 processed" in process(*study("a.mp4,P1,rest,0,0.05")).stdout
    assert summary("table", "frames") == [["trials/P1_rest_a_0-0.05.csv", 2]]
    assert len(list(Path("out/trials").iterdir())) == 4


def test_a_run_while_the_videos_are_away_loses_nothing(process, put):
    put("disk/a.mp4", "disk/b.mp4")
    arguments = study("disk/a.mp4,P1,,,", "disk/b.mp4,P2,,,")
    process(*arguments)
    process("disk", "-o", "plain")
    before = {path: path.read_bytes() for path in Path().glob("*/*.csv")}
    Path("disk").rename("unplugged")
    assert "a.mp4 does not exist" in process(*arguments, status=1).stderr
    assert {path: path.read_bytes() for path in before} == before
    process("disk", "-o", "plain", status=1)
    assert pd.read_csv("plain/summary.csv")["frames"].sum() == 4
    process(*arguments, "--smooth", 10, status=1)
    assert all("earlier run with other settings" in notes for notes in rtau.Study.load("out").trials["notes"])
    shutil.rmtree("out/trials")
    assert "holds the only rows of" in process(*arguments, status=1).stderr
    assert Path("out/combined.csv").read_bytes() == before[Path("out/combined.csv")]


def test_a_study_of_the_first_release_is_taken_over_with_or_without_its_videos(process, put):
    shutil.copytree(DATA / "study_v1", "out")
    for sidecar in Path("out").rglob("*.json"):  # a checkout does not keep the order in which they were written
        sidecar.touch()
    rows = "p1/talk.mp4,007,calm,10,11.4", "p1/talk.mp4,007,joke,13.5,15", "talk.mp4,P02,calm,1.5,4"
    process(*study(*rows), status=1)
    assert summary("frames", "status") == [[5, "ok"], [5, "ok"], [8, "ok"]]
    assert Path("out/combined.csv").read_text() == (DATA / "study_v1/combined.csv").read_text()
    put("talk.mp4", source=rtau.assets.SAMPLE_CLIP)
    assert "1 processed" in process(*study(*rows), status=1).stdout
    assert not Path("out/trials/p1").exists()
