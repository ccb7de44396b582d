"""Rebuild rtau/assets/likeness.npz, the weights that tell people apart: python scripts/likeness.py DATA

Faces come from FairFace, the London Set, GRID, HDTF, Pointing'04 and PEDFE, each also as altered copies. Every third
person of all but FairFace is left out, and `benchmarks.identity` reports on those.
"""

import argparse
import math
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import pandas as pd
from scipy.linalg import eigh
from sklearn.neural_network import MLPClassifier

import rtau
from rtau.assets import LIKENESS
from rtau.face.features import SHAPE_FEATURES, FeatureExtractor, ImageConditions, aligned_crop
from rtau.face.picture import as_picture
from rtau.face.region import Region
from rtau.tracking.embedding import AXES, PARTS, Likeness, compare, head_picture
from rtau.tracking.face_tracker import FaceTracker
from rtau.tracking.landmark_tracker import LandmarkTracker

PLAIN, ALTERED, COVERED = range(3)
COPIES = {"london": (6, 3), "pointing": (2, 1), "talk": (2, 1), "pedfe": (1, 1), "fairface": (1, 0)}  # altered, covered
WITHIN = {"london": 0.1, "pointing": 0.2, "talk": 0.1, "pedfe": 0.3, "fairface": 0.1}  # weights of a face's variation
PAIRS = {"london": 12_000, "pointing": 5000, "talk": 8000, "pedfe": 5000}  # of each answer, in each fold
# Left, top, right and bottom, as shares of a copy: over the mouth, the eyes, either side, the brows and the nose.
COVERS = [
    (0.3, 0.53, 0.7, 0.75),
    (0.3, 0.39, 0.7, 0.48),
    (0.25, 0.3, 0.48, 0.7),
    (0.52, 0.3, 0.75, 0.7),
    (0.3, 0.25, 0.7, 0.41),
    (0.42, 0.42, 0.6, 0.8),
]
RIDGE, EXPRESSION_WEIGHT, USUAL_AXES, NETWORKS, UNITS = 0.05, 10, 40, 4, 16


class Sight(NamedTuple):
    source: str
    person: str
    original: int  # the picture that it is a copy of
    kind: int
    features: np.ndarray
    conditions: ImageConditions
    head: np.ndarray


