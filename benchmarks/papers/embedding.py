"""Whether the codes sort unseen faces by intensity, or still by person."""

import numpy as np
from matplotlib.figure import Figure
from sklearn.manifold import TSNE
from sklearn.neighbors import NearestNeighbors

from benchmarks.papers.study import Finding, Study
from rtau.learn.metrics import pcc
from rtau.learn.settings import BasisSettings
from rtau.results import MAX_INTENSITY

PLOTTED = "AU12"
NEIGHBOURS = 10


def tsne(study: Study) -> Finding:
    trial = study.trial(1.0)
    output = trial.frames.names.index(PLOTTED)
    spaces = {
        "features": trial.z,
        f"codes of {PLOTTED}'s own basis": trial.basis(output, BasisSettings()).encode(trial.z),
    }
    level, person = trial.truth[:, output], np.unique(study.test.labels.subjects, return_inverse=True)[1]
    table = [["Space", "Size", "Neighbours of the same person", f"PCC of {PLOTTED} with the neighbours' mean"]]
    figure = Figure((6.4, 5.6), layout="constrained")
    panels = figure.subplots(2, len(spaces), subplot_kw={"xticks": [], "yticks": []})
    for (name, points), (upper, lower) in zip(spaces.items(), panels.T, strict=True):
        near = NearestNeighbors(n_neighbors=NEIGHBOURS).fit(points).kneighbors(return_distance=False)
        same, agreement = np.mean(person[near] == person[:, None]), pcc(level, level[near].mean(axis=1))
        table.append([name, str(points.shape[1]), f"{same:.0%}", f"{agreement:.3f}"])
        flat = TSNE(random_state=0).fit_transform(points).T
        dots = upper.scatter(*flat, c=level, s=5, vmin=0, vmax=MAX_INTENSITY, linewidths=0)
        lower.scatter(*flat, c=person % 20, s=5, cmap="tab20", linewidths=0)
        upper.set_title(name, fontsize=10)
    figure.colorbar(dots, ax=panels[0])
    panels[0, 0].set_ylabel(f"coloured by {PLOTTED}'s label")
    panels[1, 0].set_ylabel("coloured by person")
    return Finding(table, figure)
