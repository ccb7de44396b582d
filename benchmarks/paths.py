"""What each path around a frame costs, in CPU time against plain video. Run it on an idle Linux machine with ffmpeg.

    python -m benchmarks.paths [--video FILE] [--photographs FOLDER] [PATH]...

Each figure is of fresh `rtau process` commands, with their workers. The cost of one frame, trial or photograph is that
of many less that of a few, so that start-up is left out. The ratios of whole runs include it.
"""

import argparse
import shutil
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path

import cv2

import rtau
from benchmarks.common import FIRST_CLEAR_FRAME, machine, show
from benchmarks.processes import looped, python
from rtau.assets import SAMPLE_CLIP

FEW = 2  # frames, trials or photographs in the run that is subtracted
VIDEO_FRAMES = 1500
TRIALS = 1000
TRIAL_FRAMES = 3
TRIAL_STEP_FRAMES = 6  # from the start of one trial to that of the next
PHOTOGRAPHS = 200


@dataclass
class Bench:
    """The inputs of one run of the benchmark, and a folder to work in."""

    work: Path
    video: Path
    photographs: Path | None
    rounds: int

    def cpu_s(self, *arguments: object, afresh: bool = True) -> float:
        """The least that `rtau process` takes in any round. Unless `afresh`, it finds what the last run wrote."""
        costs_s = []
        for _ in range(self.rounds):
            if afresh:
                shutil.rmtree(self.work / "out", ignore_errors=True)
            costs_s.append(python("-m", "rtau", "process", *arguments, "-o", self.work / "out").cpu_s)
        return min(costs_s)

    def recording(self, frames: int) -> Path:
        """The video in a loop, with this many frames."""
        path = self.work / f"{frames}{self.video.suffix}"
        return path if path.exists() else looped(path, frames, self.video)

    @cached_property
    def plain_run_s(self) -> float:
        return self.cpu_s(self.recording(VIDEO_FRAMES))

    @cached_property
    def frame_s(self) -> float:
        """What one more frame of plain video costs."""
        return (self.plain_run_s - self.cpu_s(self.recording(FEW))) / (VIDEO_FRAMES - FEW)


def measure_trials(bench: Bench) -> None:
    frame_s = bench.frame_s
    few_s = bench.cpu_s("--manifest", write_manifest(bench, FEW))
    manifest = write_manifest(bench, TRIALS)
    many_s = bench.cpu_s("--manifest", manifest)
    again_s = bench.cpu_s("--manifest", manifest, afresh=False)
    trial_s = (many_s - few_s) / (TRIALS - FEW)
    show(f"a trial of {TRIAL_FRAMES} frames, {1000 * trial_s:.1f} ms / a frame", trial_s / frame_s, at_most=15)
    show(f"a rerun of {TRIALS:,} trials, {again_s:.1f} s / the first run", again_s / many_s)
    show("that rerun, for each trial / a frame", again_s / TRIALS / frame_s)


def write_manifest(bench: Bench, trials: int) -> Path:
    """Trials of two conditions, in one recording."""
    video = bench.recording(TRIALS * TRIAL_STEP_FRAMES)
    with rtau.frames(video) as source:
        step_s = 1 / source.fps
    rows = ["video,subject,condition,start,end"]
    for trial in range(trials):
        start_s = (trial * TRIAL_STEP_FRAMES + 0.5) * step_s
        rows.append(f"{video.name},one,{'ab'[trial % 2]},{start_s:.3f},{start_s + TRIAL_FRAMES * step_s:.3f}")
    manifest = bench.work / f"{trials}.csv"
    manifest.write_text("\n".join(rows))
    return manifest


def measure_annotated_video(bench: Bench) -> None:
    _against_plain_run(bench, "--video", at_most=2.0)


def measure_refit(bench: Bench) -> None:
    _against_plain_run(bench, "--refit", at_most=1.3)


def _against_plain_run(bench: Bench, flag: str, at_most: float) -> None:
    cost_s = bench.cpu_s(bench.recording(VIDEO_FRAMES), flag)
    name = f"{flag}, {cost_s:.1f} s / a plain run, {bench.plain_run_s:.1f} s"
    show(name, cost_s / bench.plain_run_s, at_most=at_most)


def measure_photographs(bench: Bench) -> None:
    few_s = bench.cpu_s(folder_of_photographs(bench, FEW))
    many = folder_of_photographs(bench, PHOTOGRAPHS)
    photograph_s = (bench.cpu_s(many) - few_s) / (len(list(many.iterdir())) - FEW)
    show(f"a photograph in a folder, {1000 * photograph_s:.1f} ms / a frame", photograph_s / bench.frame_s, at_most=3)


def folder_of_photographs(bench: Bench, count: int) -> Path:
    """The first of the photographs that were given, or else frames of the bundled clip."""
    folder = bench.work / f"{count} photographs"
    folder.mkdir()
    if bench.photographs:
        for photograph in sorted(bench.photographs.rglob("*.jpg"))[:count]:
            shutil.copy(photograph, folder)
        return folder
    for frame in islice(rtau.frames(SAMPLE_CLIP), FIRST_CLEAR_FRAME, FIRST_CLEAR_FRAME + count):
        cv2.imwrite(str(folder / f"{frame.number}.jpg"), frame.image)
    return folder


PATHS: dict[str, Callable[[Bench], None]] = {
    "video": measure_annotated_video,
    "refit": measure_refit,
    "photographs": measure_photographs,
    "trials": measure_trials,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("paths", nargs="*", metavar="PATH", help=f"any of {', '.join(PATHS)}; by default all")
    parser.add_argument("--video", type=Path, default=SAMPLE_CLIP, help="to play in a loop")
    parser.add_argument("--photographs", type=Path, help="a folder of .jpg files")
    parser.add_argument("--rounds", type=int, default=2, help="of each command; the least counts")
    options = parser.parse_args()
    if not set(options.paths) <= set(PATHS):
        parser.error(f"the paths are {', '.join(PATHS)}")
    print(machine())
    with tempfile.TemporaryDirectory() as work:
        bench = Bench(Path(work), options.video, options.photographs, options.rounds)
        bench.cpu_s(bench.recording(1))  # compiles the kernels
        show("a frame of plain video, ms", 1000 * bench.frame_s)
        for name in options.paths or PATHS:
            PATHS[name](bench)


if __name__ == "__main__":
    main()
