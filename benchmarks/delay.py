"""The delay from a frame's arrival to a real client, against `Estimator.update`: python -m benchmarks.delay"""

import argparse
import time

import numpy as np

import rtau
from benchmarks.common import clear_frames, machine, show, there_and_back
from benchmarks.listeners import PROTOCOLS, listened_to

WARM_UP = 120  # frames, while the client starts and connects


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=int, default=400, help="for each protocol, at 30 fps")
    count, images = WARM_UP + parser.parse_args().frames, there_and_back(clear_frames())
    print(machine())
    for protocol in PROTOCOLS:
        with (
            rtau.Estimator() as estimator,
            listened_to(protocol, rtau.Run(estimator.names, ""), count) as (output, heard),
        ):
            spans = []
            for _ in range(count):
                arrived, result = time.perf_counter(), estimator.update(next(images))
                spans.append((arrived, time.perf_counter()))
                output.write(result)
                time.sleep(max(arrived + 1 / 30 - time.perf_counter(), 0))
            (arrived, updated), received = np.transpose(spans[WARM_UP:]), np.array(heard[1 + WARM_UP :])
        delays = np.where(received > 0, received - arrived, 1e3)  # a frame that never came counts against it
        client, update = 1000 * np.percentile([delays, updated - arrived], 99, axis=1)
        show(f"{protocol}: p99 at the client {client:.1f} ms - p99 of update {update:.1f} ms", client - update)


if __name__ == "__main__":
    main()
