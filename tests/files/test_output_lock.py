"""The rule for replacing a file, and what happens when two programs want one name."""

import os
import pickle
import shutil

import pytest

from rtau.errors import SettingError
from rtau.files.locks import attempt_at
from rtau.files.output_lock import (
    MANY_FILES,
    BusyError,
    DivertedError,
    OutputLock,
    RefusedError,
    TakenOverError,
    check,
    lock_folder,
    remove,
)
from rtau.files.provenance import Objection, is_own

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture
def source(tmp_path):
    path = tmp_path / "study" / "A" / "task.mp4"
    path.parent.mkdir(parents=True)
    path.write_bytes(b"the first person")
    return path


@pytest.fixture
def table(tmp_path, source):
    return make(tmp_path / "study" / "out" / "t.csv", source, footage=True)


def make(path, source, content=b"result", **options):
    with OutputLock(path, source, **options) as lock:
        lock.write(content)
    return path


def objection(path, source):
    try:
        check(path, source)
    except RefusedError as error:
        assert path.name in str(error)
        return error.reason
    return None


def names(folder):
    return sorted(path.name for path in folder.iterdir())


@pytest.mark.parametrize("name", ["plot.png", "plot.svg", "plot.pdf", "page.html", "clip.mp4", "model.npz"])
def test_a_file_holds_only_what_was_written_and_is_made_again(tmp_path, source, name):
    path = make(tmp_path / "out" / name, source)
    assert make(path, source, b"second").read_bytes() == b"second"
    assert names(path.parent) == [name, f"{name}.meta.json"]


@pytest.mark.parametrize("name", ["plot.png", "clip.mp4", "labels.csv"])
def test_an_edited_file_is_refused(tmp_path, source, name):
    path = make(tmp_path / name, source)
    path.write_bytes(b"edited")
    assert objection(path, source) is Objection.EDITED


def test_another_input_is_refused(table, tmp_path):
    other = tmp_path / "task.mp4"
    other.write_bytes(b"someone else")
    assert {objection(table, source) for source in (other, None, "camera 0")} == {Objection.OTHER_INPUT}


def test_the_table_of_a_video_that_was_recorded_over_is_refused(table, source):
    source.write_bytes(b"the other person")
    assert objection(table, source) is Objection.RECORDED_OVER


def test_the_table_of_a_video_that_has_grown_is_made_again(table, source):
    source.write_bytes(b"the first person, for longer")
    assert objection(table, source) is None


def test_a_model_is_made_again_from_an_edited_label_file(tmp_path):
    labels = tmp_path / "labels.csv"
    labels.write_text("AU12\n1\n")
    model = make(tmp_path / "model.npz", labels)
    labels.write_text("AU12\n2\n")
    assert objection(model, labels) is None


def test_a_file_without_an_input_is_never_replaced(tmp_path):
    assert objection(make(tmp_path / "profile.npz", None), None) is Objection.NOT_OURS


def test_a_users_own_file_is_refused_unless_it_is_empty(tmp_path, source):
    path = tmp_path / "plot.png"
    path.touch()
    assert objection(path, source) is None
    path.write_bytes(b"mine")
    assert objection(path, source) is Objection.NOT_OURS


def test_a_users_file_with_the_name_of_the_sidecar_is_refused(tmp_path, source):
    (tmp_path / "labels.csv.meta.json").write_bytes(b"mine")
    assert objection(tmp_path / "labels.csv", source) is Objection.FOREIGN_SIDECAR


def test_a_refusal_can_come_from_a_worker():
    error = RefusedError("t.csv", Objection.EDITED)
    assert str(pickle.loads(pickle.dumps(error))) == str(error)


def test_overwrite_replaces_what_would_be_refused(table):
    table.write_bytes(b"edited")
    assert make(table, None, b"forced", overwrite=True).read_bytes() == b"forced"
    assert names(table.parent) == ["t.csv"]


def test_the_source_is_not_replaced_even_with_overwrite(source):
    with pytest.raises(SettingError, match=r"task\.mp4"):
        make(source, source, overwrite=True)


def test_a_study_may_be_copied_whole(table, tmp_path):
    copy = shutil.copytree(tmp_path / "study", tmp_path / "copy", copy_function=shutil.copy)
    assert is_own(copy / "out" / "t.csv", copy / "A" / "task.mp4")


def test_a_copy_of_the_input_is_another_input(table, source, tmp_path):
    assert objection(table, shutil.copy2(source, tmp_path / "twin.mp4")) is Objection.OTHER_INPUT


@pytest.mark.parametrize("is_followed", [False, True])
def test_an_input_may_move_even_if_another_takes_its_place(table, source, tmp_path, is_followed):
    moved = source.rename(tmp_path / "first.mp4")
    if is_followed:
        source.write_bytes(b"the next person")
    assert objection(table, moved) is None


