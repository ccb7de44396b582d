"""python -m benchmarks.papers NAME... DATA"""

from pathlib import Path

import click

from benchmarks.papers import accuracy, convergence, embedding, ordinal
from benchmarks.papers.study import Study
from rtau.cli.console import progress_bar
from rtau.errors import RtauError
from rtau.files.atomic import atomic

EXPERIMENTS = {
    "convergence": convergence.convergence,
    "few-labels": accuracy.few_labels,
    "size": accuracy.size,
    "share": accuracy.share,
    "terms": accuracy.terms,
    "tsne": embedding.tsne,
    "osvr": ordinal.by_expression,
}


@click.command()
@click.argument("names", nargs=-1, required=True, type=click.Choice(list(EXPERIMENTS)))
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("-o", "--output", type=click.Path(path_type=Path), default=".", help="The folder for NAME.png.")
def main(names: tuple[str, ...], data: Path, output: Path) -> None:
    """Run experiments on the data folder. Each prints a table and draws a plot."""
    try:
        with progress_bar() as progress:
            study = Study.load(data, progress)
        for name in names:
            table, figure = EXPERIMENTS[name](study)
            header, *rows = table
            lines = [f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows)]
            click.echo("\n".join([f"## {name}", "", *lines, ""]))
            with atomic(output / f"{name}.png") as draft:
                figure.savefig(draft, dpi=90)
    except RtauError as error:
        raise click.ClickException(str(error)) from None


if __name__ == "__main__":
    main()
