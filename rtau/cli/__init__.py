"""The `rtau` command. Each subcommand's module imports the heavy libraries only once it runs."""

import logging
import os
import sys
from importlib import import_module
from typing import Any

import click

from rtau.cli.signals import unwinding_on_stop
from rtau.errors import RtauError, SettingError
from rtau.text import printable, spell_out_what_stdout_cannot_encode
from rtau.version import __version__

# Each command's module in this package, in the order of the help.
_MODULES = {
    "demo": "demo",
    "live": "live",
    "process": "process",
    "plot": "plot",
    "report": "report",
    "calibrate": "calibrate",
    "teach": "teach",
    "serve": "serve",
    "review": "review",
    "adapt": "adapt",
    "train": "train",
    "evaluate": "evaluate",
    "import": "importing",
    "info": "info",
}


class _WarningPrinter(logging.Handler):
    """Prints the library's warnings. It looks standard error up each time, because a progress bar replaces it."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)

    def emit(self, record: logging.LogRecord) -> None:
        print(f"Warning: {printable(record.getMessage())}", file=sys.stderr)


class _WrongCall(click.ClickException):
    """A mistake in the arguments. It exits as Click's own usage errors do."""

    exit_code = 2


class _Commands(click.Group):
    """Imports a subcommand on demand, prints its warnings, and ends an error or a signal in one line."""

    def main(self, *args: Any, **kwargs: Any) -> Any:
        spell_out_what_stdout_cannot_encode()
        return super().main(*args, **kwargs)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            return None
        return import_module(f"rtau.cli.{_MODULES[cmd_name]}").command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        # Idle BLAS threads spin, and only training needs them. NumPy reads this when the command's module imports it.
        if args[0] not in ("train", "evaluate", "adapt"):
            os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        return super().resolve_command(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        printer = _WarningPrinter()
        logger = logging.getLogger("rtau")
        logger.addHandler(printer)
        try:
            with unwinding_on_stop():
                return super().invoke(ctx)
        except SettingError as error:
            raise _WrongCall(printable(str(error))) from None
        except RtauError as error:
            raise click.ClickException(printable(str(error))) from None
        finally:
            logger.removeHandler(printer)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(__version__, prog_name="rtau")
def main() -> None:
    """Facial action unit intensities, 0 to 5, from a webcam or a video. Try: rtau demo"""
