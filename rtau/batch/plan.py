"""From what a user asked for to jobs, each with files of its own."""

import logging
import math
import os
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain, count
from pathlib import Path, PurePosixPath

from rtau.batch.jobs import Job, Recipe
from rtau.batch.manifest import Trial, read_manifest
from rtau.batch.receipts import files_of
from rtau.errors import SettingError
from rtau.estimator.settings import WHOLE
from rtau.files import refuse_overwrite
from rtau.model.profile import Profile
from rtau.outputs.columns import Cell
from rtau.outputs.companions import EVENTS, VIDEO, beside
from rtau.outputs.formats import FORMATS, suffix_format
from rtau.outputs.storage import STANDARD_OUTPUT
from rtau.outputs.table import TableOutput
from rtau.stamps import sidecar_path
from rtau.video.sources import Entry, discover

log = logging.getLogger(__name__)

SUMMARY, COMBINED, TRIALS = "summary", "combined", "trials"


@dataclass(frozen=True)
class Plan:
    jobs: list[Job]
    source: str  # what was asked for, for the sidecars of the two tables below
    summary: Path | None = None  # None when the output is one file
    combined: Path | None = None  # only for a study

    def protect(self, others: Iterable[object]) -> None:
        """Stop if a file that the plan writes is one that it reads, or one of `others`."""
        tables = [self.summary, self.combined, *(job.table for job in self.jobs if not job.piped)]
        written = [*filter(None, tables), *(path for job in self.jobs for path in job.companions.values())]
        sources = {job.source for job in self.jobs} | {job.rest.path for job in self.jobs if job.rest}
        refuse_overwrite([*written, *map(sidecar_path, written)], chain(others, *map(files_of, sources)))


def plan_inputs(inputs: Sequence[str], out: str, recipe: Recipe, format: str | None) -> Plan:
    """`format` is the one that the user named, if any. It takes the place of the recipe's."""
    if "" in inputs:  # Path would read it as the current folder
        raise SettingError("an input is an empty name; give a video, an image or a folder")
    named = set(map(Path, inputs))
    entries = [entry for entry in discover(inputs, exclude=out) if entry.path in named or not _our_video(entry.path)]
    if not _is_table(out, inputs, format):
        folder, recipe = _folder(out), replace(recipe, format=format or "csv")
        tables = [folder / f"{name}.{recipe.format}" for name in _apart(entries, [SUMMARY])]
        jobs = [_job(entry, table, recipe) for entry, table in zip(entries, tables, strict=True)]
        return Plan(jobs, " ".join(inputs), folder / f"{SUMMARY}.csv")
    if len(entries) != 1:
        raise SettingError(f"the inputs make {len(entries)} tables, but -o {out} takes one; name a folder instead")
    if out == STANDARD_OUTPUT and recipe.companions:
        raise SettingError("--events, --elan and --video write beside the table, so -o must name a file or a folder")
    TableOutput(out, format=format)  # refuses a name that does not tell the format
    format = format or ("csv" if out == STANDARD_OUTPUT else suffix_format(out))
    return Plan([_job(entries[0], Path(out), replace(recipe, format=format))], inputs[0])


def plan_study(manifest: str, out: str, recipe: Recipe, format: str | None) -> Plan:
    if _is_table(out, [], format):
        raise SettingError(f"a study makes several tables, but -o {out} takes one; name a folder instead")
    folder, recipe, trials = _folder(out), replace(recipe, format=format or "csv"), read_manifest(manifest)
    _check_calibration(trials, recipe)
    names = _apart([Entry(trial.path, _trial_name(trial)) for trial in trials], [])
    jobs = []
    for number, (trial, name) in enumerate(zip(trials, names, strict=True), 1):
        start, end = trial.span
        labels: dict[str, Cell] = {"trial": number, "video": trial.video, "subject": trial.subject}
        labels |= {"condition": trial.condition, "start": start, "end": end if end < math.inf else None}
        table = folder / TRIALS / f"{name}.{recipe.format}"
        jobs.append(Job(trial.path, table, recipe, labels, trial.span, trial.rest))
    return Plan(jobs, manifest, folder / f"{SUMMARY}.csv", folder / f"{COMBINED}.{recipe.format}")


def _job(entry: Entry, table: Path, recipe: Recipe) -> Job:
    return Job(entry.path, table, recipe, {"video": entry.path.as_posix()})


def _is_table(out: str, inputs: Sequence[str], format: str | None) -> bool:
    """Whether `out` names one table rather than a folder."""
    if out == STANDARD_OUTPUT:
        return True
    if out.endswith(("/", os.sep)) or os.path.isdir(out):  # noqa: PTH112 (Path raises on a name that is too long)
        return False
    one_file = len(inputs) == 1 and not os.path.isdir(inputs[0])  # noqa: PTH112
    return suffix_format(out) in FORMATS or (one_file and bool(format or suffix_format(out)))


def _folder(out: str) -> Path:
    if not out or os.path.isfile(Path(out)):  # noqa: PTH113
        raise SettingError(f"-o must name a folder for these tables, and {out!r} is not one")
    return Path(out)


def _our_video(path: Path) -> bool:
    """Whether `path` is an annotated video that a run left beside its table, and was never itself an input."""

    def has_table(name: str) -> bool:
        return any(os.path.exists(sidecar_path(f"{name}.{format}")) for format in FORMATS)  # noqa: PTH110

    name = str(path)
    return name.endswith(VIDEO) and has_table(name.removesuffix(VIDEO)) and not has_table(str(beside(path, "")))


def _trial_name(trial: Trial) -> str:
    """Rows may be added to a manifest without renaming the tables of the others."""
    video = PurePosixPath(trial.video)
    parts = [part.replace(":", "") for part in (*video.parent.parts, video.stem) if part.strip("./")]
    stretch = "" if trial.span == WHOLE else f"_{trial.span}".replace("-inf", "-end")
    return ("/".join(parts) or "images") + stretch


def _apart(entries: Sequence[Entry], reserved: Iterable[str]) -> list[str]:
    """The entries' names, lengthened where a table would take the name of another, or of another's events."""
    events = EVENTS.removesuffix(".csv")
    wanted = {_blind(entry.name) for entry in entries}
    taken = {*reserved, *(name + events for name in wanted)}
    names = []
    for entry in entries:
        name = entry.name
        if _blind(name) in taken:
            longer = (f"{name}-{number}" for number in count(2))
            name = next(choice for choice in longer if _blind(choice) not in taken and _blind(choice) not in wanted)
        taken |= {_blind(name), _blind(name) + events}
        names.append(name)
    return names


def _blind(name: str) -> str:
    return unicodedata.normalize("NFD", name).casefold()


def _check_calibration(trials: list[Trial], recipe: Recipe) -> None:
    """Comparing people is only fair if each is measured against their own face, or none is."""
    without = [trial for trial in trials if not trial.rest]
    if isinstance(recipe.settings.neutral, Profile) and len({trial.subject for trial in without}) > 1:
        raise SettingError("--neutral is one face, but the study has several people; give each a neutral in its rows")
    if recipe.settings.neutral is None and 0 < len(without) < len(trials):
        counted = f"{len(without)} of {len(trials)} trials have no neutral"
        log.warning("%s, first on line %d, so they are not calibrated as the others are", counted, without[0].line)
