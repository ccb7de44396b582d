"""The figures on the default model's card. Each comes from a model that never saw the people whom it scores."""

from pathlib import Path

import numpy as np
import pandas as pd

from models.freeze import units_of
from models.gather import SEEN, TRANSPLANTED
from models.rows import FOLDS, INTENSITIES, OUTPUTS, FeatureTable, read_labels
from rtau import Model
from rtau.estimator.settings import SMOOTH_MS
from rtau.estimator.smoother import smooth_clip, time_constants
from rtau.face.features import ImageConditions
from rtau.face.quality import doubt_measures, judge_quality
from rtau.learn.metrics import icc, mae
from rtau.model.predictor import Predictor
from rtau.results import AU_NAMES, AUS, MAX_INTENSITY, MOUTH_AUS, MOUTH_NAMES, PARTS

DESIGN_FOLDS = 2  # the first folds, on which the design was chosen
WEAK_ICC = 0.6
CHECK = "file == 'fairface-check.csv'"
SETS = {
    "Photographs (fairface-check.csv)": CHECK,
    "PEDFE": "set == 'pedfe'",
    "PEDFE, people outside the design": f"set == 'pedfe' and fold >= {DESIGN_FOLDS}",
    "Talkers": "set == 'talk'",
    "London sitters": "set == 'london'",
}


