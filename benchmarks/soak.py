"""A long run with faces coming and going, the refit, every channel and every output: python -m benchmarks.soak

The delay is divided by that of a stock Face Mesh loop that runs now and then, so that a busy machine is no drift.
"""

import argparse
import tempfile
import time
import warnings
from collections.abc import Iterator
from contextlib import ExitStack

import numpy as np
import psutil

import rtau
from benchmarks.common import clear_frames, machine, show, stock_face_mesh, there_and_back
from benchmarks.listeners import PROTOCOLS, listened_to

SCENES = (((0,), 500), ((0, 1), 100), ((1,), 200), ((), 200))  # the places that hold a face, and for how many frames
YARDSTICK_EVERY = 50  # frames
CYCLE = sum(length for _, length in SCENES)


def scenes() -> Iterator[np.ndarray]:
    heads, canvas = there_and_back([image[:, 280:] for image in clear_frames(75)]), np.zeros((360, 720, 3), np.uint8)
    while True:
        for places, length in SCENES:
            canvas[:] = 50
            for _ in range(length):
                head = next(heads)
                for place in places:
                    canvas[:, 360 * place : 360 * (place + 1)] = head
                yield canvas


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=int, default=200_000, help=f"a multiple of {10 * CYCLE:,}")
    count, ids = parser.parse_args().frames, 0
    warnings.simplefilter("ignore")  # protobuf warns inside the stock loop
    delays, yardsticks, memory = np.ones(count), [], []
    stock, (still,) = stock_face_mesh(), clear_frames(1)
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        estimator = stack.enter_context(rtau.Estimator(max_faces=2, refit=True, include="all"))
        run = rtau.Run(estimator.names, estimator.model.hash, max_faces=2, fps=30, include=estimator.settings.include)
        outputs = [rtau.TableOutput(f"{folder}/table.{kind}", live=True) for kind in ("csv", "jsonl", "parquet")]
        outputs.append(rtau.EventsOutput(f"{folder}/events.csv", live=True))
        for output in outputs:
            output.open(run)
            stack.callback(output.close, True)
        clients = {protocol: stack.enter_context(listened_to(protocol, run, count)) for protocol in PROTOCOLS}
        outputs += [output for output, _ in clients.values()]
        for number, image in zip(range(count), scenes(), strict=False):
            arrived, result = time.perf_counter(), estimator.update(image, number / 30)
            for output in outputs:
                output.write(result)
            delays[number] = 1000 * (time.perf_counter() - arrived)
            ids = max([ids, *(face.id + 1 for face in result.faces)])
            if number % YARDSTICK_EVERY == 0:
                began, _ = time.perf_counter(), stock(still, 0)
                yardsticks.append(1000 * (time.perf_counter() - began))
            if (number + 1) % CYCLE == 0:
                memory.append(psutil.Process().memory_info().rss / 2**20)
        refits = estimator.model.card.get("refitted", {}).get("accepted", 0)
    print(f"{machine()}\n{count:,} frames, {ids} face ids, {refits} refits accepted")
    print("Frames heard:", ", ".join(f"{name} {np.count_nonzero(heard):,}" for name, (_, heard) in clients.items()))
    ratios = np.median(delays.reshape(-1, YARDSTICK_EVERY), axis=1) / yardsticks
    megabytes, relative = (np.median(np.reshape(values, (10, -1)), axis=1) for values in (memory, ratios))
    print("Median of each tenth, MB:", *megabytes.round(1), "\nIts delay / Face Mesh:", *relative.round(2))
    show("memory, last tenth - second tenth, MB", megabytes[-1] - megabytes[1])
    show("delay, last tenth / second tenth", relative[-1] / relative[1])


if __name__ == "__main__":
    main()
