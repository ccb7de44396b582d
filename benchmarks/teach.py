"""How well `rtau teach` learns. Run: python -m benchmarks.teach DATA WORK

WORK is the folder that `python -m models.rebuild DATA WORK` filled. Each person is read by the model of their fold,
which never saw them. Teaching's settings were chosen on the people of `DESIGN_FOLDS`; the others are reported.
"""

import argparse
import logging
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import rtau
from models.gather import SEEN
from models.rows import Rows, load_rows
from models.work import held_out, shard_files
from rtau.estimator.smoother import smooth_clip
from rtau.learn.metrics import pcc
from rtau.model.predictor import Predictor
from rtau.teaching.gesture import Learner
from rtau.teaching.lesson import Lesson, Shot, make_lesson
from rtau.teaching.marks import HOLD_S

DESIGN_FOLDS = (0, 2)
LESSONS = {"talk": ("AU25", "AU26"), "pedfe": ("AU12", "AU04", "AU25", "AU02")}
LEAST_CONTRAST = {"talk": 1, "pedfe": 2}  # between the labels of the peaks and of the rests
DRAWS = 3  # of the key frames, among those whose labels are equal
CLIP_APART_S = 100  # clips are laid on one clock, too far apart to be ordered


def frames_of(rows: Rows, query: str) -> pd.DataFrame:
    """Videos' own frames, with a `clock` that runs through them all."""
    frames = rows.table.iloc[rows.where(f"kind == {SEEN} and ({query})")]
    return frames.assign(clock=frames.time + CLIP_APART_S * pd.factorize(frames.video)[0])


def shots(rows: Rows, frames: pd.DataFrame) -> list[Shot]:
    return list(map(Shot, frames.clock, rows.features[frames.index]))


def lesson_of(rows: Rows, frames: pd.DataFrame, rest: pd.DataFrame, peak: pd.DataFrame) -> Lesson:
    marked = frames[frames.video.isin([*rest.video, *peak.video])]
    return make_lesson(shots(rows, marked), rest.clock.tolist(), peak.clock.tolist(), HOLD_S)


def agreements(rows: Rows, frames: pd.DataFrame, model: rtau.Model, source: str) -> Iterator[tuple[str, float]]:
    """One person teaches each AU as a new gesture, from their two highest and two lowest labelled frames."""
    learner = Learner.of("new", model)
    near = frames[frames.labelled.rolling(9, center=True, min_periods=1).max() > 0]  # all that the smoother weighs
    inputs = learner.inputs(rows.features[near.index])
    for au in LESSONS[source]:
        labelled = frames[frames[au].notna()]
        for draw in range(DRAWS):
            order = np.argsort(labelled[au].to_numpy() + np.random.default_rng(draw).random(len(labelled)) / 4)
            rest, others, peak = (labelled.iloc[part] for part in np.split(order, [2, -2]))
            if peak[au].min() - rest[au].max() >= LEAST_CONTRAST[source] and others[au].std() > 0:
                scores = learner.scores(learner.fit(learner.read(lesson_of(rows, frames, rest, peak))), inputs)
                smooth = pd.Series(smooth_clip(near.clock, scores[:, None], np.array([0.05]))[:, 0], near.index)
                yield au, float(np.nan_to_num(pcc(others[au].to_numpy(), smooth[others.index].to_numpy())))


def follow_labels(rows: Rows, models: dict[int, rtau.Model], source: str) -> None:
    found = [
        (au, subject, agreement)
        for fold, model in models.items()
        for subject, frames in frames_of(rows, f"fold == {fold}").groupby("subject")
        for au, agreement in agreements(rows, frames, model, source)
    ]
    for au, each in pd.DataFrame(found, columns=["au", "subject", "pcc"]).groupby("au"):
        low, median, high = each.pcc.quantile([0.25, 0.5, 0.75])
        print(f"{source:6}{au}, {each.subject.nunique()} people: median PCC {median:.2f} ({low:.2f}-{high:.2f})")


def winks(rows: Rows, models: dict[int, rtau.Model]) -> None:
    """`winkL` is the eye on the picture's left, which is the person's right."""
    photographs = rows.table.iloc[rows.where(f"kind == {SEEN} and marks.str.contains('wink')")]
    predictors = {fold: Predictor(model) for fold, model in models.items()}
    halves = []
    for row, fold in photographs.fold.items():
        predictor = predictors[max(fold, 0)]
        scores = predictor.predict(rows.features[row]).scores
        halves.append(scores[len(predictor.names) + predictor.sided.index("AU45")])
    gaps = 2 * np.where(photographs.marks.str.contains("winkL"), 1, -1) * halves
    print(f"The winking side's AU45 is higher in {np.sum(gaps > 0)} of {len(gaps)}, by {np.median(gaps):.1f} (median)")


def start(description: str | None) -> tuple[Path, Path, dict[int, rtau.Model]]:
    """DATA, WORK and the model of each fold."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", metavar="DATA", type=Path)
    parser.add_argument("work", metavar="WORK", type=Path)
    given = parser.parse_args()
    logging.getLogger("rtau").setLevel(logging.ERROR)
    print("Against model-labelled frames.")
    return given.data, given.work, held_out(given.work)


def main() -> None:
    data, work, models = start(__doc__)
    for source in LESSONS:
        rows = load_rows(data, shard_files(work, source))
        follow_labels(rows, {fold: model for fold, model in models.items() if fold not in DESIGN_FOLDS}, source)
    winks(load_rows(data, shard_files(work, "fairface")), models)


if __name__ == "__main__":
    main()
