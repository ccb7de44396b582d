"""An evaluation as a folder: the scores, every prediction beside its label, and three plots."""

import csv
import io
import json
import math
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure

from rtau.datasets.labels import KEYS, Labels
from rtau.files import PathLike
from rtau.files.atomic import refuse_overwrite, writing
from rtau.files.output_lock import OutputLock, check
from rtau.files.spreadsheets import as_text
from rtau.results import MAX_INTENSITY, Floats
from rtau.text import drawable
from rtau.training.scores import TITLES, score_rows

FILES = ("scores.json", "predictions.csv", "scores.png", "agreement.png", "subjects.png")
MAX_PANELS = 30  # outputs in the agreement plot
MAX_SUBJECTS = 40  # in the plot of subjects
MAX_NAME = 24  # characters of a name in a plot


def prepare_report(folder: PathLike, labels: Labels, model: PathLike | None, overwrite: bool = False) -> None:
    """Make the folder, so that one that cannot be used is refused before the long work."""
    refuse_overwrite([Path(folder, name) for name in FILES], [model, *set(labels.videos)])
    for name in FILES:
        check(Path(folder, name), labels.path, overwrite=overwrite)
    with writing(folder):
        Path(folder).mkdir(parents=True, exist_ok=True)


def write_report(
    folder: PathLike, labels: Labels, predicted: Floats, figures: dict[str, Any], overwrite: bool = False
) -> None:
    """`figures` are the `scores` of the predictions."""
    contents = [(json.dumps(figures, indent=2, allow_nan=False) + "\n").encode(), _predictions(labels, predicted)]
    # A name may hold dollar signs, or letters that the font lacks.
    with rc_context({"text.parse_math": False, "font.size": 9}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        for plot in _score_plot(figures), _agreement_plot(labels, predicted), _subject_plot(labels, predicted):
            plot.savefig(picture := io.BytesIO(), format="png", dpi=110)
            contents.append(picture.getvalue())
    for name, content in zip(FILES, contents, strict=True):
        with OutputLock(Path(folder, name), labels.path, overwrite=overwrite) as claim:
            claim.write(content)


def _predictions(labels: Labels, predicted: Floats) -> bytes:
    pairs, text = np.stack([labels.values, predicted], axis=2).reshape(len(labels), -1), io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow([*KEYS, *(as_text(f"{name}_{of}") for name in labels.names for of in ("label", "predicted"))])
    for video, frame, subject, row in zip(labels.videos, labels.frames, labels.subjects, pairs, strict=True):
        cells = ("" if math.isnan(value) else f"{value:g}" for value in row.tolist())
        writer.writerow([as_text(str(video)), frame, as_text(subject), *cells])
    return text.getvalue().encode(errors="surrogateescape")


def _score_plot(figures: dict[str, Any]) -> Figure:
    rows = score_rows(figures)
    figure = Figure((9, 1.2 + 0.25 * len(rows)), layout="constrained")
    for axes, (key, title) in zip(figure.subplots(1, len(TITLES), sharey=True), TITLES.items(), strict=True):
        for at, (_, values, intervals) in enumerate(rows):
            colour = "C0" if at < len(rows) - 1 else "black"
            if intervals[key]:
                axes.plot(intervals[key], [at, at], color=colour)
            if values[key] is not None:
                axes.plot(values[key], at, "o", color=colour, clip_on=False)
        low, high = axes.get_xlim()
        axes.set(title=title, xlim=(0, high) if key == "mae" else (min(low, 0), 1), ylim=(len(rows) - 0.5, -0.5))
        axes.set_yticks(range(len(rows)), [_short(name) for name, _, _ in rows])
        axes.grid(alpha=0.3)
    if figures["subjects"] > 1:
        figure.supxlabel("Lines are 95% intervals from resampling subjects.", fontsize=9)
    return figure


def _agreement_plot(labels: Labels, predicted: Floats) -> Figure:
    names = labels.names[:MAX_PANELS]
    columns = min(len(names), 6)
    rows = math.ceil(len(names) / columns)
    figure = Figure((max(1.9 * columns, 4.5), max(1.9 * rows + 0.5, 3)), layout="constrained")
    for at, name in enumerate(names):
        axes, levels = figure.add_subplot(rows, columns, at + 1), np.rint(labels.values[:, at])
        found = np.unique(levels[np.isfinite(levels)])
        boxes = [predicted[levels == level, at] for level in found]
        axes.plot([0, MAX_INTENSITY], [0, MAX_INTENSITY], color="0.8")
        if boxes:
            axes.boxplot(boxes, positions=found, widths=0.6, whis=(5, 95), showfliers=False, manage_ticks=False)
        ticks, ends = range(int(MAX_INTENSITY) + 1), (-0.5, MAX_INTENSITY + 0.5)
        axes.set(title=_short(name), xticks=ticks, yticks=ticks, xlim=ends, ylim=ends)
    figure.supxlabel("label, rounded (whiskers: 5% to 95% of frames)", fontsize=9)
    figure.supylabel("prediction", fontsize=9)
    return figure


def _subject_plot(labels: Labels, predicted: Floats) -> Figure:
    names, subject = np.unique(labels.subjects, return_inverse=True)
    errors = np.abs(labels.values - predicted)
    counts = np.bincount(subject, np.isfinite(errors).sum(axis=1))
    means = np.bincount(subject, np.nansum(errors, axis=1)) / np.maximum(counts, 1)
    worst = np.argsort(means)[-MAX_SUBJECTS:]
    figure = Figure((6, 1.2 + 0.18 * len(worst)), layout="constrained")
    axes = figure.subplots()
    axes.barh(range(len(worst)), means[worst], tick_label=[_short(names[at]) for at in worst])
    title = "Error by subject" + (f": the worst {len(worst)} of {len(names)}" if len(worst) < len(names) else "")
    axes.set(title=title, xlabel="MAE over all of the subject's labels", ylim=(-0.6, len(worst) - 0.4))
    return figure


def _short(name: str) -> str:
    shown = drawable(name)
    return shown if len(shown) <= MAX_NAME else f"{shown[: MAX_NAME - 1]}…"
