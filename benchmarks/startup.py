"""Launch to the first result, and the peak memory of `rtau live`: python -m benchmarks.startup

Each figure is of a fresh process. A first run is one with an empty cache of kernels.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time

import numpy as np

from benchmarks.batch import python
from benchmarks.common import machine, show
from rtau.assets import SAMPLE_CLIP

SECONDS = 5  # of video, for the memory
FIRST_RESULT = """
import sys, rtau
frame = next(iter(rtau.frames(sys.argv[1])))
print(len(rtau.Estimator().update(frame.image).faces), flush=True)
"""
STOCK = f"""
import os, sys
os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
import cv2, mediapipe, numpy
mesh, video = mediapipe.solutions.face_mesh.FaceMesh(refine_landmarks=True), cv2.VideoCapture(sys.argv[1])
for number in range(round({SECONDS} * video.get(cv2.CAP_PROP_FPS))):
    faces = mesh.process(cv2.cvtColor(video.read()[1], cv2.COLOR_BGR2RGB)).multi_face_landmarks
    points = faces and numpy.array([(point.x, point.y, point.z) for point in faces[0].landmark])
    if number == 0:
        print(len(faces), flush=True)
"""


def first_result(program: str, cache: str) -> float:
    """Seconds until the program says that it has a face."""
    began, command = time.perf_counter(), [sys.executable, "-c", program, SAMPLE_CLIP]
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=os.environ | {"NUMBA_CACHE_DIR": cache}) as child:
        line, seconds = child.stdout.readline(), time.perf_counter() - began
    if child.returncode or line.strip() != b"1":
        sys.exit(f"this failed: {program}")
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    times = []
    for _ in range(parser.parse_args().rounds):
        with tempfile.TemporaryDirectory() as cache:
            times.append([first_result(program, cache) for program in (FIRST_RESULT, FIRST_RESULT, STOCK)])
    first, later, stock = np.median(times, axis=0)
    python("-c", FIRST_RESULT, SAMPLE_CLIP)  # fills the usual cache
    live = python("-m", "rtau", "live", SAMPLE_CLIP, "--no-window", "--duration", SECONDS).megabytes
    loop = python("-c", STOCK, SAMPLE_CLIP).megabytes
    print(machine())
    show(f"first run / later runs, {first:.2f} s / {later:.2f} s", first / later)
    show(f"later runs / Face Mesh, {later:.2f} s / {stock:.2f} s", later / stock)
    show(f"peak memory of rtau live / Face Mesh, {live:.0f} MB / {loop:.0f} MB", live / loop)


if __name__ == "__main__":
    main()
