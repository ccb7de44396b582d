"""OSVR's protocol on PEDFE: every method by expression, under full, weak and no supervision.

Its unit is a *run*: the features (frames, features) of one clip's rise from the neutral to the apex.
"""

import csv
from collections import defaultdict
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from sklearn.decomposition import PCA

from benchmarks.papers.results import Accuracy, ExperimentResult, accuracy_of, mean_accuracy
from benchmarks.papers.split import SubjectSplit
from rtau.estimator.smoother import smooth_clip
from rtau.face.features import SHAPE_FEATURES
from rtau.learn.methods import METHODS
from rtau.learn.scaling import fit_scaler
from rtau.learn.segments import consecutive_segments, find_segments
from rtau.model.head_group import view_of
from rtau.results import MAX_INTENSITY, Floats
from rtau.training.corpus import Clip, Corpus
from rtau.training.frames import RESTING_SHARE, SEGMENT_SMOOTH_S

MIN_APEX_INTENSITY = 5.0  # the total of all AUs but the blink
MIN_RISE_SHARE = 0.6  # of the way from the person's neutral to the apex
MAX_RUN_FRAMES = 16  # a longer run is thinned evenly
PRINCIPAL_AXES = 100
SUPERVISION_MARKERS = {"full": "o", "weak": "s", "none": "^"}

Variant = tuple[str, str]  # a supervision, and the name of a method


def compare_methods_by_expression(split: SubjectSplit) -> ExperimentResult:
    """Fit every method under every supervision to each expression that has both training and test runs."""
    expression_of_clip = _read_expressions(split.data / "pedfe" / "ratings.csv")
    training_runs = _runs_by_expression(split.training, expression_of_clip)
    test_runs = _runs_by_expression(split.test, expression_of_clip)
    expressions = sorted(training_runs.keys() & test_runs.keys())

    accuracies = defaultdict(list)  # for each variant, one for each expression
    for expression in expressions:
        for variant, accuracy in _compare_methods(training_runs[expression], test_runs[expression]).items():
            accuracies[variant].append(accuracy)
    means = {variant: mean_accuracy(by_expression) for variant, by_expression in accuracies.items()}

    table = [["Supervision", "Method", *expressions, "Mean PCC", "Mean ICC", "Mean MAE"]]
    for variant, mean in means.items():
        cells = [f"{accuracy.pcc:.2f} / {accuracy.icc:.2f}" for accuracy in accuracies[variant]]
        table.append([*variant, *cells, f"{mean.pcc:.3f}", f"{mean.icc:.3f}", f"{mean.mae:.3f}"])
    run_counts = [f"{len(training_runs[expression])} / {len(test_runs[expression])}" for expression in expressions]
    table.append(["", "runs: training / test", *run_counts, "", "", ""])
    return ExperimentResult(table, _plot(means))


def _read_expressions(ratings: Path) -> dict[str, str]:
    """PEDFE's name for each clip's expression, by the stem of its file."""
    with ratings.open(encoding="utf-8", newline="") as file:
        return {row["PEDFE_code"]: row["Emotion"] for row in csv.DictReader(file)}


def _runs_by_expression(corpus: Corpus, expression_of_clip: dict[str, str]) -> dict[str, list[Floats]]:
    """Each clip's rise to its strongest labelled frame, if it has one. No fitted model cuts them."""
    labels = corpus.labels
    subjects = np.array(labels.subjects)
    videos = np.array(labels.videos)
    is_not_blink = [name != "AU45" for name in labels.names]
    total_intensity = np.nansum(labels.values[:, is_not_blink], axis=1)
    shapes = view_of(corpus.features, "mean")[:, :SHAPE_FEATURES]
    _, shape_scale = fit_scaler(shapes)

    runs = defaultdict(list)
    for clip in corpus.clips:
        clip_rows = np.flatnonzero(videos == clip.video)
        has_strong_apex = total_intensity[clip_rows].max(initial=0) >= MIN_APEX_INTENSITY
        if clip.video.stem not in expression_of_clip or not has_strong_apex:
            continue
        apex_row = clip_rows[np.argmax(total_intensity[clip_rows])]
        is_same_person = subjects == subjects[apex_row]
        neutral = _neutral_shape(shapes[is_same_person], total_intensity[is_same_person])
        run = _cut_run(clip, labels.frames[apex_row], neutral=neutral, apex=shapes[apex_row], scale=shape_scale)
        if run is not None:
            runs[expression_of_clip[clip.video.stem]].append(run)
    return runs


