"""Profilers and debuggers keep finished calls alive, and LiteRT refuses to run while a view of its buffers is."""

import sys
import threading
from contextlib import contextmanager

import numpy as np
import pytest

from rtau.face.detector import Detector
from rtau.face.mesh import Mesh
from rtau.face.picture import as_picture
from rtau.face.region import Region


@contextmanager
def sampling_thread(keep):
    """As Dask's profiler: another thread keeps `keep(frame)` for each frame of this thread's stack."""
    watched = threading.get_ident()
    done = threading.Event()
    kept = []

    def sample():
        while not done.wait(0.0005):
            frame = sys._current_frames()[watched]
            while frame is not None:
                kept.append(keep(frame))
                frame = frame.f_back

    sampler = threading.Thread(target=sample)
    sampler.start()
    try:
        yield
    finally:
        done.set()
        sampler.join()
    assert kept


@contextmanager
def debugger():
    """Keeps every frame, its variables at every line, and every value that is returned."""
    kept = []

    def trace(frame, event, value):
        kept.append((frame, dict(frame.f_locals), value))
        return trace

    earlier = sys.gettrace()
    sys.settrace(trace)
    try:
        yield
    finally:
        sys.settrace(earlier)


WATCHERS = {
    "frames": lambda: sampling_thread(lambda frame: frame),
    "variables": lambda: sampling_thread(lambda frame: dict(frame.f_locals)),
    "debugger": debugger,
}


@pytest.mark.parametrize("watcher", WATCHERS)
def test_the_networks_read_the_same_while_something_holds_their_calls(pictures, watcher):
    picture = as_picture(pictures["smile"])
    detector = Detector(near=True)
    mesh = Mesh()

    def read():
        (detection,) = detector.detect(picture, Region(450, 180, 600))
        return mesh.fit(picture, detection.region).landmarks

    expected = read()
    with WATCHERS[watcher]():
        for _ in range(20):
            np.testing.assert_array_equal(read(), expected)
