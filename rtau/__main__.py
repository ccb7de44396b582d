"""Where the `rtau` command begins."""

import os
import signal
import sys

from rtau.call_stack import with_large_stack


@with_large_stack
def run() -> None:
    """Until a command catches it, Ctrl-C ends the process at once. Python's own way would print a traceback."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    from rtau.cli import main

    try:
        main(prog_name="rtau")
    except SystemExit as ending:
        if ending.code in (128 + signal.SIGINT, 128 + signal.SIGTERM):
            _drop_unprinted_output()
        raise


def _drop_unprinted_output() -> None:
    """Python flushes standard output as it exits, and would wait for good on a pipe that nobody reads."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


if __name__ == "__main__":
    run()
