"""What an experiment measures, and what it gives back."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

from rtau.learn import metrics
from rtau.results import Floats

Table = list[list[str]]  # rows of cells; the first row is the header


@dataclass(frozen=True)
class ExperimentResult:
    """An experiment's table and its plot."""

    table: Table
    figure: Figure


class Accuracy(NamedTuple):
    """How well predicted intensities agree with the true ones."""

    icc: float
    pcc: float
    mae: float


def mean_accuracy(accuracies: Sequence[Accuracy]) -> Accuracy:
    return Accuracy(*np.mean(accuracies, axis=0))


def accuracy_of(truths: Iterable[Floats], predictions: Iterable[Floats]) -> Accuracy:
    """The mean over pairs of series, such as one pair for each AU. A correlation with a constant counts as 0."""
    accuracies = []
    for truth, predicted in zip(truths, predictions, strict=True):
        values = [metric(truth, predicted) for metric in (metrics.icc, metrics.pcc, metrics.mae)]
        accuracies.append(Accuracy(*np.nan_to_num(values)))
    return mean_accuracy(accuracies)


def as_markdown(table: Table) -> str:
    header, *rows = table
    rule = ["---"] * len(header)
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *rows))
