import signal
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import pytest

from rtau.errors import OutputError, SettingError
from rtau.files.output_lock import BusyError, DivertedError, RefusedError
from rtau.files.provenance import Objection
from rtau.files.sidecar import Sidecar, finished_sidecar, read_sidecar
from rtau.tables.events import EventsOutput
from rtau.tables.formats import FORMATS, Csv
from rtau.tables.reader import read_table
from rtau.tables.storage import open_store
from rtau.tables.table import TableOutput


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@contextmanager
def disk_of(size):
    """The system takes a file's first `size` bytes and refuses the rest, in mid-write, as a full disk does."""
    resource = pytest.importorskip("resource")
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def fill_the_disk(output, run, result):
    """Write until it fails, and return how many frames were taken and the error."""
    with disk_of(5000):
        output.open(run)
        with pytest.raises(OutputError) as caught:
            for taken in range(10_000):
                output.write(replace(result, frame=taken + 1))
        output.close(False)
    return taken, caught.value


@pytest.mark.parametrize("format", FORMATS)
def test_an_earlier_table_survives_a_file_run_that_fails(feed, results, tmp_path, format):
    feed(TableOutput(tmp_path / f"t.{format}"))
    before = contents(tmp_path)
    feed(TableOutput(tmp_path / f"t.{format}"), results[:2], finished=False)
    assert contents(tmp_path) == before


def test_an_earlier_table_survives_a_full_disk(feed, run, results, tmp_path):
    feed(TableOutput(tmp_path / "t.csv"))
    before = contents(tmp_path)
    _, error = fill_the_disk(TableOutput(tmp_path / "t.csv"), run, results[0])
    assert str(tmp_path / "t.csv") in str(error)
    assert contents(tmp_path) == before


def test_a_file_run_shows_no_table_until_it_ends(run, results, tmp_path):
    table = TableOutput(tmp_path / "new" / "t.csv")
    table.open(run)
    table.write(results[0])
    assert not (tmp_path / "new" / "t.csv").exists()
    table.close(True)
    assert set(contents(tmp_path / "new")) == {"t.csv", "t.csv.meta.json"}


@pytest.mark.parametrize("format", FORMATS)
def test_an_earlier_recording_survives_a_live_run_without_a_frame(feed, tmp_path, format):
    feed(TableOutput(tmp_path / f"t.{format}", live=True))
    before = contents(tmp_path)
    feed(TableOutput(tmp_path / f"t.{format}", live=True, overwrite=True), [], finished=False)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("finished", [False, True])
def test_a_recording_keeps_its_rows_and_says_how_it_ended(feed, tmp_path, caplog, format, finished):
    path = tmp_path / f"t.{format}"
    feed(TableOutput(path, live=True), finished=finished)
    table = read_table(path)
    assert (len(table), read_sidecar(path).rows) == (8, 8)
    assert table.attrs["finished"] is finished
    assert ("unfinished" in caplog.text) is not finished
    assert bool(finished_sidecar(path)) is finished
    assert set(contents(tmp_path)) == {path.name, f"{path.name}.meta.json"}


@pytest.mark.parametrize(("name", "kept"), [("t.csv",) * 2, ("t.jsonl",) * 2, ("t.parquet", "t.parquet.partial.csv")])
def test_a_full_disk_leaves_only_whole_rows(run, results, tmp_path, name, kept):
    taken, error = fill_the_disk(TableOutput(tmp_path / name, live=True), run, results[1])
    assert taken > 1
    assert read_table(tmp_path / kept)["frame"].tolist() == sorted(2 * list(range(1, taken + 1)))
    assert kept in str(error)
    assert set(contents(tmp_path)) == {kept, f"{kept}.meta.json"}


def test_a_parquet_recording_that_cannot_be_closed_keeps_its_csv(run, results, tmp_path):
    table = TableOutput(tmp_path / "t.parquet", live=True)
    table.open(run)
    table.write(results[1])
    with disk_of(5000), pytest.raises(OutputError, match=r"t\.parquet\.partial\.csv"):
        table.close(True)
    assert len(read_table(tmp_path / "t.parquet.partial.csv")) == 2
    assert not table.path.exists()


@pytest.fixture
def killed(feed, tmp_path):
    """Leaves in `tmp_path` three recordings and the table of a file, all killed after three frames."""
    if not hasattr(signal, "SIGKILL"):
        pytest.skip("needs SIGKILL")
    program = """
import os, signal
from rtau.tables.table import TableOutput
from rtau.results import AUS, Result, Run
for name, live in [("t.csv", True), ("t.jsonl", True), ("t.parquet", True), ("file.csv", False)]:
    table = globals()[name] = TableOutput(name, live=live, overwrite=True)
    table.open(Run(AUS, ""))
    for frame in range(1, 4):
        table.write(Result(frame, frame / 30, ()))
os.kill(os.getpid(), signal.SIGKILL)
"""
    feed(TableOutput(tmp_path / "t.csv"))
    assert subprocess.run([sys.executable, "-c", program], cwd=tmp_path).returncode == -signal.SIGKILL


@pytest.mark.slow
def test_a_killed_recording_has_every_row_and_is_not_taken_for_finished(killed, tmp_path):
    for name in ("t.csv", "t.jsonl", "t.parquet.partial.csv"):
        table = read_table(tmp_path / name)
        assert (table["frame"].tolist(), table.attrs["finished"]) == ([1, 2, 3], False)
    assert not (tmp_path / "file.csv").exists()


