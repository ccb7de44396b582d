"""The figures on the default model's card. Each comes from a model that never saw the people whom it scores."""

from pathlib import Path

import numpy as np
import pandas as pd

from models.freeze import units_of
from models.gather import SEEN, TRANSPLANTED
from models.rows import FOLDS, INTENSITIES, OUTPUTS, Rows, read_labels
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
    """`final` reads the people who are in no fold, and each of `held_out` the fold that it never saw."""

    def __init__(self, data: Path, rows: Rows, final: Model, held_out: dict[int, Model]) -> None:
        self._data, self._rows, self._table, self._held_out = data, rows, rows.table, held_out
        scores = np.full(rows.targets.shape, np.nan)
        for fold, model in {-1: final, **held_out}.items():
            chosen = rows.where(f"fold == {fold} and kind in ({SEEN}, {TRANSPLANTED})")
            slopes, offsets = map(
                np.concatenate, zip(model.head_groups[0].folded(), model.auxiliary_heads.folded(), strict=True)
            )
            scores[chosen] = units_of(model.backbone, rows, chosen) @ slopes.T + offsets
        for clip in rows.clips("set in ('pedfe', 'talk')"):
            scores[clip] = smooth_clip(
                rows.table.time.to_numpy()[clip], scores[clip], time_constants(OUTPUTS, SMOOTH_MS)
            )
        self._levels = scores[:, : len(INTENSITIES)].clip(0, MAX_INTENSITY)
        self._hidden = scores[:, len(INTENSITIES) :][:, : len(PARTS)]

    def tables(self) -> list[dict]:
        return [self._by_set(), self._by_au(), self._by_group(), self._at_rest(), self._doubt()]

    def weak(self) -> list[str]:
        return [
            name for name, each in zip(INTENSITIES, self._iccs(self._labelled(CHECK)), strict=True) if each < WEAK_ICC
        ]

    def _labelled(self, query: str, kind: int = SEEN) -> np.ndarray:
        return self._rows.where(f"labelled and kind == {kind} and ({query})")

    def _iccs(self, chosen: np.ndarray) -> np.ndarray:
        return np.array(
            [icc(*pair) for pair in zip(self._rows.targets[chosen].T, self._levels[chosen].T, strict=False)]
        )

    def _mae(self, chosen: np.ndarray) -> float:
        return np.mean([mae(self._rows.targets[chosen, at], self._levels[chosen, at]) for at in range(len(AUS))])

    def _doubted(self, chosen: np.ndarray) -> np.ndarray:
        conditions = self._table.loc[chosen, list(ImageConditions._fields)].to_numpy()
        return np.array(
            [
                bool(judge_quality(doubt_measures(*each))[1])
                for each in zip(conditions, self._hidden[chosen], strict=True)
            ]
        )

    def _by_set(self) -> dict:
        sets = {name: self._labelled(query) for name, query in SETS.items()}
        sets["PEDFE's faces, set into other heads"] = self._labelled("set == 'pedfe'", TRANSPLANTED)
        cells = [["", "people", "frames", "ICC", "MAE"]]
        for name, chosen in sets.items():
            varied = (np.nanmax(self._rows.targets[chosen, : len(AUS)], axis=0) >= 2).all()
            mean = f"{self._iccs(chosen)[: len(AUS)].mean():.3f}" if varied else "-"
            people = self._table.subject.iloc[chosen].nunique()
            cells.append([name, f"{people:,}", f"{len(chosen):,}", mean, f"{self._mae(chosen):.3f}"])
        found = len(self._labelled(CHECK)) / len(read_labels(self._data, ["fairface-check.csv"]))
        method = (
            "Means over the 17 AUs, against model-labelled frames of unseen people. The photographs were never trained "
            f"or tuned on, and a face is found in {found:.1%} of them. The rest are in {FOLDS} folds by subject, of "
            f"which {DESIGN_FOLDS} served to choose the design. A set that never shows some AU has no mean ICC."
        )
        return {"method": method, "cells": cells}

    def _by_au(self) -> dict:
        photographs, performers = (self._iccs(self._labelled(query)) for query in (CHECK, "set == 'pedfe'"))
        cells = [["", "photographs", "PEDFE"]]
        for name, *figures in zip(INTENSITIES, photographs, performers, strict=True):
            cells.append([f"{name} {(AU_NAMES | MOUTH_NAMES)[name]}", *(f"{each:.2f}" for each in figures)])
        mouth = [f"{each[-len(MOUTH_AUS) :].mean():.3f}" for each in (photographs, performers)]
        return {"method": "ICC(3,1) of each AU (model-labelled).", "cells": [*cells, ["mean of the last five", *mouth]]}

    def _by_group(self) -> dict:
        chosen = self._labelled(CHECK)
        table, whole = self._table.iloc[chosen], self._mae(chosen)
        years = table.age.str.extract(r"(\d+)")[0].astype(int)
        ages = pd.cut(years, [-1, 19, 49, 200], labels=["under 20", "20 to 49", "50 and over"])
        turns = pd.cut(
            np.degrees(table.turn), [0, 15, 30, 90], labels=["turned under 15°", "turned 15-30°", "turned over 30°"]
        )
        cells = [["", "people", "MAE", "against all"]]
        for grouping in (ages, table.race.str.replace("_", " "), table.gender, turns):
            for name, members in table.groupby(grouping, observed=True).groups.items():
                error = self._mae(members.to_numpy())
                cells.append([str(name), str(len(members)), f"{error:.3f}", f"{error / whole:.2f}"])
        method = (
            "The photographs by age, race, gender and head turn (model-labelled; the first three are FairFace's own)."
        )
        return {"method": method, "cells": cells}

    def _at_rest(self) -> dict:
        chosen, levels = self._labelled(CHECK), self._levels[:, : len(AUS)]
        labels = self._rows.targets[chosen, : len(AUS)]
        calm = (levels[chosen] * np.isfinite(labels))[np.nanmax(labels, axis=1) <= 1]  # a hidden part has no label
        angles = pd.read_csv(self._data / "pointing" / "angles.csv").query("abs(pan) <= 45 and abs(tilt) <= 30")
        turned = np.flatnonzero(self._table.video.isin(angles.video))
        clear = turned[~self._doubted(turned)]
        frames = self._rows.where(f"set == 'pedfe' and kind == {SEEN}")
        totals = pd.Series(levels[frames].sum(axis=1)).groupby(
            [Path(video).stem for video in self._table.video[frames]]
        )
        ratings = pd.read_csv(self._data / "pedfe" / "ratings.csv").set_index("PEDFE_code").Mean_Intensity
        cells = [
            [
                "Calm photographs (no label above 1) that read 2 or more",
                f"{np.mean(calm.max(axis=1) >= 2):.1%}",
            ],
            ["Blank faces turned up to 45° and tilted up to 30° that are clear", f"{len(clear) / len(angles):.1%}"],
            ["  of those, reading 2 or more", f"{np.mean(levels[clear].max(axis=1) >= 2):.1%}"],
            [
                "  the same without AU45, which looking down raises",
                f"{np.mean(levels[clear, :-1].max(axis=1) >= 2):.1%}",
            ],
            [
                "PEDFE's peak total intensity against its human observers' ratings: r",
                f"{totals.max().corr(ratings):.3f}",
            ],
            ["Model-labelled winks in which the shut eye's AU45 is the higher", self._winks()],
        ]
        return {"method": "Other checks.", "cells": cells}

    def _winks(self) -> str:
        agreeing = []
        for fold, model in self._held_out.items():
            predictor = Predictor(model)
            at = len(predictor.names) + predictor.sided.index("AU45")
            for row in self._labelled(f"fold == {fold} and marks.str.contains('wink')"):
                right_minus_left = predictor.predict(self._rows.features[row]).scores[at]
                agreeing.append((right_minus_left > 0) == ("winkL" in self._table.marks[row]))  # the picture's left
        return f"{sum(agreeing)} of {len(agreeing)}"

    def _doubt(self) -> dict:
        shown = "not marks.str.contains('no')"
        groups = {f"hidden {part}": (f"marks.str.contains('no{part}')", at) for at, part in enumerate(PARTS)}
        groups |= {name: (f"marks.str.contains('{name}') and {shown}", None) for name in ("glasses", "beard")}
        cells = [["", "people", "doubted", "part named"]]
        for name, (query, part) in (groups | {"bare": ("marks == ''", None)}).items():
            chosen = self._labelled(f"{CHECK} and {query}")
            named = "-" if part is None else f"{np.mean(self._hidden[chosen, part] > 0):.0%}"
            cells.append([name, str(len(chosen)), f"{self._doubted(chosen).mean():.1%}", named])
        return {"method": "Doubt on the photographs, by what is model-labelled as covering the face.", "cells": cells}