def _neutral_shape(shapes: Floats, total_intensity: Floats) -> Floats:
    """The mean of one person's calmest labelled frames."""
    is_resting = total_intensity <= np.quantile(total_intensity, RESTING_SHARE)
    return shapes[is_resting].mean(axis=0)


def _cut_run(clip: Clip, apex_frame: int, *, neutral: Floats, apex: Floats, scale: Floats) -> Floats | None:
    """The clip's last rise before its apex, or None. `neutral`, `apex` and `scale` are (SHAPE_FEATURES,).

    A frame's progress is its scaled shape, projected on the line from the neutral, 0, to the apex, 1.
    """
    up_to_apex = clip.frames <= apex_frame
    features = view_of(clip.features[up_to_apex], "mean")
    from_neutral = (features[:, :SHAPE_FEATURES] - neutral) / scale
    line = (apex - neutral) / scale
    progress = from_neutral @ line / (line @ line)
    smoothed = smooth_clip(clip.times[up_to_apex], progress[:, None], np.array([SEGMENT_SMOOTH_S]))[:, 0]

    # A fall is a segment too, with its frames in reverse.
    rises = [segment for segment in find_segments(smoothed, MIN_RISE_SHARE) if segment[0] < segment[-1]]
    if not rises:
        return None
    rise = rises[-1]
    kept = np.linspace(0, len(rise) - 1, min(len(rise), MAX_RUN_FRAMES)).round().astype(int)
    return features[rise[kept]]


def _compare_methods(training_runs: list[Floats], test_runs: list[Floats]) -> dict[Variant, Accuracy]:
    """Each variant's accuracy on one expression, averaged over the test runs."""
    training_z, test_zs = _on_principal_axes(np.concatenate(training_runs), test_runs)
    segments = consecutive_segments([len(run) for run in training_runs])
    test_truths = [_truth(run) for run in test_runs]
    accuracies = {}
    for supervision, labels in _labels_by_supervision(training_runs).items():
        for name, method in METHODS.items():
            if supervision == "none" and method.needs_labels:
                continue
            regressor = method.fit(training_z, labels, segments)
            accuracies[supervision, name] = accuracy_of(test_truths, [regressor.predict(z) for z in test_zs])
    return accuracies


def _on_principal_axes(training_frames: Floats, test_runs: list[Floats]) -> tuple[Floats, list[Floats]]:
    """Both, scaled and projected as suits the training frames."""
    mean, scale = fit_scaler(training_frames)
    pca = PCA(min(PRINCIPAL_AXES, len(training_frames)), svd_solver="full")
    pca.fit((training_frames - mean) / scale)

    def project(frames: Floats) -> Floats:
        return pca.transform((frames - mean) / scale)

    return project(training_frames), [project(run) for run in test_runs]


def _truth(run: Floats) -> Floats:
    """The protocol's truth: intensity rises evenly in time from the neutral to the apex, however strong that is."""
    return np.linspace(0, MAX_INTENSITY, len(run))


def _labels_by_supervision(runs: list[Floats]) -> dict[str, Floats]:
    """The labels of the runs' frames, end to end. A frame without one has NaN."""
    truth = np.concatenate([_truth(run) for run in runs])
    is_first_or_last = (truth == 0) | (truth == MAX_INTENSITY)
    return {"full": truth, "weak": np.where(is_first_or_last, truth, np.nan), "none": np.full(len(truth), np.nan)}


def _plot(means: dict[Variant, Accuracy]) -> Figure:
    """A panel for each metric, with a row for each method and a marker for each supervision."""
    titles = {"pcc": "PCC", "icc": "ICC(3,1)", "mae": "MAE"}
    methods = list(METHODS)
    figure = Figure((9, 3.4), layout="constrained")
    panels = figure.subplots(1, len(titles), sharey=True)
    for axes, (metric, title) in zip(panels, titles.items(), strict=True):
        for supervision, marker in SUPERVISION_MARKERS.items():
            fitted = [method for method in methods if (supervision, method) in means]
            values = [getattr(means[supervision, method], metric) for method in fitted]
            rows = [methods.index(method) for method in fitted]
            axes.plot(values, rows, marker, label=supervision, fillstyle="none")
        axes.set(title=title, yticks=range(len(methods)), yticklabels=methods, ylim=(len(methods) - 0.5, -0.5))
        axes.grid(alpha=0.3)
    handles, names = panels[0].get_legend_handles_labels()
    figure.legend(handles, names, loc="outside right upper", title="supervision")
    return figure
