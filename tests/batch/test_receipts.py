import json
import os
from dataclasses import replace
from pathlib import Path

import pytest

import rtau

STORED = Path(__file__).parents[1] / "data" / "batch_v1"


def edit_in_place(path):
    """Changes a byte of FFmpeg's signature, and keeps the size and the time."""
    status = path.stat()
    path.write_bytes(path.read_bytes().replace(b"x264 - core", b"x264 + core"))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def spoil_receipt(receipt):
    path = Path("a.csv.meta.json")
    path.write_text(json.dumps({**json.loads(path.read_text()), "receipt": receipt}))


def test_a_rerun_skips_a_finished_table_even_from_a_moved_folder(process, put, stamps):
    put("in/a.mp4")
    first = process("in", "-o", "out", "--events")
    before, summary = stamps("out", "a.*"), Path("out/summary.csv").read_text()
    again = process("in", "-o", "out")
    assert again.stdout == first.stdout.replace("1 processed, 0 up", "0 processed, 1 up")
    assert Path("out/summary.csv").read_text() == summary
    Path("in").rename("moved")
    process("moved", "-o", "out")
    assert stamps("out", "a.*") == before


@pytest.mark.parametrize(
    "change",
    [
        lambda: os.utime("a.mp4", (1, 1)),
        lambda: edit_in_place(Path("a.mp4")),
        lambda: replace(rtau.Model.load(), card={"another": 1}).save("model.npz", overwrite=True),
        lambda: Path("a.csv").unlink(),
        lambda: Path("a.events.csv").unlink(),
        lambda: spoil_receipt([]),
        lambda: ["--smooth", 10],
        lambda: ["--sides"],
        lambda: ["--elan"],
    ],
    ids=["time", "content", "model", "lost table", "lost events", "receipt", "setting", "columns", "new companion"],
)
def test_a_rerun_redoes_a_table_after_a_change(process, put, change):
    put("a.mp4")
    put("model.npz", source=rtau.assets.DEFAULT_MODEL)
    arguments = ["a.mp4", "-o", "a.csv", "--events", "--model", "model.npz"]
    process(*arguments)
    assert "a.csv is up to date" in process(*arguments).stdout
    assert "Wrote a.csv" in process(*arguments, *(change() or [])).stdout


def test_a_table_of_the_first_release_is_made_again_and_not_refused(process, put):
    put("a.mp4")
    for name in ("a.csv", "a.csv.meta.json"):
        put(name, source=STORED / name)
    assert "Wrote a.csv" in process("a.mp4", "-o", "a.csv").stdout
    assert json.loads(Path("a.csv.meta.json").read_text())["rtau_version"] == rtau.__version__
