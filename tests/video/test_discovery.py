import os
import tempfile
import unicodedata
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rtau.errors import SettingError
from rtau.video.discovery import discover


def make(folder, *names):
    """Create empty files, and give their paths."""
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    return [folder / name for name in names]


def named(folder, *paths, **settings):
    """The path, relative to `folder`, and the name of each entry that is discovered."""
    entries = discover(paths, **settings)
    return [(entry.path.relative_to(folder).as_posix(), entry.name) for entry in entries]


def test_a_folder_gives_its_videos_in_depth_and_one_entry_for_its_images(tmp_path):
    study = tmp_path / "study"
    make(study, "p10/a.mp4", "p2/a.v1.MOV", "x.png", "p2/y.jpg", "notes.txt", "._a.mp4", ".trash/b.mp4")
    assert named(study, study) == [("p2/a.v1.MOV", "p2/a.v1"), ("p10/a.mp4", "p10/a"), (".", "study")]


@pytest.mark.parametrize(
    ("files", "names"),
    [
        (["deep/clip.mp4"], ["clip"]),
        (["a/clip.mp4", "b/clip.mp4"], ["a/clip", "b/clip"]),
        (["clip.mp4", "clip.avi", "other.avi"], ["clip-mp4", "clip-avi", "other"]),
        (["clip.mp4", "CLIP.MP4"], ["clip-mp4", "CLIP-MP4-2"]),
        (["clip.mp4", "clip.avi", "clip-mp4.mov"], ["clip-mp4-2", "clip-avi", "clip-mp4"]),
    ],
)
def test_names_mirror_the_tree_and_take_the_suffix_only_to_differ(tmp_path, files, names):
    assert [entry.name for entry in discover(make(tmp_path, *files))] == names


def test_what_will_fail_stays_in_the_list_and_leaves_the_other_names_alone(tmp_path):
    [video] = make(tmp_path, "in/a.mp4")
    (tmp_path / "in/empty").mkdir()
    got = named(tmp_path, video, tmp_path / "typo/b.mp4", tmp_path / "in/empty")
    assert got == [("in/a.mp4", "a"), ("typo/b.mp4", "b"), ("in/empty", "empty")]


def test_a_video_given_twice_is_read_once(tmp_path):
    [video] = make(tmp_path, "in/a.mp4")
    assert named(tmp_path, video, tmp_path / "in", tmp_path / "in/../in/a.mp4") == [("in/a.mp4", "a")]


def test_the_output_folder_is_not_searched(tmp_path):
    make(tmp_path, "a.mp4", "out/a.mp4")
    assert named(tmp_path, tmp_path, exclude=tmp_path / "out") == [("a.mp4", "a")]


@pytest.mark.skipif(os.name == "nt", reason="links need a privilege on Windows")
def test_linked_folders_are_followed_but_not_in_circles(tmp_path):
    make(tmp_path, "in/a.mp4", "disk/b.mp4")
    (tmp_path / "in/more").symlink_to(tmp_path / "disk")
    (tmp_path / "disk/back").symlink_to(tmp_path / "in")
    assert named(tmp_path, tmp_path / "in") == [("in/a.mp4", "a"), ("in/more/b.mp4", "more/b")]


def test_files_are_told_apart_on_a_drive_where_every_inode_is_0(tmp_path, monkeypatch):
    make(tmp_path, "a/clip.mp4", "b/clip.mp4", "out/clip.mp4")
    real_stat = os.stat

    def stat_without_inode(*arguments, **options):
        mode, _, *rest = real_stat(*arguments, **options)
        return os.stat_result((mode, 0, *rest))

    monkeypatch.setattr(os, "stat", stat_without_inode)
    assert named(tmp_path, tmp_path, exclude=tmp_path / "out") == [("a/clip.mp4", "a/clip"), ("b/clip.mp4", "b/clip")]


def test_a_url_is_refused_without_its_password():
    with pytest.raises(SettingError, match=r"^rtsp://camera\.invalid/1"):
        discover(["rtsp://ann:hunter2@camera.invalid/1"])


PARTS = [["", "d/", "D/"], ["a", "A", "é", "e\u0301", "a-mp4", "a-mp4-2", "a.mp4"], [".mp4", ".MP4", ".avi"]]


@given(st.sets(st.tuples(*map(st.sampled_from, PARTS)).map("".join), min_size=1, max_size=25))
def test_no_two_names_are_the_same_on_a_file_system_that_is_blind_to_case(files):
    with tempfile.TemporaryDirectory() as folder:
        names = [entry.name for entry in discover(make(Path(folder), *sorted(files)))]
    assert len({unicodedata.normalize("NFC", name).lower() for name in names}) == len(files)
