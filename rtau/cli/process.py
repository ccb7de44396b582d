"""`rtau process`: videos and images to tables, alone, by the folder or as a study."""

import shlex
import sys
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import click

from rtau.cli import options, tables
from rtau.cli.console import progress_bar
from rtau.cli.signals import unwinding_on_stop
from rtau.errors import SettingError
from rtau.limits import MAX_JOBS
from rtau.results import silent
from rtau.tables.derived_files import ELAN, EVENTS, VIDEO
from rtau.text import plural, printable

if TYPE_CHECKING:
    from rtau.batch.plan import BatchPlan, StudyRequest
    from rtau.batch.run import BatchResult

_LOG_OPTIONS = {  # each one's name in `LogOptions`, and its flag
    "before_s": "--before",
    "after_s": "--after",
    "time_columns": "--time-column",
    "label_column": "--label-column",
    "subject_column": "--subject-column",
    "time_unit": "--time-unit",
    "onset_from": "--onset-from",
    "offsets": "--offset",
}


@dataclass(frozen=True)
class _StudyFlags:
    """The options that make a run a study."""

    manifests: tuple[str, ...]
    logs: tuple[str, ...]
    baseline: str | None
    log_options: dict[str, Any]  # those that were given, by their names in `LogOptions`

    @property
    def is_study(self) -> bool:
        return bool(self.manifests or self.logs)

    def check(self, inputs: tuple[str, ...]) -> None:
        has_both = inputs and self.manifests
        has_neither = not inputs and not self.is_study
        if has_both or has_neither:
            raise click.UsageError("give either INPUT... or --manifest")
        if self.log_options and not self.logs:
            flags = [_LOG_OPTIONS[name] for name in self.log_options]
            raise click.UsageError(f"options for a log need --markers: {', '.join(flags)}")
        if self.baseline is not None and not self.is_study:
            raise click.UsageError("--baseline names a condition, so it needs --manifest or --markers")

    def request(self, inputs: tuple[str, ...]) -> "StudyRequest":
        from rtau.batch.plan import StudyRequest
        from rtau.batch.stimulus_logs.options import LogOptions

        return StudyRequest(self.manifests, self.logs, inputs, LogOptions(**self.log_options), self.baseline)


def _take_log_options(named_options: dict[str, Any]) -> dict[str, Any]:
    """Remove the options for logs, and return those of them that the user gave."""
    values = {name: named_options.pop(name) for name in _LOG_OPTIONS}
    return {name: value for name, value in values.items() if value not in (None, ())}


