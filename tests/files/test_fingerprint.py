import os
import random
import shutil
import time
from pathlib import Path

import pytest

from rtau.files.fingerprint import UNREADABLE, fingerprint, still_holds
from rtau.files.output_lock import OutputLock

LONG = 3_000_000  # bytes; more than is read of a video


def noise(size, seed=0):
    return random.Random(seed).randbytes(size)


@pytest.fixture
def video(tmp_path):
    path = tmp_path / "take.mkv"
    path.write_bytes(noise(LONG))
    return path


@pytest.fixture
def photos(tmp_path):
    folder = tmp_path / "photos"
    (folder / "day 2").mkdir(parents=True)
    for seed, name in enumerate(["1.png", "3.JPG", "day 2/1.png"]):
        (folder / name).write_bytes(noise(100, seed))
    return folder


def test_a_copy_of_a_video_under_another_name_and_time_has_its_fingerprint(video, tmp_path):
    copy = shutil.copy(video, tmp_path / "other.mp4")
    os.utime(copy, (1, 1))
    assert fingerprint(copy) == fingerprint(video)


def test_a_copy_of_a_folder_has_its_fingerprint(photos, tmp_path):
    copy = shutil.copytree(photos, tmp_path / "copy", copy_function=shutil.copy)
    assert fingerprint(copy) == fingerprint(photos)


def test_one_digit_in_the_middle_of_a_long_table_is_seen(tmp_path):
    table = tmp_path / "t.csv"
    table.write_bytes(b"1" * LONG)
    before = fingerprint(table)
    table.write_bytes(b"1" * 1_234_567 + b"2" + b"1" * (LONG - 1_234_568))
    assert fingerprint(table) != before


def test_another_recording_of_the_same_size_with_the_same_ends_is_seen(video):
    before = fingerprint(video)
    content = video.read_bytes()
    video.write_bytes(content[:100_000] + noise(LONG - 200_000, seed=1) + content[-100_000:])
    assert not still_holds(video, before)


@pytest.mark.skipif(not Path("/proc/self/io").exists(), reason="needs Linux's count of the bytes read")
def test_a_long_video_is_not_read_through(video):
    def bytes_read():
        return int(Path("/proc/self/io").read_text().split()[1])

    os.truncate(video, 200_000_000)
    before = bytes_read()
    fingerprint(video)
    assert bytes_read() - before < 2_000_000


@pytest.mark.parametrize("size", [1000, LONG])
def test_a_video_that_grew_and_had_its_header_rewritten_still_holds_its_start(video, size):
    video.write_bytes(noise(size))
    before = fingerprint(video)
    video.write_bytes(b"closed" + noise(size)[6:] + noise(500, seed=1))
    assert fingerprint(video) != before
    assert still_holds(video, before)


@pytest.mark.parametrize("content", [noise(2000, seed=1), noise(1000)[:900]], ids=["longer", "cut short"])
def test_a_video_that_was_replaced_does_not_hold_what_it_did(video, content):
    video.write_bytes(noise(1000))
    before = fingerprint(video)
    video.write_bytes(content)
    assert not still_holds(video, before)


def test_results_in_a_folder_of_images_do_not_change_it(photos):
    before = fingerprint(photos)
    for name in ("0.csv", "0.png", "0.annotated.mp4", "results/report.html"):
        with OutputLock(photos / name, photos) as lock:
            lock.write(b"result")
    assert fingerprint(photos) == before


@pytest.mark.parametrize(
    ("change", "holds"),
    [
        (lambda folder: (folder / "2.png").write_bytes(b"new"), True),
        (lambda folder: (folder / "1.png").rename(folder / "9.png"), True),
        (lambda folder: (folder / "day 2" / "1.png").write_bytes(noise(100, seed=9)), False),
        (lambda folder: (folder / "3.JPG").unlink(), False),
    ],
    ids=["added", "renamed", "replaced", "deleted"],
)
def test_a_changed_folder_holds_what_it_did_unless_it_lost_an_image(photos, change, holds):
    before = fingerprint(photos)
    change(photos)
    assert fingerprint(photos) != before
    assert still_holds(photos, before) is holds


def test_folders_without_images_are_told_apart(tmp_path):
    for name in "ab":
        (tmp_path / name).mkdir()
        (tmp_path / name / "labels.txt").write_text(name)
    assert fingerprint(tmp_path / "a") != fingerprint(tmp_path / "b")


def test_a_missing_file_holds_nothing(tmp_path):
    assert fingerprint(tmp_path / "gone.mp4") == UNREADABLE
    assert not still_holds(tmp_path / "gone.mp4", UNREADABLE)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_not_opened(photos):
    os.mkfifo(photos / "pipe.png")
    assert fingerprint(photos / "pipe.png") == UNREADABLE
    assert fingerprint(photos) != UNREADABLE


def test_a_remembered_fingerprint_does_not_outlast_a_change_that_keeps_the_size_and_the_time(video, monkeypatch):
    monkeypatch.setattr("rtau.files.fingerprint.SETTLED_AFTER_S", 0)
    time.sleep(0.02)  # past the step of the system's clock for files
    earlier = fingerprint(video)
    status = video.stat()
    video.with_name("new").write_bytes(noise(LONG, seed=1))
    os.utime(video.with_name("new"), ns=(status.st_atime_ns, status.st_mtime_ns))
    video.with_name("new").replace(video)
    assert fingerprint(video) != earlier
