"""`rtau process`"""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

import click

from rtau.cli import options, tables
from rtau.cli.console import progress_bar
from rtau.errors import SettingError
from rtau.outputs.companions import ELAN, EVENTS, VIDEO
from rtau.results import silent

MAX_JOBS = 512
_STOPS = (signal.SIGINT, signal.SIGTERM)


@click.command("process")
@click.argument("inputs", metavar="INPUT...", nargs=-1)
@click.option(
    "-o", "--output", metavar="OUT", required=True, help="A table for one input (- prints it), or else a folder."
)
@options.model
@options.neutral
@options.smooth
@options.faces
@options.roi
@options.mirrored
@options.fov
@options.refit
@click.option("--fps", type=float, help="Read a folder's images as one sequence at this rate.")
@options.include
@options.sides
@options.trigger
@tables.events
@tables.elan
@click.option("--video", is_flag=True, help="Also write the video with its AUs drawn on, to NAME.annotated.mp4.")
@tables.format
@tables.openface
@click.option("--jobs", metavar="N", type=click.IntRange(1, MAX_JOBS), help="Read N inputs at a time, one to a core.")
@click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster, such as tcp://head:8786.")
@click.option(
    "--manifest", metavar="STUDY.csv", help="In place of INPUT: rows of video, subject, condition, neutral, start, end."
)
def command(
    inputs: tuple[str, ...],
    output: str,
    fps: float | None,
    events: bool,
    elan: bool,
    video: bool,
    format: str | None,
    openface: bool,
    jobs: int | None,
    scheduler: str | None,
    manifest: str | None,
    **given: Any,
) -> None:
    """Turn videos, images or folders of them into tables.

    A folder of tables mirrors the inputs' tree, and has a summary.csv. Running the same command again does only what
    is new, changed or unfinished.
    """
    if bool(inputs) == (manifest is not None):
        raise click.UsageError("give either INPUT... or --manifest")
    if scheduler is not None and (jobs or output == "-"):
        raise click.UsageError("--scheduler uses the cluster's workers and shared files, so not --jobs or -o -")
    with _stoppable():
        from rtau.batch.jobs import Recipe
        from rtau.batch.plan import plan_inputs, plan_study
        from rtau.batch.run import choose_executor, run
        from rtau.batch.summary import closing_line, summary_lines
        from rtau.estimator.neutral import resolve_neutral
        from rtau.estimator.settings import Settings
        from rtau.pipeline.session import looking_ahead

        companions = tuple(ending for ending, wanted in ((EVENTS, events), (ELAN, elan), (VIDEO, video)) if wanted)
        recipe = Recipe(
            looking_ahead(resolve_neutral(Settings.of(**given))), fps, openface=openface, companions=companions
        )
        if manifest is None:
            plan = plan_inputs(inputs, output, recipe, format)
        else:
            plan = plan_study(manifest, output, recipe, format)
        plan.protect([manifest, given["model"], given["neutral"]])
        with nullcontext(silent) if output == "-" and sys.stdout.isatty() else progress_bar() as progress:
            outcomes = run(plan, choose_executor(plan, jobs or 1, scheduler), _name_failure, progress)
    failed = any(outcome.error for outcome in outcomes)
    if plan.summary or not (failed or output == "-"):
        text = "\n".join([*summary_lines(plan, outcomes), closing_line(plan, outcomes)])
        click.echo(text.encode(sys.stdout.encoding, "backslashreplace").decode(sys.stdout.encoding))
    if failed:
        sys.exit(2 if not plan.summary and isinstance(outcomes[0].error, SettingError) else 1)


def _name_failure(line: str) -> None:
    print(f"Error: {line}", file=sys.stderr)  # not click.echo, which would write past the progress bar


@contextmanager
def _stoppable() -> Iterator[None]:
    """Let Ctrl-C and SIGTERM unwind the run, which drops its drafts and ends its workers."""
    caught: list[int] = []

    def stop(number: int, _: object) -> None:
        if not caught:  # another must not break into the tidying up
            caught.append(number)
            raise KeyboardInterrupt

    before = {number: signal.signal(number, stop) for number in _STOPS}
    try:
        yield
    except BaseException:  # a native library may wrap the interrupt in an error of its own
        if not caught:
            raise
        click.echo("Stopped. Finished tables are kept; the same command goes on from there.", err=True)
        sys.exit(128 + caught[0])
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
