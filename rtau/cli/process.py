"""`rtau process`"""

import shlex
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import TYPE_CHECKING, Any

import click

from rtau.cli import options, tables
from rtau.cli.console import progress_bar
from rtau.errors import SettingError
from rtau.results import silent
from rtau.tables.derived_files import ELAN, EVENTS, VIDEO
from rtau.text import printable

if TYPE_CHECKING:
    from rtau.batch.jobs import Outcome
    from rtau.batch.plan import BatchPlan
    from rtau.study.study import Study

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
@click.option("--markers", metavar="LOG.csv", help="Make a trial around each row of time and label in this log.")
@click.option("--before", metavar="S", type=float, help="Seconds of baseline before each marker.  [default: 1]")
@click.option("--after", metavar="S", type=float, help="Seconds of trial after each marker.  [default: 4]")
@click.option("--baseline", metavar="CONDITION", help="Sum up each subject's change from this condition.")
@options.overwrite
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
    markers: str | None,
    before: float | None,
    after: float | None,
    baseline: str | None,
    overwrite: bool,
    **given: Any,
) -> None:
    """Turn videos, images or folders of them into tables.

    A folder of tables mirrors the inputs' tree, and has a summary.csv. Running the same command again does only what
    is new, changed or unfinished.
    """
    is_study = manifest is not None or markers is not None
    window = {name: seconds for name, seconds in (("before", before), ("after", after)) if seconds is not None}
    if (inputs and manifest is not None) or not (inputs or is_study):
        raise click.UsageError("give either INPUT... or --manifest")
    if window and markers is None:
        raise click.UsageError("--before and --after need --markers")
    if baseline is not None and not is_study:
        raise click.UsageError("--baseline names a condition, so it needs --manifest or --markers")
    if scheduler is not None and (jobs or output == "-"):
        raise click.UsageError("--scheduler uses the cluster's workers and shared files, so not --jobs or -o -")
    with _stoppable():
        from rtau.adaptation.neutral import resolve_neutral
        from rtau.batch.jobs import BatchOptions
        from rtau.batch.markers import Window
        from rtau.batch.plan import plan_inputs, plan_study
        from rtau.batch.run import choose_executor, protect_inputs, run
        from rtau.estimator.settings import Settings
        from rtau.pipeline.session import with_look_ahead

        companions = tuple(ending for ending, wanted in ((EVENTS, events), (ELAN, elan), (VIDEO, video)) if wanted)
        settings = with_look_ahead(resolve_neutral(Settings.of(**given)))
        shared = BatchOptions(settings, fps, openface=openface, companions=companions, overwrite=overwrite)
        if is_study:
            plan = plan_study(
                output,
                shared,
                format,
                manifest=manifest,
                markers=markers,
                inputs=inputs,
                window=Window(**window),
                baseline=baseline,
            )
        else:
            plan = plan_inputs(inputs, output, shared, format)
        protect_inputs(plan, [given["model"], given["neutral"]])
        with nullcontext(silent) if output == "-" and sys.stdout.isatty() else progress_bar() as progress:
            study, outcomes = run(plan, choose_executor(plan, jobs or 1, scheduler), _name_failure, progress)
    if study.listing:
        text = "\n".join(_lines(plan, study, outcomes))
        click.echo(text.encode(sys.stdout.encoding, "backslashreplace").decode(sys.stdout.encoding))
    if any(outcome.error for outcome in outcomes):
        sys.exit(2 if not plan.folder and isinstance(outcomes[0].error, SettingError) else 1)


def _lines(plan: "BatchPlan", study: "Study", outcomes: Sequence["Outcome"]) -> Iterator[str]:
    from rtau.study.terminal import noted_line, summary_lines

    yield from summary_lines(study, {job.table for job in plan.jobs})
    failed, skipped = sum(bool(each.error) for each in outcomes), sum(each.skipped for each in outcomes)
    if plan.folder is None:
        written = [plan.jobs[0].table, *plan.jobs[0].companions.values()]
        yield printable(f"{written[0]} is up to date" if skipped else f"Wrote {', '.join(map(str, written))}")
        return
    if noted := noted_line(study):
        yield printable(f"{noted}. See why with: rtau report {shlex.quote(str(plan.folder))} -o report.html")
    counts = f"{len(outcomes) - failed - skipped:,} processed, {skipped:,} up to date, {failed:,} failed"
    yield printable(f"{counts}. See {', '.join(map(str, plan.sums))}")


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