@click.command("process")
@click.argument("inputs", metavar="INPUT...", nargs=-1)
@click.option(
    "-o", "--output", metavar="OUT", required=True, help="A table for one input (- prints it), or else a folder."
)
@options.config(needless=["lag_ms"])
@options.model
@options.neutral
@options.smooth
@options.faces
@options.roi
@options.people
@options.mirrored
@options.fov
@options.refit
@click.option("--fps", type=float, help="Read a folder's images as one sequence at this rate.")
@options.video_track
@options.include
@options.sides
@options.pointer_gain
@options.trigger
@tables.events
@tables.elan
@click.option("--video", is_flag=True, help="Also write the video with its AUs drawn on, to NAME.annotated.mp4.")
@click.option("--hide-face", is_flag=True, help="As --video, but with only the mesh: no picture and no sound.")
@tables.format
@tables.openface
@click.option("--jobs", metavar="N", type=click.IntRange(1, MAX_JOBS), help="Read N inputs at a time, one to a core.")
@click.option(
    "--scheduler", metavar="ADDRESS", help="Run on this Dask cluster: tcp://head:8786, or its .json scheduler file."
)
@click.option(
    "--manifest",
    "manifests",
    metavar="STUDY.csv",
    multiple=True,
    help="In place of INPUT: rows of video, subject, condition, neutral, start, end. May be repeated.",
)
@click.option(
    "--markers",
    "logs",
    metavar="LOG.csv",
    multiple=True,
    help="Make a trial around each row of this log: plain, BIDS, PsychoPy, jsPsych or E-Prime. May be repeated.",
)
@click.option(
    "--before", "before_s", metavar="S", type=float, help="Seconds of trial before each marker.  [default: 1]"
)
@click.option("--after", "after_s", metavar="S", type=float, help="Seconds of trial after each marker.  [default: 4]")
@click.option(
    "--time-column",
    "time_columns",
    metavar="NAME",
    multiple=True,
    help="The log's column of times. Repeat it if each kind of trial has its own.",
)
@click.option("--label-column", metavar="NAME", help="The log's column of conditions.")
@click.option(
    "--subject-column",
    metavar="NAME",
    help="The log's column of people, if it is not subject or participant; none if it is for everyone.",
)
@click.option("--time-unit", type=click.Choice(["s", "ms"]), help="Of the log's times.  [default: by the header, or s]")
@click.option(
    "--onset-from",
    type=click.Choice(["previous", "rt", "time"]),
    help="If times are trials' ends, as in jsPsych: take the previous row's time, the time less rt, or the time.",
)
@click.option(
    "--offset",
    "offsets",
    metavar="[SUBJECT=]S",
    multiple=True,
    help="The second of the video at which the log's clock read 0. Repeat it to give each subject's.",
)
@click.option("--baseline", metavar="CONDITION", help="Sum up each subject's change from this condition.")
@options.overwrite
def command(
    inputs: tuple[str, ...],
    output: str,
    fps: float | None,
    video_track: int | None,
    events: bool,
    elan: bool,
    video: bool,
    hide_face: bool,
    format: str | None,
    openface: bool,
    jobs: int | None,
    scheduler: str | None,
    manifests: tuple[str, ...],
    logs: tuple[str, ...],
    baseline: str | None,
    overwrite: bool,
    **named_options: Any,
) -> None:
    """Turn videos, images or folders of them into tables.

    A folder of tables mirrors the inputs' tree, and has a summary.csv. Running the same command again does only what
    is new, changed or unfinished. A folder holds one study.
    """
    study_flags = _StudyFlags(manifests, logs, baseline, _take_log_options(named_options))
    study_flags.check(inputs)
    if scheduler is not None and (jobs or output == "-"):
        raise click.UsageError("--scheduler uses the cluster's workers and shared files, so not --jobs or -o -")
    with unwinding_on_stop("Stopped. Finished tables are kept; the same command goes on from there."):
        from rtau.batch.jobs import BatchOptions
        from rtau.batch.plan import plan_inputs, plan_study
        from rtau.batch.run import choose_executor, protect_inputs, run
        from rtau.estimator.settings import Settings
        from rtau.pipeline.session import with_look_ahead

        settings = with_look_ahead(Settings.of(**named_options).with_profile())
        is_wanted = {EVENTS: events, ELAN: elan, VIDEO: video or hide_face}
        derived = tuple(ending for ending, wanted in is_wanted.items() if wanted)
        batch_options = BatchOptions(
            settings, fps, video_track, openface=openface, derived=derived, overwrite=overwrite, hides_face=hide_face
        )
        if study_flags.is_study:
            plan = plan_study(study_flags.request(inputs), output, batch_options, format)
        else:
            plan = plan_inputs(inputs, output, batch_options, format)
        protect_inputs(plan, [named_options["model"], named_options["neutral"]])

        rows_fill_the_terminal = output == "-" and sys.stdout.isatty()
        with nullcontext(silent) if rows_fill_the_terminal else progress_bar() as progress:
            result = run(plan, choose_executor(plan, jobs or 1, scheduler), _print_failure, progress)
    if result.study.listing:
        _print_closing_lines(plan, result)
    _exit_if_any_failed(plan, result)


def _print_failure(line: str) -> None:
    print(f"Error: {line}", file=sys.stderr)  # not click.echo, which would write past the progress bar


def _print_closing_lines(plan: "BatchPlan", result: "BatchResult") -> None:
    from rtau.study.terminal import summary_lines

    is_unchanged = result.earlier_tally is not None
    lines = [] if is_unchanged else list(summary_lines(result.study, {job.table for job in plan.jobs}))
    lines += map(printable, _folder_lines(plan, result) if plan.folder else [_table_line(result)])
    click.echo("\n".join(lines))


def _table_line(result: "BatchResult") -> str:
    (job,) = result.jobs
    if result.outcomes[0].skipped:
        return f"{job.table} is up to date"
    return f"Wrote {', '.join(map(str, job.files))}"


def _folder_lines(plan: "BatchPlan", result: "BatchResult") -> Iterator[str]:
    from rtau.study.index import INDEX
    from rtau.study.terminal import Tally, noted_line

    noted = noted_line(result.earlier_tally or Tally.of(result.study))
    if noted:
        yield f"{noted}. See why: rtau report {shlex.quote(str(plan.folder))} -o report.html"
    if result.left_out:
        why = "no longer in the study" if plan.is_study else "superseded"
        yield f"Kept on disk, but {why}: {plural(len(result.left_out), 'table')}. See left_out in {INDEX}"
    failed = sum(outcome.error is not None for outcome in result.outcomes)
    skipped = sum(outcome.skipped for outcome in result.outcomes)
    processed = len(result.outcomes) - failed - skipped
    counts = f"{processed:,} processed, {skipped:,} up to date, {failed:,} failed"
    yield f"{counts}. See {', '.join(map(str, plan.folder_files))}"


def _exit_if_any_failed(plan: "BatchPlan", result: "BatchResult") -> None:
    errors = [outcome.error for outcome in result.outcomes if outcome.error]
    if errors:
        is_wrong_call = plan.folder is None and isinstance(errors[0], SettingError)
        sys.exit(2 if is_wrong_call else 1)
