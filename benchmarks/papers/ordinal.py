"""OSVR's protocol on PEDFE: every method by expression, under full, weak and no supervision."""

import csv
from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from matplotlib.figure import Figure
from sklearn.decomposition import PCA

from benchmarks.papers.study import Finding, Study, mean_figures
from rtau.estimator.smoother import smooth_clip
from rtau.face.features import SHAPE_FEATURES
from rtau.learn.methods import METHODS
from rtau.learn.scaling import fit_scaler
from rtau.learn.segments import consecutive_segments, find_segments
from rtau.model.head_group import view_of
from rtau.results import MAX_INTENSITY, Floats
from rtau.training.corpus import Corpus
from rtau.training.frames import RESTING_SHARE, SEGMENT_SMOOTH_S

MIN_APEX = 5.0  # total intensity
MIN_RISE = 0.6  # of the way from the person's rest to the apex
MAX_RUN = 16  # frames; a longer run is thinned evenly
AXES = 100
SUPERVISIONS = ("full", "weak", "none")


def by_expression(study: Study) -> Finding:
    with (study.data / "pedfe" / "ratings.csv").open(encoding="utf-8", newline="") as file:
        kinds = {row["PEDFE_code"]: row["Emotion"] for row in csv.DictReader(file)}
    training, test = (_runs(corpus, kinds) for corpus in (study.training, study.test))
    expressions, found = sorted(training.keys() & test.keys()), defaultdict(list)
    for expression in expressions:
        for key, means in _compare(training[expression], test[expression]):
            found[key].append(means)
    counts = [f"{len(training[expression])} / {len(test[expression])}" for expression in expressions]
    table = [["Supervision", "Method", *expressions, "Mean PCC", "Mean ICC", "Mean MAE"]]
    for key, figures in found.items():
        icc, pcc, mae = np.mean(figures, axis=0)
        table.append(
            [*key, *(f"{each[1]:.2f} / {each[0]:.2f}" for each in figures), *map("{:.3f}".format, (pcc, icc, mae))]
        )
    table.append(["", "runs: training / test", *counts, "", "", ""])
    return Finding(table, _plot({key: np.mean(figures, axis=0) for key, figures in found.items()}))


def _runs(corpus: Corpus, kinds: dict[str, str]) -> dict[str, list[Floats]]:
    """The features of each clip's rise to its strongest labelled frame, by expression. No fitted model cuts them.

    A frame's progress is its shape, projected on the line from that person's resting shape to the apex.
    """
    labels, runs = corpus.labels, defaultdict(list)
    total = np.nansum(labels.values[:, [name != "AU45" for name in labels.names]], axis=1)
    shapes = view_of(corpus.features, "mean")[:, :SHAPE_FEATURES]
    scale, subjects, videos = fit_scaler(shapes)[1], np.array(labels.subjects), np.array(labels.videos)
    for clip in corpus.clips:
        rows = np.flatnonzero(videos == clip.video)
        if clip.video.stem not in kinds or total[rows].max(initial=0) < MIN_APEX:
            continue
        apex = rows[np.argmax(total[rows])]
        own = subjects == subjects[apex]
        rest = shapes[own & (total <= np.quantile(total[own], RESTING_SHARE))].mean(axis=0)
        before, line = clip.frames <= labels.frames[apex], (shapes[apex] - rest) / scale
        features = view_of(clip.features[before], "mean")
        progress = (features[:, :SHAPE_FEATURES] - rest) / scale @ line / (line @ line)
        progress = smooth_clip(clip.times[before], progress[:, None], np.array([SEGMENT_SMOOTH_S]))[:, 0]
        if rises := [run for run in find_segments(progress, MIN_RISE) if run[0] < run[-1]]:
            picks = np.linspace(0, len(rises[-1]) - 1, min(len(rises[-1]), MAX_RUN)).round().astype(int)
            runs[kinds[clip.video.stem]].append(features[rises[-1][picks]])
    return runs


def _compare(training: list[Floats], test: list[Floats]) -> Iterator[tuple[tuple[str, str], Floats]]:
    """Each supervision and method, with its figures averaged over the test runs."""
    frames = np.concatenate(training)
    mean, scale = fit_scaler(frames)
    pca = PCA(min(AXES, len(frames)), svd_solver="full").fit((frames - mean) / scale)
    z, *test_z = (pca.transform((part - mean) / scale) for part in (frames, *test))
    ramp, segments = np.concatenate(_ramps(training)), consecutive_segments([len(run) for run in training])
    labels = ramp, np.where((ramp == 0) | (ramp == MAX_INTENSITY), ramp, np.nan), np.full(len(ramp), np.nan)
    for supervision, y in zip(SUPERVISIONS, labels, strict=True):
        for name, method in METHODS.items():
            if supervision != "none" or not method.needs_labels:
                predictor = method.fit(z, y, segments)
                yield (supervision, name), mean_figures(_ramps(test), [predictor.predict(run) for run in test_z])


def _ramps(runs: list[Floats]) -> list[Floats]:
    """The protocol's truth: intensity rises evenly in time from rest to the apex, however strong that is."""
    return [np.linspace(0, MAX_INTENSITY, len(run)) for run in runs]


def _plot(means: dict[tuple[str, str], Floats]) -> Figure:
    figure, names = Figure((9, 3.4), layout="constrained"), list(METHODS)
    for axes, at, title in zip(figure.subplots(1, 3, sharey=True), (1, 0, 2), ("PCC", "ICC(3,1)", "MAE"), strict=True):
        for supervision, marker in zip(SUPERVISIONS, "os^", strict=True):
            run = [name for name in names if (supervision, name) in means]
            values = [means[supervision, name][at] for name in run]
            axes.plot(values, list(map(names.index, run)), marker, label=supervision, fillstyle="none")
        axes.set(title=title, yticks=range(len(names)), yticklabels=names, ylim=(len(names) - 0.5, -0.5))
        axes.grid(alpha=0.3)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside right upper", title="supervision")
    return figure
