"""Handing the jobs that are not up to date to an executor, and telling the user how they go."""

import logging
import os
from collections.abc import Callable, Sequence
from contextlib import closing

from rtau.batch.cache import is_up_to_date
from rtau.batch.jobs import Executor, Outcome, TableJob
from rtau.batch.work import in_this_process
from rtau.errors import RtauError, SetupError
from rtau.files import output_lock
from rtau.results import Progress
from rtau.spans import Span
from rtau.tables.derived_files import warn_of_outdated
from rtau.text import printable
from rtau.video.sources import frames

log = logging.getLogger(__name__)


def do_jobs(
    jobs: Sequence[TableJob], *, executor: Executor, on_failure: Callable[[str], None], progress: Progress
) -> list[Outcome]:
    """The outcome of each job. `on_failure` is told each failure once, as it happens."""
    announcer = _Announcer(on_failure, relay_warnings=executor is not in_this_process)
    outcomes = _outcomes_without_work(jobs)
    for position, outcome in outcomes.items():
        if outcome.error:
            announcer.announce(jobs[position], outcome)
        else:
            _follow_source(jobs[position])
    positions = [position for position in range(len(jobs)) if position not in outcomes]
    positions.sort(key=lambda position: _place_in_line(jobs[position]))
    to_do = [jobs[position] for position in positions]
    if to_do:
        frame_count = _FrameCount(len(to_do), progress)
        with closing(executor(to_do, frame_count.update)) as ending:
            for index, outcome in ending:
                if isinstance(outcome.error, SetupError):  # every other job would fail in the same way
                    raise outcome.error
                outcomes[positions[index]] = outcome
                frame_count.update(index, outcome.frames, outcome.frames)
                announcer.announce(to_do[index], outcome)
    return [outcomes[position] for position in range(len(jobs))]


def _outcomes_without_work(jobs: Sequence[TableJob]) -> dict[int, Outcome]:
    """By position: the jobs whose source is away, and those that are up to date."""
    absent_sources = {job.source: job for job in jobs if job.is_away}
    errors = {source: _opening_error(job) for source, job in absent_sources.items()}
    outcomes = {}
    for position, job in enumerate(jobs):
        if errors.get(job.source):
            outcomes[position] = Outcome(error=errors[job.source])
        elif is_up_to_date(job):
            outcomes[position] = Outcome(skipped=True)
    return outcomes


def _follow_source(job: TableJob) -> None:
    """Files that are up to date learn where their video is now. Only so is it noticed if it is recorded over there."""
    for file in job.files:
        output_lock.follow_input(file, job.source)


def _opening_error(job: TableJob) -> RtauError | None:
    """Why a source that is away cannot be opened. That needs no worker, and one try serves all of its trials."""
    try:
        frames(job.source).close()
    except RtauError as error:
        return error
    return None


def _place_in_line(job: TableJob) -> tuple[int, str, Span]:
    """The largest video first, or the last worker could be left alone with it. Its trials follow in order of time."""
    size_bytes = 0 if job.is_away else os.path.getsize(job.source)  # noqa: PTH202
    return -size_bytes, str(job.source), job.span


class _Announcer:
    """Tells each warning and failure once, in a line that names its file.

    `relay_warnings` is for jobs in other processes. One in this process has logged its own.
    """

    def __init__(self, on_failure: Callable[[str], None], relay_warnings: bool) -> None:
        self._on_failure = on_failure
        self._relay_warnings = relay_warnings
        self._lines_told: set[str] = set()

    def announce(self, job: TableJob, outcome: Outcome) -> None:
        if outcome.error:
            self._tell(job, str(outcome.error), self._on_failure)
        elif self._relay_warnings:
            for notice in outcome.notices:
                self._tell(job, str(notice), log.warning)
            warn_of_outdated(job.table)

    def _tell(self, job: TableJob, text: str, say: Callable[[str], None]) -> None:
        names_a_file = any(str(path) in text for path in (*job.inputs, *job.files))
        line = printable(text if names_a_file else f"{job.source}: {text}")
        if line not in self._lines_told:
            self._lines_told.add(line)
            say(line)


class _FrameCount:
    """The frames of all jobs as one count. A job of unknown length is taken to be as long as the others."""

    def __init__(self, jobs: int, progress: Progress) -> None:
        self._jobs = jobs
        self._progress = progress
        self._stage = "Frames" if jobs == 1 else f"Frames of {jobs:,} inputs"
        self._latest: dict[int, tuple[int, int | None]] = {}  # by the job's index: frames done, and to expect
        # Running sums over `_latest`, so that an update costs the same however many jobs there are.
        self._frames_done = 0
        self._frames_expected = 0
        self._jobs_of_known_length = 0
        self._jobs_without_frames = 0
        progress(self._stage, 0, None)

    def update(self, index: int, done: int, expected: int | None) -> None:
        self._add_to_sums(*self._latest.get(index, (0, None)), sign=-1)
        self._add_to_sums(done, expected, sign=1)
        self._latest[index] = (done, expected)
        self._progress(self._stage, self._frames_done, self._estimated_total())

    def _estimated_total(self) -> int | None:
        if not self._jobs_of_known_length:
            return None
        return self._frames_expected * (self._jobs - self._jobs_without_frames) // self._jobs_of_known_length

    def _add_to_sums(self, done: int, expected: int | None, sign: int) -> None:
        self._frames_done += sign * done
        if expected:
            self._frames_expected += sign * expected
            self._jobs_of_known_length += sign
        elif expected == 0:
            self._jobs_without_frames += sign
