"""The numbers behind the charts that compare conditions. `charts.html` draws them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from rtau.results import Floats
from rtau.study.compare import by_subject, estimate
from rtau.study.course import Course
from rtau.study.report.axes import Axis

# Okabe and Ito's colours, which stay apart for colour-blind readers. Dashes tell them apart in grey print.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#56b4e9", "#e69f00", "#333333", "#8c6d31")
DASHES = ("", "6 2", "2 2", "8 2 2 2")
MAX_CONDITIONS = 24  # side by side
MAX_COURSES = len(COLOURS)


@dataclass(frozen=True)
class Condition:
    name: str
    colour: str
    dashes: str


@dataclass(frozen=True)
class Dots:
    """One condition in one chart."""

    condition: Condition
    points: dict[str, float]  # by subject
    mean: float
    low: float
    high: float


@dataclass(frozen=True)
class Line:
    """A stretch of one condition's course. Each part is a list of (seconds, intensity)."""

    condition: Condition
    mean: list[tuple[float, float]]
    band: list[tuple[float, float]]


def conditions_of(trials: pd.DataFrame, baseline: str | None) -> list[Condition]:
    """Those with the most trials, in the study's order but for the baseline, which leads."""
    commonest = set(trials["condition"].value_counts(sort=False).nlargest(MAX_CONDITIONS).index)
    names = sorted((name for name in trials["condition"].unique() if name in commonest), key=lambda n: n != baseline)
    return [Condition(name, COLOURS[n % len(COLOURS)], DASHES[n % len(DASHES)]) for n, name in enumerate(names)]


def dot_charts(
    trials: pd.DataFrame, titles: Mapping[str, str], conditions: Sequence[Condition]
) -> list[tuple[str, Axis, list[Dots]]]:
    """A chart for each column that `titles` names, unless it is empty."""
    means = by_subject(trials, list(titles))
    rows: dict[str, list[Dots]] = {column: [] for column in titles}
    for condition in conditions:
        own = means[means.index.get_level_values(0) == condition.name].droplevel(0)
        for column, estimated in zip(titles, estimate(own.to_numpy()).T, strict=True):
            if points := own[column].dropna().to_dict():
                rows[column].append(Dots(condition, points, *estimated))
    return [
        (titles[column], Axis.around(np.array([value for dots in shown for value in dots.points.values()])), shown)
        for column, shown in rows.items()
        if shown
    ]


def course_charts(
    courses: Mapping[Condition, Course], titles: Sequence[str]
) -> list[tuple[str, Axis, Axis, list[Line]]]:
    """A chart for each output: its title, the axes of time and intensity, and its lines."""
    if not courses:
        return []
    edges = np.concatenate([each.edges for each in courses.values()])
    return [
        (
            title,
            Axis(edges.min(), edges.max()),
            Axis.around(np.array([each.estimates[index] for each in courses.values()])),
            [
                line
                for condition, each in courses.items()
                for line in _lines(condition, each.edges, each.estimates[index])
            ],
        )
        for index, title in enumerate(titles)
    ]


def _lines(condition: Condition, edges: Floats, estimates: Floats) -> list[Line]:
    """A line breaks where no subject was clear, and its band closes where only one was."""
    times = (edges[:-1] + edges[1:]) / 2
    mean, low, high = np.where(np.isnan(estimates), estimates[0], estimates)
    stretches = np.flatnonzero(np.diff(np.isfinite(mean), prepend=False, append=False)).reshape(-1, 2)

    def points(values: Floats, start: int, end: int) -> list[tuple[float, float]]:
        return list(zip(times[start:end].tolist(), values[start:end].tolist(), strict=True))

    return [Line(condition, points(mean, *at), points(low, *at) + points(high, *at)[::-1]) for at in stretches]
