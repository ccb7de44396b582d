"""The delay from a frame's arrival to a real client, against `Estimator.update`: python -m benchmarks.delay"""

import argparse
import time
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

import rtau
from benchmarks.common import FPS, clear_frames, machine, show, there_and_back
from benchmarks.listeners import PROTOCOLS, start_listener

WARM_UP_FRAMES = 120  # while the client starts and connects
LOST_FRAME_S = 1000.0  # the delay of a frame that never came, so that it counts against the protocol


@dataclass(frozen=True)
class Delays:
    """The seconds from each frame's arrival, each (frames,)."""

    to_result_s: np.ndarray  # until `Estimator.update` returned
    to_client_s: np.ndarray  # until the client had the frame


def measure_delays(protocol: str, video: Iterator[np.ndarray], measured_frames: int) -> Delays:
    """Play the video at a camera's pace through an estimator and one output."""
    frame_count = WARM_UP_FRAMES + measured_frames
    arrived_s = np.zeros(frame_count)
    updated_s = np.zeros(frame_count)
    with (
        rtau.Estimator() as estimator,
        start_listener(protocol, rtau.Run(estimator.names, ""), frame_count) as listener,
    ):
        for frame in range(frame_count):
            arrived_s[frame] = time.perf_counter()
            result = estimator.update(next(video))
            updated_s[frame] = time.perf_counter()
            listener.output.write(result)
            next_frame_s = arrived_s[frame] + 1 / FPS
            time.sleep(max(next_frame_s - time.perf_counter(), 0))
        received_s = listener.received_s.copy()

    to_result_s = updated_s - arrived_s
    to_client_s = np.where(received_s > 0, received_s - arrived_s, LOST_FRAME_S)
    return Delays(to_result_s[WARM_UP_FRAMES:], to_client_s[WARM_UP_FRAMES:])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=int, default=400, help=f"for each protocol, at {FPS} fps")
    arguments = parser.parse_args()

    video = there_and_back(clear_frames())
    print(machine())
    for protocol in PROTOCOLS:
        delays = measure_delays(protocol, video, arguments.frames)
        client_ms = 1000 * np.percentile(delays.to_client_s, 99)
        update_ms = 1000 * np.percentile(delays.to_result_s, 99)
        name = f"{protocol}: p99 at the client {client_ms:.1f} ms - p99 of update {update_ms:.1f} ms"
        show(name, client_ms - update_ms)


if __name__ == "__main__":
    main()
