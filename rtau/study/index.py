"""The index of a results folder: the one record of which trials it holds.

The summary, the combined table, the events and the report are all derived from the index and the trials' tables.
"""

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any, get_args

from rtau.errors import InputError
from rtau.files.atomic import atomic
from rtau.study.job_record import notices_from_json
from rtau.study.trial import TIMES, Status, Trial
from rtau.version import __version__

FORMAT_VERSION = 1

# What a results folder holds.
INDEX = "rtau-index.json"
SUMMARY = "summary.csv"
COMBINED = "combined"  # its suffix is the tables' format
ALL_EVENTS = "events.csv"
TRIALS = "trials"  # the subfolder of a study's tables


@dataclass(frozen=True)
class Index:
    """What a folder holds. Paths are stored relative to the folder, so it can move together with its inputs.

    Attributes:
        trials: in the order of the summary.
        is_study: False for a plain folder, which has a table for each input and no manifest or log.
        sheets: a study's manifests and stimulus logs, which tell it from another study.
        inputs: the videos, or folders of them, that were named on the command line for its logs to cut.
        fingerprints: of the sheets, videos and neutrals, as last seen. A file that is away is known by its own.
        baseline: the condition that the user named as the baseline.
        left_out: tables that are still on disk, but do not count.
        finished: False from the start of a study's run until its summary has been published.
    """

    trials: Sequence[Trial] = ()
    is_study: bool = False
    sheets: Sequence[Path] = ()
    inputs: Sequence[Path] = ()
    fingerprints: Mapping[Path, str] = field(default_factory=dict)
    baseline: str | None = None
    left_out: Sequence[Path] = ()
    finished: bool = True


def real_path(path: Path) -> Path:
    """The form in which an index holds the path of an input: absolute, and with links followed."""
    return Path(os.path.realpath(path))


def write_index(folder: Path, index: Index) -> None:
    """Replace the folder's index in one step."""
    paths = _StoredPaths(folder)
    stored = {
        "format_version": FORMAT_VERSION,
        "rtau_version": __version__,
        "is_study": index.is_study,
        "finished": index.finished,
        "baseline": index.baseline,
        "sheets": [paths.store_input(sheet) for sheet in index.sheets],
        "inputs": [paths.store_input(video) for video in index.inputs],
        "fingerprints": {paths.store_input(file): value for file, value in index.fingerprints.items()},
        "trials": [_trial_to_json(trial, paths) for trial in index.trials],
        "left_out": [paths.store_table(table) for table in index.left_out],
    }
    with atomic(folder / INDEX) as temporary:
        temporary.write_bytes(json.dumps(stored, indent=1).encode() + b"\n")


def read_index(folder: Path) -> Index | None:
    """The folder's index, or None if it has none. One that is damaged or too new is an `InputError`."""
    path = folder / INDEX
    try:
        stored = json.loads(path.read_bytes())
        version = stored["format_version"]
        if version <= FORMAT_VERSION:
            return _index_from_json(stored, _StoredPaths(folder))
    except FileNotFoundError:
        return None
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise InputError(f"{path} is damaged; delete it, and run rtau process again") from error
    raise InputError(f"{path} has format version {version}, but this rtau reads up to {FORMAT_VERSION}; upgrade rtau")


class _StoredPaths:
    """Turns paths into text that is relative to the folder, and back."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._real_folder = real_path(folder)

    def store_table(self, table: Path) -> str:
        return table.relative_to(self._folder).as_posix()

    def load_table(self, stored: str) -> Path:
        name = PurePosixPath(stored)
        if name.is_absolute() or ".." in name.parts:
            raise ValueError(f"the table {stored} is outside the folder")
        return self._folder / name

    def store_input(self, path: Path) -> str:
        try:
            return Path(os.path.relpath(path, self._real_folder)).as_posix()
        except ValueError:  # on Windows, no relative path leads to another drive
            return path.as_posix()

    def load_input(self, stored: str) -> Path:
        return Path(os.path.normpath(self._real_folder / stored))


def _trial_to_json(trial: Trial, paths: _StoredPaths) -> dict[str, Any]:
    return {
        "key": trial.key,
        "status": trial.status,
        "table": paths.store_table(trial.table) if trial.table else None,
        "source": paths.store_input(trial.source) if trial.source else None,
        "labels": dict(trial.labels),
        "notices": [asdict(notice) for notice in trial.notices],
    }


def _index_from_json(stored: dict[str, Any], paths: _StoredPaths) -> Index:
    return Index(
        trials=[_trial_from_json(trial, paths) for trial in stored["trials"]],
        is_study=bool(stored["is_study"]),
        sheets=[paths.load_input(sheet) for sheet in stored["sheets"]],
        inputs=[paths.load_input(video) for video in stored["inputs"]],
        fingerprints={paths.load_input(file): str(value) for file, value in stored["fingerprints"].items()},
        baseline=None if stored["baseline"] is None else str(stored["baseline"]),
        left_out=[paths.load_table(table) for table in stored["left_out"]],
        finished=bool(stored["finished"]),
    )


def _trial_from_json(stored: dict[str, Any], paths: _StoredPaths) -> Trial:
    if stored["status"] not in get_args(Status):
        raise ValueError("a trial has an unknown status")
    _check_labels(stored["labels"])
    return Trial(
        labels=stored["labels"],
        table=None if stored["table"] is None else paths.load_table(stored["table"]),
        status=stored["status"],
        notices=notices_from_json(stored["notices"]),
        key=str(stored["key"]),
        source=None if stored["source"] is None else paths.load_input(stored["source"]),
    )


def _check_labels(labels: dict[str, Any]) -> None:
    if "video" not in labels:
        raise KeyError("video")
    for name, cell in labels.items():
        if name in TIMES:
            is_sound = cell is None or isinstance(cell, int | float)
        else:
            is_sound = isinstance(cell, int if name == "trial" else str)
        if not is_sound:
            raise TypeError(f"the label {name} has the wrong type")