@pytest.fixture
def drive_without_file_numbers(monkeypatch):
    real_stat = os.stat

    def stat(*arguments, **options):
        mode, _, *others = real_stat(*arguments, **options)
        return os.stat_result((mode, 0, *others))

    monkeypatch.setattr(os, "stat", stat)


def test_a_rerun_works_on_a_drive_without_file_numbers(table, source, drive_without_file_numbers):
    assert table.stat().st_ino == 0
    assert make(table, source, b"second").read_bytes() == b"second"


def test_an_input_is_protected_on_a_drive_without_file_numbers(source, drive_without_file_numbers):
    with pytest.raises(SettingError, match=r"task\.mp4"):
        check(source.parent / ".." / "A" / "task.mp4", source, overwrite=True)


def test_a_file_that_appears_during_the_work_stays_and_so_does_the_work(tmp_path, source):
    with OutputLock(tmp_path / "t.csv", source) as lock:
        (tmp_path / "t.csv").write_bytes(b"mine")
        with pytest.raises(DivertedError, match=r"t\.kept-1\.csv"):
            lock.write(b"result")
    assert (tmp_path / "t.csv").read_bytes() == b"mine"
    assert (tmp_path / "t.kept-1.csv").read_bytes() == b"result"
    assert names(tmp_path) == ["study", "t.csv", "t.kept-1.csv", "t.kept-1.csv.meta.json"]


def test_two_runs_do_not_share_a_file(table, source):
    with OutputLock(table, source), pytest.raises(BusyError):
        OutputLock(table, source, overwrite=True)


def test_two_runs_take_turns_at_a_folder(tmp_path):
    with lock_folder(tmp_path), pytest.raises(BusyError), lock_folder(tmp_path, 0):
        pass
    with lock_folder(tmp_path, 0):
        pass


def test_stale_drafts_are_cleared_and_those_in_use_are_not(tmp_path, source):
    with OutputLock(tmp_path / "running.csv", source) as running:
        for name in (".rtau-0123456789ab.csv", ".rtau-ba9876543210.lock", ".rtau-notes.txt"):
            (tmp_path / name).write_bytes(b"left")
        make(tmp_path / "t.csv", source)
        assert running.draft.exists()
    assert [path.name for path in tmp_path.glob(".*")] == [".rtau-notes.txt"]


def test_only_rtaus_own_unchanged_file_is_removed(table, source):
    edited = make(table.with_name("edited.csv"), source)
    edited.write_bytes(b"edited")
    assert [remove(path, source) for path in (table, edited, table)] == [True, False, False]
    assert names(table.parent) == ["edited.csv", "edited.csv.meta.json"]


def attempt(job, path, source):
    with attempt_at(job):
        return OutputLock(path, source)


@pytest.mark.skipif(os.name == "nt", reason="Windows deletes no file that another process has open")
class TestRetriedJob:
    @pytest.mark.parametrize("wakes", ["during the retry", "after it"])
    def test_the_retry_finishes_and_the_stalled_attempt_publishes_nothing(self, table, source, wakes):
        def wake():
            with stalled, pytest.raises(TakenOverError):
                stalled.write(b"late")

        stalled = attempt("job", table, source)
        with attempt("job", table, source) as retry:
            if wakes == "during the retry":
                wake()
            retry.write(b"retried")
        if wakes == "after it":
            wake()
        assert table.read_bytes() == b"retried"
        assert is_own(table, source)
        assert names(table.parent) == ["t.csv", "t.csv.meta.json"]

    def test_an_attempt_that_stalled_while_publishing_does_not_finish_that(self, table, source):
        with attempt("job", table, source) as stalled:
            stalled.draft.write_bytes(b"late")
            stalled.prepare()
            with attempt("job", table, source) as retry:
                retry.write(b"retried")
            with pytest.raises(TakenOverError):
                stalled.commit()
        assert table.read_bytes() == b"retried"
        assert is_own(table, source)

    def test_the_retry_keeps_its_lock_when_the_stalled_attempt_lets_go(self, table, source):
        stalled = attempt("job", table, source)
        with attempt("job", table, source):
            stalled.release()
            with pytest.raises(BusyError):
                OutputLock(table, source)

    def test_another_job_is_not_taken_over(self, table, source):
        with attempt("job", table, source), pytest.raises(BusyError):
            attempt("another job", table, source)


def test_a_large_folder_is_cleaned_up_for_the_first_file_and_not_listed_for_each(tmp_path, monkeypatch):
    for number in range(MANY_FILES + 1):
        (tmp_path / f"{number}.txt").touch()
    leftover = tmp_path / ".rtau-0123456789ab.1.draft.csv"
    leftover.touch()
    with OutputLock(tmp_path / "a.csv"):
        assert not leftover.exists()
    monkeypatch.delattr(os, "listdir")
    with OutputLock(tmp_path / "b.csv") as lock:
        lock.write(b"b")
    assert (tmp_path / "b.csv").read_bytes() == b"b"
