"""`rtau train`: make a model from a label file."""

import click

from rtau.cli import options
from rtau.cli.console import progress_bar


@click.command("train")
@click.argument("labels_file", metavar="LABELS.csv")
@click.option("-o", "--output", metavar="MODEL", required=True, help="The model file to write.")
@click.option(
    "--method", metavar="NAME", default="kjre", show_default=True, help="Or osvr-l1, osvr-l2, ridge, svr, rvr, or."
)
@click.option("--basis", type=click.Choice(["shared", "per-au"]), default="shared", show_default=True, help="For kjre.")
@options.unlabelled
@options.more_videos
@options.features
@options.root
@options.overwrite
def command(
    labels_file: str,
    output: str,
    method: str,
    basis: str,
    features: str,
    unlabelled: tuple[str, ...],
    more_videos: tuple[str, ...],
    root: str | None,
    overwrite: bool,
) -> None:
    """Train a model on labelled frames and the video around them."""
    from rtau.datasets.labels import read_labels
    from rtau.files.atomic import refuse_overwrite
    from rtau.files.output_lock import OutputLock
    from rtau.learn.methods import find_method
    from rtau.training.corpus import load_corpus
    from rtau.training.train import TrainingPlan, advise_adapting, learnable, train

    unlabelled = options.all_unlabelled(unlabelled, more_videos)
    find_method(method, live=True)  # refuses a method that cannot be saved before any video is read
    plan = TrainingPlan(method=method, basis=basis, features=features)
    labels = read_labels(labels_file, root)
    refuse_overwrite([output], [labels_file, *set(labels.videos), *unlabelled])
    advise_adapting(labels)

    with OutputLock(output, labels_file, overwrite=overwrite) as lock, progress_bar() as progress:
        corpus = load_corpus(learnable(labels), unlabelled, progress=progress)
        model = train(corpus, plan, progress)
        lock.write(model.packed())

    counts = f"labelled frames: {len(corpus.labels):,}; subjects: {len(set(corpus.labels.subjects))}"
    click.echo(f"Wrote {output}: {', '.join(model.names)} ({counts})")
