"""The cost of a frame, side by side with a stock Face Mesh loop: python -m benchmarks.speed

The programs take turns on the same frames, a second of video at a time, so that a busy spell falls on all alike.
"""

import argparse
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
from benchmarks.common import SIZES, Step, clear_frames, machine, show, stock_face_mesh, there_and_back
from rtau.estimator.stages import Stages
from rtau.face.features import FeatureExtractor
from rtau.face.networks import Network
from rtau.face.region import Region
from rtau.model.predictor import Predictor

TURN = 30  # frames
WARM_UP = 3  # turns
PARTS = {
    "the networks": (Network, "run"),
    "cutting out the crops": (Region, "cut"),
    "features": (FeatureExtractor, "describe"),
    "the model": (Predictor, "predict"),
    "events and the result": (Stages, "pop"),
}


def race(entrants: dict[str, tuple[Step, Iterable[np.ndarray]]], turns: int, pause: float) -> dict[str, np.ndarray]:
    """(frames, 2) milliseconds of wall and CPU time for each entrant."""
    costs = defaultdict(list)
    for turn in range(WARM_UP + turns):
        for name, (step, images) in entrants.items():
            for number, image in enumerate(islice(images, TURN), turn * TURN):
                if pause:
                    time.sleep(pause)
                wall, cpu = time.perf_counter(), time.process_time()
                step(image, number / 30)
                costs[name].append((time.perf_counter() - wall, time.process_time() - cpu))
    return {name: 1000 * np.array(rows[WARM_UP * TURN :]) for name, rows in costs.items()}


def scaled(images: list[np.ndarray], size: str = "480p") -> Iterable[np.ndarray]:
    """Each frame is copied just before it is used, so that it is in the cache as a decoder's or a camera's is."""
    return (image.copy() for image in there_and_back([cv2.resize(image, SIZES[size]) for image in images]))


def shares(images: Iterable[np.ndarray], count: int, pause: float) -> dict[str, float]:
    """The share of `update`'s CPU time that each of `PARTS` takes."""
    spent = dict.fromkeys([*PARTS, "all"], 0.0)

    def timed(part: str, function: Callable) -> Callable:
        def run(*arguments: object, **options: object) -> object:
            began, answer = time.thread_time(), function(*arguments, **options)
            spent[part] += time.thread_time() - began
            return answer

        return run

    with rtau.Estimator() as estimator, ExitStack() as stack:
        estimator.update(next(images), 0)
        for part, (owner, name) in (PARTS | {"all": (rtau.Estimator, "update")}).items():
            stack.enter_context(patch.object(owner, name, timed(part, getattr(owner, name))))
        race({"rtau": (lambda image, time: estimator.update(image, time + 1 / 30), images)}, count, pause)
    return {part: spent[part] / spent["all"] for part in PARTS}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=30, help=f"of {TURN} frames for each program")
    parser.add_argument("--pause", type=float, default=0, help="milliseconds between frames, in which caches go cold")
    options, images = parser.parse_args(), clear_frames()
    warnings.simplefilter("ignore")  # protobuf warns inside the stock loop
    entrants = {}
    for size in SIZES:
        entrants[f"Face Mesh, {size}"] = stock_face_mesh(), scaled(images, size)
        entrants[f"rtau, {size}"] = rtau.Estimator().update, scaled(images, size)
    entrants["every channel"] = rtau.Estimator(include="all").update, scaled(images)
    entrants["no face"] = rtau.Estimator().update, scaled([image[:, :280] for image in images])
    entrants["four faces"] = rtau.Estimator(max_faces=4).update, scaled([np.tile(each, (2, 2, 1)) for each in images])
    costs = race(entrants, options.turns, options.pause / 1000)

    print(f"{machine()}\n\n{'ms a frame':20}CPU mean  wall mean  wall p50  wall p99")
    wall, cpu = ({name: cost[:, clock].mean() for name, cost in costs.items()} for clock in (0, 1))
    for name, cost in costs.items():
        p50, p99 = np.percentile(cost[:, 0], [50, 99])
        print(f"{name:20}{cpu[name]:8.2f}{wall[name]:11.2f}{p50:10.2f}{p99:10.2f}")
    print()
    for size in SIZES:
        show(f"one face at {size} / Face Mesh, CPU time", cpu[f"rtau, {size}"] / cpu[f"Face Mesh, {size}"])
    show("every channel / Face Mesh, CPU time", cpu["every channel"] / cpu["Face Mesh, 480p"])
    show("no face / one face, CPU time", cpu["no face"] / cpu["rtau, 480p"])
    show("four faces / one face, wall time", wall["four faces"] / wall["rtau, 480p"])
    for clock, name in enumerate(("wall", "CPU")):
        show(f"p99 / p50, {name} time", np.divide(*np.percentile(costs["rtau, 480p"][:, clock], [99, 50])))
    print()
    for part, share in shares(scaled(images), options.turns, options.pause / 1000).items():
        show(f"share of a frame: {part}", share)


if __name__ == "__main__":
    main()
