"""Predictions for labelled frames: by a given model, or by models that each never saw the subjects that they score."""

import logging
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from rtau.datasets.labels import Labels
from rtau.errors import InputError, SettingError
from rtau.files.spreadsheets import quoted
from rtau.learn import checks
from rtau.learn.arrays import Indices
from rtau.learn.methods import find_method
from rtau.model.frozen import Model, default_model
from rtau.model.head_group import view_of
from rtau.results import MOUTH_AUS, Floats, Progress, silent
from rtau.training.caveats import check_overlap
from rtau.training.corpus import Corpus, load_corpus
from rtau.training.frames import TrainingFrames
from rtau.training.overlap import seen_subjects
from rtau.training.replay import replay, replay_scores
from rtau.training.train import TrainingPlan, fit_each_output, learnable, train

log = logging.getLogger(__name__)

ROUNDING_METHODS = ("svor", "gpor")  # they round their labels to whole levels


def scored_labels(labels: Labels) -> Labels:
    """The checking frames, if the file has any. The others were chosen for variety, and may have begun as a reading."""
    is_checking = labels.is_checking
    if is_checking.all() or not is_checking.any():
        return labels
    log.warning("scoring only the %d checking frames of %s, which were coded blind", is_checking.sum(), labels.path)
    return labels.take(is_checking)


def evaluate_model(model: Model, labels: Labels, progress: Progress = silent) -> tuple[Labels, Floats, list[str]]:
    """The labels that the model has an output for and that show a face, its predictions for them, and any caveats."""
    labels = _readable_by(model, labels)
    if not labels.subjects_named:
        log.warning("%s names no subjects, so the intervals count each video as a person", labels.path)
    caveats = check_overlap(model, labels)
    corpus = load_corpus(labels, whole=not labels.is_checking.all(), progress=progress)
    return corpus.labels, replay(model, corpus, progress=progress), caveats


def evaluate_plan(
    plan: TrainingPlan, labels: Labels, folds: int, label_share: float = 1.0, progress: Progress = silent
) -> tuple[Labels, Floats]:
    """The labels that show a face, and the predictions of `cross_predict` for them."""
    test_groups = subject_folds(labels, folds)
    labels = learnable(labels)
    draw_labels(len(labels), label_share)  # refuses too small a share before any video is read
    if plan.backbone and seen_subjects(default_model(), labels, by_name=False):
        log.warning("the learnt features were trained on some of these videos, so the folds use the plain features")
        plan = replace(plan, features="plain")
    if not find_method(plan.method).linear:
        log.warning("%s is not linear, so it can be evaluated but cannot be saved or run live", plan.method)
    corpus = load_corpus(labels, progress=progress)
    return corpus.labels, cross_predict(corpus, plan, test_groups, label_share, progress)


def subject_folds(labels: Labels, count: int) -> list[frozenset[str]]:
    """Subjects sorted by falling number of rows and then by name, and dealt round to `count` folds."""
    if not labels.subjects_named:
        raise InputError(
            f"{labels.path} names no subjects, so one person could be in both training and test folds; "
            "fill in the column subject, or import again with --subject"
        )
    row_counts = Counter(labels.subjects)
    subject_count = len(row_counts)
    if subject_count == 1:
        raise InputError(
            f"{labels.path} has only one subject, {quoted(labels.subjects[0])}, and folds are split by subject; "
            "label more people, or score a model without --folds"
        )
    if not 2 <= count <= subject_count:
        raise SettingError(
            f"folds is {count}, but {labels.path} has {subject_count} subjects; ask for 2 to {subject_count}"
        )
    order = sorted(row_counts, key=lambda subject: (-row_counts[subject], subject))
    return [frozenset(order[fold::count]) for fold in range(count)]


def draw_labels(count: int, share: float, seed: int = 0) -> Indices:
    """A random share of `count` rows. With one seed, a larger share holds every smaller one."""
    if not 0 < share <= 1:
        raise SettingError(f"the share of labels is {share}, but it must be above 0 and at most 1")
    kept = round(share * count)
    if kept < checks.MIN_LABELS:
        raise InputError(
            f"too few labels to train on: a share of {share:g} of {count} frames is {kept}, and at least "
            f"{checks.MIN_LABELS} are needed; label more frames, or use a larger share"
        )
    return np.sort(np.random.default_rng(seed).permutation(count)[:kept])


