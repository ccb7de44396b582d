import os
import subprocess
import sys

import pytest

from rtau.assets import SAMPLE_CLIP
from rtau.kernels import compiling_elsewhere, kernel

READ_TEN_FRAMES = """
import itertools, sys, rtau
from rtau.face.appearance import normalise_spots
with rtau.Estimator() as estimator:
    for frame in itertools.islice(rtau.frames(sys.argv[1]), 10):
        (face,) = estimator.update(frame.image, frame.time).faces
        print(face.aus, face.codes.tobytes().hex(), face.landmarks.tobytes().hex())
assert not normalise_spots.stats.cache_misses, "this process compiled the kernel itself"
"""


@pytest.mark.slow
def test_the_first_run_has_kernels_compiled_elsewhere_and_reads_exactly_as_later_ones(tmp_path):
    def run():
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
        return subprocess.check_output([sys.executable, "-c", READ_TEN_FRAMES, SAMPLE_CLIP], env=environment)

    first = run()
    assert first
    assert run() == first


def never_called():
    return 0


@pytest.mark.skipif(os.name != "posix", reason="the executable is a shell script")
@pytest.mark.parametrize(
    ("name", "frozen", "is_started"),
    [("python3", False, True), ("kiosk", True, False), ("python-kiosk", True, False), ("blender", False, False)],
)
def test_the_executable_is_started_only_if_it_is_python(tmp_path, monkeypatch, name, frozen, is_started):
    executable = tmp_path / name
    executable.write_text('#!/bin/sh\ntouch "$0.started"\n')
    executable.chmod(0o755)
    uncompiled = kernel(never_called)
    monkeypatch.setattr(sys, "executable", str(executable))
    monkeypatch.setattr(sys, "frozen", frozen, raising=False)
    with compiling_elsewhere(never_called, uncompiled):
        pass
    assert (tmp_path / f"{name}.started").exists() == is_started
