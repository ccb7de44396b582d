"""The gathered features as one table, with what each row should read."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from models.gather import SEEN
from rtau.face.features import ImageConditions
from rtau.parts import parts_of
from rtau.results import AUS, AUXILIARY_OUTPUTS, MOUTH_AUS, PARTS

INTENSITIES = (*AUS, *MOUTH_AUS)
OUTPUTS = (*INTENSITIES, *AUXILIARY_OUTPUTS)
FOLDS = 4
TRAINING_FILES = ("labels.csv", "talk.csv", "fairface-train.csv")
_TOUCHED_SHARE = 0.21  # once more of a part is painted over, its labels no longer hold
_HIDDEN_SHARE = 0.6  # once this much is, it is hidden


@dataclass(frozen=True)
class FeatureTable:
    """Faces with their features and targets, a row each.

    `table` has a shard's columns, the labels, `set`, `labelled`, and `fold`: -1 if never trained on.
    """

    table: pd.DataFrame
    features: np.ndarray  # (rows, ...) float16, under `face-2`
    targets: np.ndarray  # (rows, OUTPUTS), NaN where nothing is known

    def where(self, query: str) -> np.ndarray:
        """The numbers of the rows that match a pandas query."""
        return np.flatnonzero(self.table.eval(query, engine="python"))

    def clips(self, query: str) -> list[np.ndarray]:
        """The rows of each video's own frames."""
        frames = self.table.iloc[self.where(f"kind == {SEEN} and ({query})")]
        return [clip.index.to_numpy() for _, clip in frames.groupby("video")]


def read_labels(data: Path, files: tuple[str, ...] = (*TRAINING_FILES, "fairface-check.csv")) -> pd.DataFrame:
    """The label files as one table, with the column `file`, and with the mouth actions that are kept apart."""
    labels = pd.concat([pd.read_csv(data / file).assign(file=file) for file in files])
    mouths = pd.read_csv(data / "pedfe-mouth.csv").set_index(["video", "frame"])
    labels = labels.set_index(["video", "frame"]).fillna(mouths[list(MOUTH_AUS)]).reset_index()
    labels.loc[labels.video.str.startswith("london"), list(MOUTH_AUS)] = 0  # they only rest or smile
    return labels


def load_rows(data: Path, shards: list[Path]) -> FeatureTable:
    """The faces in these shards, joined with their labels."""
    tables = []
    features = []
    gone = []
    for path in shards:
        with np.load(path) as shard:
            columns = {name: shard[name] for name in ("video", "frame", "time", "kind", "mirrored")}
            conditions = dict(zip(ImageConditions._fields, shard["conditions"].T, strict=True))
            tables.append(pd.DataFrame(columns | conditions))
            features.append(shard["features"])
            gone.append(shard["gone"])
    table = _with_labels(pd.concat(tables), data)
    return FeatureTable(table, np.concatenate(features), _targets(table, np.concatenate(gone)))


def _with_labels(table: pd.DataFrame, data: Path) -> pd.DataFrame:
    labels = read_labels(data)
    people = pd.read_csv(data / "fairface" / "people.csv")
    table = table.merge(labels.drop(columns="subject"), how="left", on=["video", "frame"])
    table = table.merge(people.drop(columns="subject"), how="left", on="video")
    table = table.fillna({"marks": "", "gaze": "N"})
    table["set"] = _data_set(table.video)
    table["labelled"] = table.file.notna()
    pedfe_subject = "P" + table.video.str.extract(r"pedfe/(\d+)_")[0]  # for its clips that have no labels
    table["subject"] = table.video.map(labels.groupby("video").subject.first()).fillna(pedfe_subject)
    table["fold"] = table.subject.map(_folds(labels)).fillna(-1).astype(int)
    return table


def _data_set(videos: pd.Series) -> pd.Series:
    return videos.str.split("/").str[0]


def _folds(labels: pd.DataFrame) -> dict[str, int]:
    """The fold of each subject who is trained on. Each data set's subjects are dealt out in turn."""
    trained = labels[labels.file.isin(TRAINING_FILES)]
    folds = {}
    for _, data_set in trained.groupby(_data_set(trained.video)):
        for index, subject in enumerate(sorted(set(data_set.subject))):
            folds[subject] = index % FOLDS
    return folds


def _targets(table: pd.DataFrame, gone: np.ndarray) -> np.ndarray:
    """(rows, OUTPUTS), from the labels and from what is painted over, which is as `ShardRow.gone`."""
    worse_side = gone[:, 0]
    both_sides = gone[:, 1]
    is_touched = worse_side > _TOUCHED_SHARE

    intensities = table[list(INTENSITIES)].to_numpy(np.float32, copy=True)
    for index, part in enumerate(PARTS):
        shows_in_part = [part in parts_of(name) for name in INTENSITIES]
        intensities[np.ix_(is_touched[:, index], shows_in_part)] = np.nan

    is_marked = np.column_stack([table.marks.str.contains(f"no{part}") for part in PARTS])
    is_hidden = is_marked | (both_sides >= _HIDDEN_SHARE) | (worse_side == 1)
    hidden = np.where(is_hidden, 1, np.where(is_touched, np.nan, 0))

    gaze = _gaze_targets(table)
    gaze[worse_side[:, PARTS.index("eyes")] > 0] = np.nan
    return np.hstack([intensities, hidden, gaze], dtype=np.float32)


def _gaze_targets(table: pd.DataFrame) -> np.ndarray:
    """(rows, 3): right and down, from -1 to 1, and eye contact. LABELLING.md explains the letters."""
    looks = {letter: table.gaze.str.contains(letter).to_numpy(float) for letter in "LRUDC"}
    right = (looks["R"] - looks["L"]) * np.where(table.mirrored, -1, 1)
    gaze = np.column_stack([right, looks["D"] - looks["U"], looks["C"]])
    gaze[table.gaze == "N"] = np.nan
    return gaze
