"""`rtau info`: what is installed, and what a model is."""

import platform

import click

from rtau.text import printable
from rtau.version import __version__

_LIBRARIES = ("ai-edge-litert", "numba", "numpy", "av")


@click.command("info")
@click.argument("model_file", metavar="[MODEL]", required=False)
def command(model_file: str | None) -> None:
    """Show versions, cameras, and a model's card with its accuracy."""
    from importlib.metadata import version

    from rtau.cli.card import card_text
    from rtau.model.frozen import Model
    from rtau.video.cameras import list_cameras

    model = Model.load(model_file)
    libraries = ", ".join(f"{name} {version(name)}" for name in _LIBRARIES)
    cameras = ", ".join(map(str, list_cameras()))
    lines = [
        f"rtau {__version__} on Python {platform.python_version()}, {platform.system()} {platform.machine()}",
        f"Libraries: {libraries}",
        f"Cameras: {cameras or 'none found'}",
        f"Model: {model_file or 'the default'}, SHA-256 {model.hash}",
    ]
    for line in lines:
        click.echo(printable(line))
    click.echo(f"\n{card_text(model)}")
