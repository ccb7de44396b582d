"""The contract that every kind of source keeps, and how a name picks the kind."""

import gc
import subprocess
import sys
import threading
import time
from itertools import islice, pairwise

import cv2
import numpy as np
import psutil
import pytest
from PIL import Image

from rtau.errors import InputError, SettingError
from rtau.video.sources import frames
from rtau.video.threads import paced, read_ahead

KINDS = ["file", "image", "folder", "sequence", "camera", "stream", "paced", "read ahead"]


@pytest.fixture(params=KINDS)
def kind(request):
    return request.param


@pytest.fixture
def opened(kind, request, clip, tmp_path):
    """A function that opens a source of the kind."""
    for number in range(5):
        cv2.imwrite(str(tmp_path / f"{number}.png"), np.full((20, 30, 3), number, np.uint8))

    def open_camera():
        request.getfixturevalue("device")
        return frames(0)

    return {
        "file": lambda: frames(clip),
        "image": lambda: frames(tmp_path / "0.png"),
        "folder": lambda: frames(tmp_path),
        "sequence": lambda: frames(tmp_path, fps=10),
        "camera": open_camera,
        "stream": lambda: frames(request.getfixturevalue("server").url),
        "paced": lambda: paced(frames(clip)),
        "read ahead": lambda: read_ahead(frames(clip)),
    }[kind]


@pytest.fixture
def let_go(clip):
    """Whether the threads and files that a test's sources held are gone."""
    gc.collect()
    threads = set(threading.enumerate())
    files = set(psutil.Process().open_files())

    def check():
        reading = [thread for thread in set(threading.enumerate()) - threads if thread.name == "rtau-frames"]
        return not reading and str(clip) not in [file.path for file in set(psutil.Process().open_files()) - files]

    return check


def first_frames(source):
    with source:
        return list(islice(source, 4))


def test_a_source_says_what_kind_it_is(opened, kind):
    with opened() as source:
        assert source.live == (kind in ("camera", "stream", "paced"))
        assert source.stills == (kind in ("image", "folder"))


def test_a_sound_source_has_no_problems(opened):
    source = opened()
    first_frames(source)
    assert source.problems == []


def test_each_frame_has_a_bgr_array_of_its_own(opened):
    images = [frame.image for frame in first_frames(opened())]
    for image in images:
        assert (image.dtype, image.shape[2:]) == (np.uint8, (3,))
        assert image.flags.c_contiguous
        assert image.flags.writeable
    assert not any(np.shares_memory(earlier, later) for earlier, later in pairwise(images))


def test_frames_come_in_order_from_frame_one_at_time_zero(opened):
    source = opened()
    got = first_frames(source)
    assert (got[0].number, got[0].time, got[0].dropped) == (1, 0, 0)
    if source.stills:
        assert {(frame.number, frame.time) for frame in got} == {(1, 0)}
    else:
        assert [frame.number - frame.dropped for frame in got] == [1, 2, 3, 4]
        assert all(earlier.time < later.time for earlier, later in pairwise(got))


def test_only_independent_images_are_named(opened):
    source = opened()
    assert {bool(frame.source) for frame in first_frames(source)} == {source.stills}


def test_each_frame_says_when_it_arrived(opened):
    before = time.perf_counter()
    for frame in first_frames(opened()):
        assert before <= frame.arrived <= time.perf_counter()


def test_an_abandoned_loop_closes_the_source(let_go, opened):
    source = opened()
    for _ in source:
        break
    assert let_go()
    assert list(source) == []


def test_a_source_that_is_never_read_closes_when_it_is_dropped(let_go, opened):
    opened()
    assert let_go()


def test_another_thread_may_close_the_source_to_end_the_loop(let_go, opened):
    source = opened()
    reading = iter(source)
    next(reading)
    closer = threading.Thread(target=source.close)
    closer.start()
    closer.join()
    assert list(reading) == []
    assert let_go()


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("missing.mp4", None, "exist"),
        ("empty.mp4", b"", "0 bytes"),
        ("text.mp4", b"not a video\n" * 200, "video"),
        ("notes.txt", b"not a video\n" * 200, "video"),
        ("text.png", b"not a picture\n", "JPEG"),
        ("x" * 300, None, "read"),
    ],
    ids=lambda value: str(value)[:16],
)
def test_what_is_not_a_video_fails_at_the_call_with_one_line(tmp_path, name, content, cause):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError) as error:
        frames(tmp_path / name)
    assert name in str(error.value)
    assert cause in str(error.value).replace(str(tmp_path), "")
    assert "\n" not in str(error.value)


def test_an_empty_name_is_not_the_current_folder(tmp_path, monkeypatch):
    cv2.imwrite(str(tmp_path / "a.png"), np.zeros((8, 8), np.uint8))
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError):
        frames("")


@pytest.mark.parametrize("source", [None, 1.5, True, np.zeros((4, 4, 3))], ids=type)
def test_a_source_of_the_wrong_type_is_refused(source):
    with pytest.raises(TypeError, match=type(source).__name__):
        frames(source)


@pytest.mark.parametrize(
    "settings", [{"fps": 0}, {"fps": float("nan")}, {"size": "640x480"}, {"size": (0, 1)}, {"size": (9000, 9000)}]
)
def test_a_bad_size_or_rate_is_refused(clip, settings):
    with pytest.raises(SettingError, match=next(iter(settings))):
        frames(clip, **settings)


@pytest.mark.slow
def test_av_is_not_imported_for_cameras_and_images(tmp_path):
    cv2.imwrite(str(tmp_path / "a.png"), np.zeros((8, 8), np.uint8))
    code = "import sys; from rtau.video.sources import frames; list(frames(sys.argv[1])); print('av' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code, tmp_path], text=True).strip() == "False"


CAPPED = """
import resource, sys, psutil
import rtau.video.images, rtau.video.recordings
from rtau.errors import InputError
from rtau.video.sources import frames

resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + 64 * 2**20,) * 2)
for path in sys.argv[1:]:
    try:
        frames(path)
    except InputError as error:
        print(error)
"""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the memory cap")
def test_whole_files_past_the_size_limit_are_refused_within_64_mb(ffmpeg, tmp_path):
    paths = [tmp_path / name for name in ("huge.png", "huge.mkv", "huge.mov", "huge.avi")]
    Image.new("1", (9000, 9000)).save(paths[0])
    for path in paths[1:]:
        ffmpeg("-i", paths[0], "-c", "copy", path)
    lines = subprocess.check_output([sys.executable, "-c", CAPPED, *paths], text=True).splitlines()
    assert len(lines) == len(paths)
    assert all("9000x9000" in line for line in lines)
