"""Launch to the first result, and the peak memory of `rtau live`: python -m benchmarks.startup

Each figure is of a fresh process. A first run is one with an empty cache of kernels.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from statistics import median

from benchmarks.common import machine, show
from benchmarks.processes import ENVIRONMENT, python
from rtau.assets import SAMPLE_CLIP

VIDEO_S = 5  # that is read for the peak memory

# Both programs take a video, and print the number of faces in its first frame.
RTAU_PROGRAM = """
import sys
import rtau

frame = next(iter(rtau.frames(sys.argv[1])))
result = rtau.Estimator().update(frame.image)
print(len(result.faces), flush=True)
"""
FACE_MESH_PROGRAM = f"""
import os
import sys

os.dup2(os.open(os.devnull, os.O_WRONLY), 2)  # MediaPipe's native code logs there

import cv2
import mediapipe
import numpy

mesh = mediapipe.solutions.face_mesh.FaceMesh(refine_landmarks=True)
video = cv2.VideoCapture(sys.argv[1])
for frame in range(round({VIDEO_S} * video.get(cv2.CAP_PROP_FPS))):
    _, image = video.read()
    faces = mesh.process(cv2.cvtColor(image, cv2.COLOR_BGR2RGB)).multi_face_landmarks
    if faces:
        landmarks = numpy.array([(point.x, point.y, point.z) for point in faces[0].landmark])
    if frame == 0:
        print(len(faces), flush=True)
"""


def seconds_to_first_result(program: str, kernel_cache: str) -> float:
    """From launching a program on the bundled clip until it says that it has a face."""
    command = [sys.executable, "-c", program, str(SAMPLE_CLIP)]
    environment = ENVIRONMENT | {"NUMBA_CACHE_DIR": kernel_cache}
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment) as child:
        assert child.stdout
        face_count = child.stdout.readline().strip()
        seconds = time.perf_counter() - start
    if child.returncode or face_count != b"1":
        sys.exit(f"this failed: {program}")
    return seconds


def report_times(rounds: int) -> None:
    first_runs_s = []
    later_runs_s = []
    face_mesh_runs_s = []
    for _ in range(rounds):
        with tempfile.TemporaryDirectory() as kernel_cache:
            first_runs_s.append(seconds_to_first_result(RTAU_PROGRAM, kernel_cache))
            later_runs_s.append(seconds_to_first_result(RTAU_PROGRAM, kernel_cache))
            face_mesh_runs_s.append(seconds_to_first_result(FACE_MESH_PROGRAM, kernel_cache))
    first_s = median(first_runs_s)
    later_s = median(later_runs_s)
    face_mesh_s = median(face_mesh_runs_s)
    show(f"first run / later runs, {first_s:.2f} s / {later_s:.2f} s", first_s / later_s)
    show(f"later runs / Face Mesh, {later_s:.2f} s / {face_mesh_s:.2f} s", later_s / face_mesh_s, at_most=1.1)


def report_memory() -> None:
    python("-c", RTAU_PROGRAM, SAMPLE_CLIP)  # fills the usual cache of kernels
    live_mb = python("-m", "rtau", "live", SAMPLE_CLIP, "--no-window", "--duration", VIDEO_S).megabytes
    face_mesh_mb = python("-c", FACE_MESH_PROGRAM, SAMPLE_CLIP).megabytes
    name = f"peak memory of rtau live / Face Mesh, {live_mb:.0f} MB / {face_mesh_mb:.0f} MB"
    show(name, live_mb / face_mesh_mb, at_most=1.4)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5, help="of the timed launches; the median counts")
    arguments = parser.parse_args()
    print(machine())
    report_times(arguments.rounds)
    report_memory()


if __name__ == "__main__":
    main()
