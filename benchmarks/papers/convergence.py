"""How fast KJRE's ADMM settles, and how far it moves the basis."""

from dataclasses import replace
from itertools import product

import numpy as np
from matplotlib.figure import Figure

from benchmarks.papers.results import ExperimentResult
from benchmarks.papers.split import PAPER_SHARE, PLOTTED_AU, Draw, SubjectSplit
from rtau.learn.basis import BasisFit
from rtau.learn.settings import BasisSettings
from rtau.results import Floats
from rtau.training.train import SHARED_BASIS

SWEEPS = 50  # the cap in the authors' demo; above rtau's own, so that a stop is the rule's doing
STARTS = ("principal axes", "random")
SOLVERS = ("exact", "gradient")
LINE_STYLES = {"exact": "-", "gradient": "--"}
ONLY_PCA = BasisSettings(label=0, sparsity=0, code_smooth=0, max_sweeps=1)  # leaves the basis at the principal axes


def compare_starts_and_solvers(split: SubjectSplit) -> ExperimentResult:
    """The sweeps until the ADMM stops, and where it is for one AU when it is made to run all `SWEEPS`."""
    draw = split.draw(PAPER_SHARE)
    plotted_output = draw.training.names.index(PLOTTED_AU)
    principal_axes = draw.fit_basis(plotted_output, ONLY_PCA).basis

    table = [["Start", "Solver", "Sweeps, shared", "Sweeps, per AU", f"{PLOTTED_AU}: objective", "PCA overlap"]]
    full_fits = {}
    for start, solver in product(STARTS, SOLVERS):
        shared = replace(SHARED_BASIS, solver=solver, max_sweeps=SWEEPS)
        per_au = BasisSettings(solver=solver, max_sweeps=SWEEPS)
        shared_sweeps = _fit(draw, None, shared, start).sweeps
        per_au_sweeps = [_fit(draw, output, per_au, start).sweeps for output in draw.outputs]
        full_fit = _fit(draw, plotted_output, replace(per_au, min_sweeps=SWEEPS), start)
        full_fits[start, solver] = full_fit
        table.append(
            [
                start,
                solver,
                str(shared_sweeps),
                f"{min(per_au_sweeps)}-{max(per_au_sweeps)}",
                f"{full_fit.history[-1].objective:.1f}",
                f"{_share_spanned(principal_axes, full_fit.basis):.3f}",
            ]
        )
    return ExperimentResult(table, _plot(full_fits))


def _fit(draw: Draw, output: int | None, settings: BasisSettings, start: str) -> BasisFit:
    if start == "random":
        return draw.fit_basis(output, settings, _random_start(settings.size, feature_count=draw.test_z.shape[1]))
    return draw.fit_basis(output, settings)


def _random_start(size: int, feature_count: int) -> BasisFit:
    rng = np.random.default_rng(0)
    basis = rng.normal(size=(size, feature_count))
    basis /= np.linalg.norm(basis, axis=1, keepdims=True)
    return BasisFit(basis=basis, encoder=np.linalg.pinv(basis.T), w=rng.normal(size=size), b=0.0)


def _share_spanned(principal_axes: Floats, basis: Floats) -> float:
    """How much of the principal axes lies in the span of the basis, from 0 to 1. Both are (K, features)."""
    orthonormal, _ = np.linalg.qr(basis.T)
    return np.square(principal_axes @ orthonormal).sum() / len(principal_axes)


def _plot(fits: dict[tuple[str, str], BasisFit]) -> Figure:
    """The objective and the residual after each sweep. `fits` is by start and solver."""
    figure = Figure((9, 3.2), layout="constrained")
    objective_axes, residual_axes = figure.subplots(1, 2)
    sweep_numbers = np.arange(SWEEPS) + 1
    for (start, solver), fit in fits.items():
        objectives = [sweep.objective for sweep in fit.history]
        residuals = [sweep.residual for sweep in fit.history]
        objective_axes.plot(sweep_numbers, objectives, LINE_STYLES[solver], label=f"{start}, {solver}")
        residual_axes.semilogy(sweep_numbers, residuals, LINE_STYLES[solver])
    objective_axes.set(xlabel="sweep", title=f"Objective ({PLOTTED_AU})")
    objective_axes.legend()
    residual_axes.set(xlabel="sweep", title="‖Φ − C‖ / ‖Φ‖")
    return figure
