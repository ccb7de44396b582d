"""Running a plan: check that nothing would be lost, do the jobs that are not up to date, and sum the folder up."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path

from rtau.batch.cache import folder_key, needs_nothing, take_fingerprints, with_earlier_derived_files, with_keys
from rtau.batch.cluster import on_cluster
from rtau.batch.dispatch import do_jobs
from rtau.batch.indexing import finished_trial, pending_trial, plain_index, study_index
from rtau.batch.jobs import Executor, Outcome, TableJob
from rtau.batch.one_study import refuse_another_study
from rtau.batch.plan import BatchPlan
from rtau.batch.pool import on_workers
from rtau.batch.publishing import combined_tables, publish_folder_files, published_tally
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
from rtau.study.terminal import Tally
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
        earlier_tally: that of the run which summed the folder up, if nothing has changed since. No table of `study`
            has then been read.
    """

    study: Study
    jobs: Sequence[TableJob]
    outcomes: Sequence[Outcome]
    left_out: Sequence[Path] = ()
    earlier_tally: Tally | None = None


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
    _check_job_files(plan, Renames())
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
        _check_folder_files(plan)
        if all(map(needs_nothing, jobs)):
            outcomes = _all_skipped(jobs)
        else:
            _make_way_for_trials(plan, folder, jobs, earlier, fingerprints)
            jobs = [with_earlier_derived_files(job) for job in jobs]
            outcomes = do(jobs)
        index = study_index(plan, list(map(finished_trial, jobs, outcomes)), fingerprints)
        study, earlier_tally = _publish(plan, folder, index, progress)
    return BatchResult(study, jobs, outcomes, index.left_out, earlier_tally)


def _make_way_for_trials(
    plan: BatchPlan, folder: Path, jobs: Sequence[TableJob], earlier: Index, fingerprints: Mapping[Path, str]
) -> None:
    """Check that nothing would be lost, and give each earlier table the name that its trial has now."""
    renames = plan_renames(jobs, earlier)
    _check_job_files(plan, renames)
    _protect_only_copy(plan, folder, earlier)

    # From here on tables move and change, so the old summary and index must no longer speak for them.
    _withdraw_folder_files(folder, earlier)
    pending = study_index(plan, [pending_trial(job) for job in jobs], fingerprints)
    write_index(folder, replace(pending, finished=False))
    renames.apply()


def _run_plain_folder(plan: BatchPlan, folder: Path, do: _DoJobs, progress: Progress) -> BatchResult:
    """The folder is locked only at the start and the end, so that several runs can fill it side by side."""
    earlier = _earlier_index(plan, folder)
    fingerprints = take_fingerprints(plan.files_read, earlier.fingerprints)
    refuse_another_study(plan, earlier, fingerprints)
    jobs = with_keys(plan.jobs, fingerprints)
    with output_lock.lock_folder(folder):
        _clean_up_after_killed_runs(jobs)
        _check_folder_files(plan)
        has_work = not all(map(needs_nothing, jobs))
        if has_work:
            _check_job_files(plan, Renames())
            _withdraw_folder_files(folder, earlier)
    if has_work:
        jobs = [with_earlier_derived_files(job) for job in jobs]
        outcomes = do(jobs)
    else:
        outcomes = _all_skipped(jobs)

    with output_lock.lock_folder(folder):
        earlier = _earlier_index(plan, folder)  # another run may have ended meanwhile
        refuse_another_study(plan, earlier, fingerprints)
        index = plain_index(folder, earlier, list(map(finished_trial, jobs, outcomes)), fingerprints)
        study, earlier_tally = _publish(plan, folder, index, progress)
    return BatchResult(study, jobs, outcomes, index.left_out, earlier_tally)


def _all_skipped(jobs: Sequence[TableJob]) -> list[Outcome]:
    return [Outcome(skipped=True)] * len(jobs)


def _earlier_index(plan: BatchPlan, folder: Path) -> Index:
    try:
        return open_index(folder) if folder.is_dir() else Index()
    except InputError:
        if plan.options.overwrite:
            return Index()
        raise


def _publish(plan: BatchPlan, folder: Path, index: Index, progress: Progress) -> tuple[Study, Tally | None]:
    """Write the index and all that is derived from it. It says "finished" only once they are in place.

    Returns the study, and `BatchResult.earlier_tally`. Reading the tables would be most of a run with nothing to do.
    """
    study = Study(folder, list_trials(folder, index), index.baseline)
    key = folder_key(plan, study)
    earlier_tally = published_tally(plan, key)
    if earlier_tally is None:
        _withdraw_folder_files(folder, index)
        write_index(folder, replace(index, finished=False))
        publish_folder_files(plan, study, key, progress)
    write_index(folder, index)
    return study, earlier_tally


def _withdraw_folder_files(folder: Path, earlier: Index) -> None:
    """Mark what the last run derived from the tables as unfinished, in case this run is stopped before its end."""
    study_files = [*combined_tables(folder), folder / ALL_EVENTS] if earlier.is_study else []
    for file in (folder / SUMMARY, *study_files):
        output_lock.mark_unfinished(file)


def _clean_up_after_killed_runs(jobs: Sequence[TableJob]) -> None:
    for folder in {job.table.parent for job in jobs}:
        output_lock.clean_up(folder)


def _check_folder_files(plan: BatchPlan) -> None:
    """Refuse, before any work, to replace what the user may need."""
    for file in plan.folder_files:
        output_lock.check(file, plan.folder, overwrite=plan.options.overwrite)


def _check_job_files(plan: BatchPlan, renames: Renames) -> None:
    """Refuse, before any work, to replace a file of a job that the user may need.

    A job whose video is away will write nothing.
    """
    present_names = renames.present_names()
    for job in plan.jobs:
        if job.piped or job.is_away:
            continue
        for file in job.files:
            present_name = present_names.get(file, file)
            if present_name:
                output_lock.check(present_name, job.source, overwrite=plan.options.overwrite)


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
