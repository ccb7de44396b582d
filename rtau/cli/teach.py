"""`rtau teach`"""

import sys
from typing import Any

import click

from rtau.cli import options
from rtau.cli.console import progress_bar

_TIMES = options.Numbers("0.2,3.1")


@click.command("teach")
@click.argument("name")
@click.argument("source", default="0")
@click.option("-o", "--output", metavar="MODEL", required=True, help="The model file to write.")
@click.option("--rest", metavar="S,S...", type=_TIMES, multiple=True, help="Seconds at which the gesture is absent.")
@click.option("--peak", metavar="S,S...", type=_TIMES, multiple=True, help="Seconds at which it is at its strongest.")
@click.option(
    "--other",
    metavar="S-S|VIDEO",
    multiple=True,
    help="Seconds of the video, or a further video, in which the gesture is never made. It may be repeated.",
)
@options.model
@options.roi
@options.mirrored
@options.fps
@options.overwrite
def command(
    name: str,
    source: str,
    output: str,
    rest: tuple[tuple[float, ...], ...],
    peak: tuple[tuple[float, ...], ...],
    other: tuple[str, ...],
    overwrite: bool,
    **settings: Any,
) -> None:
    """Add a gesture to a model, by prompts on a camera or from marked times in a video."""
    from rtau.assets import DEFAULT_MODEL
    from rtau.files.atomic import refuse_overwrite
    from rtau.files.output_lock import OutputLock
    from rtau.teaching.teach import recommendation, report, teach

    refuse_overwrite([output], [source, *other, DEFAULT_MODEL])
    with (
        OutputLock(output, overwrite=overwrite or _adds(name, settings["model"], output)) as claim,
        progress_bar() as progress,
    ):
        rests, peaks = (sum(given, ()) or None for given in (rest, peak))
        model = teach(name, source, rest=rests, peak=peaks, other=other, prompt=_show, progress=progress, **settings)
        claim.write(model.packed())
    click.echo(f"{report(model)}\n{recommendation(model)}\nWrote {output}")


def _adds(name: str, model: str | None, output: str) -> bool:
    """Whether `output` gains the gesture and loses nothing. A model that would lose something is refused."""
    from rtau.errors import ModelError
    from rtau.files.output_lock import RefusedError
    from rtau.model.frozen import Model

    try:
        old = Model.load(output)
    except ModelError:
        return False
    if model is None or Model.load(model).hash != old.hash:
        raise RefusedError(output, f"holds another model, and --model {output} would add to it")
    if name.strip().casefold() in map(str.casefold, old.names):
        raise RefusedError(output, f"already knows {name}")
    return True


def _show(prompt: str) -> None:
    """With the terminal's bell, for gestures that take the eyes off the screen."""
    click.secho(prompt + "\a" * sys.stdout.isatty(), bold=True)
