"""Run the papers' experiments: python -m benchmarks.papers NAME... DATA"""

from collections.abc import Callable
from pathlib import Path

import click

from benchmarks.papers import accuracy, convergence, embedding, ordinal
from benchmarks.papers.results import ExperimentResult, as_markdown
from benchmarks.papers.split import SubjectSplit
from rtau.cli.console import progress_bar
from rtau.errors import RtauError
from rtau.files.atomic import atomic

PLOT_DPI = 90

EXPERIMENTS: dict[str, Callable[[SubjectSplit], ExperimentResult]] = {
    "convergence": convergence.compare_starts_and_solvers,
    "few-labels": accuracy.train_on_few_labels,
    "size": accuracy.vary_basis_size,
    "share": accuracy.vary_label_share,
    "terms": accuracy.leave_out_each_term,
    "tsne": embedding.compare_features_and_codes,
    "osvr": ordinal.compare_methods_by_expression,
}


@click.command()
@click.argument("names", nargs=-1, required=True, type=click.Choice(list(EXPERIMENTS)))
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("-o", "--output", type=click.Path(path_type=Path), default=".", help="The folder for NAME.png.")
def main(names: tuple[str, ...], data: Path, output: Path) -> None:
    """Run experiments on the data folder. Each prints a table and draws a plot."""
    try:
        with progress_bar() as progress:
            split = SubjectSplit.load(data, progress)
        for name in names:
            result = EXPERIMENTS[name](split)
            click.echo(f"## {name}\n\n{as_markdown(result.table)}\n")
            with atomic(output / f"{name}.png") as temporary_path:
                result.figure.savefig(temporary_path, dpi=PLOT_DPI)
    except RtauError as error:
        raise click.ClickException(str(error)) from None


if __name__ == "__main__":
    main()
