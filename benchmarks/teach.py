"""How well and how fast `rtau teach` learns. Run: python -m benchmarks.teach DATA

Each PEDFE person teaches AU12, AU04 and AU25 as new gestures, from three rest and three peak frames, and is scored on
their other labelled frames. Teaching's settings were chosen on every second person. Those people and the London set
train the base model, which has none of the three AUs; the remaining people are reported.
"""

import argparse
import logging
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

import rtau
from rtau.assets import SAMPLE_CLIP
from rtau.datasets.labels import read_labels
from rtau.learn.metrics import pcc
from rtau.teaching.gesture import Learner
from rtau.teaching.gesture_check import check_gesture
from rtau.teaching.lesson import Lesson, Shot
from rtau.teaching.marks import lesson_at
from rtau.training.corpus import Corpus, load_corpus
from rtau.training.train import TrainingPlan, train

AUS = ("AU12", "AU04", "AU25")
KEYS, MIN_PEAK = 3, 2
CLIP_APART_S = 100  # clips are laid on one clock, too far apart to be ordered
SAMPLE_MARKS = {"rest": (10.0, 12.5, 15.0), "peak": (1.1, 1.9, 19.3)}  # of shut eyes, across the whole clip


def choose_keys(person: Corpus, levels: np.ndarray) -> dict[str, list[int]] | None:
    """The strongest frames of three clips and, for each, the calmest frame without the AU, from its clip if it can."""
    videos, total = person.labels.videos, person.labels.values.sum(axis=1)
    strongest: dict[Path, int] = {}
    for row in np.argsort(-levels, kind="stable"):
        if levels[row] >= MIN_PEAK:
            strongest.setdefault(videos[row], row)
    peaks, absent = list(strongest.values())[:KEYS], np.flatnonzero(levels == 0).tolist()
    if min(len(peaks), len(absent)) < KEYS:
        return None
    rests = []
    for peak in peaks:
        rests.append(min(absent, key=lambda row, peak=peak: (videos[row] != videos[peak], total[row])))
        absent.remove(rests[-1])
    return {"rest": rests, "peak": peaks}


def lesson_of(person: Corpus, keys: dict[str, list[int]]) -> Lesson:
    labels, shots, times = person.labels, [], {}
    marked = {labels.videos[row] for rows in keys.values() for row in rows}
    for place, clip in enumerate(clip for clip in person.clips if clip.video in marked):
        for frame, seconds, features in zip(clip.frames, clip.times + place * CLIP_APART_S, clip.features, strict=True):
            shots.append(Shot(seconds, features))
            times[clip.video, frame] = seconds
    marks = {kind: [times[labels.videos[row], labels.frames[row]] for row in rows] for kind, rows in keys.items()}
    return lesson_at(shots, marks, "the clips")


def score(corpus: Corpus, base: rtau.Model, people: list[str]) -> None:
    rows: dict[str, list[tuple[float, float, bool]]] = {au: [] for au in AUS}
    learner = Learner.of("new", base)
    for person in (corpus.of_subjects([subject]) for subject in people):
        for au in AUS:
            levels = person.labels.values[:, person.labels.names.index(au)]
            if keys := choose_keys(person, levels):
                lesson, others = lesson_of(person, keys), np.delete(np.arange(len(levels)), keys["rest"] + keys["peak"])
                read, truth = learner.scores(learner.fit(lesson), person.features[others]), levels[others]
                failed = not check_gesture(learner, lesson, np.zeros(0)).learnt
                rows[au].append((np.nan_to_num(pcc(truth, read)), np.median(read[truth == 0]), failed))
    print("Against model-labelled frames. Lessons that fail teach's own check are scored too.")
    print("      lessons  median PCC  quartiles  median reading where absent   failed")
    for name, found in {**rows, "all": [row for each in rows.values() for row in each]}.items():
        agreement, idle, failed = np.transpose(found)
        low, median, high = np.quantile(agreement, [0.25, 0.5, 0.75])
        print(
            f"{name:5} {len(found):7} {median:11.3f}  {low:.2f}-{high:.2f} {np.median(idle):28.2f} {failed.sum():8.0f}"
        )


def clock() -> None:
    rtau.Estimator().close()  # loads the kernels
    moments = []

    def stamp(*_: object) -> None:
        moments.append((time.perf_counter(), time.process_time()))

    stamp()
    rtau.teach("shut", SAMPLE_CLIP, progress=stamp, **SAMPLE_MARKS)  # the last progress comes with the last frame
    stamp()
    for label, since in (("in all", moments[0]), ("after tracking", moments[-2])):
        wall, cpu = np.subtract(moments[-1], since)
        print(f"Teaching from the 20 s clip, {label}: {wall:.2f} s, {cpu:.2f} s of CPU")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", metavar="DATA", type=Path)
    logging.getLogger("rtau").setLevel(logging.ERROR)
    corpus = load_corpus(read_labels(parser.parse_args().data / "labels.csv"))
    subjects = set(corpus.labels.subjects)
    reported = sorted((name for name in subjects if name.startswith("P")), key=lambda name: int(name[1:]))[1::2]
    others = corpus.of_subjects(subjects - set(reported))
    # A new gesture takes only the features' spread from its base model, so a quick one with one output serves.
    labels = others.labels.only([name == "AU45" for name in others.labels.names])
    score(corpus, train(replace(others, labels=labels, clips=()), TrainingPlan("ridge")), reported)
    clock()


if __name__ == "__main__":
    main()
