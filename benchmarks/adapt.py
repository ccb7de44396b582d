"""What `rtau adapt` gains for people whom the model has not seen: python -m benchmarks.adapt DATA WORK

WORK is the folder that `python -m models.rebuild DATA WORK` has filled. Each fold's people make one study, which is
read by the model that never saw them. The frames are model-labelled, and only labelled ones can be chosen.
"""

import argparse
import logging
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from models.freeze import corpus_of
from models.gather import SEEN
from models.work import Work
from rtau import Model
from rtau.adaptation.warm_start import WarmStart
from rtau.learn.choice import most_informative
from rtau.learn.metrics import icc
from rtau.learn.warm_start import whitened
from rtau.model.head_group import view_of
from rtau.results import AUS, MAX_INTENSITY
from rtau.training.adapt import fit_adaptation
from rtau.training.corpus import Clip, Corpus
from rtau.training.scores import aligned
from rtau.training.train import TrainingPlan, fit_head_groups, training_frames
from rtau.video.picking import AROUND_S

WRONG_SHARE = 0.1
FEW_PEOPLE = 4
# The certified coder of the Warsaw Set leaves the first AU out beside the second, as LABELLING.md tells.
CODER_OMISSIONS = (("AU04", "AU09"), ("AU10", "AU09"), ("AU15", "AU17"))
CODER_GAINS = (0.55, 1.6)  # so that the default model agrees with the made-up coder about as well as with that one


@dataclass(frozen=True)
class Split:
    """One study: the frames that may be labelled, in a random order, and the frames that are scored."""

    model: Model
    pool: Corpus
    test: Corpus


def by_halves(corpus: Corpus, keys: np.ndarray, pool_share: float, rng: np.random.Generator) -> tuple[Corpus, Corpus]:
    """The pool and the test, which share no key."""
    distinct = rng.permutation(np.unique(keys))
    is_pool = np.isin(keys, distinct[: round(pool_share * len(distinct))])
    return corpus.with_labels(rng.permutation(np.flatnonzero(is_pool))), corpus.with_labels(~is_pool)


def other_clips(corpus: Corpus, rng: np.random.Generator) -> tuple[Corpus, Corpus]:
    return by_halves(corpus, np.array(list(map(str, corpus.labels.videos))), 1 / 2, rng)


def other_clips_of_few(corpus: Corpus, rng: np.random.Generator) -> tuple[Corpus, Corpus]:
    return other_clips(corpus.of_subjects(set(rng.permutation(np.unique(corpus.labels.subjects))[:FEW_PEOPLE])), rng)


def other_frames(corpus: Corpus, rng: np.random.Generator) -> tuple[Corpus, Corpus]:
    """Each talker has one clip."""
    return by_halves(corpus, np.arange(len(corpus.labels)), 2 / 3, rng)


def other_people(corpus: Corpus, rng: np.random.Generator) -> tuple[Corpus, Corpus]:
    return by_halves(corpus, np.array(corpus.labels.subjects), 2 / 3, rng)


def with_habits(corpus: Corpus, seed: int) -> Corpus:
    """As a made-up coder would label it: in whole levels, with a scale of their own for each AU, and omissions."""
    values = corpus.labels.values.copy()
    for omitted, beside in CODER_OMISSIONS:
        values[corpus.labels.values[:, AUS.index(beside)] >= 1.5, AUS.index(omitted)] = 0
    values *= np.random.default_rng(seed).uniform(*CODER_GAINS, len(AUS))
    return replace(corpus, labels=replace(corpus.labels, values=values.round().clip(0, MAX_INTENSITY)))


def with_mistakes(corpus: Corpus, rng: np.random.Generator) -> Corpus:
    values = corpus.labels.values.copy()
    is_wrong = rng.random(values.shape) < WRONG_SHARE
    values[is_wrong] = (values[is_wrong].round() + rng.integers(1, 6, is_wrong.sum())) % 6
    return replace(corpus, labels=replace(corpus.labels, values=values))


def as_adapt_reads(corpus: Corpus) -> Corpus:
    """With only the video that lies around its labelled frames."""
    clips = []
    for clip in corpus.clips:
        labelled = corpus.labels.frames[[video == clip.video for video in corpus.labels.videos]]
        if len(labelled):
            gaps_s = np.abs(clip.times[:, None] - clip.times[np.isin(clip.frames, labelled)])
            clips.append(part_of(clip, gaps_s.min(axis=1) <= AROUND_S))
    return replace(corpus, clips=tuple(clips))


def part_of(clip: Clip, rows: np.ndarray) -> Clip:
    names = ("frames", "times", "changed", "features", "conditions")
    return replace(clip, **{name: getattr(clip, name)[rows] for name in names})


def first(pool: Corpus, count: int) -> Corpus:
    return as_adapt_reads(pool.with_labels(np.arange(min(count, len(pool.labels)))))


