"""`rtau adapt`: fit the default model to a study's own labels."""

import click

from rtau.cli import options
from rtau.cli.console import progress_bar
from rtau.text import printable


@click.command("adapt")
@click.argument("labels_file", metavar="LABELS.csv")
@click.option("-o", "--output", metavar="MODEL", required=True, help="The model file to write.")
@click.option("--model", metavar="FILE", help="Start from this model, and not from the default one.")
@options.unlabelled
@options.more_videos
@options.root
@options.overwrite
def command(
    labels_file: str,
    output: str,
    model: str | None,
    unlabelled: tuple[str, ...],
    more_videos: tuple[str, ...],
    root: str | None,
    overwrite: bool,
) -> None:
    """Adapt the default model to your own labels. A hundred frames go a long way."""
    from rtau.datasets.labels import read_labels
    from rtau.files.atomic import refuse_overwrite
    from rtau.files.output_lock import OutputLock
    from rtau.model.frozen import Model
    from rtau.training.adapt import adapt_to_labels
    from rtau.training.adaptation_text import adaptation_text

    unlabelled = options.all_unlabelled(unlabelled, more_videos)
    labels = read_labels(labels_file, root)
    refuse_overwrite([output], [labels_file, model, *set(labels.videos), *unlabelled])
    with OutputLock(output, labels_file, overwrite=overwrite) as lock, progress_bar() as progress:
        adapted = adapt_to_labels(Model.load(model), labels, unlabelled, progress)
        lock.write(adapted.packed())

    for line in adaptation_text(adapted.card["adapted"][-1]).split("\n"):
        click.echo(printable(line))
    click.echo(f"Wrote {output}. Use it with --model")
