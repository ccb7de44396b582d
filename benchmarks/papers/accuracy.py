"""KJRE's accuracy on unseen people: against ridge, K, the share of labels, and without each of its terms."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from benchmarks.papers.results import Accuracy, ExperimentResult, Table, accuracy_of, mean_accuracy
from benchmarks.papers.split import PAPER_SHARE, KjreForm, SubjectSplit
from rtau.training.evaluate import draw_labels, fit_predict
from rtau.training.train import TrainingPlan

FEW_LABELS = 60  # labelled frames
FEW_LABEL_DRAWS = 5
DRAWS = 3  # in the other experiments
BASIS_SIZES = (5, 10, 20, 50, 100, 200, 400)
LABEL_SHARES = (0.01, 0.03, PAPER_SHARE, 0.2, 0.5, 1.0)

# The accuracy in each draw: by series, which is a column of a table, and then by the value that is varied, a row.
Grid = dict[str, dict[Any, list[Accuracy]]]


@dataclass(frozen=True)
class Ablation:
    """The settings that leave one term out of the basis and out of the head."""

    basis: dict[str, Any] = field(default_factory=dict)
    head: dict[str, Any] = field(default_factory=dict)

    def applied_to(self, form: KjreForm) -> KjreForm:
        return replace(form, basis=replace(form.basis, **self.basis), head=replace(form.head, **self.head))


NO_ABLATION = "nothing"
ABLATIONS = {
    NO_ABLATION: Ablation(),
    "labels, in the basis": Ablation(basis={"label": 0}),
    "l2,1 sparsity": Ablation(basis={"sparsity": 0}),
    "smooth codes": Ablation(basis={"code_smooth": 0}),
    "smooth scores": Ablation(basis={"score_smooth": 0}, head={"smooth": 0}),
    "ranking": Ablation(basis={"rho_rank": 0}, head={"rank": 0}),
    "non-negativity or censoring": Ablation(basis={"rho_nonneg": 0}, head={"nonneg": 0, "loss": "squared"}),
}


def train_on_few_labels(split: SubjectSplit) -> ExperimentResult:
    """What `rtau train` makes of few labels and all the video, scored as `rtau evaluate` scores it."""
    label_count = len(split.training.labels)
    truth = split.test.labels.values.T
    is_common = split.is_common_au
    on_all_aus = defaultdict(list)
    on_common_aus = defaultdict(list)
    for seed in range(FEW_LABEL_DRAWS):
        training = split.training.with_labels(draw_labels(label_count, FEW_LABELS / label_count, seed))
        methods = {
            "ridge": (training, TrainingPlan("ridge", features="plain")),
            "kjre": (training, TrainingPlan(features="plain")),
            "kjre, no video": (replace(training, clips=()), TrainingPlan(features="plain")),
        }
        for name, (corpus, plan) in methods.items():
            scores = fit_predict(corpus, split.test, plan).T
            on_all_aus[name].append(accuracy_of(truth, scores))
            on_common_aus[name].append(accuracy_of(truth[is_common], scores[is_common]))
    return ExperimentResult(_few_labels_table(on_all_aus, on_common_aus), _plot_few_labels(on_all_aus))


def vary_basis_size(split: SubjectSplit) -> ExperimentResult:
    """Both forms of KJRE at each K, with few labels and with all."""
    grid = _empty_grid()
    for label_share in (PAPER_SHARE, 1.0):
        for seed in _seeds(label_share):
            draw = split.draw(label_share, seed)
            for name, form in draw.forms.items():
                series = grid[f"{name}, {label_share:.0%} of labels"]
                for size in BASIS_SIZES:
                    resized = replace(form, basis=replace(form.basis, size=size))
                    series[size].append(draw.kjre_accuracy(resized))
    return _curves(grid, "K", str)


def vary_label_share(split: SubjectSplit) -> ExperimentResult:
    """Both forms of KJRE, ridge and SVR, at each share of the labels."""
    grid = _empty_grid()
    for label_share in LABEL_SHARES:
        for seed in _seeds(label_share):
            draw = split.draw(label_share, seed)
            for name, form in draw.forms.items():
                grid[f"kjre, {name}"][label_share].append(draw.kjre_accuracy(form))
            for name in ("ridge", "svr"):
                grid[name][label_share].append(draw.method_accuracy(name))
    return _curves(grid, "Share of labels", "{:.0%}".format)


def leave_out_each_term(split: SubjectSplit) -> ExperimentResult:
    """Both forms of KJRE without each of their terms, and without the unlabelled video."""
    grid = _empty_grid()
    for seed in _seeds(PAPER_SHARE):
        draw = split.draw(PAPER_SHARE, seed)
        without_video = split.draw(PAPER_SHARE, seed, with_video=False)
        for name, form in draw.forms.items():
            for left_out, ablation in ABLATIONS.items():
                grid[name][left_out].append(draw.kjre_accuracy(ablation.applied_to(form)))
            grid[name]["all unlabelled video"].append(without_video.kjre_accuracy(form))
    return ExperimentResult(_grid_table(grid, "Left out", str), _plot_ablations(grid))


def _seeds(label_share: float) -> range:
    """One for each draw. All the labels can be drawn in only one way."""
    return range(DRAWS if label_share < 1 else 1)


def _empty_grid() -> Grid:
    return defaultdict(lambda: defaultdict(list))


def _iccs(accuracies: list[Accuracy]) -> np.ndarray:
    return np.array([accuracy.icc for accuracy in accuracies])


def _few_labels_table(on_all_aus: dict[str, list[Accuracy]], on_common_aus: dict[str, list[Accuracy]]) -> Table:
    table = [["Method", "ICC", "PCC", "MAE", "ICC, common AUs", "ICC above ridge, by draw"]]
    for name, accuracies in on_all_aus.items():
        mean = mean_accuracy(accuracies)
        common_icc = mean_accuracy(on_common_aus[name]).icc
        gains = _iccs(accuracies) - _iccs(on_all_aus["ridge"])
        gains_cell = "" if name == "ridge" else ", ".join(f"{gain:+.3f}" for gain in gains)
        table.append([name, f"{mean.icc:.3f}", f"{mean.pcc:.3f}", f"{mean.mae:.3f}", f"{common_icc:.3f}", gains_cell])
    return table


def _plot_few_labels(accuracies_by_method: dict[str, list[Accuracy]]) -> Figure:
    figure = Figure((5, 3), layout="constrained")
    axes = figure.subplots()
    draw_numbers = np.arange(FEW_LABEL_DRAWS) + 1
    for name, accuracies in accuracies_by_method.items():
        axes.plot(draw_numbers, _iccs(accuracies), "o", label=name)
    axes.set(xlabel=f"draw of {FEW_LABELS} labels", ylabel="mean ICC(3,1)", xticks=draw_numbers)
    figure.legend(loc="outside upper center", ncols=3)
    return figure


def _grid_table(grid: Grid, varied: str, format_value: Callable[[Any], str]) -> Table:
    """A column for each series, with "ICC / MAE" in each cell. `varied` heads the first column."""
    table = [[varied, *grid]]
    first_series = next(iter(grid.values()))
    for value in first_series:
        means = [mean_accuracy(series[value]) for series in grid.values()]
        cells = [f"{mean.icc:.3f} / {mean.mae:.3f}" for mean in means]
        table.append([format_value(value), *cells])
    return table


def _curves(grid: Grid, varied: str, format_value: Callable[[Any], str]) -> ExperimentResult:
    """The grid's table, and a plot of ICC and of MAE against the number that is varied."""
    figure = Figure((9, 3.2), layout="constrained")
    icc_axes, mae_axes = figure.subplots(1, 2)
    for name, series in grid.items():
        values = list(series)
        means = [mean_accuracy(accuracies) for accuracies in series.values()]
        icc_axes.semilogx(values, [mean.icc for mean in means], "o-", label=name)
        mae_axes.semilogx(values, [mean.mae for mean in means], "o-", label=name)
    for axes, title in ((icc_axes, "mean ICC(3,1)"), (mae_axes, "mean MAE")):
        axes.set_xticks(values, [format_value(value) for value in values])
        axes.set(xlabel=varied, title=title)
        axes.minorticks_off()
    icc_axes.legend()
    return ExperimentResult(_grid_table(grid, varied, format_value), figure)


def _plot_ablations(grid: Grid) -> Figure:
    """A bar for each form and term, with a dot for each draw."""
    bar_height = 0.3
    figure = Figure((7, 3.2), layout="constrained")
    axes = figure.subplots()
    for offset, (name, series) in zip((-bar_height / 2, bar_height / 2), grid.items(), strict=True):
        terms = [left_out for left_out in series if left_out != NO_ABLATION]
        changes = np.array([_iccs(series[term]) - _iccs(series[NO_ABLATION]) for term in terms])  # (terms, draws)
        positions = np.arange(len(terms))
        bars = axes.barh(positions + offset, changes.mean(axis=1), bar_height, label=name, alpha=0.5)
        opaque_colour = bars[0].get_facecolor()[:3]
        axes.plot(changes, positions + offset, ".", color=opaque_colour)
        axes.set_yticks(positions, terms)
    axes.axvline(0, color="black", linewidth=0.8)
    axes.set(xlabel="change in mean ICC(3,1) without it; a dot is a draw")
    axes.invert_yaxis()
    axes.legend()
    return figure
