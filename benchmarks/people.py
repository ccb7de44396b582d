"""What the refit and calibration do for people whom the model has not seen: python -m benchmarks.people DATA WORK

WORK is the folder that `python -m models.rebuild DATA WORK` has filled. The frames are model-labelled.
"""

import argparse
import logging
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np

from models.gather import SEEN
from models.rows import VIDEO, FeatureTable
from models.work import Work
from rtau import Model, Profile
from rtau.adaptation.preview import preview_refit
from rtau.estimator.settings import Settings
from rtau.face.feature_sets import CURRENT_FEATURES
from rtau.learn.metrics import icc
from rtau.learn.resting import total_intensity
from rtau.pipeline.session import with_look_ahead
from rtau.results import AUS
from rtau.training.corpus import Clip
from rtau.training.replay import replay_clip

REST_FRAMES = 3  # on each side of the calmest labelled frame
HELD_SHARE = 0.6  # a held expression is the frames above this share of a clip's strongest label ...
MIN_HELD_FRAMES = 15  # ... if there are this many


@dataclass(frozen=True)
class Case:
    """One clip of a person. The arrays of intensities are (frames, AUs)."""

    row_indices: np.ndarray
    clip: Clip
    labels: np.ndarray  # NaN where a frame has none
    frozen_readings: np.ndarray


class Comparison(NamedTuple):
    """One way of adapting, tried on one clip. Each array is (frames, AUs)."""

    name: str
    labels: np.ndarray
    frozen_readings: np.ndarray
    adapted_readings: np.ndarray


def case_of(rows: FeatureTable, row_indices: np.ndarray, model: Model) -> Case:
    clip = rows.clip(row_indices)
    return Case(row_indices, clip, rows.targets[row_indices, : len(AUS)], read(model, clip))


def read(model: Model, clip: Clip, profile: Profile | None = None) -> np.ndarray:
    """(frames, AUs) as `rtau process` writes them."""
    readings = []
    for result in replay_clip(clip, with_look_ahead(Settings(model, neutral=profile))):
        readings.append([result.faces[0].aus[name] for name in AUS])
    return np.array(readings)


def refitted(model: Model, clips: list[Clip]) -> Model:
    """As the first of the two passes of `rtau process --refit` leaves it."""
    frames = chain.from_iterable(clip.observed() for clip in clips)
    return preview_refit(model, frames).model or model


def compare(name: str, case: Case, model: Model, profile: Profile | None = None) -> Comparison:
    return Comparison(name, case.labels, case.frozen_readings, read(model, case.clip, profile))


def compare_on_talker(model: Model, cases: list[Case]) -> Iterator[Comparison]:
    for case in cases:
        yield compare("Talkers, one clip", case, refitted(model, [case.clip]))


def compare_calibrated(model: Model, cases: list[Case]) -> Iterator[Comparison]:
    """The profile is from around the person's calmest labelled frame, and that clip is not scored."""
    calmest = min(cases, key=lambda case: np.nanmin(case.labels.sum(axis=1)))
    calmest_frame = int(np.nanargmin(calmest.labels.sum(axis=1)))
    resting = slice(max(calmest_frame - REST_FRAMES, 0), calmest_frame + REST_FRAMES + 1)
    profile = Profile(calmest.clip.features[resting], CURRENT_FEATURES.name)
    for case in cases:
        if case is not calmest:
            yield compare("PEDFE, calibrated", case, model, profile)


def compare_refitted(rows: FeatureTable, model: Model, cases: list[Case]) -> Iterator[Comparison]:
    on_all_clips = refitted(model, [case.clip for case in cases])
    for case in cases:
        yield compare("PEDFE, a person's clips together", case, on_all_clips)
        yield compare("PEDFE, one clip", case, refitted(model, [case.clip]))
        total = total_intensity(case.frozen_readings, AUS)
        strongest_labelled = np.nanargmax(total_intensity(case.labels, AUS))
        is_held = total >= HELD_SHARE * total[strongest_labelled]
        if is_held.sum() >= MIN_HELD_FRAMES:
            held = replace(rows.clip(case.row_indices[is_held]), times=case.clip.times[: is_held.sum()])
            adapted_readings = read(refitted(model, [held]), held)
            name = "PEDFE, only a clip's expression"
            yield Comparison(name, case.labels[is_held], read(model, held), adapted_readings)


def compare_on_person(rows: FeatureTable, model: Model, clips: list[np.ndarray], every: int) -> Iterator[Comparison]:
    """`clips` holds the row indices of each of the person's clips."""
    cases = [case_of(rows, row_indices, model) for row_indices in clips]
    if cases[0].clip.video.parts[0] == "talk":
        yield from compare_on_talker(model, cases)
    else:
        yield from compare_calibrated(model, cases)
        yield from compare_refitted(rows, model, cases[::every])


def labelled_clips_by_person(rows: FeatureTable) -> dict[tuple[str, int], list[np.ndarray]]:
    """The row indices of each clip that has a fully labelled frame, by subject and fold."""
    people = defaultdict(list)
    for row_indices in rows.clips("fold >= 0"):
        if np.isfinite(rows.targets[row_indices, : len(AUS)]).all(axis=1).any():
            subject, fold = rows.table.loc[row_indices[0], ["subject", "fold"]]
            people[subject, fold].append(row_indices)
    return people


def report(name: str, comparisons: list[Comparison]) -> None:
    labels = np.concatenate([comparison.labels for comparison in comparisons])
    is_labelled = np.isfinite(labels).all(axis=1)
    labels = labels[is_labelled].astype(np.float64)
    frozen = np.concatenate([comparison.frozen_readings for comparison in comparisons])[is_labelled]
    adapted = np.concatenate([comparison.adapted_readings for comparison in comparisons])[is_labelled]
    varying_aus = np.flatnonzero(labels.std(axis=0) > 0)

    def mean_icc(readings: np.ndarray) -> float:
        return np.mean([icc(labels[:, au], readings[:, au]) for au in varying_aus])

    iccs = f"ICC {mean_icc(frozen):.3f} -> {mean_icc(adapted):.3f}"
    errors = f"MAE {np.abs(frozen - labels).mean():.3f} -> {np.abs(adapted - labels).mean():.3f}"
    print(f"{name} ({len(labels):,} frames): {iccs}, {errors}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--every", type=int, default=4, help="refit on one in this many of each person's PEDFE clips")
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)

    work = Work(arguments.data, arguments.work)
    models_by_fold = work.held_out_models()
    rows = work.held_out_rows(f"kind == {SEEN} and {VIDEO}")
    comparisons_by_name = defaultdict(list)
    for (_, fold), clips in labelled_clips_by_person(rows).items():
        for comparison in compare_on_person(rows, models_by_fold[fold], clips, arguments.every):
            comparisons_by_name[comparison.name].append(comparison)
    for name, comparisons in comparisons_by_name.items():
        report(name, comparisons)


if __name__ == "__main__":
    main()
