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
from rtau.training.corpus import Corpus, load_corpus
from rtau.training.frames import Frames
from rtau.training.overlap import seen_subjects
from rtau.training.replay import replay, replay_scores
from rtau.training.train import TrainingPlan, learnable, train

log = logging.getLogger(__name__)

WHOLE_LEVELS = ("svor", "gpor")  # the methods that round their labels


def evaluate_model(model: Model, labels: Labels, progress: Progress = silent) -> tuple[Labels, Floats]:
    """The labels that the model has an output for and that show a face, and its predictions for them."""
    names = (*model.names, *MOUTH_AUS)
    if missing := [name for name in labels.names if name not in names]:
        lacking = f"{labels.path} labels {', '.join(missing)}, which the model does not read"
        if len(missing) == len(labels.names):
            raise InputError(f"{lacking}; give a --model that does, or train on these labels with --folds")
        log.warning("%s; scoring the rest", lacking)
        labels = labels.only([name in names for name in labels.names])
        labels = labels.take(np.isfinite(labels.values).any(axis=1))
    if not labels.subjects_named:
        log.warning("%s names no subjects, so the intervals count each video as a person", labels.path)
    _warn_of_training_subjects(model, labels)
    corpus = load_corpus(labels, progress=progress)
    return corpus.labels, replay(model, corpus, progress=progress)


def evaluate_plan(
    plan: TrainingPlan, labels: Labels, folds: int, label_share: float = 1.0, progress: Progress = silent
) -> tuple[Labels, Floats]:
    """The labels that show a face, and the predictions of `cross_predict` for them."""
    groups = subject_folds(labels, folds)
    labels = learnable(labels)
    draw_labels(len(labels), label_share)  # refuses too small a share before any video is read
    if plan.backbone and seen_subjects(default_model(), labels, by_name=False):
        log.warning("the learnt features were trained on some of these videos, so the folds use the plain features")
        plan = replace(plan, features="plain")
    if not find_method(plan.method).linear:
        log.warning("%s is not linear, so it can be evaluated but cannot be saved or run live", plan.method)
    corpus = load_corpus(labels, progress=progress)
    return corpus.labels, cross_predict(corpus, plan, groups, label_share, progress)


def subject_folds(labels: Labels, count: int) -> list[frozenset[str]]:
    """Subjects sorted by falling number of rows and then by name, and dealt round to `count` folds."""
    if not labels.subjects_named:
        raise InputError(
            f"{labels.path} names no subjects, so one person could be in both training and test folds; "
            "fill in the column subject, or import again with --subject"
        )
    rows = Counter(labels.subjects)
    if len(rows) == 1:
        raise InputError(
            f"{labels.path} has only one subject, {quoted(labels.subjects[0])}, and folds are split by subject; "
            "label more people, or score a model without --folds"
        )
    if not 2 <= count <= len(rows):
        raise SettingError(f"folds is {count}, but {labels.path} has {len(rows)} subjects; ask for 2 to {len(rows)}")
    order = sorted(rows, key=lambda subject: (-rows[subject], subject))
    return [frozenset(order[fold::count]) for fold in range(count)]


def draw_labels(count: int, share: float, seed: int = 0) -> Indices:
    """A random share of `count` rows. With one seed, a larger share holds every smaller one."""
    if not 0 < share <= 1:
        raise SettingError(f"the share of labels is {share}, but it must be above 0 and at most 1")
    if (kept := round(share * count)) < checks.MIN_LABELS:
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

        def show(stage: str, done: int, total: int | None, number: int = number) -> None:
            progress(f"Fold {number} of {len(folds)}: {stage}", done, total)

        if rows := [row for row, subject in enumerate(subjects) if subject in fold]:
            training = corpus.of_subjects(set(subjects) - set(fold))
            training = training.with_labels(draw_labels(len(training.labels), label_share, number))
            predicted[rows] = fit_predict(training, corpus.with_labels(rows), plan, show, f"fold {number}")
    return predicted


def fit_predict(
    training: Corpus, test: Corpus, plan: TrainingPlan, progress: Progress = silent, name: str = "the test"
) -> Floats:
    """Train on one corpus and predict the other's labelled frames. `name` names the test in a message.

    An output whose training labels do not vary is predicted to be that constant. Leaving it out would flatter a fold.
    """
    labels = training.labels
    values = np.rint(labels.values) if plan.method in WHOLE_LEVELS else labels.values
    levels = [np.unique(column[np.isfinite(column)]) for column in values.T]
    varied = [len(each) > 1 for each in levels]
    constant = [label for label, varies in zip(labels.names, varied, strict=True) if not varies]
    cause = f"the training labels for {name} are constant or too few for {', '.join(constant)}"
    if not any(varied):
        raise InputError(f"{cause}; label more frames or people, or use a larger share")
    if constant:
        log.warning("%s; predicting a constant there", cause)
    predicted = np.tile([each[0] if len(each) else 0.0 for each in levels], (len(test.labels), 1))
    training, test = (replace(corpus, labels=corpus.labels.only(varied)) for corpus in (training, test))
    if find_method(plan.method).linear:
        predicted[:, varied] = replay(train(training, plan, progress), test, progress=progress)
    else:
        predicted[:, varied] = _fit_predict_offline(training, test, plan, progress)
    return predicted


def _fit_predict_offline(training: Corpus, test: Corpus, plan: TrainingPlan, progress: Progress) -> Floats:
    frames, method, fitted = Frames.of(training, plan.backbone), find_method(plan.method), []
    for output, label in enumerate(frames.names):
        progress(f"Fitting {plan.method}", output, len(frames.names))
        segments = frames.segments(output) if method.uses_segments else ()
        fitted.append(method.fit(frames.z, frames.labels[:, output], segments, label))

    def score(features: Floats) -> Floats:
        z = (view_of(features, frames.view, plan.backbone) - frames.mean) / frames.scale
        return np.column_stack([predictor.predict(z) for predictor in fitted])

    return replay_scores(score, test)


def _warn_of_training_subjects(model: Model, labels: Labels) -> None:
    if seen := sorted(seen_subjects(model, labels)):
        log.warning(
            "the model was trained on %d of these %d subjects, going by their names or videos (%s), so its scores here "
            "are too good; score other people, or use --folds",
            len(seen),
            len(set(labels.subjects)),
            ", ".join([*map(quoted, seen[:3]), "..."][: len(seen)]),
        )