def pictures(data: Path) -> Iterator[tuple[str, str, np.ndarray]]:
    """Source, person and BGR picture."""
    for path in sorted((data / "london").glob("*.jpg")):
        yield "london", path.name[:3], cv2.imread(str(path))
    for path in sorted((data / "pointing").glob("*.jpg")):
        yield "pointing", path.name[6:8], cv2.imread(str(path))
    for video, person in pd.read_csv(data / "talk.csv").groupby("video").subject.first().items():
        step = 9 if "grid" in video else 20
        yield from (("talk", person, frame.image) for frame in rtau.frames(data / video) if frame.number % step == 5)
    emotions = {
        (path.stem.split("_")[0], path.stem.split("_")[1][0]): path for path in sorted(data.glob("pedfe/*.avi"))
    }
    for (person, _), path in emotions.items():
        images = [frame.image for frame in rtau.frames(path)]
        yield from (("pedfe", person, images[at]) for at in (0, 2 * len(images) // 3, -1))
    for video in read_labels(data).index[::2]:
        yield "fairface", video, cv2.imread(str(data / video))


def read_labels(data: Path) -> pd.DataFrame:
    """FairFace's model-labelled AUs, by photograph."""
    return pd.read_csv(data / "fairface-train.csv", index_col="video").filter(like="AU").fillna(0).sort_index()


def altered(image: np.ndarray, region: Region, covered: bool, random: np.random.Generator) -> np.ndarray:
    """The face in the middle half of a square, at another size, in another light and through another camera."""
    side = int(random.choice([200, 280, 400, 520], p=[0.15, 0.25, 0.3, 0.3]))
    window = region._replace(side=2 * region.side, angle=region.angle + random.normal(0, 0.1))
    copy = window.cut(image, side, None, even=True).astype(np.float32)
    if random.random() < 0.25:
        top, bottom, left, right = (random.uniform(0.12, 0.3, 4) * side).astype(int)
        copy[:top] = copy[-bottom:] = copy[:, :left] = copy[:, -right:] = random.uniform(0, 200)
    if covered:
        left, top, right, bottom = (side * random.normal(random.choice(COVERS), 0.02)).astype(int)
        skin = copy[side // 2, int(side * 0.42)] * random.uniform(0.7, 1.2)
        colour = random.choice([skin, random.uniform(0, 255, 3), np.full(3, random.uniform(0, 60))])
        if (part := copy[top:bottom, left:right]).size:
            shading = cv2.resize(random.normal(1, random.uniform(0, 0.25), (5, 7)), part.shape[1::-1])
            part[:] = colour * shading[..., None]
    if random.random() < 0.7:
        ramp = np.linspace(-1, 1, side, dtype=np.float32)
        light = random.normal(-0.15, 0.25) + random.normal(0, 0.45) * ramp + random.normal(0, 0.25) * ramp[:, None]
        copy = copy * np.exp(light[..., None] + random.normal(0, 0.07, 3).astype(np.float32)) + random.normal(0, 10)
    copy = np.clip(copy, 0, 255).astype(np.uint8)
    if random.random() < 0.5:
        copy = cv2.LUT(copy, (255 * np.linspace(0, 1, 256) ** math.exp(random.normal(0, 0.25))).astype(np.uint8))
    if random.random() < 0.3:
        copy = cv2.GaussianBlur(copy, (0, 0), random.uniform(0.5, side / 200))
    if random.random() < 0.3:
        copy = cv2.add(copy, random.standard_normal(copy.shape, np.float32) * random.uniform(1, 8), dtype=cv2.CV_8U)
    if random.random() < 0.4:
        coded = cv2.imencode(".jpg", copy, [cv2.IMWRITE_JPEG_QUALITY, int(random.integers(25, 80))])[1]
        copy = cv2.imdecode(coded, cv2.IMREAD_COLOR)
    if random.random() < 0.05:
        copy = cv2.cvtColor(copy, cv2.COLOR_BGR2GRAY)
    return copy[:, ::-1].copy() if random.random() < 0.1 else copy


def gather(data: Path) -> list[Sight]:
    follower, tracker, describer, random, sights = (
        FaceTracker(),
        LandmarkTracker(),
        FeatureExtractor(),
        np.random.default_rng(0),
        [],
    )
    for number, (source, person, image) in enumerate(pictures(data)):
        follower.reset()
        if not (found := follower.follow(as_picture(image), 0)):
            continue
        marks = [(PLAIN, as_picture(image), found[0].mark)]
        for kind in np.repeat([ALTERED, COVERED], COPIES[source]).tolist():
            copy = as_picture(altered(image, found[0].mark.region, kind == COVERED, random))
            middle = len(copy.pixels) / 2
            marks.append((kind, copy, tracker.track(copy, Region(middle, middle, middle))))
        for kind, picture, mark in marks:
            if mark:
                described = describer.describe(aligned_crop(picture, mark.landmarks), mark.landmarks)
                head = head_picture(picture, mark.landmarks)
                sights.append(Sight(source, person, number, kind, described.features, described.conditions, head))
    return sights


def thirds(sights: list[Sight]) -> list[list[Sight]]:
    """Each source's people are dealt out in the order of their names. FairFace's are in none."""
    people = {source: sorted({each.person for each in sights if each.source == source}) for source in PAIRS}
    third = {(source, person): at % 3 for source in people for at, person in enumerate(people[source])}
    return [[each for each in sights if third.get(each[:2]) == at] for at in range(3)]


def fit_manner(photographs: np.ndarray, labels: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """The covariance of the features that expression and pose explain, and a rough reading of both from them."""

    def ridge(inputs: np.ndarray, outputs: np.ndarray, penalty: float) -> np.ndarray:
        inputs = inputs - inputs.mean(axis=0)
        return np.linalg.solve(inputs.T @ inputs + penalty * np.eye(inputs.shape[1]), inputs.T @ outputs)

    pose = photographs[:, SHAPE_FEATURES - 4 : SHAPE_FEATURES]  # pitch and yaw, each with its square
    causes = np.hstack([labels, labels.clip(upper=1), pose])
    effects = ridge(causes / (causes.std(axis=0) + 0.3), photographs, 30)
    return effects.T @ effects, ridge(photographs, np.hstack([pose[:, [0, 3]], labels[["AU04", "AU12", "AU45"]]]), 300)


def fit_axes(sights: list[Sight], labels: pd.DataFrame) -> dict[str, np.ndarray]:
    """Discriminant analysis: the axes along which people differ most, for how much each one varies."""
    sights = [each for each in sights if each.kind != COVERED]
    features, sources = np.array([each.features for each in sights]), np.array([each.source for each in sights])
    weights = {"mean": features.mean(axis=(0, 1)), "spread": features.std(axis=(0, 1)) + 1e-3}
    sides = (features - weights["mean"]) / weights["spread"]
    both = sides.mean(axis=1)
    _, first, person = np.unique([f"{each.source} {each.person}" for each in sights], True, True)
    means = np.array([both[person == at].mean(axis=0) for at in range(len(first))])
    within = sum(weight * np.cov((both - means[person])[sources == source].T) for source, weight in WITHIN.items())
    photographs = [at for at, each in enumerate(sights) if each.source == "fairface"]
    explained, weights["manner"] = fit_manner(both[photographs], labels.loc[[sights[at].person for at in photographs]])
    centres = {source: means[sources[first] == source].mean(axis=0) for source in WITHIN}
    means -= [centres[source] for source in sources[first]]  # a studio is no part of a person
    means[sources[first] != "fairface"] *= 3  # theirs rest on many pictures
    studios = np.array(list(centres.values()))
    within, between = within + EXPRESSION_WEIGHT * explained + 0.1 * np.cov(studios.T), np.cov(means.T)
    left = []
    for at, (part, count) in enumerate(zip(PARTS, AXES, strict=True)):
        cells, last = np.ix_(part, part), len(part) - 1
        ratios, axes = eigh(
            between[cells], within[cells] + RIDGE * np.eye(len(part)), subset_by_index=(last + 1 - count, last)
        )
        axes /= ratios**0.25  # or the first few, which tell age and sex, drown the rest
        weights[f"axes{at}"], weights[f"centre{at}"] = axes, studios.mean(axis=0)[part] @ axes
        if at:
            rows = sides[:, :, part].reshape(-1, len(part))
            weights[f"usual{at}"] = usual = eigh(rows.T @ rows, subset_by_index=(last + 1 - USUAL_AXES, last))[1]
            left.append(np.median(np.square(rows).sum(axis=1) - np.square(rows @ usual).sum(axis=1)))
    return weights | {"left": np.array(left)}


def pairs(sights: list[Sight], likeness: Likeness, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """`compare`'s measures for pairs from one source, and whether each shows one person, as half of them do."""
    rows, answers = [], []
    for source, count in PAIRS.items():
        chosen = [each for each in sights if each.source == source]
        signatures = np.array([likeness.sign(*each[-3:]) for each in chosen])
        _, person, original, kind = map(np.array, list(zip(*chosen, strict=True))[:4])
        share = np.array([0.45, 0.4, 0.15])[kind] / np.bincount(kind)[kind]
        for first in random.choice(len(chosen), count // 5, p=share / share.sum()):
            # A copy of the same picture stands for a sudden change of light or cover.
            odds = share * np.where(original == original[first], 0.1, 1) * (np.arange(len(chosen)) != first)
            for same in (True, False):
                if (allowed := odds * ((person == person[first]) == same)).any():
                    seconds = random.choice(len(chosen), 5, p=allowed / allowed.sum())
                    rows.append(compare(signatures[first], signatures[seconds]))
                    answers += [same] * 5
    return np.vstack(rows), np.array(answers)


def fit_odds(rows: np.ndarray, answers: np.ndarray) -> dict[str, np.ndarray]:
    """The mean log odds of a few small networks, as one network."""
    mean, spread = rows.mean(axis=0), rows.std(axis=0)
    networks = [
        MLPClassifier((UNITS,), alpha=0.1, batch_size=500, learning_rate_init=0.005, tol=1e-3, random_state=seed)
        for seed in range(NETWORKS)
    ]
    for network in networks:
        network.fit((rows - mean) / spread, answers)
    inner = np.hstack([network.coefs_[0] for network in networks]) / spread[:, None]
    return {
        "inner": inner,
        "inner_bias": np.hstack([network.intercepts_[0] for network in networks]) - mean @ inner,
        "outer": np.hstack([network.coefs_[1][:, 0] for network in networks]) / NETWORKS,
        "outer_bias": np.mean([network.intercepts_[1] for network in networks]),
    }


def fit(sights: list[Sight], labels: pd.DataFrame) -> dict[str, np.ndarray]:
    """The odds are learnt from people whom the axes have not seen, as users will be."""
    (first, second, _), random = thirds(sights), np.random.default_rng(0)
    photographs = [each for each in sights if each.source == "fairface"]
    folds = [
        pairs(unseen, Likeness(fit_axes(photographs + seen, labels)), random)
        for seen, unseen in ((first, second), (second, first))
    ]
    axes = {name: array.astype(np.float16) for name, array in fit_axes(photographs + first + second, labels).items()}
    return axes | fit_odds(*map(np.concatenate, zip(*folds, strict=True)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    np.savez_compressed(LIKENESS, **fit(gather(data), read_labels(data)))