@pytest.mark.slow
def test_the_next_run_clears_the_drafts_of_a_killed_one_and_keeps_its_backup(killed, feed, tmp_path):
    assert list(tmp_path.glob(".rtau-*"))
    with pytest.raises(RefusedError, match=r"t\.parquet\.partial\.csv"):
        feed(TableOutput(tmp_path / "t.parquet", live=True))
    assert len(read_table(tmp_path / "t.parquet.partial.csv")) == 3
    assert not list(tmp_path.glob(".rtau-*"))


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_in_mid_recording_leaves_whole_rows_without_a_gap(tmp_path, stop):
    program = """
import contextlib, itertools, signal
from rtau.tables.table import TableOutput
from rtau.results import AUS, Result, Run
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits it as ignored
tables = [TableOutput(name, live=True) for name in ("t.csv", "t.jsonl", "t.parquet")]
with contextlib.suppress(KeyboardInterrupt), contextlib.ExitStack() as stack:
    for table in tables:
        table.open(Run(AUS, ""))
        stack.callback(table.close, False)
    for frame in itertools.count(1):
        for table in tables:
            table.write(Result(frame, frame / 30, ()))
        if frame == 50:
            print(flush=True)
"""
    with subprocess.Popen([sys.executable, "-c", program], cwd=tmp_path, stdout=subprocess.PIPE) as recorder:
        recorder.stdout.readline()
        recorder.send_signal(stop)
    parquet = "t.parquet" if (tmp_path / "t.parquet").exists() else "t.parquet.partial.csv"
    for name in ("t.csv", "t.jsonl", parquet):
        table = read_table(tmp_path / name)
        assert table["frame"].tolist() == list(range(1, max(len(table), 50) + 1))
        assert table.attrs["finished"] is False


@pytest.mark.parametrize("live", [False, True])
def test_a_path_that_cannot_be_written_fails_before_the_first_frame(run, tmp_path, live):
    (tmp_path / "folder.csv").mkdir()
    (tmp_path / "file").touch()
    for path in (tmp_path / "folder.csv", tmp_path / "file" / "t.csv"):
        with pytest.raises(OutputError, match=path.name):
            TableOutput(path, live=live).open(run)


def test_a_table_never_replaces_its_source(run, tmp_path):
    video = tmp_path / "talk.mp4"
    video.write_bytes(b"video")
    with pytest.raises(SettingError, match=video.name):
        TableOutput(video, format="csv").open(replace(run, source=str(video)))


@pytest.mark.parametrize("format", FORMATS)
def test_two_runs_do_not_share_a_recording(run, tmp_path, format):
    first = TableOutput(tmp_path / f"t.{format}", live=True)
    first.open(run)
    with pytest.raises(BusyError, match=f"t.{format}"):
        TableOutput(first.path, live=True, overwrite=True).open(run)
    first.close(False)


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("live", [False, True])
def test_a_recording_is_never_replaced(feed, tmp_path, format, live):
    path = feed(TableOutput(tmp_path / f"t.{format}", live=True)).path
    before = contents(tmp_path)
    with pytest.raises(RefusedError) as refusal:
        feed(TableOutput(path, live=live))
    assert refusal.value.reason is Objection.IRREPLACEABLE
    assert contents(tmp_path) == before


@pytest.mark.parametrize(("output", "name"), [(TableOutput, "t.csv"), (EventsOutput, "t.events.csv")])
def test_the_results_of_a_video_that_was_recorded_over_are_not_replaced(feed, run, tmp_path, output, name):
    feed(output(tmp_path / name))
    before = contents(tmp_path)
    Path(run.source).write_bytes(b"again")
    with pytest.raises(RefusedError) as refusal:
        feed(output(tmp_path / name))
    assert refusal.value.reason is Objection.RECORDED_OVER
    assert contents(tmp_path) == before


def test_a_cameras_rows_are_kept_without_asking(feed, run, tmp_path):
    camera = replace(run, source="camera 0", live=True)
    for output in (TableOutput(tmp_path / "t.csv"), EventsOutput(tmp_path / "t.events.csv")):
        assert read_sidecar(feed(output, run=camera, finished=False).path).rows > 0


@pytest.mark.parametrize("live", [False, True])
def test_a_locked_table_costs_neither_the_run_nor_the_old_sidecar(feed, results, tmp_path, locked, caplog, live):
    feed(TableOutput(tmp_path / "t.csv"))
    before = contents(tmp_path)
    locked(tmp_path / "t.csv")
    if live:
        assert feed(TableOutput(tmp_path / "t.csv", live=True, overwrite=True), results[:2]).written.name in caplog.text
    else:
        with pytest.raises(DivertedError, match=r"t\.kept-1\.csv"):
            feed(TableOutput(tmp_path / "t.csv"), results[:2])
    assert before.items() <= contents(tmp_path).items()
    assert finished_sidecar(tmp_path / "t.kept-1.csv").rows == len(read_table(tmp_path / "t.kept-1.csv")) == 3


def test_unfinished_rows_stand_at_the_end_until_others_come(run, tmp_path):
    path = tmp_path / "e.csv"
    store = open_store(path, Csv({"n": int}), Sidecar.of(run, "csv"), live=True)
    for rows, unfinished, text in [([[1]], [[22], [33]], "1 22 33"), ([], None, "1 22 33"), ([[4]], [], "1 4")]:
        store.add(rows, unfinished)
        assert path.read_text() == f"n {text} ".replace(" ", "\n")
    store.close(True)
    assert finished_sidecar(path).rows == 2