class Figures:
    """The card's tables. `final` reads the people who are in no fold, and each of `held_out` the fold it never saw."""

    def __init__(self, data: Path, rows: FeatureTable, final: Model, held_out: dict[int, Model]) -> None:
        self._data = data
        self._rows = rows
        self._table = rows.table
        self._held_out = held_out
        scores = _scores(rows, {-1: final, **held_out})
        self._intensities = scores[:, : len(INTENSITIES)].clip(0, MAX_INTENSITY)
        self._hidden_log_odds = scores[:, len(INTENSITIES) :][:, : len(PARTS)]

    def tables(self) -> list[dict]:
        """Each has its `method` in words, and `cells`: rows of text."""
        return [self._by_set(), self._by_au(), self._by_group(), self._other_checks(), self._doubt()]

    def weak(self) -> list[str]:
        """The AUs whose ICC on the photographs is below `WEAK_ICC`."""
        iccs = self._iccs(self._labelled(CHECK))
        return [name for name, value in zip(INTENSITIES, iccs, strict=True) if value < WEAK_ICC]

    def _labelled(self, query: str, kind: int = SEEN) -> np.ndarray:
        return self._rows.where(f"labelled and kind == {kind} and ({query})")

    def _iccs(self, chosen: np.ndarray) -> np.ndarray:
        labels = self._rows.targets[chosen]
        intensities = self._intensities[chosen]
        return np.array([icc(labels[:, au], intensities[:, au]) for au in range(len(INTENSITIES))])

    def _mae(self, chosen: np.ndarray) -> float:
        return np.mean([mae(self._rows.targets[chosen, au], self._intensities[chosen, au]) for au in range(len(AUS))])

    def _is_doubted(self, chosen: np.ndarray) -> np.ndarray:
        all_conditions = self._table.loc[chosen, list(ImageConditions._fields)].to_numpy()
        is_doubted = []
        for conditions, hidden_log_odds in zip(all_conditions, self._hidden_log_odds[chosen], strict=True):
            _, doubt = judge_quality(doubt_measures(ImageConditions(*conditions), hidden_log_odds))
            is_doubted.append(doubt is not None)
        return np.array(is_doubted)

    def _by_set(self) -> dict:
        sets = {name: self._labelled(query) for name, query in SETS.items()}
        sets["PEDFE's faces, set into other heads"] = self._labelled("set == 'pedfe'", TRANSPLANTED)
        cells = [["", "people", "frames", "ICC", "MAE"]]
        for name, chosen in sets.items():
            shows_every_au = (np.nanmax(self._rows.targets[chosen, : len(AUS)], axis=0) >= 2).all()
            mean_icc = f"{self._iccs(chosen)[: len(AUS)].mean():.3f}" if shows_every_au else "-"
            people = self._table.subject.iloc[chosen].nunique()
            cells.append([name, f"{people:,}", f"{len(chosen):,}", mean_icc, f"{self._mae(chosen):.3f}"])
        found = len(self._labelled(CHECK)) / len(read_labels(self._data, ["fairface-check.csv"]))
        method = (
            "Means over the 17 AUs, against model-labelled frames of unseen people. The photographs were never trained "
            f"or tuned on, and a face is found in {found:.1%} of them. The rest are in {FOLDS} folds by subject, of "
            f"which {DESIGN_FOLDS} served to choose the design. A set that never shows some AU has no mean ICC."
        )
        return {"method": method, "cells": cells}

    def _by_au(self) -> dict:
        photographs = self._iccs(self._labelled(CHECK))
        pedfe = self._iccs(self._labelled("set == 'pedfe'"))
        descriptions = AU_NAMES | MOUTH_NAMES
        cells = [["", "photographs", "PEDFE"]]
        for index, name in enumerate(INTENSITIES):
            cells.append([f"{name} {descriptions[name]}", f"{photographs[index]:.2f}", f"{pedfe[index]:.2f}"])
        mouth = slice(-len(MOUTH_AUS), None)
        cells.append(["mean of the last five", f"{photographs[mouth].mean():.3f}", f"{pedfe[mouth].mean():.3f}"])
        return {"method": "ICC(3,1) of each AU (model-labelled).", "cells": cells}

    def _by_group(self) -> dict:
        chosen = self._labelled(CHECK)
        table = self._table.iloc[chosen]
        overall_error = self._mae(chosen)
        years = table.age.str.extract(r"(\d+)")[0].astype(int)
        ages = pd.cut(years, [-1, 19, 49, 200], labels=["under 20", "20 to 49", "50 and over"])
        turns = pd.cut(
            np.degrees(table.turn), [0, 15, 30, 90], labels=["turned under 15°", "turned 15-30°", "turned over 30°"]
        )
        cells = [["", "people", "MAE", "against all"]]
        for grouping in (ages, table.race.str.replace("_", " "), table.gender, turns):
            for name, members in table.groupby(grouping, observed=True).groups.items():
                error = self._mae(members.to_numpy())
                cells.append([str(name), str(len(members)), f"{error:.3f}", f"{error / overall_error:.2f}"])
        method = (
            "The photographs by age, race, gender and head turn (model-labelled; the first three are FairFace's own)."
        )
        return {"method": method, "cells": cells}

    def _other_checks(self) -> dict:
        angles = pd.read_csv(self._data / "pointing" / "angles.csv").query("abs(pan) <= 45 and abs(tilt) <= 30")
        turned = np.flatnonzero(self._table.video.isin(angles.video))
        clear = self._intensities[turned[~self._is_doubted(turned)], : len(AUS)]
        cells = [
            ["Calm photographs (no label above 1) that read 2 or more", _share_active(self._calm_photographs())],
            ["Blank faces turned up to 45° and tilted up to 30° that are clear", f"{len(clear) / len(angles):.1%}"],
            ["  of those, reading 2 or more", _share_active(clear)],
            ["  the same without AU45, which looking down raises", _share_active(clear[:, :-1])],
            ["PEDFE's peak total intensity against its human observers' ratings: r", self._against_observers()],
            ["Model-labelled winks in which the shut eye's AU45 is the higher", self._winks()],
        ]
        return {"method": "Other checks.", "cells": cells}

    def _calm_photographs(self) -> np.ndarray:
        """The intensities of those with no label above 1. A hidden part has no label, and counts as 0."""
        chosen = self._labelled(CHECK)
        labels = self._rows.targets[chosen, : len(AUS)]
        intensities = self._intensities[chosen, : len(AUS)] * np.isfinite(labels)
        return intensities[np.nanmax(labels, axis=1) <= 1]

    def _against_observers(self) -> str:
        frames = self._rows.where(f"set == 'pedfe' and kind == {SEEN}")
        totals = pd.Series(self._intensities[frames, : len(AUS)].sum(axis=1))
        peaks = totals.groupby([Path(video).stem for video in self._table.video[frames]]).max()
        ratings = pd.read_csv(self._data / "pedfe" / "ratings.csv").set_index("PEDFE_code").Mean_Intensity
        return f"{peaks.corr(ratings):.3f}"

    def _winks(self) -> str:
        agreeing = []
        for fold, model in self._held_out.items():
            predictor = Predictor(model)
            column = len(predictor.names) + predictor.sided.index("AU45")
            for row in self._labelled(f"fold == {fold} and marks.str.contains('wink')"):
                reads_right = predictor.predict(self._rows.features[row]).scores[column] > 0
                is_right = "winkL" in self._table.marks[row]  # the picture's left
                agreeing.append(reads_right == is_right)
        return f"{sum(agreeing)} of {len(agreeing)}"

    def _doubt(self) -> dict:
        cells = [["", "people", "doubted", "part named"]]

        def add_row(name: str, query: str, part: int | None = None) -> None:
            chosen = self._labelled(f"{CHECK} and {query}")
            named = "-" if part is None else f"{np.mean(self._hidden_log_odds[chosen, part] > 0):.0%}"
            cells.append([name, str(len(chosen)), f"{self._is_doubted(chosen).mean():.1%}", named])

        for index, part in enumerate(PARTS):
            add_row(f"hidden {part}", f"marks.str.contains('no{part}')", index)
        for mark in ("glasses", "beard"):
            add_row(mark, f"marks.str.contains('{mark}') and not marks.str.contains('no')")
        add_row("bare", "marks == ''")
        return {"method": "Doubt on the photographs, by what is model-labelled as covering the face.", "cells": cells}


def _scores(rows: FeatureTable, models_by_fold: dict[int, Model]) -> np.ndarray:
    """(rows, OUTPUTS), smoothed along each clip. Only real and transplanted faces are read; the rest are NaN."""
    scores = np.full(rows.targets.shape, np.nan)
    for fold, model in models_by_fold.items():
        chosen = rows.where(f"fold == {fold} and kind in ({SEEN}, {TRANSPLANTED})")
        au_slopes, au_offsets = model.head_groups[0].folded()
        auxiliary_slopes, auxiliary_offsets = model.auxiliary_heads.folded()
        slopes = np.concatenate([au_slopes, auxiliary_slopes])
        offsets = np.concatenate([au_offsets, auxiliary_offsets])
        scores[chosen] = units_of(model.backbone, rows, chosen) @ slopes.T + offsets
    times = rows.table.time.to_numpy()
    for clip in rows.clips("set in ('pedfe', 'talk')"):
        scores[clip] = smooth_clip(times[clip], scores[clip], time_constants(OUTPUTS, SMOOTH_MS))
    return scores


def _share_active(intensities: np.ndarray) -> str:
    """The share of the rows in which some AU reads 2 or more."""
    return f"{np.mean(intensities.max(axis=1) >= 2):.1%}"
