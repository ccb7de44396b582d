"""Tracking a video only once, in the folder that RTAU_CACHE names."""

import shutil

import numpy as np
import pytest

from rtau.crops import Crop
from rtau.datasets.footage import Footage
from rtau.training import tracks
from rtau.training.cache import TrackCache
from rtau.training.tracks import FootageTracker

pytestmark = pytest.mark.slow


@pytest.fixture
def video(clip, ffmpeg, tmp_path, monkeypatch):
    monkeypatch.setenv("RTAU_CACHE", str(tmp_path / "cache"))
    ffmpeg("-i", clip, "-frames:v", 4, tmp_path / "a.mp4")
    return tmp_path / "a.mp4"


def track(video, crop=None):
    return TrackCache(FootageTracker()).track(Footage(video, crop))


def same(first, second):
    return all(np.array_equal(part, vars(second)[name]) for name, part in vars(first).items())


def test_a_second_run_needs_no_tracker_even_if_the_video_has_moved(video, monkeypatch):
    first = track(video)
    monkeypatch.setattr(tracks, "Observer", None)
    moved = video.rename(video.with_name("b.mp4"))
    assert first.frames.tolist() == [1, 2, 3, 4]
    assert same(first, track(moved))


def test_each_part_of_the_picture_has_its_own_entry(video):
    assert len(track(video, Crop("right")).frames) == 4
    assert len(track(video, Crop("left")).frames) == 0


def test_an_edited_video_is_tracked_again(video, clip):
    track(video)
    shutil.copy(clip, video)
    assert len(track(video).frames) == 90


@pytest.mark.parametrize("kept", [0, 10, 5000])
def test_a_damaged_entry_is_made_again(video, tmp_path, kept):
    first = track(video)
    (entry,) = (tmp_path / "cache" / "tracks").iterdir()
    entry.write_bytes(entry.read_bytes()[:kept])
    assert same(first, track(video))
    assert entry.stat().st_size > 5000


def test_a_cache_that_cannot_be_written_costs_only_a_warning(video, tmp_path, caplog):
    (tmp_path / "cache").touch()
    assert len(track(video).frames) == 4
    assert "RTAU_CACHE" in caplog.text


def test_without_a_named_folder_nothing_is_kept(video, tmp_path, monkeypatch):
    monkeypatch.delenv("RTAU_CACHE")
    for variable in ("HOME", "XDG_CACHE_HOME", "TMPDIR"):
        monkeypatch.setenv(variable, str(tmp_path))
    assert len(track(video).frames) == 4
    assert list(tmp_path.rglob("*")) == [video]
