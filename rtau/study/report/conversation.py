"""The numbers behind the report's sections on speech and on synchrony. `conversation.html` draws them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from rtau.study.compare import subjects_of
from rtau.study.measures import SPEAKING_SHARE, SPEECH_STATES
from rtau.study.report.axes import Axis
from rtau.study.report.charts import ConditionStyle, CourseChart, CourseCurve, DotChart, dot_charts
from rtau.study.study import Study
from rtau.study.synchrony import PairSynchrony, SynchronyRequest

MAX_SPEECH_COLUMNS = 4  # subjects or conditions, side by side
MAX_DRAWN_PAIRS = 24
_CURVE_STYLE = ConditionStyle("", "#0072b2", "none")
_CHANCE_STYLE = ConditionStyle("", "#6b7280", "3 3")


@dataclass(frozen=True)
class SpeechSection:
    """How much people spoke, and each output while they did and while they did not.

    Attributes:
        shares: by condition, with a dot for each subject.
        means: by the title of a group of trials, and then by output: the mean while speaking, and while silent.
    """

    shares: list[DotChart]
    means: dict[str, dict[str, list[float]]]

    @classmethod
    def of(cls, rows: pd.DataFrame, outputs: Sequence[str], conditions: list[ConditionStyle]) -> "SpeechSection | None":
        """From the compared `rows` of the summary. None unless some table has speech."""
        if SPEAKING_SHARE not in rows or rows[SPEAKING_SHARE].isna().all():
            return None
        subjects = subjects_of(rows)
        groups = [("Everyone", rows)]
        if len(conditions) == 1 and subjects.nunique() <= MAX_SPEECH_COLUMNS:
            groups = list(rows.groupby(subjects, sort=False))
        elif 1 < len(conditions) <= MAX_SPEECH_COLUMNS:
            groups = list(rows.groupby("condition", sort=False))

        means = {}
        for title, trials in groups:
            columns = [SPEAKING_SHARE, *(f"{name}_{state}" for name in outputs for state in SPEECH_STATES)]
            over_subjects = trials.reindex(columns=columns).groupby(subjects_of(trials)).mean().mean()
            by_output = {name: [over_subjects[f"{name}_{state}"] for state in SPEECH_STATES] for name in outputs}
            share = over_subjects[SPEAKING_SHARE]
            means[f"{title}: {share:.0%}" if math.isfinite(share) else title] = by_output
        return cls(dot_charts(rows, {SPEAKING_SHARE: "Share of the time spent speaking"}, conditions), means)


@dataclass(frozen=True)
class SynchronySection:
    """One output's synchrony in every pair, and a chart for each of the first pairs."""

    output: str
    results: list[PairSynchrony]
    charts: list[CourseChart]

    @classmethod
    def of(cls, study: Study, request: SynchronyRequest) -> "SynchronySection":
        results = study.pair_synchrony(request)
        drawn = [result for result in results if math.isfinite(result.found.r)][:MAX_DRAWN_PAIRS]
        return cls(request.output, results, list(map(_lag_chart, drawn)))


def _lag_chart(result: PairSynchrony) -> CourseChart:
    """The mean correlation at each lag, beside the peak that chance gives."""
    found = result.found
    lags = found.lags_s.tolist()
    curves = [CourseCurve(_CURVE_STYLE, [list(zip(lags, found.curve.tolist(), strict=True))], [])]
    if math.isfinite(found.chance):
        curves.append(CourseCurve(_CHANCE_STYLE, [[(lags[0], found.chance), (lags[-1], found.chance)]], []))
    labels = result.labels
    title = f"{labels['first']} and {labels['second']}, trial {labels['first_trial']}"
    return CourseChart(title, Axis(lags[0], lags[-1]), Axis.around(np.append(found.curve, found.chance)), curves)
