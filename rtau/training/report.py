"""An evaluation as a folder: the scores, every prediction beside its label, and three plots."""

import csv
import io
import json
import math
from pathlib import Path
from typing import Any

import numpy as np

from rtau.datasets.footage import ROI
from rtau.datasets.labels import KEYS, Labels
from rtau.files import PathLike
from rtau.files.atomic import refuse_overwrite, writing
from rtau.files.output_lock import OutputLock, check
from rtau.files.spreadsheets import as_text
from rtau.results import Floats
from rtau.training import plots

FILES = ("scores.json", "predictions.csv", "scores.png", "agreement.png", "subjects.png")


def prepare_report(folder: PathLike, labels: Labels, model: PathLike | None, overwrite: bool = False) -> None:
    """Make the folder, so that one that cannot be used is refused before the long work."""
    paths = [Path(folder, name) for name in FILES]
    refuse_overwrite(paths, [model, *set(labels.videos)])
    for path in paths:
        check(path, labels.path, overwrite=overwrite)
    with writing(folder):
        Path(folder).mkdir(parents=True, exist_ok=True)


def write_report(
    folder: PathLike, labels: Labels, predicted: Floats, evaluation: dict[str, Any], overwrite: bool = False
) -> None:
    """Write `FILES`. `predicted` is shaped like `labels.values`, and `evaluation` holds its `scores`."""
    with plots.plot_style():
        contents = {
            "scores.json": (json.dumps(evaluation, indent=2, allow_nan=False) + "\n").encode(),
            "predictions.csv": _predictions_csv(labels, predicted),
            "scores.png": plots.as_png(plots.score_plot(evaluation)),
            "agreement.png": plots.as_png(plots.agreement_plot(labels, predicted)),
            "subjects.png": plots.as_png(plots.subject_plot(labels, predicted)),
        }
    for name in FILES:
        with OutputLock(Path(folder, name), labels.path, overwrite=overwrite) as lock:
            lock.write(contents[name])


def _predictions_csv(labels: Labels, predicted: Floats) -> bytes:
    header = [*KEYS, ROI] if labels.crops else list(KEYS)
    for name in labels.names:
        header += [as_text(f"{name}_label"), as_text(f"{name}_predicted")]
    interleaved = np.stack([labels.values, predicted], axis=2).reshape(len(labels), -1)

    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(header)
    for row, values in enumerate(interleaved):
        keys = [as_text(str(labels.videos[row])), labels.frames[row], as_text(labels.subjects[row])]
        if labels.crops:
            keys.append(labels.crops.get(labels.lines[row], ""))
        cells = ["" if math.isnan(value) else f"{value:g}" for value in values.tolist()]
        writer.writerow([*keys, *cells])
    return text.getvalue().encode(errors="surrogateescape")
