"""What a folder's index says before and after a run."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from rtau.batch.jobs import Outcome, TableJob, is_missing
from rtau.batch.plan import BatchPlan
from rtau.batch.renaming import holds_its_table
from rtau.notices import Notice
from rtau.study.index import TRIALS, Index, real_path
from rtau.study.listing import (
    find_tables,
    is_whole_video,
    job_record,
    list_trials,
    readable_sidecar,
    video_missing,
    without_replaced,
)
from rtau.study.trial import Trial
from rtau.tables.formats import FORMATS


def pending_trial(job: TableJob) -> Trial:
    return Trial(job.labels, job.table, "pending", key=job.key, source=real_path(job.source))


def finished_trial(job: TableJob, outcome: Outcome) -> Trial:
    """A job that failed has no table, as in a fresh run. But one whose video is away keeps its earlier table."""
    table = _table_kept_while_away(job) if outcome.error else job.table
    trial = replace(pending_trial(job), table=table, status="ok")
    if table is None:
        return trial.failed(Notice("failed", str(outcome.error)))
    record = job_record(readable_sidecar(table))
    notices = list(record.notices)
    if outcome.error:
        notices.append(video_missing(trial))
        if not job.key or record.key != job.key:
            notices.append(Notice("table-outdated", "its table was made with other settings, or by another release"))
    return replace(trial, key=record.key, notices=tuple(notices))


def study_index(plan: BatchPlan, trials: Sequence[Trial], fingerprints: Mapping[Path, str]) -> Index:
    """A study is the trials that its sheets ask for, and nothing that earlier runs left."""
    assert plan.folder
    counted = {trial.table for trial in trials}
    trials_folder = plan.folder / TRIALS
    on_disk = find_tables(trials_folder) if trials_folder.is_dir() else []
    return Index(
        trials=trials,
        is_study=True,
        sheets=[real_path(sheet) for sheet in plan.sheets],
        inputs=[real_path(video) for video in plan.inputs],
        fingerprints=fingerprints,
        baseline=plan.baseline,
        left_out=[table for table in on_disk if table not in counted],
    )


def plain_index(folder: Path, earlier: Index, made: Sequence[Trial], fingerprints: Mapping[Path, str]) -> Index:
    """A plain folder is this run's trials, `made`, and then every other table in it. Each video counts once."""
    if earlier.is_study:  # which the user has asked to replace
        earlier = Index(left_out=find_tables(folder))
    known_tables = {trial.table for trial in earlier.trials}
    new_trials = [trial for trial in made if trial.table not in known_tables]
    older = without_replaced(list_trials(folder, earlier), new_trials)
    trials = [*made, *(trial for trial in _not_run_again(older, made) if not _is_past_failure(trial))]
    counted = {trial.table for trial in trials}
    sources = {trial.source for trial in trials}
    last_seen = {**earlier.fingerprints, **fingerprints}
    return Index(
        trials=trials,
        fingerprints={path: value for path, value in last_seen.items() if path in sources},
        left_out=[table for table in find_tables(folder) if table not in counted],
    )


def _not_run_again(older: Sequence[Trial], made: Sequence[Trial]) -> Iterator[Trial]:
    """The `older` trials of a plain folder, less those of the inputs that this run was given."""
    tables = {trial.table for trial in made}
    labels = {trial.labels["video"] for trial in made}
    sources = {trial.source for trial in made if trial.source}
    present_sources = {source for source in sources if not is_missing(source)}
    for trial in older:
        if trial.table is None:
            was_run_again = trial.source in sources or trial.labels["video"] in labels
        else:
            was_run_again = trial.table in tables or (trial.source in present_sources and is_whole_video(trial.table))
        if not was_run_again:
            yield trial


def _table_kept_while_away(job: TableJob) -> Path | None:
    """An earlier table of the job's stretch, in any format, if its video is away."""
    if not job.is_away:
        return None
    candidates = [job.table, *(job.table.with_suffix(f".{format}") for format in FORMATS)]
    return next((table for table in candidates if holds_its_table(replace(job, table=table))), None)


def _is_past_failure(trial: Trial) -> bool:
    """An input that failed in another run is listed for as long as it is there."""
    return trial.table is None and is_missing(trial.source or Path(str(trial.labels["video"])))
