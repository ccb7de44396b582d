import csv
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

from rtau.batch import calibrating, work
from rtau.batch.jobs import BatchOptions
from rtau.batch.plan import plan_inputs
from rtau.batch.run import run
from rtau.cli import main
from rtau.estimator.settings import Settings


@pytest.fixture
def black(ffmpeg, put):
    Path("in").mkdir()
    ffmpeg("-f", "lavfi", "-i", "color=black:s=160x120:r=25:d=0.12", "in/black.mp4")


def test_a_hundred_clips_and_every_bad_kind_finish_and_a_rerun_redoes_nothing(
    process, put, black, tiny, brief, ffmpeg, stamps
):
    put(*(f"in/{number % 4}/clip{number}.mp4" for number in range(100)))
    Path("in/empty.mp4").touch()
    Path("in/text.mp4").write_text("This is not a video.\n")
    Path("in/unindexed.mp4").write_bytes(tiny.read_bytes()[:2000])
    Path("in/broken.png").write_text("Nor is this an image.\n")
    Path("in/dangling.mp4").symlink_to("nowhere")
    Path("bare").mkdir()
    ffmpeg("-f", "lavfi", "-i", "sine=d=0.1", "in/sound.mp4")
    ffmpeg("-i", brief, "-c:v", "mjpeg", "whole.mkv")
    Path("in/cut.mkv").write_bytes(Path("whole.mkv").read_bytes()[: Path("whole.mkv").stat().st_size // 2])
    causes = {
        "empty.mp4": "is empty",
        "text.mp4": "is not a video",
        "unindexed.mp4": "too damaged",
        "broken.png": "is not an image",
        "dangling.mp4": "does not exist",
        "sound.mp4": "sound but no video",
        "missing.mp4": "does not exist",
        "bare": "holds no videos",
    }
    arguments = ["in", "missing.mp4", "bare", "-o", "out"]
    first = process(*arguments, "--jobs", 2, status=1)
    before = stamps("out/in")
    again = process(*arguments, status=1)
    for result in (first, again):
        errors = [line for line in result.stderr.splitlines() if line.startswith("Error: ")]
        assert len(errors) == len(causes)
        for name, cause in causes.items():
            assert result.output.count(name) == 1
            assert any(name in line and cause in line for line in errors)
    cut, faceless = sorted(line for line in first.stderr.splitlines() if not line.startswith("Error: "))
    assert cut.startswith(f"Warning: {Path('in/cut.mkv')} is cut off")
    assert faceless == f"Warning: no face was found in {Path('in/black.mp4')}"
    assert "102 processed, 0 up to date, 8 failed" in first.stdout
    assert "0 processed, 102 up to date, 8 failed" in again.stdout
    assert stamps("out/in") == before
    assert len(before) == 2 * 102
    summary = pd.read_csv("out/summary.csv").set_index("video")
    assert summary["status"].value_counts().to_dict() == {"ok": 102, "failed": 8}
    assert "cut off" in summary.loc["in/cut.mkv", "notes"]
    process(tiny, "-o", "alone.csv")
    assert {path.read_bytes() for path in Path("out").rglob("clip*.csv")} == {Path("alone.csv").read_bytes()}


def test_a_video_without_a_face_gets_its_rows_and_one_warning(process, black):
    result = process("in/black.mp4", "-o", "black.csv")
    table = pd.read_csv("black.csv")
    assert table["success"].tolist() == [0, 0, 0]
    assert table["AU12_r"].isna().all()
    assert result.stderr == f"Warning: no face was found in {Path('in/black.mp4')}\n"


def test_a_bad_file_alone_is_one_line_and_leaves_an_earlier_table(process):
    Path("a.csv").write_text("earlier")
    assert process("a.mp4", "-o", "a.csv", status=1).output == "Error: a.mp4 does not exist; check the path\n"
    assert Path("a.csv").read_text() == "earlier"


def test_a_fault_that_is_not_the_users_also_costs_one_file(process, put, monkeypatch):
    def session(source, *arguments, opening=calibrating.Session, **named):
        if source.name == "a.mp4":
            raise MemoryError("no room")
        return opening(source, *arguments, **named)

    put("a.mp4", "b.mp4")
    monkeypatch.setattr(calibrating, "Session", session)
    result = process("a.mp4", "b.mp4", "-o", "out", status=1)
    assert result.stderr == "Error: a.mp4 could not be processed (MemoryError: no room)\n"
    assert len(pd.read_csv("out/b.csv")) == 2


def test_names_stay_text_in_a_spreadsheet_and_a_terminal(process, put):
    put("=1+1.mp4", "\x1b[31mred.mp4")
    result = process("=1+1.mp4", "\x1b[31mred.mp4", "@gone\n.mp4", "-o", "out", status=1)
    with Path("out/summary.csv").open(newline="") as file:
        formula, _, gone = csv.DictReader(file)
    assert (formula["video"], formula["table"], gone["notes"][:6]) == ("'=1+1.mp4", "'=1+1.csv", "'@gone")
    assert r"\x1b[31mred.mp4: 2 frames" in result.stdout
    assert result.stderr == "Error: @gone\\n.mp4 does not exist; check the path\n"


def test_a_name_that_the_terminal_cannot_encode_is_spelled_out(put):
    put("顔.mp4")
    result = CliRunner(charset="cp1252").invoke(main, ["process", "顔.mp4", "-o", "a.csv"])
    assert (result.exit_code, r"\u9854.mp4: 2 frames" in result.stdout) == (0, True)


def test_progress_counts_frames_without_a_frame_count(put, tiny, ffmpeg):
    ffmpeg("-i", tiny, "-f", "webm", "-live", 1, "a.webm")
    put("b.mp4")
    shown = []
    for inputs in (["a.webm"], ["a.webm", "b.mp4", "missing.mp4"]):
        plan = plan_inputs(inputs, f"out{len(inputs)}", BatchOptions(Settings.of()), None)
        run(
            plan,
            work.in_this_process,
            lambda _: None,
            lambda stage, *count: shown.append(count) if "Frames" in stage else None,
        )
    assert shown[:2] == [(0, None), (1, None)]
    assert (2, 2) in shown
    assert shown[-1] == (4, 4)


def test_only_the_trials_that_a_cut_reaches_are_noted_and_each_warning_is_told_once(process, brief, ffmpeg, capfd):
    ffmpeg("-i", brief, "-c:v", "mjpeg", "whole.mkv")
    Path("cut.mkv").write_bytes(Path("whole.mkv").read_bytes()[: Path("whole.mkv").stat().st_size // 2])
    Path("study.csv").write_text("video,end\ncut.mkv,0.7\ncut.mkv,\n")
    result = process("--manifest", "study.csv", "-o", "out", "--jobs", 1)
    whole, cut = pd.read_csv("out/summary.csv", keep_default_na=False)["notes"]
    assert (whole, "is cut off" in cut) == ("", True)
    assert (result.stderr + capfd.readouterr().err).count("cut off") == 1
