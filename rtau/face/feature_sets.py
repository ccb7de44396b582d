"""Feature sets: the named ways from a face to numbers.

Stored numbers mean nothing under another feature function, so a feature set never changes. A new one needs a new name.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from rtau.face.features import FEATURES, FaceFeatures
from rtau.face.landmarks import Landmarks
from rtau.face.mesh import ACTIVATIONS
from rtau.results import Floats


@dataclass(frozen=True)
class FeatureSet:
    """One way from a face to numbers. Models and profiles store its name."""

    name: str
    networks: Mapping[str, str]  # the SHA-256 of each network whose output the features read, by its file
    shape: tuple[int, ...]  # of one face's features, which are float32
    features: Callable[[FaceFeatures, Landmarks], Floats]


def _sides(face: FaceFeatures, landmarks: Landmarks) -> Floats:
    return face.features


def _sides_and_activations(face: FaceFeatures, landmarks: Landmarks) -> Floats:
    return np.concatenate([face.features.ravel(), landmarks.activations])


_MESH_NETWORKS = {
    "mesh.tflite": "60c5f29bb6fa2acb793a6958074e58b101f318b8d3f77952aa5616fa45261ebd",
    "details.tflite": "f009cb5b83d329dee47768b3e5615d9e9489b2c1b216e96e7655b4146da54f7c",
}
FACE_1 = FeatureSet("face-1", _MESH_NETWORKS, shape=(2, FEATURES), features=_sides)
FACE_2 = FeatureSet("face-2", _MESH_NETWORKS, shape=(2 * FEATURES + ACTIVATIONS,), features=_sides_and_activations)
FEATURE_SETS = {feature_set.name: feature_set for feature_set in (FACE_1, FACE_2)}  # oldest first


def sides_of(features: Floats) -> Floats:
    """The `face-1` features (..., 2, FEATURES) of one face or of many, with which those of `face-2` begin."""
    if features.shape[-1] == FEATURES:
        return features
    return features[..., : 2 * FEATURES].reshape(*features.shape[:-1], 2, FEATURES)
