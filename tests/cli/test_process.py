"""Wrong calls. What the command does is tested in tests/batch."""

import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from rtau.cli import main


@pytest.fixture
def folder(clip, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("a.mp4", "b.mp4"):
        Path(name).write_bytes(clip.read_bytes())
    return tmp_path


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("-o out", "either INPUT... or --manifest"),
        ("a.mp4 --manifest study.csv -o out", "either INPUT... or --manifest"),
        ("a.mp4 -o out --before 2", "need --markers"),
        ("a.mp4 -o out --offset 0", "--offset"),
        ("a.mp4 -o out --baseline calm", "needs --manifest or --markers"),
        ("a.mp4 -o out --markers log.csv --after 0", "--after is 0"),
        ("a.mp4 b.mp4 -o out.csv", "the inputs make 2 tables"),
        (". -o -", "the inputs make 2 tables"),
        ("--manifest study.csv -o all.csv", "a study makes several tables"),
        (". -o b.mp4", "must name a folder"),
        ("a.mp4 -o a.xlsx", "cannot tell a table format"),
        ("a.mp4 -o - --format parquet", "cannot go to standard output"),
        ("a.mp4 -o - --events", "write beside the table"),
        ("a.mp4 -o out --jobs 0", "--jobs"),
        ("a.mp4 -o out --jobs 2 --scheduler tcp://127.0.0.1:1", "not --jobs"),
        ("a.mp4 -o a.csv --scheduler foo://127.0.0.1:1", "is not a scheduler's address"),
        ("a.mp4 -o a.csv --scheduler 127.0.0.1", "is not a scheduler's address"),
        (". -o out --fps nan", "--fps is nan"),
        ("rtsp://127.0.0.1:1/a -o out", "read it with: rtau live"),
    ],
)
def test_a_wrong_call_exits_with_2_and_writes_nothing(folder, arguments, message):
    result = CliRunner().invoke(main, ["process", *arguments.split()])
    assert (result.exit_code, message in result.stderr) == (2, True), result.output
    assert sorted(path.name for path in folder.iterdir()) == ["a.mp4", "b.mp4"]


def test_a_missing_extra_is_named_with_its_install_command(folder, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    result = CliRunner().invoke(main, ["process", ".", "-o", "out", "--scheduler", "tcp://127.0.0.1:1"])
    assert (result.exit_code, result.stderr.count('pip install "rtau[cluster]"')) == (1, 1)
