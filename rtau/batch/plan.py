"""From what a user asked for to jobs, each with files of its own."""

import logging
import math
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from rtau.batch.jobs import BatchOptions, TableJob
from rtau.batch.manifest import read_manifest
from rtau.batch.markers import Window, read_markers
from rtau.batch.naming import apart, trial_names
from rtau.batch.rows import TrialRequest
from rtau.errors import SettingError
from rtau.files.provenance import sidecar_path
from rtau.model.profile import Profile
from rtau.study.listing import ALL_EVENTS, COMBINED, SUMMARY, TRIALS
from rtau.study.study import find_baseline
from rtau.tables.columns import Cell
from rtau.tables.derived_files import VIDEO, beside
from rtau.tables.formats import FORMATS, suffix_format
from rtau.tables.storage import STANDARD_OUTPUT
from rtau.tables.table import TableOutput
from rtau.video.names import is_image
from rtau.video.sources import Entry, discover

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class BatchPlan:
    jobs: list[TableJob]
    given: tuple[str, ...]  # what was asked for: the inputs, the manifest, the stimulus log
    folder: Path | None = None  # None when the output is one file
    is_study: bool = False
    baseline: str | None = None  # the condition that the user named

    @property
    def options(self) -> BatchOptions:
        return self.jobs[0].options

    @property
    def sums(self) -> list[Path]:
        """The files about the whole folder: its summary, and a study's combined table and events."""
        names = [SUMMARY, f"{COMBINED}.{self.options.format}", ALL_EVENTS] if self.is_study else [SUMMARY]
        return [self.folder / name for name in names] if self.folder else []


def plan_inputs(inputs: Sequence[str], out: str, options: BatchOptions, format: str | None) -> BatchPlan:
    """`format` is the one that the user named, if any. It takes the place of that in `options`."""
    entries = _entries(inputs, out)
    if not _is_table(out, inputs, format):
        folder, options = _folder(out), replace(options, format=format or "csv")
        names = apart((entry.name for entry in entries), [Path(SUMMARY).stem])
        tables = [folder / f"{name}.{options.format}" for name in names]
        jobs = [_job(entry, table, options) for entry, table in zip(entries, tables, strict=True)]
        return BatchPlan(jobs, tuple(inputs), folder)
    if len(entries) != 1:
        raise SettingError(f"the inputs make {len(entries)} tables, but -o {out} takes one; name a folder instead")
    if out == STANDARD_OUTPUT and options.companions:
        raise SettingError("--events, --elan and --video write beside the table, so -o must name a file or a folder")
    TableOutput(out, format=format)  # refuses a name that does not tell the format
    format = format or ("csv" if out == STANDARD_OUTPUT else suffix_format(out))
    return BatchPlan([_job(entries[0], Path(out), replace(options, format=format))], tuple(inputs))


def plan_study(
    out: str,
    options: BatchOptions,
    format: str | None = None,
    *,
    manifest: str | None = None,
    markers: str | None = None,
    inputs: Sequence[str] = (),
    window: Window | None = None,
    baseline: str | None = None,
) -> BatchPlan:
    """The manifest's rows are the trials. With `markers`, that log cuts those rows or the `inputs` into trials."""
    if _is_table(out, [], format):
        raise SettingError(f"a study makes several tables, but -o {out} takes one; name a folder instead")
    folder, options = _folder(out), replace(options, format=format or "csv")
    if manifest is not None:
        trials = read_manifest(manifest)
    else:
        found = [entry.path for entry in _entries(inputs, out)]
        trials = [TrialRequest(0, path.as_posix(), path) for path in found if not _is_stills(path, options.fps)]
        if found and not trials:
            raise SettingError("--markers needs videos; give --fps to make a folder's images a sequence")
    if markers is not None:
        trials = read_markers(markers, trials, window or Window(), calibrate=options.settings.neutral is None)
    _check_calibration(trials, options)
    stills = cache(lambda path: _is_stills(path, options.fps))
    jobs = []
    for number, (trial, name) in enumerate(zip(trials, trial_names(trials), strict=True), 1):
        table, labels = folder / TRIALS / f"{name}.{options.format}", _labels(number, trial)
        jobs.append(TableJob(trial.path, table, options, labels, trial.span, trial.rest, not stills(trial.path)))
    given = (*inputs, *(name for name in (manifest, markers) if name is not None))
    return BatchPlan(jobs, given, folder, True, baseline and find_baseline(baseline, [t.condition for t in trials]))


def _labels(number: int, trial: TrialRequest) -> dict[str, Cell]:
    start, end = trial.span
    labels: dict[str, Cell] = {"trial": number, "video": trial.video, "subject": trial.subject}
    labels |= {"condition": trial.condition, "start": start, "end": end if end < math.inf else None}
    return {**labels, **({} if trial.marker is None else {"marker": trial.marker}), **trial.own}


def _entries(inputs: Sequence[str], out: str) -> list[Entry]:
    if "" in inputs:  # Path would read it as the current folder
        raise SettingError("an input is an empty name; give a video, an image or a folder")
    named = set(map(Path, inputs))
    return [entry for entry in discover(inputs, exclude=out) if entry.path in named or not _our_video(entry.path)]


def _job(entry: Entry, table: Path, options: BatchOptions) -> TableJob:
    return TableJob(entry.path, table, options, {"video": entry.path.as_posix()})


def _is_stills(source: Path, fps: float | None) -> bool:
    return not fps and (is_image(source) or os.path.isdir(source))  # noqa: PTH112 (Path raises on a long name)


def _is_table(out: str, inputs: Sequence[str], format: str | None) -> bool:
    """Whether `out` names one table rather than a folder."""
    if out == STANDARD_OUTPUT:
        return True
    if out.endswith(("/", os.sep)) or os.path.isdir(out):  # noqa: PTH112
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


def _check_calibration(trials: list[TrialRequest], options: BatchOptions) -> None:
    """Comparing people is only fair if each is measured against their own face, or none is."""
    without = [trial for trial in trials if not trial.rest]
    if isinstance(options.settings.neutral, Profile) and len({trial.subject for trial in without}) > 1:
        raise SettingError("--neutral is one face, but the study has several people; give each a neutral in its rows")
    if options.settings.neutral is None and 0 < len(without) < len(trials):
        counted = f"{len(without)} of {len(trials)} trials have no neutral"
        log.warning("%s, first on line %d, so they are not calibrated as the others are", counted, without[0].line)
