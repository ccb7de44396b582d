"""What calibration and the refit do for people whom the model has not seen: python -m benchmarks.people DATA

Five folds by subject, against model-labelled frames. Settings were chosen on the first three folds.
"""

import argparse
import logging
from collections import defaultdict
from pathlib import Path

import numpy as np

from benchmarks.common import against
from rtau import Model, Profile
from rtau.datasets.labels import read_labels
from rtau.estimator.quality import doubt_measures, judge
from rtau.estimator.refitter import Refitter
from rtau.model.predictor import Predictor
from rtau.training.corpus import Corpus, load_corpus
from rtau.training.evaluate import draw_labels, subject_folds
from rtau.training.replay import replay
from rtau.training.scores import scores
from rtau.training.train import TrainingPlan, train

FOLDS, DESIGN_FOLDS = 5, 3
REST_FRAMES = 3  # on each side of the calmest labelled frame
FEW_LABELS = 60


def calibrated(model: Model, person: Corpus) -> np.ndarray:
    """Predictions after calibrating on resting frames of one clip; NaN for that clip."""
    labels = person.labels
    calmest = int(np.argmin(labels.values.sum(axis=1)))
    clip = next(clip for clip in person.clips if clip.video == labels.videos[calmest])
    profile = Profile(clip.features[np.abs(clip.frames - labels.frames[calmest]) <= REST_FRAMES])
    predicted = replay(model, person, {labels.subjects[0]: profile})
    predicted[[video == clip.video for video in labels.videos]] = np.nan
    return predicted


def refitted(model: Model, person: Corpus, tally: list[int]) -> np.ndarray:
    """Predictions after the refit has watched all of the person's clips. Adds to the accepted and rejected counts."""
    refitter = Refitter(model, wait=True)
    for number, clip in enumerate(person.clips):
        for time, features in zip(clip.times, clip.features, strict=True):
            refitter.offer(0, 1000 * number + time, features)
    refitter.finish()
    refitter.close()
    tally[:] = tally[0] + refitter.accepted, tally[1] + refitter.rejected
    return replay(refitter.predictor.model if refitter.predictor else model, person)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    logging.disable(logging.WARNING)
    corpus = load_corpus(read_labels(parser.parse_args().data / "labels.csv"), alter=True)
    labels, subjects = corpus.labels, np.array(corpus.labels.subjects)
    predicted = defaultdict(lambda: np.full(labels.values.shape, np.nan))
    tallies, trusted, unseen = defaultdict(lambda: [0, 0]), [], np.zeros(len(labels), bool)
    for number, fold in enumerate(subject_folds(labels, FOLDS)):
        training = corpus.of_subjects(set(labels.subjects) - fold)
        models = {"all labels": train(training, TrainingPlan())}
        if number >= DESIGN_FOLDS:
            unseen |= np.isin(subjects, list(fold))
            few = draw_labels(len(training.labels), FEW_LABELS / len(training.labels), number)
            models[f"{FEW_LABELS} labels"] = train(training.with_labels(few), TrainingPlan())
        gauge = Predictor(models["all labels"])
        for subject in sorted(fold):
            person, rows = corpus.of_subjects({subject}), subjects == subject
            if subject.startswith("L"):
                for clip in person.clips:
                    trusted.append(
                        not judge(doubt_measures(clip.conditions[0], gauge.predict(clip.features[0]).residual))[1]
                    )
                predicted["london"][rows] = replay(models["all labels"], person)
                continue
            predicted["calibrated"][rows] = calibrated(models["all labels"], person)
            for name, model in models.items():
                predicted[name][rows] = replay(model, person)
                if number >= DESIGN_FOLDS:
                    predicted[f"{name}, refitted"][rows] = refitted(model, person, tallies[name])

    def compare(title: str, before: str, after: str, rows: np.ndarray) -> tuple[dict, dict]:
        old, new = (scores(labels.take(rows), predicted[name][rows]) for name in (before, after))
        changes = (f"{key.upper()} {old['mean'][key]:.3f} -> {new['mean'][key]:.3f}" for key in ("icc", "mae"))
        print(f"{title} ({new['subjects']} people): {', '.join(changes)}")
        return old["mean"], new["mean"]

    other_clips = np.isfinite(predicted["calibrated"][:, 0])
    for title, rows in (("all folds", other_clips), ("the last two folds", other_clips & unseen)):
        old, new = compare(f"Calibration, {title}", "all labels", "calibrated", rows)
        against("  share of the MAE that is cut", 1 - new["mae"] / old["mae"], 0.1, True)
        against("  change of ICC", new["icc"] - old["icc"], 0, True)
    for name, (accepted, rejected) in tallies.items():
        title = f"Refit, {name}, {accepted} of {accepted + rejected} accepted"
        compare(title, name, f"{name}, refitted", unseen & np.char.startswith(subjects, "P"))
    resting = np.array([video.stem.endswith("_neutral") for video in labels.videos])
    for row, output in np.argwhere(resting[:, None] & (predicted["london"] > 1)):
        reading, label = predicted["london"][row, output], labels.values[row, output]
        print(f"Resting {subjects[row]} reads {labels.names[output]} {reading:.2f}, and is labelled {label:g}")
    against("London photographs that are not doubtful, out of fold", np.mean(trusted), 0.95, True)


if __name__ == "__main__":
    main()
