"""A long run with faces coming and going, the refit, every channel and every output: python -m benchmarks.soak

The delay is divided by that of a stock Face Mesh loop that runs now and then, so that a busy machine is no drift.
"""

import argparse
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import psutil
from numpy.typing import ArrayLike

import rtau
from benchmarks.common import FPS, clear_frames, machine, show, stock_face_mesh, there_and_back
from benchmarks.listeners import PROTOCOLS, start_listener

HEAD_PX = 360  # the side of the square at the right of the bundled clip, which holds the head
WALL_GREY = 50
LEFT = slice(0, HEAD_PX)  # columns of the video
RIGHT = slice(HEAD_PX, 2 * HEAD_PX)

# The video repeats these: the places that hold a face, and for how many frames.
PHASES: list[tuple[list[slice], int]] = [([LEFT], 500), ([LEFT, RIGHT], 100), ([RIGHT], 200), ([], 200)]
CYCLE_FRAMES = sum(frame_count for _, frame_count in PHASES)
FACE_MESH_EVERY_FRAMES = 50


@dataclass
class SoakRecord:
    """What was measured in one run."""

    delays_ms: np.ndarray  # (frames,) of the estimator and the outputs; filled in place, so that it does not grow
    face_mesh_ms: list[float] = field(default_factory=list)  # one for every `FACE_MESH_EVERY_FRAMES`
    memory_mb: list[float] = field(default_factory=list)  # resident, at the end of each cycle
    face_id_count: int = 0
    refit_count: int = 0
    frames_received: dict[str, int] = field(default_factory=dict)  # by protocol


def coming_and_going() -> Iterator[np.ndarray]:
    """An endless video that cycles through `PHASES`. Every frame is drawn on the same array."""
    heads = there_and_back([image[:, -HEAD_PX:] for image in clear_frames(75)])
    canvas = np.zeros((HEAD_PX, 2 * HEAD_PX, 3), np.uint8)
    for places, frame_count in cycle(PHASES):
        canvas[:] = WALL_GREY
        for head in islice(heads, frame_count):
            for place in places:
                canvas[:, place] = head
            yield canvas


def open_files(run: rtau.Run, stack: ExitStack) -> list[rtau.Output]:
    """A table in each format and a file of events, which `stack` closes and deletes."""
    folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
    outputs: list[rtau.Output] = [
        rtau.TableOutput(folder / "table.csv", live=True),
        rtau.TableOutput(folder / "table.jsonl", live=True),
        rtau.TableOutput(folder / "table.parquet", live=True),
        rtau.EventsOutput(folder / "events.csv", live=True),
    ]
    for output in outputs:
        output.open(run)
        stack.callback(output.close, True)
    return outputs


def play(estimator: rtau.Estimator, outputs: list[rtau.Output], frame_count: int) -> SoakRecord:
    """Send the video through the estimator and the outputs as fast as they take it."""
    face_mesh = stock_face_mesh()
    (still_face,) = clear_frames(1)
    record = SoakRecord(delays_ms=np.ones(frame_count))  # zeros would take up memory only once written to
    for frame, image in enumerate(islice(coming_and_going(), frame_count)):
        start = time.perf_counter()
        result = estimator.update(image, frame / FPS)
        for output in outputs:
            output.write(result)
        record.delays_ms[frame] = 1000 * (time.perf_counter() - start)

        record.refit_count += sum(change.kind == "refit" for change in result.changes)
        for face in result.faces:
            record.face_id_count = max(record.face_id_count, face.id + 1)
        if frame % FACE_MESH_EVERY_FRAMES == 0:
            start = time.perf_counter()
            face_mesh(still_face, 0)
            record.face_mesh_ms.append(1000 * (time.perf_counter() - start))
        if (frame + 1) % CYCLE_FRAMES == 0:
            record.memory_mb.append(psutil.Process().memory_info().rss / 2**20)
    return record


def soak(frame_count: int) -> SoakRecord:
    with rtau.Estimator(max_faces=2, refit=True, include="all") as estimator, ExitStack() as stack:
        run = rtau.Run(estimator.names, estimator.model.hash, max_faces=2, fps=FPS, include=estimator.settings.include)
        outputs = open_files(run, stack)
        listeners = {name: stack.enter_context(start_listener(name, run, frame_count)) for name in PROTOCOLS}
        outputs += [listener.output for listener in listeners.values()]
        record = play(estimator, outputs, frame_count)
    for name, listener in listeners.items():
        record.frames_received[name] = int(np.count_nonzero(listener.received_s))
    return record


def median_of_each_tenth(values: ArrayLike) -> np.ndarray:
    return np.median(np.reshape(values, (10, -1)), axis=1)


def report(record: SoakRecord) -> None:
    """The last tenth of the run is compared with the second, since the first holds the warm-up."""
    print(machine())
    print(f"{len(record.delays_ms):,} frames, {record.face_id_count} face ids, {record.refit_count} refits")
    print("Frames received:", ", ".join(f"{name} {count:,}" for name, count in record.frames_received.items()))

    median_delays_ms = np.median(record.delays_ms.reshape(-1, FACE_MESH_EVERY_FRAMES), axis=1)
    relative_delay = median_of_each_tenth(median_delays_ms / record.face_mesh_ms)
    memory_mb = median_of_each_tenth(record.memory_mb)
    print("Median of each tenth, MB:", *memory_mb.round(1))
    print("Its delay / Face Mesh:", *relative_delay.round(2))
    show("memory, last tenth - second tenth, MB", memory_mb[-1] - memory_mb[1])
    show("delay, last tenth / second tenth", relative_delay[-1] / relative_delay[1])


def main() -> None:
    ten_cycles = 10 * CYCLE_FRAMES
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=int, default=200_000, help=f"a multiple of {ten_cycles:,}")
    frame_count = parser.parse_args().frames
    if frame_count <= 0 or frame_count % ten_cycles:
        parser.error(f"--frames is {frame_count}, but it must be a positive multiple of {ten_cycles:,}")
    report(soak(frame_count))


if __name__ == "__main__":
    main()
