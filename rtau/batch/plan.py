"""From what a user asked for to jobs, each with files of its own."""

import logging
import math
import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath

from rtau.batch.jobs import BatchOptions, TableJob, is_missing
from rtau.batch.manifest import read_manifest
from rtau.batch.markers import read_markers
from rtau.batch.naming import distinct_names, trial_names
from rtau.batch.people import refuse_shared_faces, with_people
from rtau.batch.rows import MAX_TRIALS, TrialRequest, check_spelling
from rtau.batch.stimulus_logs.options import LogOptions
from rtau.crops import NamedPerson
from rtau.errors import InputError, SettingError
from rtau.files.media import is_image
from rtau.files.sidecar_file import sidecar_path
from rtau.model.profile import Profile
from rtau.study.index import ALL_EVENTS, COMBINED, SUMMARY, TRIALS, real_path
from rtau.study.summary import find_baseline
from rtau.tables.columns import Cell
from rtau.tables.derived_files import EVENTS, PICTURE, VIDEO, beside
from rtau.tables.formats import FORMATS, suffix_format
from rtau.tables.storage import STANDARD_OUTPUT
from rtau.tables.table import TableOutput
from rtau.video.discovery import NamedInput, discover

log = logging.getLogger(__name__)

_LOG_SUFFIXES = (".csv", ".tsv", ".txt", ".json")


@dataclass(frozen=True)
class StudyRequest:
    """What a user gives to define a study.

    Attributes:
        manifests: their rows are the trials, or the recordings if there are logs.
        logs: stimulus logs, each of which cuts the recordings into trials.
        inputs: videos and folders of them, as recordings for the logs in place of a manifest.
        log_options: how the logs are read.
        baseline: the condition from which changes count, in any case.
    """

    manifests: Sequence[str] = ()
    logs: Sequence[str] = ()
    inputs: Sequence[str] = ()
    log_options: LogOptions = field(default_factory=LogOptions)
    baseline: str | None = None


@dataclass(frozen=True)
class BatchPlan:
    """The jobs of one run, and where their results go.

    Attributes:
        jobs: at least one.
        arguments: the inputs, manifests and logs, as the user typed them.
        folder: None when the output is one table.
        sheets: a study's manifests and logs. A run without any is no study.
        inputs: the videos that a study's `StudyRequest.inputs` stand for.
        baseline: the condition that the user named, as the trials spell it.
    """

    jobs: Sequence[TableJob]
    arguments: Sequence[str]
    folder: Path | None = None
    sheets: Sequence[Path] = ()
    inputs: Sequence[Path] = ()
    baseline: str | None = None

    @property
    def is_study(self) -> bool:
        return bool(self.sheets)

    @property
    def options(self) -> BatchOptions:
        return self.jobs[0].options

    @property
    def files_read(self) -> list[Path]:
        """The sheets, and each job's source and neutral."""
        return [*self.sheets, *(path for job in self.jobs for path in job.inputs)]

    @property
    def folder_files(self) -> list[Path]:
        """The files about the whole folder: its summary, and a study's combined table and events."""
        if self.folder is None:
            return []
        names = [SUMMARY, f"{COMBINED}.{self.options.format}", ALL_EVENTS] if self.is_study else [SUMMARY]
        return [self.folder / name for name in names]


def plan_inputs(inputs: Sequence[str], out: str, options: BatchOptions, format: str | None = None) -> BatchPlan:
    """A table for each input. `format` is the one that the user named, if any, and replaces that in `options`."""
    entries = _discover(inputs, out)
    if _names_one_table(out, inputs, format):
        return _plan_one_table(entries, inputs, out, options, format)
    folder = _output_folder(out)
    options = replace(options, format=format or "csv")
    names = distinct_names([entry.name for entry in entries], reserved=[Path(SUMMARY).stem])
    tables = [folder / f"{name}.{options.format}" for name in names]
    jobs = [_plain_job(entry, table, options) for entry, table in zip(entries, tables, strict=True)]
    return BatchPlan(jobs, inputs, folder)