def chosen(split: Split, count: int) -> Corpus:
    """The frames that `rtau review` would choose."""
    [trained] = split.model.head_groups
    features = split.pool.features.astype(np.float32)
    codes = trained.scaled(features, split.model.backbone) @ whitened(trained.encoder, np.asarray(trained.anchor)).T
    scores = WarmStart(split.model, features, []).scores[:, : len(AUS)]
    return as_adapt_reads(split.pool.with_labels(most_informative(codes, scores, count)))


def trained_anew(split: Split, count: int) -> Model:
    """`rtau train`, on this fold's learnt features. An AU that the labels never show stays as it was."""
    corpus = first(split.pool, count)
    corpus = replace(corpus, labels=corpus.labels.with_outputs(list(np.nanstd(corpus.labels.values, axis=0) > 0)))
    [fitted] = fit_head_groups(training_frames(corpus, split.model.backbone), TrainingPlan())
    return replace(split.model, head_groups=(*split.model.head_groups, fitted.head_group))


def variants(split: Split, rng: np.random.Generator) -> Iterator[tuple[str, Model]]:
    model = split.model
    random = first(split.pool, 100)
    yield "Default model", model
    yield "rtau train, 100 random frames", trained_anew(split, 100)
    yield "100 random frames, on the trained basis", fit_adaptation(model, random, moves_basis=False).model
    yield "+ the ADMM", fit_adaptation(model, replace(random, clips=())).model
    yield "+ the unlabelled video", fit_adaptation(model, random).model
    yield "+ chosen frames", fit_adaptation(model, chosen(split, 100)).model
    for count in (10, 30, 100):
        spoilt = with_mistakes(first(split.pool, count), rng)
        yield f"{count} random frames, a tenth wrong", fit_adaptation(model, spoilt).model


def read(model: Model, corpus: Corpus) -> np.ndarray:
    """(frames, AUs) each labelled frame on its own, without smoothing."""
    units = view_of(corpus.features, "layer", model.backbone)
    scores = {}
    for group in model.head_groups:
        slopes, offsets = group.folded()
        scores |= dict(zip(group.names, (units @ slopes.T + offsets).T, strict=True))
    return np.column_stack([scores[name] for name in AUS]).clip(0, MAX_INTENSITY)


def mean_iccs(splits: list[Split], rng: np.random.Generator) -> dict[str, float]:
    """By variant, over the folds' test frames together."""
    readings = defaultdict(list)
    for split in splits:
        for name, model in variants(split, rng):
            readings[name].append(read(model, split.test))
    labels = np.vstack([split.test.labels.values for split in splits])
    shown = np.flatnonzero(np.nanstd(labels, axis=0) > 0)
    pooled = {name: np.vstack(parts) for name, parts in readings.items()}
    return {name: np.mean([icc(labels[:, au], found[:, au]) for au in shown]) for name, found in pooled.items()}


CASES: dict[str, tuple[str, Callable, bool]] = {  # the data set, how it is split, and whether the coder has habits
    "PEDFE, 11 people": ("pedfe", other_clips, False),
    "PEDFE, 4 people": ("pedfe", other_clips_of_few, False),
    "Talkers": ("talk", other_frames, False),
    "Other people": ("pedfe", other_people, False),
    "Other people, a coder with habits": ("pedfe", other_people, True),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--draws", type=int, default=2, help="of the splits and the labels, whose results are averaged")
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)

    work = Work(arguments.data, arguments.work)
    models = work.held_out_models()
    corpora = {}
    for data_set in ("pedfe", "talk"):
        for fold in models:
            query = f"kind == {SEEN} and set == '{data_set}' and fold == {fold}"
            corpora[data_set, fold] = corpus_of(work.held_out_rows(query))

    results: dict[str, list[str]] = defaultdict(list)
    for data_set, split_up, has_habits in CASES.values():
        draws = []
        for draw in range(arguments.draws):
            seed = 100 + draw  # the settings were chosen on other draws
            rng = np.random.default_rng(seed)
            studies = [corpora[data_set, fold] for fold in models]
            if has_habits:
                studies = [with_habits(study, seed) for study in studies]
            splits = [Split(models[fold], *split_up(study, rng)) for fold, study in enumerate(studies)]
            draws.append(mean_iccs(splits, rng))
        for name in draws[0]:
            results[name].append(f"{np.mean([draw[name] for draw in draws]):.3f}")
    print("\n".join(aligned([["Mean ICC", *CASES], *([name, *cells] for name, cells in results.items())])))

    largest = first(corpora["pedfe", 0].with_labels(rng.permutation(len(corpora["pedfe", 0].labels))), 100)
    start = time.process_time()
    fit_adaptation(models[0], largest)
    print(f"A fit of 17 AUs to 100 frames and the video around them: {time.process_time() - start:.1f} s of CPU time")


if __name__ == "__main__":
    main()
