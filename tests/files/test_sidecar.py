import json
import os
import time
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from unittest.mock import ANY

import pytest

from rtau.errors import InputError
from rtau.files.atomic import sha256
from rtau.files.sidecar import MAX_CHANGES, History, finished_sidecar, read_sidecar
from rtau.results import Change, Result
from rtau.tables.table import TableOutput
from rtau.version import __version__


@pytest.fixture
def path(feed, tmp_path):
    return feed(TableOutput(tmp_path / "t.csv", sides=True)).path


def test_the_sidecar_says_what_made_the_table(path, run):
    assert json.loads(path.with_name("t.csv.meta.json").read_text()) == {
        "format_version": 3,
        "rtau_version": __version__,
        "format": "csv",
        "model_hash": "ab12" * 16,
        "source": run.source,
        "settings": {"smooth_ms": 50},
        "sides": True,
        "openface": False,
        "finished": True,
        "rows": 8,
        "bytes": path.stat().st_size,
        "started_utc": None,
        "changes": [],
        "face_boxes": {face_id: [10, 20, 100, 120] for face_id in "034"},
        "origin": {"path": f"../{Path(run.source).parent.name}/talk.mp4", "fingerprint": ANY, "footage": True},
        "fingerprint": sha256(path),
        "sha256": sha256(path),
    }


def test_a_whole_table_is_finished(path):
    assert finished_sidecar(path).settings == {"smooth_ms": 50}


@pytest.mark.parametrize(
    "change",
    [
        lambda path: path.write_bytes(path.read_bytes()[:-10]),
        lambda path: path.write_bytes(path.read_bytes().replace(b"0.133333", b"0.133334")),
        Path.unlink,
    ],
    ids=["cut", "one digit", "deleted"],
)
def test_a_table_that_has_changed_is_not_finished(path, change):
    change(path)
    assert finished_sidecar(path) is None


def test_further_keys_are_published_with_the_table(run, tmp_path):
    table = TableOutput(tmp_path / "t.csv")
    table.open(run)
    table.add_to_sidecar({"job": {"key": "abc"}})
    assert read_sidecar(table.path) is None
    table.close(True)
    assert read_sidecar(table.path).extra["job"] == {"key": "abc"}


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda text: text[:50], "damaged"),
        (lambda text: "[]", "damaged"),
        (lambda text: text.replace('"finished": true', '"finished": "no"'), "damaged"),
        (lambda text: text.replace('"format_version": 3', '"format_version": 4'), "version 4.*upgrade rtau"),
    ],
)
def test_a_sidecar_that_cannot_be_trusted_is_refused_by_name(path, damage, words):
    sidecar = path.with_name("t.csv.meta.json")
    sidecar.write_text(damage(sidecar.read_text()))
    with pytest.raises(InputError, match=f"t.csv.meta.json.*{words}"):
        read_sidecar(path)
    assert finished_sidecar(path) is None


@pytest.mark.parametrize("name", ["t.csv", "t.parquet"])
def test_a_recordings_start_calibrations_and_refits_are_on_disk_at_once(run, results, tmp_path, name):
    table = TableOutput(tmp_path / name, live=True)
    table.open(run)
    table.write(replace(results[0], time=2.0, arrived=time.perf_counter() - 1))
    began = time.time() - 3
    table.write(replace(results[1], changes=(Change("calibration", 2, 2.5, 0),)))
    table.write(replace(results[2], changes=(Change("refit", 3, 3.0, 3),)))
    during = read_sidecar(next(tmp_path.glob("t*.csv"))).extra
    table.close(True)
    for extra in during, read_sidecar(table.path).extra:
        assert datetime.fromisoformat(extra["started_utc"]).timestamp() == pytest.approx(began, abs=0.9)
        assert extra["changes"] == [
            {"kind": "calibration", "frame": 2, "timestamp": 2.5, "face_id": 0},
            {"kind": "refit", "frame": 3, "timestamp": 3.0, "face_id": 3},
        ]


def changed(frame, kind):
    return Result(frame, frame / 30, (), changes=(Change(kind, frame, frame / 30, 0),))


def test_a_refit_does_not_wait_for_the_disk(run, results, tmp_path, monkeypatch):
    table = TableOutput(tmp_path / "t.csv", live=True)
    table.open(run)
    table.write(results[0])
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", lambda _: pytest.fail("fsync on the frame loop"))
        table.write(changed(2, "refit"))
    assert len(read_sidecar(table.path).extra["changes"]) == 1
    table.close(True)


def test_a_long_run_lists_its_calibrations_its_first_refits_and_its_latest():
    history = History(live=False)
    for frame in range(1, 1001):
        news = history.news(changed(frame, "calibration" if frame == 500 else "refit"))
    assert [change["frame"] for change in news["changes"]] == [*range(1, MAX_CHANGES["refit"]), 500, 1000]
    assert news["changes_omitted"] == 1000 - len(news["changes"])


def test_calibrations_are_bounded_too():
    history = History(live=False)
    for frame in range(MAX_CHANGES["calibration"] + 5):
        news = history.news(changed(frame, "calibration"))
    assert (len(news["changes"]), news["changes_omitted"]) == (MAX_CHANGES["calibration"], 5)
