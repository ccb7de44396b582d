"""Running a plan: check that nothing would be lost, skip what is up to date, do the rest, and sum it all up."""

import logging
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing
from functools import partial
from itertools import chain
from pathlib import Path

from rtau.batch.cluster import on_cluster
from rtau.batch.earlier import Earlier, is_away
from rtau.batch.jobs import Executor, Outcome, TableJob
from rtau.batch.plan import BatchPlan
from rtau.batch.pool import on_workers
from rtau.batch.receipts import files_of, recall, with_keys
from rtau.batch.summary import write_sums
from rtau.batch.work import in_this_process
from rtau.errors import RtauError, SetupError
from rtau.files import output_lock
from rtau.files.atomic import clear_drafts, refuse_overwrite
from rtau.files.provenance import sidecar_path
from rtau.results import Progress, silent
from rtau.study.listing import Trial
from rtau.study.study import Study, still_baseline
from rtau.tables.derived_files import beside
from rtau.text import printable
from rtau.video.sources import frames

log = logging.getLogger(__name__)


def choose_executor(plan: BatchPlan, workers: int, scheduler: str | None) -> Executor:
    """Several jobs go to a worker even if it is the only one, so that a crash does not end the run."""
    if scheduler is not None:
        return partial(on_cluster, scheduler)
    return in_this_process if len(plan.jobs) == 1 else partial(on_workers, workers)


def protect_inputs(plan: BatchPlan, others: Iterable[object]) -> None:
    """Stop if a file that the plan writes is one that it reads, or one of `others`."""
    written = [
        *plan.sums,
        *(path for job in plan.jobs if not job.piped for path in (job.table, *job.companions.values())),
    ]
    sources = {job.source for job in plan.jobs} | {job.rest.path for job in plan.jobs if job.rest}
    refuse_overwrite([*written, *map(sidecar_path, written)], chain(others, plan.given, *map(files_of, sources)))


def run(
    plan: BatchPlan, executor: Executor, failed: Callable[[str], None], progress: Progress = silent
) -> tuple[Study, list[Outcome]]:
    """The output's tables, and the outcome of each job. `failed` is told each failure once, as it happens."""
    jobs = with_keys(plan.jobs)
    if plan.folder is None:
        (job,) = jobs
        _check(plan, {})
        outcomes = _do(jobs, executor, failed, progress)
        made = [] if job.piped or outcomes[0].error else [Trial(job.labels, job.table)]
        return Study(job.table.parent, made), outcomes
    with output_lock.claim_folder(plan.folder):
        earlier = Earlier(plan)
        _check(plan, earlier.renames)
        earlier.protect_combined()
        earlier.rename()
        for folder in {job.table.parent for job in jobs}:
            clear_drafts(folder)
    outcomes = _do(jobs, executor, failed, progress)
    with output_lock.claim_folder(plan.folder):
        earlier.read()  # another batch may have ended meanwhile
        trials, batches = earlier.merged(jobs, outcomes)
        study = Study(plan.folder, trials, plan.baseline or still_baseline(earlier.baseline, trials))
        write_sums(plan, study, batches, progress)
    return study, outcomes


def _check(plan: BatchPlan, renames: Mapping[Path, Path]) -> None:
    """Refuse, before any work, to replace what the user may need. A job whose video is away will write nothing."""
    for path in plan.sums:
        output_lock.check(path, plan.folder, overwrite=plan.options.overwrite)
    for job in plan.jobs:
        if not job.piped and not is_away(job):
            table = renames.get(job.table, job.table)
            for path in (table, *(beside(table, ending) for ending in job.companions)):
                output_lock.check(path, job.source, overwrite=plan.options.overwrite)


def _do(
    jobs: Sequence[TableJob], executor: Executor, failed: Callable[[str], None], progress: Progress
) -> list[Outcome]:
    outcomes = {place: outcome for place, job in enumerate(jobs) if (outcome := recall(job))}
    for error in (away := _absences(jobs)).values():
        failed(printable(str(error)))
    outcomes |= {place: Outcome(error=away[job.source]) for place, job in enumerate(jobs) if job.source in away}
    places = [place for place in range(len(jobs)) if place not in outcomes]
    # The longest first, or the last worker could be left alone with it. A video's trials share what is known of it.
    places.sort(key=lambda place: (-_size(jobs[place]), str(jobs[place].source)))
    if places:
        todo = [jobs[place] for place in places]
        count, said = _FrameCount(len(todo), progress), set()
        with closing(executor(todo, count.tick)) as ending:
            for index, outcome in ending:
                if isinstance(outcome.error, SetupError):  # every other job would fail in the same way
                    raise outcome.error
                outcomes[places[index]] = outcome
                count.tick(index, outcome.frames, outcome.frames)
                news = [(log.warning, text) for text in outcome.warnings if executor is not in_this_process]
                for tell, text in [*news, *([(failed, str(outcome.error))] if outcome.error else [])]:
                    if (line := _naming(todo[index], text)) not in said:
                        said.add(line)
                        tell(line)
    return [outcomes[place] for place in range(len(jobs))]


def _absences(jobs: Sequence[TableJob]) -> dict[Path, RtauError]:
    """Why each source that is away cannot be opened. That needs no worker, and one try serves all of its trials."""
    errors = {}
    for source in dict.fromkeys(job.source for job in jobs if is_away(job)):
        try:
            frames(source).close()
        except RtauError as error:
            errors[source] = error
    return errors


def _size(job: TableJob) -> int:
    return os.path.getsize(job.source) if os.path.exists(job.source) else 0  # noqa: PTH110, PTH202


def _naming(job: TableJob, text: str) -> str:
    """`text` as one line that says which file it is about."""
    about = [job.source, job.table, *job.companions.values(), *([job.rest.path] if job.rest else [])]
    return printable(text if any(str(path) in text for path in about) else f"{job.source}: {text}")


class _FrameCount:
    """The frames of all jobs as one count. A job of unknown length is taken to be as long as the others."""

    def __init__(self, jobs: int, progress: Progress) -> None:
        self._jobs, self._progress = jobs, progress
        self._stage = "Frames" if jobs == 1 else f"Frames of {jobs:,} inputs"
        self._ticks: dict[int, tuple[int, int | None]] = {}
        self._done = self._frames = self._known = self._empty = 0
        progress(self._stage, 0, None)

    def tick(self, index: int, done: int, total: int | None) -> None:
        self._count(-1, *self._ticks.get(index, (0, None)))
        self._count(1, done, total)
        self._ticks[index] = done, total
        estimate = self._frames * (self._jobs - self._empty) // self._known if self._known else None
        self._progress(self._stage, self._done, estimate)

    def _count(self, sign: int, done: int, total: int | None) -> None:
        self._done += sign * done
        self._frames += sign * (total or 0)
        self._known += sign * bool(total)
        self._empty += sign * (total == 0)
