"""Rebuild rtau/assets/verifier.npz, the weights that tell people apart: python scripts/verifier.py DATA

Faces come from FairFace, the London Set, GRID, HDTF, Pointing'04 and PEDFE, each also as altered copies. Of FairFace,
only photographs in fairface-train.csv are used. Of the other sources, every third person is left out, and
`benchmarks.identity` reports on those.
"""

import argparse
import math
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
from scipy.linalg import eigh
from sklearn.neural_network import MLPClassifier

import rtau
from rtau.assets import VERIFIER_WEIGHTS
from rtau.face.features import SHAPE_FEATURES, FeatureExtractor, ImageConditions, aligned_crop
from rtau.face.picture import as_picture
from rtau.face.region import Region
from rtau.tracking.embedding import PART_AXES, PART_FEATURES, SMALL_PARTS, Embedder, head_picture, unexplained_variance
from rtau.tracking.face_tracker import FaceTracker
from rtau.tracking.landmark_tracker import LandmarkTracker
from rtau.tracking.verifier import compare

Weights = dict[str, np.ndarray]


class Alteration(IntEnum):
    """What was done to a picture."""

    NONE = 0
    CAMERA = 1  # another size, light and camera
    COVER = 2  # those, and a part of the face covered


# By source: the copies of each picture with `Alteration.CAMERA` and with `Alteration.COVER`; the weight of its
# people's variation; and the pairs of each answer in each fold.
COPIES = {"london": (6, 3), "pointing": (2, 1), "talk": (2, 1), "pedfe": (1, 1), "fairface": (1, 0)}
WITHIN_WEIGHTS = {"london": 0.1, "pointing": 0.2, "talk": 0.1, "pedfe": 0.3, "fairface": 0.1}
PAIRS = {"london": 12_000, "pointing": 5000, "talk": 8000, "pedfe": 5000}
PAIRS_PER_FACE = 5
ALTERATION_SHARES = np.array([0.45, 0.4, 0.15])  # among the faces in pairs

COVERS = [  # left, top, right and bottom, as shares of a copy
    (0.3, 0.53, 0.7, 0.75),  # the mouth
    (0.3, 0.39, 0.7, 0.48),  # the eyes
    (0.25, 0.3, 0.48, 0.7),  # one side
    (0.52, 0.3, 0.75, 0.7),  # the other
    (0.3, 0.25, 0.7, 0.41),  # the brows
    (0.42, 0.42, 0.6, 0.8),  # the nose
]

RIDGE = 0.05
EXPRESSION_WEIGHT = 10
USUAL_AXES = 40  # the ways in which a bare part of the face varies
NETWORKS = 4
HIDDEN_UNITS = 16  # of each network


@dataclass
class FaceExample:
    """One face in one picture."""

    source: str
    person: str
    original: int  # the number of the picture that it is a copy of
    alteration: Alteration
    features: np.ndarray  # (2, FEATURES)
    conditions: ImageConditions
    head: np.ndarray  # its `head_picture`


def read_labels(data: Path) -> pd.DataFrame:
    """FairFace's model-labelled AUs, by photograph."""
    return pd.read_csv(data / "fairface-train.csv", index_col="video").filter(like="AU").fillna(0).sort_index()


