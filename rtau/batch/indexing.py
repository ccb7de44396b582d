"""What a folder's index says before and after a run."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from rtau.batch.jobs import Outcome, TableJob, is_missing
from rtau.batch.plan import BatchPlan
from rtau.batch.renaming import holds_its_table, origin_of, span_of
from rtau.notices import Notice
from rtau.spans import WHOLE
from rtau.study.index import TRIALS, Index, real_path
from rtau.study.listing import find_tables, job_record, list_trials, readable_sidecar
from rtau.study.trial import Trial
from rtau.tables.formats import FORMATS

_VIDEO_MISSING = "video-missing"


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
        notices.append(_video_missing(trial))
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
    newer = _NewerTables(made, earlier, fingerprints)
    trials = list(made)
    for trial in list_trials(folder, earlier):
        located = _with_source(trial)
        if not newer.supersede(located) and not _is_past_failure(located):
            trials.append(_with_missing_video_noted(located))
    counted = {trial.table for trial in trials}
    sources = {trial.source for trial in trials}
    last_seen = {**earlier.fingerprints, **fingerprints}
    return Index(
        trials=trials,
        fingerprints={path: value for path, value in last_seen.items() if path in sources},
        left_out=[table for table in find_tables(folder) if table not in counted],
    )


class _NewerTables:
    """This run's trials in a plain folder, which take the place of earlier ones of the same videos."""

    def __init__(self, made: Sequence[Trial], earlier: Index, fingerprints: Mapping[Path, str]) -> None:
        self._tables = {trial.table for trial in made if trial.table}
        self._labels = {trial.labels["video"] for trial in made}
        self._sources = {trial.source for trial in made}
        known_tables = {trial.table for trial in earlier.trials}
        new_trials = [trial for trial in made if trial.table and trial.table not in known_tables]
        self._new_videos = [trial.source for trial in new_trials if trial.source]
        self._new_contents = {fingerprints[video] for video in self._new_videos}

    def supersede(self, older: Trial) -> bool:
        if older.table is None:
            return older.source in self._sources or older.labels["video"] in self._labels
        if older.table in self._tables:
            return True
        if older.source is None or not _is_whole_video(older.table):
            return False
        if is_missing(older.source):
            return self._was_renamed(older, older.table)
        return older.source in self._sources

    def _was_renamed(self, older: Trial, table: Path) -> bool:
        """Whether its video, which is gone, has come back under a name that is new to the folder."""
        origin = origin_of(table)
        if origin is None:
            return False
        if older.key:
            return origin.fingerprint in self._new_contents
        return any(map(origin.is_held_by, self._new_videos))  # 0.2 took another kind of fingerprint


def _table_kept_while_away(job: TableJob) -> Path | None:
    """An earlier table of the job's stretch, in any format, if its video is away."""
    if not job.is_away:
        return None
    candidates = [job.table, *(job.table.with_suffix(f".{format}") for format in FORMATS)]
    return next((table for table in candidates if holds_its_table(replace(job, table=table))), None)


def _is_whole_video(table: Path) -> bool:
    sidecar = readable_sidecar(table)
    return sidecar is not None and span_of(sidecar) == WHOLE


def _with_source(trial: Trial) -> Trial:
    """A table that no index has placed says itself where its video was."""
    if trial.source or trial.table is None:
        return trial
    origin = origin_of(trial.table)
    return replace(trial, source=origin.locate(trial.table)) if origin else trial


def _is_past_failure(trial: Trial) -> bool:
    """An input that failed in another run is listed for as long as it is there."""
    return trial.table is None and is_missing(trial.source or Path(str(trial.labels["video"])))


def _with_missing_video_noted(trial: Trial) -> Trial:
    if trial.table is None or trial.source is None:
        return trial
    notices = [notice for notice in trial.notices if notice.code != _VIDEO_MISSING]
    if is_missing(trial.source):
        notices.append(_video_missing(trial))
    return replace(trial, notices=tuple(notices))


def _video_missing(trial: Trial) -> Notice:
    return Notice(_VIDEO_MISSING, f"{trial.labels['video']} is no longer there, so its table is from an earlier run")
