"""KJRE's accuracy on unseen people: against ridge, K, the share of labels, and without each of its terms."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from benchmarks.papers.study import PAPER_SHARE, Finding, Study, mean_figures
from rtau.results import Floats
from rtau.training.evaluate import draw_labels, fit_predict
from rtau.training.train import TrainingPlan

FEW_LABELS, FEW_LABEL_DRAWS = 60, 5
DRAWS = 3
SIZES = (5, 10, 20, 50, 100, 200, 400)
SHARES = (0.01, 0.03, PAPER_SHARE, 0.2, 0.5, 1.0)
# What leaves a term out of the basis, and out of the head.
TERMS: dict[str, tuple[dict[str, Any], dict[str, Any]]] = {
    "nothing": ({}, {}),
    "labels, in the basis": ({"label": 0}, {}),
    "l2,1 sparsity": ({"sparsity": 0}, {}),
    "smooth codes": ({"code_smooth": 0}, {}),
    "smooth scores": ({"score_smooth": 0}, {"smooth": 0}),
    "ranking": ({"rho_rank": 0}, {"rank": 0}),
    "non-negativity or censoring": ({"rho_nonneg": 0}, {"nonneg": 0, "loss": "squared"}),
}


def few_labels(study: Study) -> Finding:
    """What `rtau train` makes of few labels and all the video, scored as `rtau evaluate` scores it."""
    count, truth, found = len(study.training.labels), study.test.labels.values.T, defaultdict(list)
    for seed in range(FEW_LABEL_DRAWS):
        training = study.training.with_labels(draw_labels(count, FEW_LABELS / count, seed))
        runs = {
            "ridge": (training, TrainingPlan("ridge", features="plain")),
            "kjre": (training, TrainingPlan(features="plain")),
            "kjre, no video": (replace(training, clips=()), TrainingPlan(features="plain")),
        }
        for name, (corpus, plan) in runs.items():
            scores = fit_predict(corpus, study.test, plan).T
            found[name].append(
                [*mean_figures(truth, scores), mean_figures(truth[study.common], scores[study.common])[0]]
            )
    table = [["Method", "ICC", "PCC", "MAE", "ICC, common AUs", "ICC above ridge, by draw"]]
    figure = Figure((5, 3), layout="constrained")
    axes, ridge = figure.subplots(), np.array(found["ridge"])[:, 0]
    for name, draws in found.items():
        iccs = np.array(draws)[:, 0]
        gains = "" if name == "ridge" else ", ".join(f"{gain:+.3f}" for gain in iccs - ridge)
        table.append([name, *(f"{value:.3f}" for value in np.mean(draws, axis=0)), gains])
        axes.plot(np.arange(len(iccs)) + 1, iccs, "o", label=name)
    axes.set(xlabel=f"draw of {FEW_LABELS} labels", ylabel="mean ICC(3,1)", xticks=np.arange(FEW_LABEL_DRAWS) + 1)
    figure.legend(loc="outside upper center", ncols=3)
    return Finding(table, figure)


def size(study: Study) -> Finding:
    found: dict[str, dict[float, list[Floats]]] = defaultdict(lambda: defaultdict(list))
    for part in (PAPER_SHARE, 1.0):
        for seed in _seeds(part):
            trial = study.trial(part, seed)
            for name, form in trial.forms.items():
                for rows in SIZES:
                    scores = trial.kjre(replace(form, basis=replace(form.basis, size=rows)))
                    found[f"{name}, {part:.0%} of labels"][rows].append(trial.figures(scores))
    return _curves(found, "K", str)


def share(study: Study) -> Finding:
    found: dict[str, dict[float, list[Floats]]] = defaultdict(lambda: defaultdict(list))
    for part in SHARES:
        for seed in _seeds(part):
            trial = study.trial(part, seed)
            for name, form in trial.forms.items():
                found[f"kjre, {name}"][part].append(trial.figures(trial.kjre(form)))
            for name in ("ridge", "svr"):
                found[name][part].append(trial.figures(trial.method(name)))
    return _curves(found, "Share of labels", "{:.0%}".format)


def terms(study: Study) -> Finding:
    found: dict[str, dict[str, list[Floats]]] = defaultdict(lambda: defaultdict(list))
    for seed in _seeds(PAPER_SHARE):
        trial, stills = study.trial(PAPER_SHARE, seed), study.trial(PAPER_SHARE, seed, video=False)
        for name, form in trial.forms.items():
            for term, (basis, head) in TERMS.items():
                without = replace(form, basis=replace(form.basis, **basis), head=replace(form.head, **head))
                found[name][term].append(trial.figures(trial.kjre(without)))
            found[name]["all unlabelled video"].append(stills.figures(stills.kjre(form)))
    figure = Figure((7, 3.2), layout="constrained")
    axes = figure.subplots()
    for offset, (name, by_term) in zip((-0.15, 0.15), found.items(), strict=True):
        iccs = np.array(list(by_term.values()))[:, :, 0]
        changes, places = (iccs - iccs[0])[1:], np.arange(len(iccs) - 1)
        bars = axes.barh(places + offset, changes.mean(axis=1), 0.3, label=name, alpha=0.5)
        axes.plot(changes, places + offset, ".", color=bars[0].get_facecolor()[:3])
        axes.set_yticks(places, list(by_term)[1:])
    axes.axvline(0, color="black", linewidth=0.8)
    axes.set(xlabel="change in mean ICC(3,1) without it; a dot is a draw")
    axes.invert_yaxis()
    axes.legend()
    return Finding(_table(found, "Left out", str), figure)


def _seeds(part: float) -> Sequence[int]:
    """All the labels can be drawn in only one way."""
    return range(DRAWS if part < 1 else 1)


def _table(found: dict[str, dict[Any, list[Floats]]], title: str, show: Callable[[Any], str]) -> list[list[str]]:
    """A column for each series, with "ICC / MAE" in each cell."""
    table = [[title, *found]]
    for key in next(iter(found.values())):
        means = [np.mean(series[key], axis=0) for series in found.values()]
        table.append([show(key), *(f"{icc:.3f} / {mae:.3f}" for icc, _, mae in means)])
    return table


def _curves(found: dict[str, dict[float, list[Floats]]], title: str, show: Callable[[Any], str]) -> Finding:
    figure = Figure((9, 3.2), layout="constrained")
    icc_axes, mae_axes = figure.subplots(1, 2)
    for axes, at, metric in ((icc_axes, 0, "mean ICC(3,1)"), (mae_axes, 2, "mean MAE")):
        for name, series in found.items():
            axes.semilogx(list(series), [np.mean(draws, axis=0)[at] for draws in series.values()], "o-", label=name)
            axes.set_xticks(list(series), map(show, series))
        axes.set(xlabel=title, title=metric)
        axes.minorticks_off()
    icc_axes.legend()
    return Finding(_table(found, title, show), figure)