def plan_study(request: StudyRequest, out: str, options: BatchOptions, format: str | None = None) -> BatchPlan:
    """A table for each trial. `format` is as for `plan_inputs`."""
    if _names_one_table(out, [], format):
        raise SettingError(f"a study makes several tables, but -o {out} takes one; name a folder instead")
    folder = _output_folder(out)
    options = replace(options, format=format or "csv")
    manifests = _distinct_files(request.manifests)
    logs = _distinct_files(request.logs)
    videos = _input_videos(request.inputs, out, options.fps)

    recordings = _read_sheets(manifests, read_manifest) or [TrialRequest(path.as_posix(), path) for path in videos]
    check_spelling(recordings)
    trials = _cut_by_logs(recordings, logs, request.log_options, options) if logs else recordings
    trials = with_people(trials, options.settings.people)
    refuse_shared_faces(trials)
    if any(trial.crop for trial in trials) and (options.settings.max_faces > 1 or options.settings.roi):
        raise SettingError("a manifest's roi is read as a picture of one person; leave out --faces and --roi")
    _check_calibration(trials, options)
    return BatchPlan(
        jobs=_trial_jobs(trials, folder, options),
        arguments=[*request.inputs, *request.manifests, *request.logs],
        folder=folder,
        sheets=[*manifests, *logs],
        inputs=videos,
        baseline=find_baseline(request.baseline, [trial.condition for trial in trials]) if request.baseline else None,
    )


def _plan_one_table(
    entries: Sequence[NamedInput], inputs: Sequence[str], out: str, options: BatchOptions, format: str | None
) -> BatchPlan:
    if len(entries) != 1:
        raise SettingError(f"the inputs make {len(entries)} tables, but -o {out} takes one; name a folder instead")
    if out == STANDARD_OUTPUT and options.derived:
        raise SettingError("--events, --elan and --video write beside the table, so -o must name a file or a folder")
    TableOutput(out, format=format)  # refuses a name that does not tell the format
    if format is None:
        format = "csv" if out == STANDARD_OUTPUT else suffix_format(out)
    return BatchPlan([_plain_job(entries[0], Path(out), replace(options, format=format))], inputs)


def _plain_job(entry: NamedInput, table: Path, options: BatchOptions) -> TableJob:
    labels = {"video": entry.path.as_posix()}
    derived = _derived_for(entry.path, options)
    return TableJob(entry.path, table, options, labels, derived=derived, hides_face=options.hides_face)


def _derived_for(source: Path, options: BatchOptions) -> tuple[str, ...]:
    """A photograph is annotated as a picture."""
    return tuple(PICTURE if ending == VIDEO and is_image(source) else ending for ending in options.derived)


def _distinct_files(names: Iterable[str]) -> list[Path]:
    """A sheet that is named twice counts once."""
    by_real_path: dict[Path, Path] = {}
    for path in map(Path, names):
        by_real_path.setdefault(real_path(path), path)
    return list(by_real_path.values())


def _input_videos(inputs: Sequence[str], out: str, fps: float | None) -> list[Path]:
    for name in inputs:
        if name.lower().endswith(_LOG_SUFFIXES):  # as the shell makes of --markers *.csv
            raise SettingError(f"{name} is given as a video; if it is a log, put --markers before each log")
    sources = [entry.path for entry in _discover(inputs, out)]
    videos = [source for source in sources if not _is_stills(source, fps)]
    if sources and not videos:
        raise SettingError("--markers needs videos; give --fps to make a folder's images a sequence")
    return videos


def _cut_by_logs(
    recordings: Sequence[TrialRequest], logs: Sequence[Path], log_options: LogOptions, options: BatchOptions
) -> list[TrialRequest]:
    log_options = replace(
        log_options, calibrate=options.settings.neutral is None, fps=options.fps, video_track=options.video_track
    )
    trials_by_log = read_markers(logs, recordings, log_options)
    trials = _read_sheets(logs, lambda path: trials_by_log[path], name_videos=not recordings)
    check_spelling(trials)
    return trials


def _read_sheets(
    sheets: Sequence[Path], read: Callable[[Path], list[TrialRequest]], name_videos: bool = True
) -> list[TrialRequest]:
    """The trials of each sheet in turn.

    If the sheets `name_videos` and lie in different folders, each video's name gains its sheet's folder. Otherwise two
    videos could have one name in the summary.
    """
    trials = []
    for sheet, folder in zip(sheets, _distinguishing_folders(sheets), strict=True):
        for trial in read(sheet):
            needs_folder = name_videos and folder != PurePosixPath()
            trials.append(replace(trial, video=str(folder / trial.video)) if needs_folder else trial)
        if len(trials) > MAX_TRIALS:
            raise InputError(
                f"with {sheet} the study has more than {MAX_TRIALS:,} trials, which is the limit; split it"
            )
    return trials


