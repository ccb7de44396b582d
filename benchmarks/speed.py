"""The cost of a frame, side by side with stock Face Mesh and the Face Landmarker: python -m benchmarks.speed

The programs take turns on the same frames, a second of video at a time, so that a busy spell falls on all alike.
"""

import argparse
import multiprocessing
import time
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from itertools import islice
from unittest.mock import patch

import cv2
import numpy as np

import rtau
from benchmarks.common import (
    SIZES,
    Step,
    against,
    clear_frames,
    face_landmarker,
    machine,
    stock_face_mesh,
    there_and_back,
)
from rtau.estimator.stages import Stages
from rtau.face import observer
from rtau.face.features import Describer
from rtau.face.follower import Follower

TURN = 30  # frames
PROGRAMS: dict[str, Callable[[], Step]] = {
    "Face Mesh": stock_face_mesh,
    "Face Landmarker": face_landmarker,
    "rtau": lambda: rtau.Estimator().update,
}
STAGES = {
    "track": (Follower, "follow"),
    "crop": (observer, "aligned_crop"),
    "features": (Describer, "describe"),
    "project, predict, smooth": (Stages, "push"),
    "events, result": (Stages, "pop"),
}


def race(entrants: dict[str, tuple[Step, Iterable[np.ndarray]]], turns: int) -> dict[str, np.ndarray]:
    """(frames, 2) milliseconds of wall and CPU time for each entrant. The first turn is a warm-up."""
    costs = defaultdict(list)
    for turn in range(turns + 1):
        for name, (step, images) in entrants.items():
            for number, image in enumerate(islice(images, TURN), turn * TURN):
                time.sleep(0.003)  # OpenCV's threads, which made the frame, spin for a while, and would be counted
                wall, cpu = time.perf_counter(), time.process_time()
                step(image, number / 30)
                costs[name].append((time.perf_counter() - wall, time.process_time() - cpu))
    return {name: 1000 * np.array(rows[TURN:]) for name, rows in costs.items()}


def scaled(images: list[np.ndarray], size: str) -> Iterable[np.ndarray]:
    """Each frame is made just before it is used, as a decoder or a camera would."""
    return (cv2.resize(image, SIZES[size]) for image in there_and_back(images))


def stage_times(images: Iterable[np.ndarray], count: int) -> dict[str, float]:
    """The median milliseconds of each stage, inside a running estimator."""
    spent = defaultdict(list)

    def timed(stage: str, function: Callable) -> Callable:
        def run(*arguments: object) -> object:
            began, answer = time.perf_counter(), function(*arguments)
            spent[stage].append(time.perf_counter() - began)
            return answer

        return run

    with rtau.Estimator() as estimator, ExitStack() as stack:
        for stage, (owner, name) in STAGES.items():
            stack.enter_context(patch.object(owner, name, timed(stage, getattr(owner, name))))
        for number, image in enumerate(islice(images, count)):
            estimator.update(image, number / 30)
    return {stage: 1000 * float(np.median(times)) for stage, times in spent.items()}


def peak_memory(program: str, size: str) -> float:
    """Megabytes resident, in a fresh process. Linux only."""
    warnings.simplefilter("ignore")
    step = PROGRAMS[program]()
    for number, image in enumerate(islice(scaled(clear_frames(20), size), 60)):
        step(image, number / 30)
    with open("/proc/self/status") as status:  # noqa: PTH123
        return next(int(line.split()[1]) for line in status if line.startswith("VmHWM")) / 1024


def refit_times(images: list[np.ndarray], count: int) -> tuple[np.ndarray, int]:
    """Milliseconds of the frames, paced at 30 fps, during which a refit ran; and how many refits were accepted."""
    from rtau.estimator.refitter import Refit

    refits, frames, learn = [], [], Refit._learn

    def timed(*arguments: object) -> object:
        began = time.perf_counter()
        predictor = learn(*arguments)
        refits.append((began, time.perf_counter()))
        return predictor

    with rtau.Estimator(refit=True) as estimator, patch.object(Refit, "_learn", timed):
        for number, image in enumerate(islice(scaled(images[:75], "480p"), count)):
            began = time.perf_counter()
            estimator.update(image, number / 30)
            frames.append((began, time.perf_counter()))
            time.sleep(max(began + 1 / 30 - time.perf_counter(), 0) if number % 300 < 30 else 0)
    during = [1000 * (end - start) for start, end in frames if any(start < b and a < end for a, b in refits)]
    return np.array(during), estimator.model.card.get("refitted", {}).get("accepted", 0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=12, help=f"of {TURN} frames for each program")
    turns, images = parser.parse_args().turns, clear_frames()
    warnings.simplefilter("ignore")  # protobuf warns inside the stock loop
    entrants = {
        f"{name}, {size}": (start(), scaled(images, size)) for size in SIZES for name, start in PROGRAMS.items()
    }
    walls = [np.ascontiguousarray(image[:, :280]) for image in images]
    entrants["rtau, 480p, no face"] = rtau.Estimator().update, scaled(walls, "480p")
    entrants["rtau, 480p, four faces"] = (
        rtau.Estimator(max_faces=4).update,
        scaled([np.tile(image, (2, 2, 1)) for image in images], "480p"),
    )
    costs = race(entrants, turns)
    print(f"{machine()}\n\n{'ms a frame':28}CPU mean  wall mean  wall p50  wall p99  peak MB")
    memory = {}
    for name, cost in costs.items():
        if name.count(",") == 1:
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                memory[name] = pool.apply(peak_memory, name.split(", "))
        (wall, cpu), (p50, p99) = cost.mean(axis=0), np.percentile(cost[:, 0], [50, 99])
        print(
            f"{name:28}{cpu:8.2f}{wall:11.2f}{p50:10.2f}{p99:10.2f}"
            + (f"{memory[name]:9.0f}" if name in memory else "")
        )
    stages = {size: stage_times(scaled(images, size), turns * TURN) for size in SIZES}
    print(f"\n{'median ms':28}" + "".join(f"{size:>8}" for size in SIZES))
    for stage in STAGES:
        print(f"{stage:28}" + "".join(f"{times[stage]:8.3f}" for times in stages.values()))

    print("\nA ratio is the larger of those for mean CPU time and mean wall time.")
    for over, under, limit in (
        ("rtau, 480p", "Face Mesh, 480p", 1.05),
        ("rtau, 1080p", "Face Mesh, 1080p", 1.0),
        ("rtau, 480p", "Face Landmarker, 480p", 0.6),
        ("rtau, 1080p", "Face Landmarker, 1080p", 0.6),
        ("rtau, 4K", "rtau, 480p", 1.3),
        ("rtau, 480p, no face", "rtau, 480p", 2),
        ("rtau, 480p, four faces", "rtau, 480p", 4.5),
    ):
        against(f"{over} / {under}", max(costs[over].mean(axis=0) / costs[under].mean(axis=0)), limit)
    against("rtau, 480p: p99 / p50", np.divide(*np.percentile(costs["rtau, 480p"][:, 0], [99, 50])), 2)
    against("features to smoothing, ms", stages["480p"]["features"] + stages["480p"]["project, predict, smooth"], 0.3)
    against("all work after the landmarks, ms", sum(stages["480p"].values()) - stages["480p"]["track"], 0.6)
    against("peak memory at 1080p, MB", memory["rtau, 1080p"], 400)
    during, accepted = refit_times(images, turns * 300 + 30)
    against(f"p99 of {len(during)} frames during refits ({accepted} accepted), ms", np.percentile(during, 99), 33.3)


if __name__ == "__main__":
    main()
