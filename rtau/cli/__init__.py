"""The `rtau` command. Each subcommand's module imports the heavy libraries only once it runs."""

import logging
import os
from importlib import import_module
from typing import Any

import click

from rtau.cli.console import Notes
from rtau.errors import RtauError, SettingError
from rtau.text import printable
from rtau.version import __version__

_MODULES = {
    "demo": "demo",
    "live": "live",
    "process": "process",
    "plot": "plot",
    "report": "report",
    "calibrate": "calibrate",
    "teach": "teach",
    "serve": "serve",
    "train": "train",
    "evaluate": "evaluate",
    "import": "importing",
    "info": "info",
}


class _WrongCall(click.ClickException):
    exit_code = 2


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"rtau.cli.{_MODULES[cmd_name]}").command if cmd_name in _MODULES else None

    def invoke(self, ctx: click.Context) -> Any:
        notes, logger = Notes(), logging.getLogger("rtau")
        logger.addHandler(notes)
        try:
            return super().invoke(ctx)
        except RtauError as error:
            failure = _WrongCall if isinstance(error, SettingError) else click.ClickException
            raise failure(printable(str(error))) from None
        finally:
            logger.removeHandler(notes)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(__version__, prog_name="rtau")
@click.pass_context
def main(ctx: click.Context) -> None:
    """Facial action unit intensities, 0 to 5, from a webcam or a video. Try: rtau demo"""
    if ctx.invoked_subcommand not in ("train", "evaluate"):
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # idle BLAS threads spin, and only training needs them
