"""Measures `rtau process`. Run it on an idle Linux machine with two cores or more, and ffmpeg.

    python -m benchmarks.batch [--frames 4000] [--rounds 2]

Each figure is of a fresh process, start-up included, on the bundled clip played in a loop.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from benchmarks.common import machine, show
from rtau.assets import SAMPLE_CLIP

FOLDER_FILES = 8  # each a tenth as long as the long file

DECODE = """
import sys, rtau
for frame in rtau.frames(sys.argv[1]):
    pass
"""
# The long file repeats the clip, so one pass of the clip, decoded beforehand, gives the same pictures.
ESTIMATE = """
import itertools, sys, time, rtau
source, count = rtau.frames(sys.argv[1]), int(sys.argv[2])
began = time.perf_counter()
images = [frame.image for frame in itertools.islice(source, count)]
print(time.perf_counter() - began)
with rtau.Estimator() as estimator:
    for number in range(count):
        estimator.update(images[number % len(images)], number / source.fps)
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float  # the peak, resident
    printed: str


def python(*arguments: object, pinned: bool = False) -> Cost:
    core = {min(os.sched_getaffinity(0))}
    began = time.perf_counter()
    with subprocess.Popen(
        [sys.executable, *map(str, arguments)],
        stdout=subprocess.PIPE,
        text=True,
        env={"OPENBLAS_NUM_THREADS": "1", **os.environ},
        preexec_fn=(lambda: os.sched_setaffinity(0, core)) if pinned else None,
    ) as child:
        assert child.stdout
        printed = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"this failed: {child.args!r}")
    return Cost(time.perf_counter() - began, usage.ru_maxrss / 1024, printed)


def process(source: Path, out: Path, *options: object, pinned: bool = False) -> Cost:
    shutil.rmtree(out, ignore_errors=True)  # or it would be skipped
    return python("-m", "rtau", "process", source, "-o", out, *options, pinned=pinned)


def estimate(frames: int) -> Cost:
    cost = python("-c", ESTIMATE, SAMPLE_CLIP, frames)
    return cost._replace(seconds=cost.seconds - float(cost.printed))


def looped(path: Path, frames: int) -> Path:
    path.parent.mkdir(exist_ok=True)
    arguments = ["-v", "error", "-stream_loop", -1, "-i", SAMPLE_CLIP, "-an", "-c", "copy", "-frames:v", frames, path]
    subprocess.run(["ffmpeg", *map(str, arguments)], check=True, stdin=subprocess.DEVNULL)
    return path


def quickest(rounds: int, *runs: Callable[[], Cost]) -> list[Cost]:
    """The best of each run. They take turns, so that a busy spell does not fall on one alone."""
    return [min(costs) for costs in zip(*[[run() for run in runs] for _ in range(rounds)], strict=True)]


def tables(folder: Path) -> dict[str, bytes]:
    return {path.name: path.read_bytes() for path in folder.glob("*.csv")}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--frames", type=int, default=4000, help="in the long file")
    parser.add_argument("--rounds", type=int, default=2, help="of the runs on one file")
    options = parser.parse_args()
    if options.frames < 10 or options.rounds < 1:
        parser.error("give at least 10 frames and 1 round")
    tenth = options.frames // 10
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(scratch)
        long_file, short_file = looped(work / "long.mp4", 10 * tenth), looped(work / "short.mp4", tenth)
        for number in range(FOLDER_FILES):
            looped(work / "folder" / f"{number}.mp4", tenth)
        process(looped(work / "warm.mp4", 1), work / "out")  # compiles the kernels
        decoding, estimating, long, short = quickest(
            options.rounds,
            lambda: python("-c", DECODE, long_file),
            lambda: estimate(10 * tenth),
            lambda: process(long_file, work / "out"),
            lambda: process(short_file, work / "out"),
        )
        pinned = process(work / "folder", work / "one", pinned=True)
        two = process(work / "folder", work / "two", "--jobs", 2)
        identical = tables(work / "one") == tables(work / "two") and len(tables(work / "two")) == FOLDER_FILES + 1

    print(
        f"{machine()}\n{10 * tenth:,} frames: decoding {decoding.seconds:.1f} s, estimating {estimating.seconds:.1f} s"
    )
    print(f"{FOLDER_FILES} files of {tenth:,} frames: identical tables: {'yes' if identical else 'NO'}\n")
    for name, over, under, unit in (
        ("process / the longer of those", long.seconds, max(decoding.seconds, estimating.seconds), "s"),
        ("pinned to one core / two workers", pinned.seconds, two.seconds, "s"),
        ("ten times the frames, time", long.seconds, short.seconds, "s"),
        ("ten times the frames, peak memory", long.megabytes, short.megabytes, "MB"),
    ):
        show(f"{name}, {over:.1f} {unit} / {under:.1f} {unit}", over / under)
    sys.exit(0 if identical else 1)


if __name__ == "__main__":
    main()
