"""What the refit and calibration do for people whom the model has not seen: python -m benchmarks.people DATA WORK

WORK is the folder that `python -m models.rebuild DATA WORK` has filled. The frames are model-labelled.
"""

import argparse
import logging
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from models.rows import Rows, load_rows
from models.work import held_out, shard_files
from rtau import Model, Profile
from rtau.estimator.settings import Settings
from rtau.estimator.stages import Stages
from rtau.face.features import ImageConditions
from rtau.learn.evidence import total_intensity
from rtau.learn.metrics import icc
from rtau.notices import NoticeLog
from rtau.pipeline.session import with_look_ahead
from rtau.results import AUS
from rtau.training.corpus import Clip

REST_FRAMES = 3  # on each side of the calmest labelled frame
HELD_SHARE, HELD_FRAMES = 0.6, 15  # a held expression is the frames above this share of a clip's strongest label


def clip_of(rows: Rows, chosen: np.ndarray) -> Clip:
    table = rows.table.iloc[chosen]
    stored = table.frame.to_numpy(), table.time.to_numpy(), np.zeros(len(table), bool), rows.features[chosen]
    return Clip(Path(table.video.iloc[0]), frozenset(), *stored, table[list(ImageConditions._fields)].to_numpy())


def read(model: Model, clip: Clip, profile: Profile | None = None) -> np.ndarray:
    """(frames, AUs) as `rtau process` writes them."""
    stages = Stages(with_look_ahead(Settings(model)), {0: profile} if profile else {}, NoticeLog())
    results = [result for frame in clip.observed() for result in stages.feed(frame)] + stages.flush()
    return np.array([[result.faces[0].aus[name] for name in AUS] for result in results])


def refitted(model: Model, clips: list[Clip]) -> Model:
    """As the first of the two passes of `rtau process --refit` leaves it."""
    stages = Stages(Settings(model, refit=True), {}, NoticeLog())
    stages.refit.waits = stages.refit.previewing = True
    for clip in clips:
        for frame in clip.observed():
            stages.feed(frame)
    stages.flush()
    stages.close()
    return stages.refit.model or model


def trials(rows: Rows, model: Model, person: list[np.ndarray], every: int) -> Iterator[tuple]:
    """(what was tried, the labels, the frozen model's readings, the adapted one's) for one person's clips."""
    labels = [rows.targets[chosen, : len(AUS)] for chosen in person]
    clips = [clip_of(rows, chosen) for chosen in person]
    cases = list(zip(person, clips, labels, [read(model, clip) for clip in clips], strict=True))
    if clips[0].video.parts[0] == "talk":
        for _, clip, known, before in cases:
            yield "Talkers, one clip", known, before, read(refitted(model, [clip]), clip)
        return
    calmest = int(np.argmin([np.nanmin(known.sum(axis=1)) for known in labels]))
    rest = int(np.nanargmin(labels[calmest].sum(axis=1)))
    profile = Profile(clips[calmest].features[max(rest - REST_FRAMES, 0) : rest + REST_FRAMES + 1], model.feature_set)
    for _, clip, known, before in cases[:calmest] + cases[calmest + 1 :]:
        yield "PEDFE, calibrated", known, before, read(model, clip, profile)
    adapted = refitted(model, clips[::every])
    for chosen, clip, known, before in cases[::every]:
        yield "PEDFE, a person's clips together", known, before, read(adapted, clip)
        yield "PEDFE, one clip", known, before, read(refitted(model, [clip]), clip)
        total = total_intensity(before, AUS)
        held = total >= HELD_SHARE * total[np.nanargmax(total_intensity(known, AUS))]
        if held.sum() >= HELD_FRAMES:
            cut = replace(clip_of(rows, chosen[held]), times=clip.times[: held.sum()])
            yield "PEDFE, only a clip's expression", known[held], read(model, cut), read(refitted(model, [cut]), cut)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--every", type=int, default=12, help="refit on one in this many of each person's PEDFE clips")
    given = parser.parse_args()
    logging.disable(logging.WARNING)
    models, found = held_out(given.work), defaultdict(list)
    rows = load_rows(given.data, shard_files(given.work, "talk") + shard_files(given.work, "pedfe"))
    people = defaultdict(list)
    for chosen in rows.clips("fold >= 0"):
        if np.isfinite(rows.targets[chosen, : len(AUS)]).all(axis=1).any():
            people[tuple(rows.table.loc[chosen[0], ["subject", "fold"]])].append(chosen)
    for (_, fold), person in people.items():
        for name, *columns in trials(rows, models[fold], person, given.every):
            found[name].append(np.array(columns)[:, np.isfinite(columns[0]).all(axis=1)])

    for name, parts in found.items():
        labels, *readings = np.concatenate(parts, axis=1)
        used = np.flatnonzero(labels.std(axis=0) > 0)
        old, new = (np.mean([icc(labels[:, at], each[:, at]) for at in used]) for each in readings)
        before, after = (np.abs(each - labels).mean() for each in readings)
        print(f"{name} ({len(labels):,} frames): ICC {old:.3f} -> {new:.3f}, MAE {before:.3f} -> {after:.3f}")


if __name__ == "__main__":
    main()
