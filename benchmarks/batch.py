"""Measures `rtau process`. Run it on an idle Linux machine with two cores or more, and ffmpeg.

    python -m benchmarks.batch [--frames 4000] [--rounds 2]

Each figure is of a fresh process, start-up included, on the bundled clip played in a loop.
"""

import argparse
import shutil
import sys
import tempfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from benchmarks.common import machine, show
from benchmarks.processes import Cost, looped, python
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
source = rtau.frames(sys.argv[1])
count = int(sys.argv[2])
began = time.perf_counter()
images = [frame.image for frame in itertools.islice(source, count)]
print(time.perf_counter() - began)
with rtau.Estimator() as estimator:
    for number in range(count):
        estimator.update(images[number % len(images)], number / source.fps)
"""


def process(source: Path, out: Path, *options: object, pinned: bool = False) -> Cost:
    shutil.rmtree(out, ignore_errors=True)  # or it would be skipped
    return python("-m", "rtau", "process", source, "-o", out, *options, pinned=pinned)


def estimate(frames: int) -> Cost:
    """The estimator alone on this many frames, without the time that decoding them took."""
    cost = python("-c", ESTIMATE, SAMPLE_CLIP, frames)
    return replace(cost, seconds=cost.seconds - float(cost.printed))


def quickest(rounds: int, *runs: Callable[[], Cost]) -> list[Cost]:
    """The best of each run. They take turns, so that a busy spell does not fall on one alone."""
    costs: list[list[Cost]] = [[] for _ in runs]
    for _ in range(rounds):
        for run, costs_of_run in zip(runs, costs, strict=True):
            costs_of_run.append(run())
    return [min(costs_of_run, key=lambda cost: cost.seconds) for costs_of_run in costs]


def show_ratio(name: str, numerator: float, denominator: float, unit: str) -> None:
    show(f"{name}, {numerator:.1f} {unit} / {denominator:.1f} {unit}", numerator / denominator)


def measure_one_file(work: Path, short_frames: int, rounds: int) -> None:
    """A long file against its two halves of the work, and against a file a tenth as long."""
    long_frames = 10 * short_frames
    long_file = looped(work / "long.mp4", long_frames)
    short_file = looped(work / "short.mp4", short_frames)
    decoding, estimating, long, short = quickest(
        rounds,
        lambda: python("-c", DECODE, long_file),
        lambda: estimate(long_frames),
        lambda: process(long_file, work / "out"),
        lambda: process(short_file, work / "out"),
    )
    print(f"{long_frames:,} frames: decoding {decoding.seconds:.1f} s, estimating {estimating.seconds:.1f} s")
    show_ratio("process / the longer of those", long.seconds, max(decoding.seconds, estimating.seconds), "s")
    show_ratio("ten times the frames, time", long.seconds, short.seconds, "s")
    show_ratio("ten times the frames, peak memory", long.megabytes, short.megabytes, "MB")


def measure_folder(work: Path, frames: int) -> bool:
    """Two workers against one core. Returns whether they wrote the same files."""
    for number in range(FOLDER_FILES):
        looped(work / "folder" / f"{number}.mp4", frames)
    pinned = process(work / "folder", work / "one", pinned=True)
    two_workers = process(work / "folder", work / "two", "--jobs", 2)
    written = tables(work / "two")
    identical = written == tables(work / "one") and len(written) == FOLDER_FILES + 1  # with the summary
    print(f"{FOLDER_FILES} files of {frames:,} frames: identical tables: {'yes' if identical else 'NO'}")
    show_ratio("pinned to one core / two workers", pinned.seconds, two_workers.seconds, "s")
    return identical


def tables(folder: Path) -> dict[str, bytes]:
    return {path.name: path.read_bytes() for path in folder.glob("*.csv")}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--frames", type=int, default=4000, help="in the long file")
    parser.add_argument("--rounds", type=int, default=2, help="of the runs on one file")
    options = parser.parse_args()
    if options.frames < 10 or options.rounds < 1:
        parser.error("give at least 10 frames and 1 round")
    print(machine())
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(scratch)
        process(looped(work / "warm.mp4", 1), work / "out")  # compiles the kernels
        measure_one_file(work, options.frames // 10, options.rounds)
        identical = measure_folder(work, options.frames // 10)
    sys.exit(0 if identical else 1)


if __name__ == "__main__":
    main()
