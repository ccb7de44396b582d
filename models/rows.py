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
_TOUCHED, _GONE = 0.21, 0.6  # shares of a part that is painted over: its labels no longer hold; it is hidden


@dataclass(frozen=True)
class Rows:
    """`table` has `gather`'s columns, the labels, `set`, `labelled`, and `fold`: -1 if never trained on."""

    table: pd.DataFrame
    features: np.ndarray  # (rows, ...) float16, under `face-2`
    targets: np.ndarray  # (rows, OUTPUTS), NaN where nothing is known

    def where(self, query: str) -> np.ndarray:
        return np.flatnonzero(self.table.eval(query, engine="python"))

    def clips(self, query: str) -> list[np.ndarray]:
        """The rows of each video's own frames."""
        frames = self.table.iloc[self.where(f"kind == {SEEN} and ({query})")]
        return [clip.index.to_numpy() for _, clip in frames.groupby("video")]


def read_labels(data: Path, files=(*TRAINING_FILES, "fairface-check.csv")) -> pd.DataFrame:
    labels = pd.concat([pd.read_csv(data / file).assign(file=file) for file in files])
    mouths = pd.read_csv(data / "pedfe-mouth.csv").set_index(["video", "frame"])
    labels = labels.set_index(["video", "frame"]).fillna(mouths[list(MOUTH_AUS)]).reset_index()
    labels.loc[labels.video.str.startswith("london"), list(MOUTH_AUS)] = 0  # they only rest or smile
    return labels


def load_rows(data: Path, shards: list[Path]) -> Rows:
    tables, features, gone = [], [], []
    for path in shards:
        with np.load(path) as shard:
            columns = {name: shard[name] for name in ("video", "frame", "time", "kind", "mirrored")}
            tables.append(
                pd.DataFrame(columns | dict(zip(ImageConditions._fields, shard["conditions"].T, strict=True)))
            )
            features.append(shard["features"])
            gone.append(shard["gone"])
    labels = read_labels(data)
    table = pd.concat(tables).merge(labels.drop(columns="subject"), "left", ["video", "frame"])
    table = table.merge(pd.read_csv(data / "fairface" / "people.csv").drop(columns="subject"), "left", "video")
    table = table.fillna({"marks": "", "gaze": "N"}).assign(
        set=table.video.str.split("/").str[0], labelled=table.file.notna()
    )
    performers = "P" + table.video.str.extract(r"pedfe/(\d+)_")[0]
    table["subject"] = table.video.map(labels.groupby("video").subject.first()).fillna(performers)
    trained = labels[labels.file.isin(TRAINING_FILES)]
    dealt = [sorted(set(each.subject)) for _, each in trained.groupby(trained.video.str.split("/").str[0])]
    folds = {subject: at % FOLDS for subjects in dealt for at, subject in enumerate(subjects)}
    table["fold"] = table.subject.map(folds).fillna(-1).astype(int)
    return Rows(table, np.concatenate(features), _targets(table, np.concatenate(gone)))


def _targets(table: pd.DataFrame, gone: np.ndarray) -> np.ndarray:
    worse, both = gone[:, 0], gone[:, 1]
    intensities = table[list(INTENSITIES)].to_numpy(np.float32, copy=True)
    for at, part in enumerate(PARTS):
        intensities[np.ix_(worse[:, at] > _TOUCHED, [part in parts_of(name) for name in INTENSITIES])] = np.nan
    marked = np.column_stack([table.marks.str.contains(f"no{part}") for part in PARTS])
    hidden = np.where(marked | (both >= _GONE) | (worse == 1), 1, np.where(worse > _TOUCHED, np.nan, 0))
    looks = {way: table.gaze.str.contains(way).to_numpy(float) for way in "LRUDC"}
    right = (looks["R"] - looks["L"]) * np.where(table.mirrored, -1, 1)
    gaze = np.column_stack([right, looks["D"] - looks["U"], looks["C"]])
    gaze[(table.gaze == "N") | (worse[:, 1] > 0)] = np.nan
    return np.hstack([intensities, hidden, gaze], dtype=np.float32)
