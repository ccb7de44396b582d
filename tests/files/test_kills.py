"""A run that is killed at any step. A copy of its folder, taken at that step, is what the kill would leave."""

import os
import shutil
from contextlib import ExitStack, contextmanager

import pytest

from rtau.files.output_lock import DivertedError, OutputLock, clean_up, move, publish_together
from rtau.files.provenance import is_own
from rtau.files.sidecar_file import sidecar_path, stored_sidecar

SUMS = ("summary.csv", "combined.csv", "events.csv")


@pytest.fixture
def study(tmp_path):
    folder = tmp_path / "study"
    folder.mkdir()
    (folder / "take.mp4").write_bytes(b"video")
    return folder


@contextmanager
def copies_at_each_step(study):
    """Gives a list that gains a copy of `study` before and after each call that changes a name or syncs a file."""
    copies = []

    def copy():
        copies.append(shutil.copytree(study, study.with_name(f"killed-{len(copies)}")))

    def watched(function):
        def call(*arguments, **options):
            copy()
            function(*arguments, **options)
            copy()

        return call

    with pytest.MonkeyPatch.context() as patch:
        for name in ("replace", "rename", "unlink", "fsync"):
            patch.setattr(os, name, watched(getattr(os, name)))
        yield copies


def write(study, names, edition):
    """Publish files together. Each says which edition it is, and so does its sidecar."""
    with ExitStack() as stack:
        locks = [stack.enter_context(OutputLock(study / name, study / "take.mp4", footage=True)) for name in names]
        for lock in locks:
            lock.draft.write_text(edition)
            lock.prepare({"edition": edition, "finished": True})
        publish_together(locks)


def finished_editions(study):
    sidecars = [stored_sidecar(study / name) for name in SUMS]
    return {sidecar["edition"] for sidecar in sidecars if sidecar["finished"]}


@pytest.fixture(params=["first run", "rerun"])
def killed(request, study):
    if request.param == "rerun":
        write(study, ["t.csv"], "old")
    with copies_at_each_step(study) as copies:
        write(study, ["t.csv"], "new")
    assert any((copy / "t.csv").exists() and list(copy.glob(".t.csv*")) for copy in copies)
    return copies


def test_a_file_always_has_its_own_sidecar(killed):
    for study in killed:
        if (study / "t.csv").exists():
            assert stored_sidecar(study / "t.csv")["edition"] == (study / "t.csv").read_text()


def test_a_rerun_always_finishes_and_leaves_nothing_hidden(killed):
    for study in killed:
        write(study, ["t.csv"], "again")
        assert (study / "t.csv").read_text() == "again"
        assert sorted(os.listdir(study)) == ["t.csv", "t.csv.meta.json", "take.mp4"]  # noqa: PTH208


def test_cleaning_up_gives_a_pending_sidecar_its_name(killed):
    for study in killed:
        clean_up(study)
        assert not list(study.glob(".*"))
        if (study / "t.csv").exists():
            assert (study / "t.csv").read_text() in sidecar_path(study / "t.csv").read_text()


def test_a_pending_sidecar_that_was_cut_off_is_ignored(study):
    write(study, ["t.csv"], "old")
    (study / ".t.csv.meta.new").write_text('{"rtau_version": "0')
    assert is_own(study / "t.csv", study / "take.mp4")


def test_old_and_new_files_never_both_pass_for_finished(study):
    write(study, SUMS, "old")
    with copies_at_each_step(study) as copies:
        write(study, SUMS, "new")
    for copy in copies:
        assert len(finished_editions(copy)) <= 1
        assert all(is_own(copy / name, copy / "take.mp4") for name in SUMS)


def test_a_locked_file_does_not_cost_the_others_and_no_longer_passes_for_finished(study, locked):
    write(study, SUMS, "old")
    locked(study / "summary.csv")
    with pytest.raises(DivertedError, match=r"summary\.kept-1\.csv"):
        write(study, SUMS, "new")
    assert [(study / name).read_text() for name in SUMS] == ["old", "new", "new"]
    assert finished_editions(study) == {"new"}


@pytest.mark.parametrize("name", ["summary.csv", "combined.csv"])
def test_ctrl_c_between_two_files_does_not_part_them(study, monkeypatch, name):
    def replace_then_interrupt(source, target):
        real_replace(source, target)
        if os.fspath(target).endswith(name):
            raise KeyboardInterrupt

    write(study, SUMS, "old")
    real_replace = os.replace
    monkeypatch.setattr(os, "replace", replace_then_interrupt)
    with pytest.raises(KeyboardInterrupt):
        write(study, SUMS, "new")
    assert [(study / name).read_text() for name in SUMS] == ["new"] * 3
    assert [stored_sidecar(study / name)["edition"] for name in SUMS] == ["new"] * 3


def test_a_file_that_is_being_moved_is_rtaus_own_wherever_it_is(study):
    write(study, ["t.csv"], "old")
    with copies_at_each_step(study) as copies:
        move(study / "t.csv", study / "p1" / "u.csv")
    for copy in copies:
        (table,) = copy.rglob("*.csv")
        assert is_own(table, copy / "take.mp4")
    assert not sidecar_path(study / "t.csv").exists()