def _distinguishing_folders(sheets: Sequence[Path]) -> list[PurePosixPath]:
    """Each sheet's folder, without the leading part that they all share."""
    folders = [real_path(sheet.parent).parts for sheet in sheets]
    shared = len(os.path.commonprefix(folders))  # noqa: RUF071 (it compares whole parts here, not characters)
    return [PurePosixPath(*parts[shared:]) for parts in folders]


def _check_calibration(trials: Sequence[TrialRequest], options: BatchOptions) -> None:
    """Comparing people is only fair if each is measured against their own face, or none is."""
    without = [trial for trial in trials if trial.neutral is None]
    if isinstance(options.settings.neutral, Profile) and len({trial.subject for trial in without}) > 1:
        raise SettingError("--neutral is one face, but the study has several people; give each a neutral in its rows")
    if options.settings.neutral is None and 0 < len(without) < len(trials):
        counted = f"{len(without)} of {len(trials)} trials have no neutral"
        log.warning("%s, first at %s, so they are not calibrated as the others are", counted, without[0].place)


def _trial_jobs(trials: Sequence[TrialRequest], folder: Path, options: BatchOptions) -> list[TableJob]:
    """Every trial gets an events file, unless it is of separate images."""
    stills = {path for path in {trial.path for trial in trials} if _is_stills(path, options.fps)}
    with_events = tuple(dict.fromkeys([EVENTS, *options.derived]))
    jobs = []
    for number, (trial, name) in enumerate(zip(trials, trial_names(trials), strict=True), 1):
        job = TableJob(
            source=trial.path,
            table=folder / TRIALS / f"{name}.{options.format}",
            options=options,
            labels=_labels(number, trial),
            span=trial.span,
            neutral=trial.neutral,
            derived=_derived_for(trial.path, options) if trial.path in stills else with_events,
            person=NamedPerson(trial.subject or str(trial.crop), trial.crop) if trial.crop else None,
            hides_face=options.hides_face,
        )
        jobs.append(job)
    return jobs


def _labels(number: int, trial: TrialRequest) -> dict[str, Cell]:
    labels: dict[str, Cell] = {
        "trial": number,
        "video": trial.video,
        "subject": trial.subject,
        "condition": trial.condition,
        "start": trial.span.start,
        "end": trial.span.end if trial.span.end < math.inf else None,
    }
    if trial.marker is not None:
        labels["marker"] = trial.marker
    return {**labels, **trial.own}


def _discover(inputs: Sequence[str], out: str) -> list[NamedInput]:
    """What the inputs stand for. An annotated video of rtau's is an input only if it is named."""
    if "" in inputs:  # Path would read it as the current folder
        raise SettingError("an input is an empty name; give a video, an image or a folder")
    named = set(map(Path, inputs))
    entries = discover(inputs, exclude=out)
    return [entry for entry in entries if entry.path in named or not _is_annotated_video(entry.path)]


def _is_annotated_video(path: Path) -> bool:
    """Whether a run left `path` beside its table, and it was never itself an input."""
    if not path.name.endswith(VIDEO):
        return False
    return _has_table(str(path).removesuffix(VIDEO)) and not _has_table(str(beside(path, "")))


def _has_table(stem: str) -> bool:
    return not all(is_missing(sidecar_path(f"{stem}.{format}")) for format in FORMATS)


def _is_stills(source: Path, fps: float | None) -> bool:
    """Whether `source` is read as separate images."""
    return not fps and (is_image(source) or _is_folder(source))


def _names_one_table(out: str, inputs: Sequence[str], format: str | None) -> bool:
    """Whether `out` is one table rather than a folder."""
    if out == STANDARD_OUTPUT:
        return True
    if out.endswith(("/", os.sep)) or _is_folder(out):
        return False
    if suffix_format(out) in FORMATS:
        return True
    is_one_file = len(inputs) == 1 and not _is_folder(inputs[0])
    return is_one_file and bool(format or suffix_format(out))


def _output_folder(out: str) -> Path:
    if not out or os.path.isfile(Path(out)):  # noqa: PTH113 (Path raises on a long name)
        raise SettingError(f"-o must name a folder for these tables, and {out!r} is not one")
    return Path(out)


def _is_folder(path: str | Path) -> bool:
    return os.path.isdir(path)  # noqa: PTH112 (as above)
