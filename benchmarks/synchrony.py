"""How often the test of synchrony is wrong, and whether it finds a known lag: python -m benchmarks.synchrony DATA WORK

WORK is as for `benchmarks.people`. Each PEDFE person's clips are joined in a random order into one long signal.
Unrelated people are two such signals. Related ones are the same, with half of the first added to the second, later.
"""

import argparse
from itertools import combinations
from pathlib import Path

import numpy as np

from models.gather import SEEN
from models.work import Work
from rtau.adaptation.warm_start import WarmStart
from rtau.learn.synchrony import RATE_HZ, synchrony
from rtau.study.synchrony import SIGNIFICANCE, SynchronyRequest

OUTPUTS = ("AU12", "AU04", "AU45")
LENGTHS_S = (20, 60)
LAG_S = 0.7
MIMICRY = 0.5
PAIR_COUNT = 400
CLOSE_S = 0.2


def signals(work: Work, rng: np.random.Generator) -> dict[str, list[np.ndarray]]:
    """By output, each person's readings at `RATE_HZ`."""
    found = {name: [] for name in OUTPUTS}
    for fold, model in work.held_out_models().items():
        rows = work.held_out_rows(f"kind == {SEEN} and set == 'pedfe' and fold == {fold}")
        for _, person in rows.table.groupby("subject"):
            clips = [clip.index for _, clip in person.groupby("video")]
            order = np.concatenate([clips[index] for index in rng.permutation(len(clips))])
            start = WarmStart(model, rows.features[order], [])
            times = np.arange(len(order)) / 30
            for name in OUTPUTS:
                readings = start.scores[:, start.names.index(name)].clip(0, 5)
                found[name].append(np.interp(np.arange(0, times[-1], 1 / RATE_HZ), times, readings))
    return found


def report(name: str, people: list[np.ndarray], length_s: int, rng: np.random.Generator) -> None:
    count = length_s * RATE_HZ
    pairs = list(combinations([signal[:count] for signal in people if len(signal) >= count], 2))
    settings = SynchronyRequest(name).for_length(length_s)
    unrelated = []
    related = []
    for index in rng.permutation(len(pairs))[:PAIR_COUNT]:
        first, second = pairs[index]
        unrelated.append(synchrony(first, second, *settings))
        related.append(synchrony(first, second + MIMICRY * np.roll(first, round(LAG_S * RATE_HZ)), *settings))
    false = np.mean([result.p < SIGNIFICANCE for result in unrelated])
    found = [result for result in related if result.p < SIGNIFICANCE]
    close = np.mean([abs(result.lag_s - LAG_S) <= CLOSE_S + 1e-9 for result in found])
    print(
        f"{name}, {length_s} s, {len(unrelated)} pairs: {false:.1%} false positives; {len(found) / len(related):.0%} "
        f"of related pairs found, {close:.0%} of those with the lag within {CLOSE_S} s"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    arguments = parser.parse_args()
    rng = np.random.default_rng(0)
    for name, people in signals(Work(arguments.data, arguments.work), rng).items():
        for length_s in LENGTHS_S:
            report(name, people, length_s, rng)


if __name__ == "__main__":
    main()
