"""Running a plan: check that nothing would be lost, do the jobs that are not up to date, and sum the folder up."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path

from rtau.batch.cache import take_fingerprints, with_earlier_derived_files, with_keys
from rtau.batch.cluster import on_cluster
from rtau.batch.dispatch import do_jobs
from rtau.batch.indexing import finished_trial, pending_trial, plain_index, study_index
from rtau.batch.jobs import Executor, Outcome, TableJob
from rtau.batch.one_study import refuse_another_study
from rtau.batch.plan import BatchPlan
from rtau.batch.pool import on_workers
from rtau.batch.publishing import combined_tables, publish_folder_files
from rtau.batch.renaming import Renames, plan_renames
from rtau.batch.work import in_this_process
from rtau.errors import InputError
from rtau.files import output_lock
from rtau.files.atomic import refuse_overwrite
from rtau.files.media import is_image, visible_files
from rtau.files.sidecar_file import sidecar_path
from rtau.results import Progress, silent
from rtau.study.index import ALL_EVENTS, INDEX, SUMMARY, Index, write_index
from rtau.study.listing import list_trials, open_index
from rtau.study.study import Study
from rtau.study.trial import Trial

STUDY_WAIT_S = 1.0  # for the folder's lock. Another study holds it for its whole run, so waiting long is no use


@dataclass(frozen=True)
class BatchResult:
    """What a run has left.

    Attributes:
        study: all the trials of the output, whichever run made them.
        jobs: as they were run, with the derived files that they made again.
        outcomes: of each job.
        left_out: tables that are still in the folder, but do not count.
    """

    study: Study
    jobs: Sequence[TableJob]
    outcomes: Sequence[Outcome]
    left_out: Sequence[Path] = ()


_DoJobs = Callable[[Sequence[TableJob]], list[Outcome]]


def choose_executor(plan: BatchPlan, workers: int, scheduler: str | None) -> Executor:
    """Several jobs go to a worker even if it is the only one, so that a crash does not end the run."""
    if scheduler is not None:
        return partial(on_cluster, scheduler)
    return in_this_process if len(plan.jobs) == 1 else partial(on_workers, workers)


def protect_inputs(plan: BatchPlan, other_inputs: Iterable[object]) -> None:
    """Stop if a file that the plan writes is one that it reads, or one of `other_inputs`."""
    written = [*plan.folder_files, *(file for job in plan.jobs if not job.piped for file in job.files)]
    index = [plan.folder / INDEX] if plan.folder else []
    sources = {path for job in plan.jobs for path in job.inputs}
    read = chain(other_inputs, plan.arguments, *map(_files_read, sources))
    refuse_overwrite([*written, *map(sidecar_path, written), *index], read)


def run(
    plan: BatchPlan, executor: Executor, on_failure: Callable[[str], None], progress: Progress = silent
) -> BatchResult:
    """Carry out `plan`. `on_failure` is told each failure once, as it happens."""
    do = partial(do_jobs, executor=executor, on_failure=on_failure, progress=progress)
    if plan.folder is None:
        return _run_one_table(plan, do)
    if plan.is_study:
        return _run_study(plan, plan.folder, do, progress)
    return _run_plain_folder(plan, plan.folder, do, progress)


def _run_one_table(plan: BatchPlan, do: _DoJobs) -> BatchResult:
    (job,) = with_keys(plan.jobs, take_fingerprints(plan.files_read, last_seen={}))
    _check_outputs(plan, Renames())
    job = with_earlier_derived_files(job)
    (outcome,) = do([job])
    trials = [] if job.piped or outcome.error else [Trial(job.labels, job.table)]
    return BatchResult(Study(job.table.parent, trials), [job], [outcome])


def _run_study(plan: BatchPlan, folder: Path, do: _DoJobs, progress: Progress) -> BatchResult:
    with output_lock.lock_folder(folder, STUDY_WAIT_S):
        earlier = _earlier_index(plan, folder)
        fingerprints = take_fingerprints(plan.files_read, earlier.fingerprints)
        refuse_another_study(plan, earlier, fingerprints)
        jobs = with_keys(plan.jobs, fingerprints)
        _clean_up_after_killed_runs(jobs)
        renames = plan_renames(jobs, earlier)
        _check_outputs(plan, renames)
        _protect_only_copy(plan, folder, earlier)

        # From here on tables move and change, so the old summary and index must no longer speak for them.
        _withdraw_folder_files(folder, earlier)
        pending = study_index(plan, [pending_trial(job) for job in jobs], fingerprints)
        write_index(folder, replace(pending, finished=False))
        renames.apply()
        jobs = [with_earlier_derived_files(job) for job in jobs]
        outcomes = do(jobs)

        index = study_index(plan, list(map(finished_trial, jobs, outcomes)), fingerprints)
        study = _publish(plan, folder, index, progress)
    return BatchResult(study, jobs, outcomes, index.left_out)


def _run_plain_folder(plan: BatchPlan, folder: Path, do: _DoJobs, progress: Progress) -> BatchResult:
    """The folder is locked only at the start and the end, so that several runs can fill it side by side."""
    earlier = _earlier_index(plan, folder)
    fingerprints = take_fingerprints(plan.files_read, earlier.fingerprints)
    refuse_another_study(plan, earlier, fingerprints)
    jobs = with_keys(plan.jobs, fingerprints)
    with output_lock.lock_folder(folder):
        _clean_up_after_killed_runs(jobs)
        _check_outputs(plan, Renames())
        _withdraw_folder_files(folder, earlier)
    jobs = [with_earlier_derived_files(job) for job in jobs]
    outcomes = do(jobs)

    with output_lock.lock_folder(folder):
        earlier = _earlier_index(plan, folder)  # another run may have ended meanwhile
        refuse_another_study(plan, earlier, fingerprints)
        index = plain_index(folder, earlier, list(map(finished_trial, jobs, outcomes)), fingerprints)
        study = _publish(plan, folder, index, progress)
    return BatchResult(study, jobs, outcomes, index.left_out)


def _earlier_index(plan: BatchPlan, folder: Path) -> Index:
    try:
        return open_index(folder) if folder.is_dir() else Index()
    except InputError:
        if plan.options.overwrite:
            return Index()
        raise


def _publish(plan: BatchPlan, folder: Path, index: Index, progress: Progress) -> Study:
    """Write the index and all that is derived from it. It says "finished" only once they are in place."""
    write_index(folder, replace(index, finished=False))
    study = Study(folder, list_trials(folder, index), index.baseline)
    publish_folder_files(plan, study, progress)
    write_index(folder, index)
    return study


def _withdraw_folder_files(folder: Path, earlier: Index) -> None:
    """Mark what the last run derived from the tables as unfinished, in case this run is stopped before its end."""
    study_files = [*combined_tables(folder), folder / ALL_EVENTS] if earlier.is_study else []
    for file in (folder / SUMMARY, *study_files):
        output_lock.mark_unfinished(file)


def _clean_up_after_killed_runs(jobs: Sequence[TableJob]) -> None:
    for folder in {job.table.parent for job in jobs}:
        output_lock.clean_up(folder)


def _check_outputs(plan: BatchPlan, renames: Renames) -> None:
    """Refuse, before any work, to replace what the user may need. A job whose video is away will write nothing."""
    overwrite = plan.options.overwrite
    for file in plan.folder_files:
        output_lock.check(file, plan.folder, overwrite=overwrite)
    present_names = renames.present_names()
    for job in plan.jobs:
        if job.piped or job.is_away:
            continue
        for file in job.files:
            present_name = present_names.get(file, file)
            if present_name:
                output_lock.check(present_name, job.source, overwrite=overwrite)


def _protect_only_copy(plan: BatchPlan, folder: Path, earlier: Index) -> None:
    """Stop if a trial's video is away and its table was deleted, so that the combined table is all that is left."""
    combined = combined_tables(folder)
    if plan.options.overwrite or not combined:
        return
    finished = [trial for trial in earlier.trials if trial.status == "ok"]
    lost_videos = {trial.labels["video"] for trial in finished if trial.table and not trial.table.exists()}
    for job in plan.jobs:
        if job.labels["video"] in lost_videos and job.is_away:
            raise output_lock.RefusedError(combined[0], f"holds the only rows of {job.source}, which is not there")


def _files_read(source: Path) -> list[Path]:
    if os.path.isdir(source):  # noqa: PTH112 (Path raises on a long name)
        return [file for file in visible_files(source) if is_image(file)]
    return [source]
