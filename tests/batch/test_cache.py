"""Which tables a rerun makes again."""

import json
import os
from dataclasses import replace
from pathlib import Path

import cv2
import pytest

import rtau
from rtau.tables.derived_files import outdated
from tests.batch.studies import counts, manifest, sidecar, summary

pytestmark = pytest.mark.slow

DERIVED_FILES = ("a.events.csv", "a.events.eaf", "a.annotated.mp4")


def spoil_job_record():
    Path("a.csv.meta.json").write_text(json.dumps({**sidecar("a.csv"), "job": []}))


def change_model():
    replace(rtau.Model.load(), card={"another": 1}).save("model.npz", overwrite=True)


def let_video_grow():
    with Path("a.mp4").open("ab") as video:
        video.write(b"\0\0\0\x08free")


def test_a_rerun_skips_a_finished_table_and_writes_the_same_summary(process, put, file_states):
    put("in/a.mp4")
    process("in", "-o", "out", "--events")
    before = file_states("out", "a.*")
    first_summary = Path("out/summary.csv").read_text()
    assert counts(process("in", "-o", "out")) == [0, 1, 0]
    assert file_states("out", "a.*") == before
    assert Path("out/summary.csv").read_text() == first_summary


def test_moving_or_touching_a_video_is_no_change(process, put):
    put("in/a.mp4")
    process("in", "-o", "out")
    Path("in").rename("moved")
    os.utime("moved/a.mp4", (1, 1))
    assert counts(process("moved", "-o", "out")) == [0, 1, 0]
    assert summary("video", "notes") == [["moved/a.mp4", ""]]


def test_a_note_names_a_video_where_it_is_now(process, put, faceless):
    put("in/a.mp4", source=faceless)
    process("in", "-o", "out")
    Path("in").rename("moved")
    process("moved", "-o", "out")
    assert str(Path("moved/a.mp4")) in summary("notes")[0][0]


@pytest.mark.parametrize(
    ("change", "new_options"),
    [
        pytest.param(let_video_grow, [], id="grown video"),
        pytest.param(change_model, [], id="model"),
        pytest.param(Path("a.csv").unlink, [], id="lost table"),
        pytest.param(Path("a.events.csv").unlink, [], id="lost events"),
        pytest.param(spoil_job_record, [], id="damaged record"),
        pytest.param(None, ["--smooth", 10], id="setting"),
        pytest.param(None, ["--sides"], id="columns"),
        pytest.param(None, ["--elan"], id="new derived file"),
    ],
)
def test_a_rerun_makes_a_table_again_after_a_change(process, put, file_states, change, new_options):
    put("a.mp4")
    put("model.npz", source=rtau.assets.DEFAULT_MODEL)
    arguments = ["a.mp4", "-o", "a.csv", "--events", "--model", "model.npz"]
    process(*arguments)
    before = file_states(".", "a.csv")
    process(*arguments)
    assert file_states(".", "a.csv") == before
    if change:
        change()
    process(*arguments, *new_options)
    assert file_states(".", "a.csv") != before


def test_a_changed_neutral_makes_only_its_trials_again(process, put, pictures):
    put("a.mp4", "b.mp4")
    cv2.imwrite("rest.bmp", pictures["rest"])
    arguments = manifest("a.mp4,P1,rest.bmp", "b.mp4,P2", header="video,subject,neutral")
    process(*arguments)
    before = Path("out/trials/P1_a.csv").read_bytes()
    cv2.imwrite("rest.bmp", pictures["frown"])
    assert counts(process(*arguments)) == [1, 1, 0]
    assert Path("out/trials/P1_a.csv").read_bytes() != before


@pytest.mark.parametrize("out", ["a.csv", "."])
def test_a_rerun_with_only_sides_makes_the_events_and_the_video_again(process, put, file_states, out):
    put("a.mp4")
    process("a.mp4", "-o", out, "--events", "--elan", "--video")
    before = file_states(".")
    result = process("a.mp4", "-o", out, "--sides")
    after = file_states(".")
    assert all(after[name] != before[name] for name in DERIVED_FILES)
    assert outdated("a.csv") == []
    assert not result.stderr


def test_an_edited_events_file_is_kept_named_and_no_longer_counted(process, put):
    put("a.mp4")
    process("a.mp4", "-o", "out/", "--events")
    events = Path("out/a.events.csv")
    events.write_text(events.read_text() + "\n")
    edited = events.read_text()
    assert "a.events.csv" in process("a.mp4", "-o", "out/", "--smooth", 0).stderr
    assert events.read_text() == edited
    assert "nod_per_min" not in rtau.Study.load("out").trials
