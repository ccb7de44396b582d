"""The three plots of an evaluation: the scores, the predictions against the labels, and each subject's error."""

import io
import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from rtau.datasets.labels import Labels
from rtau.results import MAX_INTENSITY, Floats
from rtau.training.scores import MAIN_METRICS, ScoreRow, score_rows
from rtau.version import __version__
from rtau.view.plot_columns import shortened

MAX_PANELS = 30  # outputs in the agreement plot
PANELS_PER_ROW = 6
PANEL_INCHES = 1.9
MAX_SUBJECTS = 40  # in the plot of subjects
FONT_POINTS = 9
DOTS_PER_INCH = 110


@contextmanager
def plot_style() -> Iterator[None]:
    """Make and save plots inside this, because a name may hold dollar signs, or letters that the font lacks."""
    with rc_context({"text.parse_math": False, "font.size": FONT_POINTS}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def as_png(figure: Figure) -> bytes:
    """The content of a PNG file that shows `figure`."""
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=DOTS_PER_INCH, metadata={"Software": f"rtau {__version__}"})
    return picture.getvalue()


def score_plot(evaluation: dict[str, Any]) -> Figure:
    """A panel for each metric, with a row for each output. `evaluation` is the result of `scores`."""
    rows = score_rows(evaluation)
    figure = Figure((9, 1.2 + 0.25 * len(rows)), layout="constrained")
    panels = figure.subplots(1, len(MAIN_METRICS), sharey=True)
    for axes, metric in zip(panels, MAIN_METRICS, strict=True):
        _draw_scores(axes, rows, metric)
    figure.supxlabel(evaluation["note"], fontsize=FONT_POINTS)
    return figure


def agreement_plot(labels: Labels, predicted: Floats) -> Figure:
    """A panel for each output, with a box of the predictions at each level of the label."""
    names = labels.names[:MAX_PANELS]
    columns = min(len(names), PANELS_PER_ROW)
    rows = math.ceil(len(names) / columns)
    width = max(PANEL_INCHES * columns, 4.5)
    height = max(PANEL_INCHES * rows + 0.5, 3)
    figure = Figure((width, height), layout="constrained")
    for output, name in enumerate(names):
        axes = figure.add_subplot(rows, columns, output + 1)
        axes.set_title(shortened(name))
        _draw_agreement(axes, labels.values[:, output], predicted[:, output])
    figure.supxlabel("label, rounded (whiskers: 5% to 95% of frames)", fontsize=FONT_POINTS)
    figure.supylabel("prediction", fontsize=FONT_POINTS)
    return figure


def subject_plot(labels: Labels, predicted: Floats) -> Figure:
    """A bar for each subject's mean absolute error, with the worst on top."""
    names, subject_of_row = np.unique(labels.subjects, return_inverse=True)
    errors = np.abs(labels.values - predicted)
    label_counts = np.bincount(subject_of_row, np.isfinite(errors).sum(axis=1))
    error_sums = np.bincount(subject_of_row, np.nansum(errors, axis=1))
    mean_errors = error_sums / np.maximum(label_counts, 1)
    worst = np.argsort(mean_errors)[-MAX_SUBJECTS:]

    title = "Error by subject"
    if len(worst) < len(names):
        title += f": the worst {len(worst)} of {len(names)}"
    figure = Figure((6, 1.2 + 0.18 * len(worst)), layout="constrained")
    axes = figure.subplots()
    axes.barh(range(len(worst)), mean_errors[worst], tick_label=[shortened(name) for name in names[worst]])
    axes.set(title=title, xlabel="MAE over all of the subject's labels", ylim=(-0.6, len(worst) - 0.4))
    return figure


def _draw_scores(axes: Axes, rows: list[ScoreRow], metric: str) -> None:
    for position, row in enumerate(rows):
        is_mean = position == len(rows) - 1
        colour = "black" if is_mean else "C0"
        interval = row.intervals[metric]
        if interval is not None:
            axes.plot(interval, [position, position], color=colour)
        value = row.figures[metric]
        if value is not None:
            axes.plot(value, position, "o", color=colour, clip_on=False)
    low, high = axes.get_xlim()
    limits = (0, high) if metric == "mae" else (min(low, 0), 1)
    axes.set(title=MAIN_METRICS[metric], xlim=limits, ylim=(len(rows) - 0.5, -0.5))
    axes.set_yticks(range(len(rows)), [shortened(row.name) for row in rows])
    axes.grid(alpha=0.3)


def _draw_agreement(axes: Axes, truth: Floats, predicted: Floats) -> None:
    rounded = np.rint(truth)
    levels = np.unique(rounded[np.isfinite(rounded)])
    boxes = [predicted[rounded == level] for level in levels]
    axes.plot([0, MAX_INTENSITY], [0, MAX_INTENSITY], color="0.8")
    if boxes:
        axes.boxplot(boxes, positions=levels, widths=0.6, whis=(5, 95), showfliers=False, manage_ticks=False)
    ticks = range(int(MAX_INTENSITY) + 1)
    limits = (-0.5, MAX_INTENSITY + 0.5)
    axes.set(xticks=ticks, yticks=ticks, xlim=limits, ylim=limits)
