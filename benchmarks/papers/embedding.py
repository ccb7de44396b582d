"""Whether the codes sort unseen faces by intensity, or still by person."""

import numpy as np
from matplotlib.figure import Figure
from sklearn.manifold import TSNE
from sklearn.neighbors import NearestNeighbors

from benchmarks.papers.results import ExperimentResult, Table
from benchmarks.papers.split import PLOTTED_AU, SubjectSplit
from rtau.learn.arrays import Indices
from rtau.learn.metrics import pcc
from rtau.learn.settings import BasisSettings
from rtau.results import MAX_INTENSITY, Floats

NEIGHBOURS = 10
PERSON_COLOURS = 20  # in Matplotlib's "tab20"


def compare_features_and_codes(split: SubjectSplit) -> ExperimentResult:
    """The test frames' neighbours and t-SNE, in the features and in the codes of one AU's basis."""
    draw = split.draw(label_share=1.0)
    output = draw.training.names.index(PLOTTED_AU)
    basis = draw.fit_basis(output, BasisSettings())
    spaces = {"features": draw.test_z, f"codes of {PLOTTED_AU}'s own basis": basis.encode(draw.test_z)}
    intensities = draw.test_labels[:, output]
    _, people = np.unique(split.test.labels.subjects, return_inverse=True)
    return ExperimentResult(_neighbour_table(spaces, intensities, people), _plot(spaces, intensities, people))


def _neighbour_table(spaces: dict[str, Floats], intensities: Floats, people: Indices) -> Table:
    """What each frame has in common with its nearest neighbours. A space is (frames, dimensions)."""
    table = [["Space", "Size", "Neighbours of the same person", f"PCC of {PLOTTED_AU} with the neighbours' mean"]]
    for name, points in spaces.items():
        neighbours = NearestNeighbors(n_neighbors=NEIGHBOURS).fit(points).kneighbors(return_distance=False)
        same_person_share = np.mean(people[neighbours] == people[:, None])
        correlation = pcc(intensities, intensities[neighbours].mean(axis=1))
        table.append([name, str(points.shape[1]), f"{same_person_share:.0%}", f"{correlation:.3f}"])
    return table


def _plot(spaces: dict[str, Floats], intensities: Floats, people: Indices) -> Figure:
    """A column for each space, coloured by intensity above and by person below."""
    figure = Figure((6.4, 5.6), layout="constrained")
    upper_row, lower_row = figure.subplots(2, len(spaces), subplot_kw={"xticks": [], "yticks": []})
    for (name, points), upper, lower in zip(spaces.items(), upper_row, lower_row, strict=True):
        x, y = TSNE(random_state=0).fit_transform(points).T
        dots = upper.scatter(x, y, c=intensities, s=5, vmin=0, vmax=MAX_INTENSITY, linewidths=0)
        lower.scatter(x, y, c=people % PERSON_COLOURS, s=5, cmap="tab20", linewidths=0)
        upper.set_title(name, fontsize=10)
    figure.colorbar(dots, ax=upper_row)
    upper_row[0].set_ylabel(f"coloured by {PLOTTED_AU}'s label")
    lower_row[0].set_ylabel("coloured by person")
    return figure