def pictures(data: Path) -> Iterator[tuple[str, str, np.ndarray]]:
    """The source, the person and the BGR image of each picture to learn from."""
    for path in sorted((data / "london").glob("*.jpg")):
        yield "london", path.name[:3], cv2.imread(str(path))

    for path in sorted((data / "pointing").glob("*.jpg")):
        yield "pointing", path.name[6:8], cv2.imread(str(path))

    for video, person in pd.read_csv(data / "talk.csv").groupby("video").subject.first().items():
        step = 9 if "grid" in video else 20
        for frame in rtau.frames(data / video):
            if frame.number % step == 5:
                yield "talk", person, frame.image

    clip_by_emotion = {}
    for path in sorted(data.glob("pedfe/*.avi")):
        person, emotion, *_ = path.stem.split("_")
        clip_by_emotion[person, emotion[0]] = path
    for (person, _), path in clip_by_emotion.items():
        images = [frame.image for frame in rtau.frames(path)]
        for index in (0, 2 * len(images) // 3, -1):
            yield "pedfe", person, images[index]

    for name in read_labels(data).index[::2]:
        yield "fairface", name, cv2.imread(str(data / name))


def altered_copy(image: np.ndarray, face: Region, alteration: Alteration, random: np.random.Generator) -> np.ndarray:
    """The face in the middle half of a square, at another size, in another light and through another camera."""
    side = int(random.choice([200, 280, 400, 520], p=[0.15, 0.25, 0.3, 0.3]))
    window = face._replace(side=2 * face.side, angle=face.angle + random.normal(0, 0.1))
    copy = window.cut(image, side, None, even=True).astype(np.float32)
    if random.random() < 0.25:
        paint_border(copy, random)
    if alteration == Alteration.COVER:
        paint_cover(copy, random)
    if random.random() < 0.7:
        copy = relit(copy, random)
    return through_camera(np.clip(copy, 0, 255).astype(np.uint8), random)


def paint_border(square: np.ndarray, random: np.random.Generator) -> None:
    """Hide the hair and collar, as a tight crop does."""
    top, bottom, left, right = (random.uniform(0.12, 0.3, 4) * len(square)).astype(int)
    grey = random.uniform(0, 200)
    for margin in (np.s_[:top], np.s_[-bottom:], np.s_[:, :left], np.s_[:, -right:]):
        square[margin] = grey


def paint_cover(square: np.ndarray, random: np.random.Generator) -> None:
    """Hide a part of the face behind something of the colour of skin, of any colour, or dark."""
    side = len(square)
    left, top, right, bottom = (side * random.normal(random.choice(COVERS), 0.02)).astype(int)
    skin = square[side // 2, int(side * 0.42)] * random.uniform(0.7, 1.2)
    colour = random.choice([skin, random.uniform(0, 255, 3), np.full(3, random.uniform(0, 60))])
    part = square[top:bottom, left:right]
    if part.size:
        shading = cv2.resize(random.normal(1, random.uniform(0, 0.25), (5, 7)), part.shape[1::-1])
        part[:] = colour * shading[..., None]


def relit(square: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Under a light of another strength, direction and colour."""
    ramp = np.linspace(-1, 1, len(square), dtype=np.float32)
    log_gain = random.normal(-0.15, 0.25) + random.normal(0, 0.45) * ramp + random.normal(0, 0.25) * ramp[:, None]
    tint = random.normal(0, 0.07, 3).astype(np.float32)
    return square * np.exp(log_gain[..., None] + tint) + random.normal(0, 10)


def through_camera(square: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """With some of: another gamma, blur, noise, compression, no colour, and a mirror."""
    if random.random() < 0.5:
        gamma = math.exp(random.normal(0, 0.25))
        square = cv2.LUT(square, (255 * np.linspace(0, 1, 256) ** gamma).astype(np.uint8))
    if random.random() < 0.3:
        square = cv2.GaussianBlur(square, (0, 0), random.uniform(0.5, len(square) / 200))
    if random.random() < 0.3:
        noise = random.standard_normal(square.shape, np.float32) * random.uniform(1, 8)
        square = cv2.add(square, noise, dtype=cv2.CV_8U)
    if random.random() < 0.4:
        _, jpeg = cv2.imencode(".jpg", square, [cv2.IMWRITE_JPEG_QUALITY, int(random.integers(25, 80))])
        square = cv2.imdecode(jpeg, cv2.IMREAD_COLOR)
    if random.random() < 0.05:
        square = cv2.cvtColor(square, cv2.COLOR_BGR2GRAY)
    if random.random() < 0.1:
        square = square[:, ::-1].copy()
    return square


def gather(data: Path) -> list[FaceExample]:
    """The face in every picture, and in its altered copies."""
    face_tracker = FaceTracker()
    landmark_tracker = LandmarkTracker()
    extractor = FeatureExtractor()
    random = np.random.default_rng(0)
    examples = []
    for number, (source, person, image) in enumerate(pictures(data)):
        tracks = face_tracker.find_faces(as_picture(image))
        if not tracks:
            continue
        versions = [(Alteration.NONE, as_picture(image), tracks[0].landmarks)]
        camera_copies, covered_copies = COPIES[source]
        for alteration in [Alteration.CAMERA] * camera_copies + [Alteration.COVER] * covered_copies:
            copy = as_picture(altered_copy(image, tracks[0].region, alteration, random))
            middle = len(copy.pixels) / 2
            versions.append((alteration, copy, landmark_tracker.track(copy, Region(middle, middle, middle))))

        for alteration, picture, found in versions:
            if found is not None:
                face = extractor.describe(aligned_crop(picture, found.points), found.points)
                head = head_picture(picture, found.points)
                examples.append(FaceExample(source, person, number, alteration, face.features, face.conditions, head))
    return examples


def third_of_people(examples: list[FaceExample], third: int) -> list[FaceExample]:
    """Each source's people are dealt into thirds 0, 1 and 2 in the order of their names. FairFace's are in none."""
    chosen = set()
    for source in PAIRS:
        people = sorted({example.person for example in examples if example.source == source})
        chosen |= {(source, person) for person in people[third::3]}
    return [example for example in examples if (example.source, example.person) in chosen]


def ridge(inputs: np.ndarray, outputs: np.ndarray, penalty: float) -> np.ndarray:
    """The coefficients of a ridge regression, without its intercept."""
    inputs = inputs - inputs.mean(axis=0)
    return np.linalg.solve(inputs.T @ inputs + penalty * np.eye(inputs.shape[1]), inputs.T @ outputs)


def fit_expression(faces: np.ndarray, labels: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """The covariance of the features that expression and pose explain, and a rough reading of both from them."""
    pose = faces[:, SHAPE_FEATURES - 4 : SHAPE_FEATURES]  # pitch and yaw, each with its square
    causes = np.hstack([labels, labels.clip(upper=1), pose])
    effects = ridge(causes / (causes.std(axis=0) + 0.3), faces, penalty=30)
    readings = np.hstack([pose[:, [0, 3]], labels[["AU04", "AU12", "AU45"]]])
    return effects.T @ effects, ridge(faces, readings, penalty=300)


def fit_embedder(examples: list[FaceExample], labels: pd.DataFrame) -> Weights:
    """Discriminant analysis: the axes along which people differ most, for how much each one varies."""
    bare = [example for example in examples if example.alteration != Alteration.COVER]
    features = np.array([example.features for example in bare])
    weights = {"mean": features.mean(axis=(0, 1)), "spread": features.std(axis=(0, 1)) + 1e-3}
    sides = (features - weights["mean"]) / weights["spread"]
    faces = sides.mean(axis=1)

    photographs = [index for index, example in enumerate(bare) if example.source == "fairface"]
    photograph_labels = labels.loc[[bare[index].person for index in photographs]]
    expression, weights["manner"] = fit_expression(faces[photographs], photograph_labels)

    within, between, studios = covariances(bare, faces)
    nuisance = within + EXPRESSION_WEIGHT * expression + 0.1 * np.cov(studios.T)
    for part, indices in enumerate(PART_FEATURES):
        cells = np.ix_(indices, indices)
        ratios, axes = top_axes(PART_AXES[part], between[cells], nuisance[cells] + RIDGE * np.eye(len(indices)))
        axes /= ratios**0.25  # or the first few, which tell age and sex, drown the rest
        weights[f"axes{part}"] = axes
        weights[f"centre{part}"] = studios.mean(axis=0)[indices] @ axes
    return weights | fit_oddness(sides)


def covariances(examples: list[FaceExample], faces: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The covariance of `faces` within people and between them, and each source's mean person."""
    sources = np.array([example.source for example in examples])
    names = [f"{example.source} {example.person}" for example in examples]
    _, first_example, person_of = np.unique(names, return_index=True, return_inverse=True)
    people = np.array([faces[person_of == person].mean(axis=0) for person in range(len(first_example))])
    deviations = faces - people[person_of]
    within = sum(weight * np.cov(deviations[sources == source].T) for source, weight in WITHIN_WEIGHTS.items())

    person_sources = sources[first_example]
    studios = {source: people[person_sources == source].mean(axis=0) for source in WITHIN_WEIGHTS}
    people -= [studios[source] for source in person_sources]  # a studio is no part of a person
    people[person_sources != "fairface"] *= 3  # their means rest on many pictures
    return within, np.cov(people.T), np.array(list(studios.values()))


def fit_oddness(sides: np.ndarray) -> Weights:
    """The usual ways in which each small part varies, and how much they typically leave unexplained."""
    weights = {}
    typical = []
    for part in SMALL_PARTS:
        indices = PART_FEATURES[part]
        rows = sides[:, :, indices].reshape(-1, len(indices))
        _, usual = top_axes(USUAL_AXES, rows.T @ rows)
        weights[f"usual{part}"] = usual
        typical.append(np.median(unexplained_variance(rows, usual)))
    return weights | {"left": np.array(typical)}


def top_axes(count: int, matrix: np.ndarray, against: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
    """The largest eigenvalues and their vectors, of one matrix or of one against another."""
    return eigh(matrix, against, subset_by_index=(len(matrix) - count, len(matrix) - 1))


def draw_pairs(
    examples: list[FaceExample], count: int, embedder: Embedder, random: np.random.Generator
) -> Iterator[tuple[np.ndarray, bool]]:
    """Batches of `compare`'s measures, and whether their pairs show one person: `count` pairs of each answer."""
    embeddings = np.array([embedder.embed(example.features, example.conditions, example.head) for example in examples])
    people = np.array([example.person for example in examples])
    originals = np.array([example.original for example in examples])
    alterations = np.array([example.alteration for example in examples])
    shares = ALTERATION_SHARES[alterations] / np.bincount(alterations)[alterations]

    for first in random.choice(len(examples), count // PAIRS_PER_FACE, p=shares / shares.sum()):
        # A copy of the same picture stands for a sudden change of light or cover.
        chances = shares * np.where(originals == originals[first], 0.1, 1)
        chances[first] = 0
        for is_same in (True, False):
            allowed = chances * ((people == people[first]) == is_same)
            if allowed.any():
                seconds = random.choice(len(examples), PAIRS_PER_FACE, p=allowed / allowed.sum())
                yield compare(embeddings[first], embeddings[seconds]), is_same


def fit_verifier(measures: np.ndarray, is_same: np.ndarray) -> Weights:
    """The mean log odds of a few small networks, as one network."""
    mean = measures.mean(axis=0)
    spread = measures.std(axis=0)
    networks = []
    for seed in range(NETWORKS):
        network = MLPClassifier(
            (HIDDEN_UNITS,), alpha=0.1, batch_size=500, learning_rate_init=0.005, tol=1e-3, random_state=seed
        )
        networks.append(network.fit((measures - mean) / spread, is_same))

    inner = np.hstack([network.coefs_[0] for network in networks]) / spread[:, None]
    return {
        "inner": inner,
        "inner_bias": np.hstack([network.intercepts_[0] for network in networks]) - mean @ inner,
        "outer": np.hstack([network.coefs_[1][:, 0] for network in networks]) / NETWORKS,
        "outer_bias": np.mean([network.intercepts_[1] for network in networks]),
    }


def fit(examples: list[FaceExample], labels: pd.DataFrame) -> Weights:
    """All the weights. The verifier learns from people whom the embedder has not seen, as users will be."""
    photographs = [example for example in examples if example.source == "fairface"]
    first = third_of_people(examples, 0)
    second = third_of_people(examples, 1)

    random = np.random.default_rng(0)
    batches = []
    for seen, unseen in ((first, second), (second, first)):
        embedder = Embedder(fit_embedder(photographs + seen, labels))
        for source, count in PAIRS.items():
            from_source = [example for example in unseen if example.source == source]
            batches += draw_pairs(from_source, count, embedder, random)
    measures, answers = zip(*batches, strict=True)
    verifier_weights = fit_verifier(np.vstack(measures), np.repeat(answers, PAIRS_PER_FACE))

    embedder_weights = fit_embedder(photographs + first + second, labels)
    return {name: array.astype(np.float16) for name, array in embedder_weights.items()} | verifier_weights


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    np.savez_compressed(VERIFIER_WEIGHTS, **fit(gather(data), read_labels(data)))


if __name__ == "__main__":
    main()
