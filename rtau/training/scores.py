"""How well predictions agree with labels: the figures that `rtau evaluate` prints, as JSON values and as a table."""

import math
from typing import Any

import numpy as np

from rtau.datasets.labels import Labels
from rtau.learn import metrics
from rtau.results import AU_NAMES, MOUTH_NAMES, Floats

METRICS = {"icc": metrics.icc, "pcc": metrics.pcc, "mae": metrics.mae}
TITLES = {"icc": "ICC(3,1)", "pcc": "PCC", "mae": "MAE"}


def scores(labels: Labels, predicted: Floats) -> dict[str, Any]:
    """Figures over pooled frames for predictions shaped like `labels.values`. An undefined figure is None.

    A mean is over the outputs that have the figure. Intervals are [low, high], from resampling whole subjects.
    """
    counted = np.isfinite(labels.values) & np.isfinite(predicted)
    columns = list(zip(labels.names, labels.values.T, predicted.T, counted.sum(axis=0).tolist(), strict=True))
    aus = {
        name: {**{key: _figure(metric(truth, guess)) for key, metric in METRICS.items()}, "n": count}
        for name, truth, guess, count in columns
    }
    spread = metrics.intervals(labels.values, predicted, labels.subjects)
    return {
        "frames": int(counted.any(axis=1).sum()),
        "subjects": len(set(labels.subjects)),
        "mean": {key: _mean([figures[key] for figures in aus.values()]) for key in METRICS},
        "aus": aus,
        "intervals": {
            "mean": {key: _ends(spread[key].mean) for key in METRICS},
            "aus": {name: {key: _ends(spread[key].outputs[at]) for key in METRICS} for at, name in enumerate(aus)},
        },
    }


def score_rows(figures: dict[str, Any]) -> list[tuple[str, dict[str, Any], dict[str, Any]]]:
    """The name, the figures and the intervals of each output in `scores`, and last of their mean."""
    intervals = figures["intervals"]
    rows = [(name, each, intervals["aus"][name]) for name, each in figures["aus"].items()]
    return [*rows, ("mean", figures["mean"], intervals["mean"])]


def score_table(figures: dict[str, Any]) -> str:
    """`scores` as lines for a terminal."""
    table = [["", "n", *TITLES.values()]]
    for name, values, intervals in score_rows(figures):
        cells = [_cell(values[key], intervals[key]) for key in METRICS]
        table.append([f"{name} {(AU_NAMES | MOUTH_NAMES).get(name, '')}".rstrip(), str(values.get("n", "")), *cells])
    note = " Brackets hold 95% intervals from resampling subjects." if figures["subjects"] > 1 else ""
    return "\n".join(
        [*aligned(table), f"Labelled frames: {figures['frames']:,}; subjects: {figures['subjects']}.{note}"]
    )


def aligned(table: list[list[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in table]


def _cell(value: float | None, interval: list[float] | None) -> str:
    if value is None:
        return "-"
    return f"{value:.3f}" + (f" [{interval[0]:.2f}, {interval[1]:.2f}]" if interval else "")


def _figure(value: float) -> float | None:
    return value if math.isfinite(value) else None


def _mean(values: list[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return sum(known) / len(known) if known else None


def _ends(interval: Floats) -> list[float] | None:
    return interval.tolist() if np.isfinite(interval).all() else None
