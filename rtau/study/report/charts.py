"""The numbers behind the charts that compare conditions. `charts.html` draws them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from rtau.results import MAX_INTENSITY, Floats
from rtau.study.compare import ConditionMean, condition_means
from rtau.study.course import TimeCourse
from rtau.study.report.axes import Axis

# Okabe and Ito's colours, which stay apart for colour-blind readers. Dashes tell them apart in grey print.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#56b4e9", "#e69f00", "#333333", "#8c6d31")
DASHES = ("none", "6 2", "1.5 2", "8 2 2 2", "12 3", "3 3", "8 2 2 2 2 2", "2 5")
MAX_CONDITIONS = 24  # side by side
MAX_COURSES = len(COLOURS)

Point = tuple[float, float]  # seconds, intensity


@dataclass(frozen=True)
class ConditionStyle:
    """How one condition is drawn in every chart."""

    name: str
    colour: str
    dashes: str  # as SVG's stroke-dasharray


@dataclass(frozen=True)
class DotChart:
    """One measure, with a row for each condition and a dot for each subject."""

    title: str
    axis: Axis
    rows: dict[ConditionStyle, ConditionMean]


@dataclass(frozen=True)
class CourseCurve:
    """One condition in a `CourseChart`. Its line breaks where no subject was clear, and its band where too few were."""

    condition: ConditionStyle
    lines: list[list[Point]]
    bands: list[list[Point]]  # outlines


@dataclass(frozen=True)
class CourseChart:
    """One output over time, with a curve for each condition."""

    title: str
    time_axis: Axis
    intensity_axis: Axis
    curves: list[CourseCurve]


def condition_styles(trials: pd.DataFrame, baseline: str | None) -> list[ConditionStyle]:
    """The conditions to draw: the baseline, and then those with the most trials, in the study's order."""
    trial_counts = trials["condition"].value_counts(sort=False)
    names = sorted(trials["condition"].unique(), key=lambda name: name != baseline)
    by_priority = sorted(names, key=lambda name: (name != baseline, -trial_counts[name]))
    drawn = [name for name in names if name in by_priority[:MAX_CONDITIONS]]
    styles = []
    for number, name in enumerate(drawn):
        styles.append(ConditionStyle(name, COLOURS[number % len(COLOURS)], DASHES[number % len(DASHES)]))
    return styles


def dot_charts(trials: pd.DataFrame, titles: Mapping[str, str], conditions: Sequence[ConditionStyle]) -> list[DotChart]:
    """A chart for each column of `trials` that has a title in `titles`, unless the column is empty."""
    means = {}
    for condition in conditions:
        means[condition] = condition_means(trials[trials["condition"] == condition.name], list(titles))
    charts = []
    for column, title in titles.items():
        rows = {condition: means[condition][column] for condition in conditions if column in means[condition]}
        if rows:
            charts.append(DotChart(title, _axis_around(rows.values()), rows))
    return charts


def course_charts(courses: Mapping[ConditionStyle, TimeCourse], titles: Sequence[str]) -> list[CourseChart]:
    """A chart for each output of the courses, which `titles` name in order."""
    if not courses:
        return []
    edges = np.concatenate([course.edges for course in courses.values()])
    time_axis = Axis(edges.min(), edges.max())
    charts = []
    for output, title in enumerate(titles):
        curves = [_curve(condition, course, output) for condition, course in courses.items()]
        heights = [(course.estimate.mean[output], course.estimate.high[output]) for course in courses.values()]
        intensity_axis = Axis.around(np.minimum(heights, MAX_INTENSITY))
        charts.append(CourseChart(title, time_axis, intensity_axis, curves))
    return charts


def _axis_around(rows: Iterable[ConditionMean]) -> Axis:
    values = []
    for row in rows:
        values += [row.low, row.high, *row.by_subject.values()]
    return Axis.around(values)


def _curve(condition: ConditionStyle, course: TimeCourse, output: int) -> CourseCurve:
    mean = course.estimate.mean[output]
    low = course.estimate.low[output]
    high = course.estimate.high[output]

    def points(values: Floats, steps: slice) -> list[Point]:
        return list(zip(course.times[steps].tolist(), values[steps].tolist(), strict=True))

    lines = [points(mean, steps) for steps in _known_stretches(mean)]
    bands = [points(low, steps) + points(high, steps)[::-1] for steps in _known_stretches(low)]
    return CourseCurve(condition, lines, bands)


def _known_stretches(values: Floats) -> Iterator[slice]:
    """The runs of values that are not NaN."""
    switches = np.flatnonzero(np.diff(np.isfinite(values), prepend=False, append=False))
    for start, end in switches.reshape(-1, 2):
        yield slice(start, end)