def cross_predict(
    corpus: Corpus,
    plan: TrainingPlan,
    folds: Sequence[Collection[str]],
    label_share: float = 1.0,
    progress: Progress = silent,
) -> Floats:
    """Predictions (n, outputs) for each fold's subjects after training on everyone else; NaN for those in no fold.

    Training keeps `label_share` of its labelled frames, and all of its video.
    """
    subjects = corpus.labels.subjects
    predicted = np.full(corpus.labels.values.shape, np.nan)
    for number, fold in enumerate(folds, 1):
        test_rows = [row for row, subject in enumerate(subjects) if subject in fold]
        if not test_rows:
            continue
        training = corpus.of_subjects(set(subjects) - set(fold))
        training = training.with_labels(draw_labels(len(training.labels), label_share, seed=number))
        test = corpus.with_labels(test_rows)
        fold_progress = _prefixed(progress, f"Fold {number} of {len(folds)}")
        predicted[test_rows] = fit_predict(training, test, plan, fold_progress, name=f"fold {number}")
    return predicted


def fit_predict(
    training: Corpus, test: Corpus, plan: TrainingPlan, progress: Progress = silent, name: str = "the test"
) -> Floats:
    """Train on one corpus, and predict (n, outputs) for the other's labelled frames. `name` is the test's, in messages.

    An output whose training labels do not vary is predicted to be that constant. Leaving it out would flatter a fold.
    """
    levels = _label_levels(training.labels, plan.method)
    varies = [len(output_levels) > 1 for output_levels in levels]
    _report_constant_outputs(training.labels.names, varies, name)
    constants = [output_levels[0] if len(output_levels) else 0.0 for output_levels in levels]
    predicted = np.tile(constants, (len(test.labels), 1))

    training = replace(training, labels=training.labels.with_outputs(varies))
    test = replace(test, labels=test.labels.with_outputs(varies))
    if find_method(plan.method).linear:
        model = train(training, plan, progress)
        predicted[:, varies] = replay(model, test, progress=progress)
    else:
        predicted[:, varies] = _fit_predict_without_model(training, test, plan, progress)
    return predicted


def _fit_predict_without_model(training: Corpus, test: Corpus, plan: TrainingPlan, progress: Progress) -> Floats:
    """As `fit_predict`, for a method that is not linear, which no `Model` can hold."""
    frames = TrainingFrames.of(training, plan.backbone)
    regressors = fit_each_output(frames, plan.method, progress)

    def score(features: Floats) -> Floats:
        z = (view_of(features, frames.view, plan.backbone) - frames.mean) / frames.scale
        return np.column_stack([regressor.predict(z) for regressor in regressors])

    return replay_scores(score, test)


def _label_levels(labels: Labels, method: str) -> list[Floats]:
    """The different labels of each output, as `method` sees them."""
    values = np.rint(labels.values) if method in ROUNDING_METHODS else labels.values
    return [np.unique(column[np.isfinite(column)]) for column in values.T]


def _report_constant_outputs(names: Sequence[str], varies: Sequence[bool], test_name: str) -> None:
    """Warn of the outputs whose training labels do not vary, or refuse to go on if none does."""
    constant = [name for name, name_varies in zip(names, varies, strict=True) if not name_varies]
    cause = f"the training labels for {test_name} are constant or too few for {', '.join(constant)}"
    if not any(varies):
        raise InputError(f"{cause}; label more frames or people, or use a larger share")
    if constant:
        log.warning("%s; predicting a constant there", cause)


def _prefixed(progress: Progress, prefix: str) -> Progress:
    return lambda stage, done, total: progress(f"{prefix}: {stage}", done, total)


def _readable_by(model: Model, labels: Labels) -> Labels:
    """The labels without the outputs that the model lacks, and without the rows that this leaves empty."""
    outputs = (*model.names, *MOUTH_AUS)
    unreadable = [name for name in labels.names if name not in outputs]
    if not unreadable:
        return labels
    cause = f"{labels.path} labels {', '.join(unreadable)}, which the model does not read"
    if len(unreadable) == len(labels.names):
        raise InputError(f"{cause}; give a --model that does, or train on these labels with --folds")
    log.warning("%s; scoring the rest", cause)
    return labels.with_outputs([name in outputs for name in labels.names]).without_blank_rows()
