"""`rtau teach`"""

import sys
from typing import Any

import click

from rtau.cli import options
from rtau.cli.console import progress_bar
from rtau.cli.rehearsal import check_writable

_TIMES = options.Numbers("0.2,3.1")


@click.command("teach")
@click.argument("name")
@click.argument("source", default="0")
@click.option("-o", "--output", metavar="MODEL", required=True, help="The model file to write.")
@click.option("--rest", metavar="S,S...", type=_TIMES, multiple=True, help="Seconds at which the gesture is absent.")
@click.option("--peak", metavar="S,S...", type=_TIMES, multiple=True, help="Seconds at which it is at its strongest.")
@options.model
@options.roi
@options.mirrored
@options.fps
def command(
    name: str,
    source: str,
    output: str,
    rest: tuple[tuple[float, ...], ...],
    peak: tuple[tuple[float, ...], ...],
    **settings: Any,
) -> None:
    """Add a gesture to a model, by prompts on a camera or from marked times in a video."""
    from rtau.assets import DEFAULT_MODEL
    from rtau.files import refuse_overwrite
    from rtau.teaching.teach import report, teach

    refuse_overwrite([output], [source, settings["model"], DEFAULT_MODEL])
    check_writable(output)
    with progress_bar() as progress:
        rests, peaks = (sum(given, ()) or None for given in (rest, peak))
        model = teach(name, source, rest=rests, peak=peaks, prompt=_show, progress=progress, **settings)
    model.save(output)
    click.echo(f"{report(model)}\nWrote {output}")


def _show(prompt: str) -> None:
    """With the terminal's bell, for gestures that take the eyes off the screen."""
    click.secho(prompt + "\a" * sys.stdout.isatty(), bold=True)
