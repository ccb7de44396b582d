import os
import subprocess
import sys

from rtau.assets import SAMPLE_CLIP

PROGRAM = """
import itertools, sys, rtau
from rtau.face.appearance import read_spots
with rtau.Estimator() as estimator:
    for frame in itertools.islice(rtau.frames(sys.argv[1]), 10):
        (face,) = estimator.update(frame.image, frame.time).faces
        print(face.aus, face.codes.tobytes().hex(), face.landmarks.tobytes().hex())
assert not read_spots.stats.cache_misses
"""


def test_the_first_run_has_kernels_compiled_elsewhere_and_reads_exactly_as_later_ones(tmp_path):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    first, later = (
        subprocess.check_output([sys.executable, "-c", PROGRAM, SAMPLE_CLIP], env=environment) for _ in "12"
    )
    assert first == later != b""
