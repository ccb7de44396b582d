"""Whether training time grows linearly in the number of frames: python -m benchmarks.training DATA"""

import time
from dataclasses import replace
from itertools import cycle
from pathlib import Path

import click
import numpy as np

from rtau.cli.console import progress_bar
from rtau.datasets.labels import read_labels
from rtau.training.corpus import Corpus, load_corpus
from rtau.training.train import TrainingPlan, train

WARM_UP = 0.2  # of the smaller size


def resized(corpus: Corpus, frames: int) -> Corpus:
    """Whole videos and their labels, shuffled, until they hold `frames`. Past the end they repeat, unlabelled."""
    order, clips, count = np.random.default_rng(0).permutation(len(corpus.clips)), [], 0
    for at in cycle(order):
        if count >= frames:
            break
        clips.append(corpus.clips[at])
        count += len(corpus.clips[at].frames)
    videos = {clip.video for clip in clips}
    return replace(corpus.with_labels([video in videos for video in corpus.labels.videos]), clips=tuple(clips))


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--frames", nargs=2, type=click.IntRange(1), default=(10_000, 100_000), help="The two sizes.")
@click.option("--repeats", type=click.IntRange(1), default=2, help="The sizes take turns, and the best time counts.")
def main(data: Path, frames: tuple[int, int], repeats: int) -> None:
    """Time KJRE on the plain features, without tracking."""
    with progress_bar() as progress:
        corpus = load_corpus(read_labels(data / "labels.csv"), progress=progress)
    plan, corpora = TrainingPlan(features="plain"), [resized(corpus, size) for size in frames]
    train(resized(corpus, round(WARM_UP * min(frames))), plan)
    seconds, records = np.full(2, np.inf), {}
    for at in [0, 1] * repeats:
        start = time.process_time()
        records[at] = train(corpora[at], plan).card["training"]
        seconds[at] = min(seconds[at], time.process_time() - start)
    sizes = [sum(len(clip.frames) for clip in each.clips) for each in corpora]
    for at, record in records.items():
        counts = f"{sizes[at]:,} frames, {record['labelled_frames']:,} labelled, {record['sweeps'][0]} sweeps"
        click.echo(f"{counts}: {seconds[at]:.1f} s of CPU")
    click.echo(f"{sizes[1] / sizes[0]:.1f} times the frames take {seconds[1] / seconds[0]:.1f} times as long")


if __name__ == "__main__":
    main()
