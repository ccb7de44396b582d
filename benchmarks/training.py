"""Whether training time grows linearly in the number of frames: python -m benchmarks.training DATA"""

import time
from dataclasses import dataclass, replace
from itertools import cycle
from pathlib import Path

import click
import numpy as np

from rtau.cli.console import progress_bar
from rtau.datasets.labels import read_labels
from rtau.training.corpus import Corpus, load_corpus
from rtau.training.train import TrainingPlan, train

WARM_UP_SHARE = 0.2  # of the smaller size


@dataclass(frozen=True)
class TimedTraining:
    """One run of training: its size and its cost."""

    frames: int
    labelled_frames: int
    sweeps: int
    cpu_s: float


def resized(corpus: Corpus, wanted_frames: int) -> Corpus:
    """Whole videos and their labels, shuffled, until there are enough frames. Past the end they repeat, unlabelled."""
    order = cycle(np.random.default_rng(0).permutation(len(corpus.clips)))
    clips = []
    frame_count = 0
    while frame_count < wanted_frames:
        clip = corpus.clips[next(order)]
        clips.append(clip)
        frame_count += len(clip.frames)
    videos = {clip.video for clip in clips}
    label_is_kept = [video in videos for video in corpus.labels.videos]
    return replace(corpus.with_labels(label_is_kept), clips=tuple(clips))


def time_training(corpus: Corpus) -> TimedTraining:
    start = time.process_time()
    model = train(corpus, TrainingPlan(features="plain"))
    cpu_s = time.process_time() - start
    record = model.card["training"]
    return TimedTraining(
        frames=sum(len(clip.frames) for clip in corpus.clips),
        labelled_frames=record["labelled_frames"],
        sweeps=record["sweeps"][0],
        cpu_s=cpu_s,
    )


def fastest(runs: list[TimedTraining]) -> TimedTraining:
    return min(runs, key=lambda run: run.cpu_s)


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--frames", nargs=2, type=click.IntRange(1), default=(10_000, 100_000), help="The two sizes.")
@click.option("--repeats", type=click.IntRange(1), default=2, help="The sizes take turns, and the best time counts.")
def main(data: Path, frames: tuple[int, int], repeats: int) -> None:
    """Time KJRE on the plain features, without tracking."""
    with progress_bar() as progress:
        corpus = load_corpus(read_labels(data / "labels.csv"), progress=progress)
    small_corpus = resized(corpus, frames[0])
    large_corpus = resized(corpus, frames[1])
    time_training(resized(corpus, round(WARM_UP_SHARE * min(frames))))

    small_runs = []
    large_runs = []
    for _ in range(repeats):
        small_runs.append(time_training(small_corpus))
        large_runs.append(time_training(large_corpus))
    small = fastest(small_runs)
    large = fastest(large_runs)

    for run in (small, large):
        counts = f"{run.frames:,} frames, {run.labelled_frames:,} labelled, {run.sweeps} sweeps"
        click.echo(f"{counts}: {run.cpu_s:.1f} s of CPU")
    click.echo(f"{large.frames / small.frames:.1f} times the frames take {large.cpu_s / small.cpu_s:.1f} times as long")


if __name__ == "__main__":
    main()
