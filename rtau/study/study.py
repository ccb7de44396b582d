"""A folder of tables as one object, from which the summary, the terminal and the report are all drawn."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from rtau.errors import InputError, SettingError
from rtau.events.finished import EVENT_COLUMNS
from rtau.files import PathLike
from rtau.files.sidecar import Sidecar, read_sidecar
from rtau.files.spreadsheets import quoted
from rtau.results import Progress, silent
from rtau.study import notes
from rtau.study.compare import compare, subjects_of
from rtau.study.listing import LEADING, SUMMARY, TIMES, TRIAL_TIME, Trial, list_trials
from rtau.study.measures import BLINKS, COUNTS, measure
from rtau.study.recording import Recording, read_events

_PLAIN_NUMBER = r"(-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?)?"  # "007" is a name


@dataclass(frozen=True)
class Measured:
    """What is kept of a trial once its table has been read."""

    trial: Trial
    sidecar: Sidecar | None = None
    outputs: list[str] = field(default_factory=list)
    faces: list[dict[str, float]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


class Study:
    """The trials of a folder. Tables are read when they are first needed, one at a time."""

    def __init__(self, folder: PathLike, trials: Sequence[Trial], baseline: str | None = None) -> None:
        self.folder, self.listing = Path(folder), list(trials)
        self.baseline = find_baseline(baseline, [trial.labels.get("condition") for trial in trials])
        self._measured: dict[int, Measured] = {}

    @classmethod
    def load(cls, folder: PathLike, *, baseline: str | None = None) -> "Study":
        """The study that `rtau process` wrote to `folder`, or any folder of rtau's or OpenFace's tables.

        `baseline` names the condition from which the `_change` columns count. By default it is the one that the
        study was run with, or else a condition that is called "baseline".
        """
        if not Path(folder).is_dir():
            problem = "is not a folder" if Path(folder).exists() else "does not exist"
            raise InputError(f"{folder} {problem}; give the folder that holds the tables")
        if not (trials := list_trials(Path(folder))):
            raise InputError(f"{folder} holds no table from rtau or OpenFace; make some with: rtau process")
        if baseline is None and (sidecar := read_sidecar(Path(folder, SUMMARY))):
            baseline = still_baseline(sidecar.settings.get("baseline"), trials)
        return cls(folder, trials, baseline)

    def __repr__(self) -> str:
        return f"<rtau.Study: {len(self.listing):,} trials in {self.folder}>"

    @cached_property
    def trials(self) -> pd.DataFrame:
        """A row for each trial and face, with the columns of `summary.csv`."""
        trials = self.summary.copy()
        for name in trials.columns[: trials.columns.get_loc("table")].difference([*LEADING, *TIMES]):
            if trials[name].str.fullmatch(_PLAIN_NUMBER).all() and trials[name].ne("").any():
                trials[name] = pd.to_numeric(trials[name].mask(trials[name] == ""))
        return trials

    @cached_property
    def frames(self) -> pd.DataFrame:
        """A row for each frame and face, led by its trial's labels and `trial_time`, the seconds into the trial."""
        parts = [
            pd.DataFrame({**self.leading(place), TRIAL_TIME: recording.time}).join(
                recording.table.drop(columns=list(LEADING), errors="ignore")
            )
            for place, recording in self.recordings(landmarks=True)
            if recording.trial.status == "ok"
        ]
        return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame(columns=[*LEADING, TRIAL_TIME])

    @cached_property
    def events(self) -> pd.DataFrame:
        """A row for each event in the trials' events files, led by its trial's labels."""
        parts = [
            pd.DataFrame(self.leading(place), events.index).join(events)
            for place, each in enumerate(self.measured())
            if each.trial.status == "ok" and each.trial.table
            if (events := read_events(each.trial.table)) is not None and len(events)
        ]
        return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame(columns=[*LEADING, *EVENT_COLUMNS])

    def compare(self, column: str, *, all_trials: bool = False) -> pd.DataFrame:
        """Each condition's `mean` of a column of `trials` over its `subjects`, with a 95% interval, `low` to `high`.

        Trials with notes are left out, unless `all_trials` is set.
        """
        if column not in self.trials or self.trials[column].dtype.kind not in "fi":
            raise SettingError(f"the study has no column of numbers named {quoted(column)}; try one such as AU12_mean")
        return compare(self.compared(all_trials), column)

    def compared(self, all_trials: bool = False) -> pd.DataFrame:
        """The rows of `trials` that comparisons rest on: the first face of each usable trial."""
        first = self.trials.drop_duplicates("trial")
        return first[(first["status"] == "ok") & ((first["notes"] == "") | all_trials)]

    @cached_property
    def outputs(self) -> list[str]:
        """The AUs and taught gestures in any of the tables."""
        return list(dict.fromkeys(name for each in self.measured() for name in each.outputs))

    def leading(self, place: int) -> dict[str, Any]:
        labels = self.listing[place].labels
        return {name: labels.get(name, place + 1 if name == "trial" else "") for name in LEADING}

    def recordings(self, progress: Progress = silent, *, landmarks: bool = False) -> Iterator[tuple[int, Recording]]:
        """Each table that can be read, after its place in `listing`. It is measured on the way."""
        for place in range(len(self.listing)):
            progress("Reading tables", place, len(self.listing))
            if recording := self._read(place, landmarks):
                yield place, recording

    def measured(self, progress: Progress = silent) -> list[Measured]:
        for place in range(len(self.listing)):
            if place not in self._measured:
                progress("Summing up", place, len(self.listing))
                self._read(place)
        return [self._measured[place] for place in range(len(self.listing))]

    def _read(self, place: int, landmarks: bool = False) -> Recording | None:
        trial = self.listing[place]
        try:
            recording = Recording.read(trial, landmarks=landmarks) if trial.table else None
        except InputError as error:
            recording, trial = None, replace(trial, status="failed", problem=str(error))
        if not recording:
            self._measured[place] = Measured(trial)
        elif place not in self._measured:
            faces = [measure(recording, face_id) for face_id in recording.face_ids]
            found = notes.about_table(recording)
            self._measured[place] = Measured(trial, recording.sidecar, recording.outputs, faces, found)
        return recording

    @cached_property
    def summary(self) -> pd.DataFrame:
        """As `trials`, with the user's own columns as they were typed."""
        measured, measures, rows = self.measured(), self._measures(), []
        unlike = notes.among_others([each.sidecar if each.trial.status == "ok" else None for each in measured])
        # The user's own column gives way to a measure of the same name.
        given = dict.fromkeys([*LEADING, *(name for trial in self.listing for name in trial.labels)])
        labels = {name: f"user_{name}" if name in measures else name for name in given}
        for place, (each, differences) in enumerate(zip(measured, unlike, strict=True)):
            trial = each.trial
            table = trial.table.relative_to(self.folder).as_posix() if trial.table else ""
            start = {labels[name]: cell for name, cell in {**self.leading(place), **trial.labels}.items()}
            start |= {"table": table, "status": trial.status}
            for face in each.faces or [{}]:
                found = [trial.problem, notes.UNLISTED if trial.status == "unlisted" else "", *each.notes]
                found += [*(notes.about_face(face["tracked"], face["clear"]) if face else []), *differences]
                rows.append({**start, **face, "notes": notes.SEPARATOR.join(dict.fromkeys(filter(None, found)))})
        summary = pd.DataFrame(rows, columns=[*labels.values(), "table", "status", *measures, "notes"])
        summary = summary.fillna({name: "" for name in labels.values() if name not in TIMES})
        summary = summary.astype({name: float for name in labels if name in TIMES})
        return self._with_change(summary) if self.baseline is not None else summary

    def _measures(self) -> list[str]:
        marked = any("marker" in trial.labels for trial in self.listing)
        kinds = ["mean", "peak", "active", "per_min", *(["change"] if marked or self.baseline is not None else [])]
        others = (name for each in self.measured() for face in each.faces for name in face)
        usual = [f"{name}_{kind}" for kind in kinds for name in self.outputs]
        return list(dict.fromkeys([*COUNTS, *usual, BLINKS, *others]))

    def _with_change(self, summary: pd.DataFrame) -> pd.DataFrame:
        """Each mean less that of the subject's baseline trials."""
        who = subjects_of(summary)
        own = ~summary["trial"].duplicated() & (summary["status"] == "ok")
        base = own & (summary["condition"] == self.baseline) & (summary["clear"] >= notes.MIN_CLEAR)
        means = summary[[f"{name}_mean" for name in self.outputs]].astype(float)
        change = means.to_numpy() - means[base].groupby(who[base]).mean().reindex(who).to_numpy()
        change[~own] = math.nan
        summary[[f"{name}_change" for name in self.outputs]] = change.round(3) + 0.0
        return summary


def find_baseline(name: str | None, conditions: Sequence[object]) -> str | None:
    """The condition that `name` means, in any case. Without a name it is the one called "baseline", if there is one."""
    known = [str(condition) for condition in dict.fromkeys(conditions) if condition]
    if name in known:
        return name
    found = next((each for each in known if each.casefold() == (name or "baseline").casefold()), None)
    if found is None and name is not None:
        choice = f"choose from {', '.join(map(quoted, known[:10]))}" if known else "these trials have no conditions"
        raise SettingError(f"the baseline is {quoted(name)}, but no trial has that condition; {choice}")
    return found


def still_baseline(stored: object, trials: Sequence[Trial]) -> str | None:
    """The baseline of an earlier run, if a trial still has that condition."""
    return str(stored) if stored and any(trial.labels.get("condition") == stored for trial in trials) else None
