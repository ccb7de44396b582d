"""How well predictions agree with labels: the figures that `rtau evaluate` prints, as JSON values and as a table."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from rtau.datasets.labels import Labels
from rtau.learn import metrics
from rtau.learn.intervals import LEVEL, MIN_SUBJECTS, interval_text
from rtau.results import AU_NAMES, MOUTH_NAMES, ON_LEVEL, Floats
from rtau.text import plural

# By their keys in the JSON. The terminal shows them as two tables.
MAIN_METRICS = {"icc": "ICC(3,1)", "pcc": "PCC", "mae": "MAE"}
FURTHER_METRICS = {"icc21": "ICC(2,1)", "bias": "Bias", "f1": "F1", "kappa": "Kappa"}
METRICS = MAIN_METRICS | FURTHER_METRICS

# The card of a version 1 model holds scores that have intervals, but no note on them.
_VERSION_1_NOTE = "Brackets hold 95% intervals from resampling subjects."


@dataclass(frozen=True)
class ScoreRow:
    """The scores of one output, or of the mean over the outputs. None stands for what is undefined."""

    name: str
    label_count: int | None  # the mean has none
    figures: dict[str, float | None]  # by metric
    intervals: dict[str, list[float] | None]  # by metric: [low, high]


def scores(labels: Labels, predicted: Floats) -> dict[str, Any]:
    """Figures over pooled frames, as the JSON object that docs/training.md describes.

    `predicted` is shaped like `labels.values`. An undefined figure is None, and stays out of the mean.
    """
    is_scored = np.isfinite(labels.values) & np.isfinite(predicted)
    by_output = {}
    for output, name in enumerate(labels.names):
        figures = _figures(labels.values[:, output], predicted[:, output])
        by_output[name] = {**figures, "n": int(is_scored[:, output].sum())}

    means = {}
    for metric in METRICS:
        means[metric] = _mean([figures[metric] for figures in by_output.values()])

    subject_count = len(set(labels.subjects))
    intervals = _intervals(labels, predicted)
    return {
        "frames": int(is_scored.any(axis=1).sum()),
        "subjects": subject_count,
        "mean": means,
        "aus": by_output,
        "intervals": intervals,
        "note": _interval_note(subject_count, intervals),
    }


def score_rows(evaluation: dict[str, Any]) -> list[ScoreRow]:
    """A row for each output in the result of `scores`, and last one for their mean."""
    intervals = evaluation["intervals"]
    rows = []
    for name, figures in evaluation["aus"].items():
        rows.append(ScoreRow(name, label_count=figures["n"], figures=figures, intervals=intervals["aus"][name]))
    rows.append(ScoreRow("mean", label_count=None, figures=evaluation["mean"], intervals=intervals["mean"]))
    return rows


def score_table(evaluation: dict[str, Any]) -> str:
    """The result of `scores` as lines for a terminal."""
    rows = score_rows(evaluation)
    lines = _metric_lines(rows, MAIN_METRICS)
    if FURTHER_METRICS.keys() <= evaluation["mean"].keys():  # the cards of models before 0.5 lack them
        lines += ["", *_metric_lines(rows, FURTHER_METRICS)]
    counts = f"Labelled frames: {evaluation['frames']:,}; subjects: {evaluation['subjects']}."
    note = evaluation.get("note", _VERSION_1_NOTE)
    return "\n".join([*lines, f"{counts} {note}"])


def methods_sentence(evaluation: dict[str, Any], scored: str) -> str:
    """The result of `scores` for a paper. `scored` names what was compared with the labels."""
    means = evaluation["mean"]
    phrases = []
    for metric in ("icc", "icc21", "mae", "bias", "f1", "kappa"):
        if means[metric] is not None:
            interval = evaluation["intervals"]["mean"][metric]
            interval_phrase = f", {LEVEL:.0%} CI {interval_text(*interval)}" if interval else ""
            title = METRICS[metric].lower() if metric in ("bias", "kappa") else METRICS[metric]
            phrases.append(f"{title} = {means[metric]:z.2f}{interval_phrase}")
    frames = plural(evaluation["frames"], "frame")
    subjects = plural(evaluation["subjects"], "subject")
    names = list(evaluation["aus"])
    outputs = f"for {names[0]}" if len(names) == 1 else f"averaged over {', '.join(names)}"
    return (
        f"On {frames} of {subjects}, the agreement of {scored} with the labels, {outputs}, was: {'; '.join(phrases)}. "
        f"Intensities ran from 0 to 5, and an AU counted as present from {ON_LEVEL:g}."
    )


def aligned(table: list[list[str]]) -> list[str]:
    """Each row of cells as a line, padded so that the columns line up."""
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in table]


def _metric_lines(rows: list[ScoreRow], titles: dict[str, str]) -> list[str]:
    descriptions = AU_NAMES | MOUTH_NAMES
    table = [["", "n", *titles.values()]]
    for row in rows:
        title = f"{row.name} {descriptions.get(row.name, '')}".rstrip()
        label_count = "" if row.label_count is None else str(row.label_count)
        cells = [_cell(row.figures[metric], row.intervals[metric]) for metric in titles]
        table.append([title, label_count, *cells])
    return aligned(table)


def _figures(truth: Floats, predicted: Floats) -> dict[str, float | None]:
    figures = metrics.figures(truth, predicted)
    return {metric: value if math.isfinite(value) else None for metric, value in figures.items()}


def _mean(values: list[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return sum(known) / len(known) if known else None


def _intervals(labels: Labels, predicted: Floats) -> dict[str, Any]:
    found = metrics.intervals(labels.values, predicted, labels.subjects)
    by_output = {}
    for output, name in enumerate(labels.names):
        by_output[name] = {metric: _ends(found[metric].outputs[output]) for metric in METRICS}
    of_mean = {metric: _ends(found[metric].mean) for metric in METRICS}
    return {"mean": of_mean, "aus": by_output}


def _ends(interval: Floats) -> list[float] | None:
    if np.isnan(interval).any():
        return None
    return interval.tolist()


def _interval_note(subject_count: int, intervals: dict[str, Any]) -> str:
    """How the intervals were made, and why any is missing."""
    if subject_count < MIN_SUBJECTS:
        return f"There are no {LEVEL:.0%} intervals: from fewer than {MIN_SUBJECTS} subjects they would mislead."
    note = f"The {LEVEL:.0%} intervals are from a jackknife over subjects."
    if any(None in by_metric.values() for by_metric in intervals["aus"].values()):
        note += f" A figure has none if under {MIN_SUBJECTS} subjects show the AU, or if all are alike."
    return note


def _cell(value: float | None, interval: list[float] | None) -> str:
    if value is None:
        return "-"
    if interval is None:
        return f"{value:z.3f}"
    return f"{value:z.3f} {interval_text(*interval)}"
