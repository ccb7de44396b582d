"""What earlier runs left in a folder, and what becomes of it."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import cast

from rtau.batch.jobs import Outcome, TableJob
from rtau.batch.plan import BatchPlan
from rtau.batch.receipts import same_settings
from rtau.errors import InputError
from rtau.files.atomic import writing
from rtau.files.output_lock import RefusedError
from rtau.files.provenance import read_provenance, sidecar_path
from rtau.files.sidecar import finished_sidecar, read_sidecar
from rtau.study.listing import MISSING_TABLE, SUMMARY, Trial, find_tables, listed, unlabelled, with_others
from rtau.study.notes import KEPT
from rtau.tables.derived_files import ELAN, EVENTS, VIDEO, beside


class Earlier:
    """Reads the folder's summary before the run, and changes nothing until `rename` is called.

    A trial's batch is the manifest, or the log and inputs, that asked for it. One that its own batch no longer asks
    for is unlisted. The trials of other batches stay in the study.
    """

    def __init__(self, plan: BatchPlan) -> None:
        assert plan.folder
        self._plan, self._folder = plan, plan.folder
        self._batch = " ".join(_relative(Path(name), plan.folder) for name in plan.given)
        self.read()
        self.renames = dict(self._renames()) if plan.is_study and self._trials else {}  # from the new name to the old
        self._taken = {*self.renames.values(), *(job.table for job in plan.jobs)}
        own = {self._batch_of(trial) for trial in self._trials if trial.table in self._taken} | {self._batch}
        self._own_batches = own if plan.is_study else set()

    def read(self) -> None:
        self._trials: list[Trial] = []
        self._batches: dict[object, str] = {}  # by the trial's number
        self.baseline: object = None
        with suppress(InputError, LookupError, TypeError):  # a damaged summary is refused, or replaced if asked
            self._trials = listed(self._folder, find_tables(self._folder))
            if sidecar := read_sidecar(self._folder / SUMMARY):
                self.baseline, recorded = sidecar.settings.get("baseline"), cast(list, sidecar.extra["trials"])
                self._batches = {each["trial"]: each["batch"] for each in recorded}

    def rename(self) -> None:
        """Give each table whose trial was relabelled or moved the name that the trial has now."""
        for new, old in self.renames.items():
            with writing(new):
                for source, target in zip(_with_companions(old), _with_companions(new), strict=True):
                    for pair in ((source, target), (sidecar_path(source), sidecar_path(target))):
                        if pair[0].exists():
                            pair[0].rename(pair[1])
            with suppress(OSError):
                os.removedirs(old.parent)

    def protect_combined(self) -> None:
        """Stop if a trial's video is away and its table was deleted, so that the combined table is all that is left."""
        if self._plan.is_study and not self._plan.options.overwrite and (combined := self._plan.sums[1]).exists():
            gone = {trial.labels["video"] for trial in self._trials if trial.problem.endswith(MISSING_TABLE)}
            if job := next((job for job in self._plan.jobs if job.labels["video"] in gone and is_away(job)), None):
                raise RefusedError(combined, f"holds the only rows of {job.source}, which is not there")

    def merged(self, jobs: Sequence[TableJob], outcomes: Sequence[Outcome]) -> tuple[list[Trial], list[str]]:
        """A trial for each of `jobs` and for every other table in the folder, and the batch of each."""
        made = list(map(_trial, jobs, outcomes))
        others = [trial for trial in self._trials if trial.table not in self._taken]
        stay = [trial for trial in others if self._stays(trial)]
        leading = made if self._plan.is_study else [] if stay else made + self._failures(others, jobs)
        numbered = [replace(each, labels={**each.labels, "trial": n}) for n, each in enumerate(stay, len(leading) + 1)]
        found = [unlabelled(self._folder, table) for table in find_tables(self._folder)]
        trials = with_others([*leading, *numbered], [*made, *others, *found])
        batches = [*[self._batch] * len(leading), *map(self._batch_of, stay)]
        return trials, batches + [""] * (len(trials) - len(batches))

    def _stays(self, trial: Trial) -> bool:
        in_study = "trial" in trial.labels and trial.status != "unlisted"
        return in_study and self._batch_of(trial) not in self._own_batches

    def _failures(self, others: Iterable[Trial], jobs: Iterable[TableJob]) -> list[Trial]:
        """The inputs that failed in other runs, for as long as they are there."""
        tried = {job.labels["video"] for job in jobs}
        failed = (trial for trial in others if not trial.table and trial.labels["video"] not in tried)
        return [trial for trial in failed if os.path.exists(str(trial.labels["video"]))]  # noqa: PTH110 (long names)

    def _batch_of(self, trial: Trial) -> str:
        """The first release kept one manifest to a folder, and did not record it."""
        return self._batches.get(trial.labels.get("trial")) or (self._batch if self._plan.is_study else SUMMARY)

    def _renames(self) -> Iterator[tuple[Path, Path]]:
        """A table is still its trial's if either the stretch or, in its own batch, the labels are the same."""
        planned = {job.table for job in self._plan.jobs}
        homeless = [job for job in self._plan.jobs if not any(map(os.path.lexists, _with_companions(job.table)))]
        spare = {
            trial.table: (video, trial)
            for trial in self._trials
            if homeless and trial.table and trial.table not in planned and "trial" in trial.labels
            if trial.table.suffix == homeless[0].table.suffix and (video := _untouched_video(trial))
        }
        for columns in (("start", "end"), ("subject", "condition")):
            choices: dict[object, list[Path]] = {}
            for table, (video, trial) in spare.items():
                if "start" in columns or self._batch_of(trial) == self._batch:
                    choices.setdefault((video, *map(trial.labels.get, columns)), []).append(table)
            left = []
            for job in homeless if choices else ():
                keys = [
                    (name, *map(job.labels.get, columns))
                    for name in (os.path.realpath(job.source), job.labels["video"])
                ]
                if tables := choices.get(keys[0]) or choices.get(keys[1]):
                    del spare[tables[0]]
                    yield job.table, tables.pop(0)
                else:
                    left.append(job)
            homeless = left if choices else homeless


def is_away(job: TableJob) -> bool:
    return not os.path.exists(job.source)  # noqa: PTH110 (Path raises on what is locked away)


def _trial(job: TableJob, outcome: Outcome) -> Trial:
    """A job that failed keeps its earlier table, unless the user asked for other numbers and could have had them."""
    if not outcome.error:
        return Trial(job.labels, job.table)
    away = is_away(job)
    if same_settings(job):
        return Trial(job.labels, job.table, problem="" if away else f"{KEPT}: {outcome.error}")
    if away and finished_sidecar(job.table):
        return Trial(job.labels, job.table, problem=f"{KEPT} with other settings: {outcome.error}")
    return Trial(job.labels, None, "failed", str(outcome.error))


def _untouched_video(trial: Trial) -> str | None:
    """Where the trial's video was, or else its label. None if one of its files is not as rtau left it."""
    assert trial.table
    stamps = [read_provenance(path) for path in _with_companions(trial.table) if path.exists()]
    if not all(stamp and stamp.unchanged for stamp in stamps):
        return None
    origin = stamps[0] and stamps[0].origin
    return str(origin.locate(trial.table) if origin else trial.labels["video"])


def _with_companions(table: Path) -> list[Path]:
    return [table, *(beside(table, ending) for ending in (EVENTS, ELAN, VIDEO))]


def _relative(path: Path, folder: Path) -> str:
    with suppress(ValueError):  # on Windows, no relative path leads to another drive
        path = Path(os.path.relpath(path.resolve(), folder.resolve()))
    return path.as_posix()
