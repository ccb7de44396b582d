"""A run's failures, warnings and progress."""

import csv
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

from rtau.batch import work
from rtau.batch.jobs import BatchOptions
from rtau.batch.plan import plan_inputs
from rtau.batch.run import run
from rtau.cli import main
from rtau.estimator.settings import Settings
from tests.batch.studies import counts, manifest, notice_codes

pytestmark = pytest.mark.slow


def lines_of(result, kind):
    return [line for line in result.stderr.splitlines() if line.startswith(f"{kind}: ")]


def test_every_bad_kind_of_input_is_named_once_and_costs_only_itself(process, put, tiny, ffmpeg):
    put("in/good.mp4")
    Path("in/empty.mp4").touch()
    Path("in/text.mp4").write_text("This is not a video.\n")
    Path("in/unindexed.mp4").write_bytes(tiny.read_bytes()[:2000])
    Path("in/broken.png").write_text("Nor is this an image.\n")
    Path("in/dangling.mp4").symlink_to("nowhere")
    Path("bare").mkdir()
    ffmpeg("-f", "lavfi", "-i", "sine=d=0.1", "in/sound.mp4")
    bad = ["empty.mp4", "text.mp4", "unindexed.mp4", "broken.png", "dangling.mp4", "sound.mp4", "missing.mp4", "bare"]
    for expected in ([1, 0, 8], [0, 1, 8]):
        result = process("in", "missing.mp4", "bare", "-o", "out", status=1)
        assert counts(result) == expected
        assert len(lines_of(result, "Error")) == len(bad)
        assert [result.stderr.count(name) for name in bad] == [1] * len(bad)
        assert pd.read_csv("out/summary.csv")["status"].value_counts().to_dict() == {"ok": 1, "failed": 8}


def test_a_hundred_clips_on_two_workers_equal_one_alone_and_a_rerun_touches_none(process, put, tiny, file_states):
    put(*(f"in/{number % 4}/clip{number}.mp4" for number in range(100)))
    assert counts(process("in", "-o", "out", "--jobs", 2)) == [100, 0, 0]
    before = file_states("out", "*clip*")
    assert counts(process("in", "-o", "out")) == [0, 100, 0]
    assert file_states("out", "*clip*") == before
    process(tiny, "-o", "alone.csv")
    assert {path.read_bytes() for path in Path("out").rglob("clip*.csv")} == {Path("alone.csv").read_bytes()}


def test_a_video_without_a_face_gets_its_rows_and_one_warning(process, faceless):
    result = process(faceless, "-o", "black.csv")
    table = pd.read_csv("black.csv")
    assert table["success"].tolist() == [0, 0, 0]
    assert table["AU12_r"].isna().all()
    (warning,) = result.stderr.splitlines()
    assert str(faceless) in warning


def test_a_bad_file_alone_is_one_line_and_leaves_an_earlier_table(process):
    Path("a.csv").write_text("earlier")
    (line,) = process("a.mp4", "-o", "a.csv", status=1).output.splitlines()
    assert "a.mp4" in line
    assert Path("a.csv").read_text() == "earlier"


def test_a_missing_video_is_named_once_however_many_trials_it_has(process):
    assert process(*manifest("gone.mp4,,,0,1", "gone.mp4,,,1,2"), status=1).output.count("gone.mp4") == 1


def test_a_fault_that_is_not_the_users_also_costs_one_file(process, put, monkeypatch):
    def session(source, *arguments, opening=work.Session, **options):
        if source.name == "a.mp4":
            raise MemoryError("no room")
        return opening(source, *arguments, **options)

    put("a.mp4", "b.mp4")
    monkeypatch.setattr(work, "Session", session)
    (error,) = process("a.mp4", "b.mp4", "-o", "out", status=1).stderr.splitlines()
    assert "a.mp4" in error
    assert "MemoryError: no room" in error
    assert len(pd.read_csv("out/b.csv")) == 2


def test_names_stay_text_in_a_spreadsheet(process, put):
    put("=1+1.mp4")
    process("=1+1.mp4", "@gone.mp4", "-o", "out", status=1)
    with Path("out/summary.csv").open(newline="") as file:
        formula, gone = csv.DictReader(file)
    assert [formula["video"], formula["table"]] == ["'=1+1.mp4", "'=1+1.csv"]
    assert gone["notes"].startswith("'@gone")


def test_control_characters_in_names_are_spelled_out_in_a_terminal(process, put):
    put("\x1b[31mred.mp4")
    result = process("\x1b[31mred.mp4", "gone\n.mp4", "-o", "out", status=1)
    assert r"\x1b[31mred.mp4" in result.stdout
    assert r"gone\n.mp4" in result.stderr


def test_a_name_that_the_terminal_cannot_encode_is_spelled_out(put):
    put("顔.mp4")
    result = CliRunner(charset="cp1252").invoke(main, ["process", "顔.mp4", "-o", "a.csv"])
    assert result.exit_code == 0
    assert r"\u9854.mp4" in result.stdout


def frame_counts_shown(*inputs):
    shown = []

    def progress(stage, done, total):
        if stage.startswith("Frames"):
            shown.append((done, total))

    run(plan_inputs(inputs, "out", BatchOptions(Settings.of())), work.in_this_process, print, progress)
    return shown


@pytest.fixture
def uncounted(put, tiny, ffmpeg):
    """A video that does not say how many frames it has."""
    ffmpeg("-i", tiny, "-f", "webm", "-live", 1, "a.webm")
    return "a.webm"


def test_progress_counts_frames_without_a_total(uncounted):
    shown = frame_counts_shown(uncounted)
    assert shown[:2] == [(0, None), (1, None)]
    assert shown[-1] == (2, 2)


def test_progress_adds_up_the_frames_of_all_inputs(put, uncounted):
    put("b.mp4")
    assert frame_counts_shown(uncounted, "b.mp4", "missing.mp4")[-1] == (4, 4)


def test_only_the_trials_that_a_cut_reaches_are_noted(process, put, cut_off):
    put("cut.mkv", source=cut_off)
    process(*manifest("cut.mkv,0.7", "cut.mkv,", header="video,end"))
    assert notice_codes() == [[], ["video-cut-off"]]


def test_a_trial_that_outlasts_its_video_is_noted(process, put):
    put("a.mp4")
    assert "0-900" in process(*manifest("a.mp4,,,0,900")).stderr
    assert notice_codes() == [["trial-cut-off"]]


def test_a_workers_warning_is_told_once(process, put, cut_off, capfd):
    put("cut.mkv", source=cut_off)
    result = process(*manifest("cut.mkv,P1", "cut.mkv,P1,again"), "--jobs", 1)
    assert (result.stderr + capfd.readouterr().err).count("cut.mkv") == 1
