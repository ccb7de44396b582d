"""The route that plenty of labels take: learnt features, a gauge, and the shared basis on top."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from rtau import Model
from rtau.assets import SAMPLE_CLIP
from rtau.datasets.labels import read_labels
from rtau.face.anatomy import MOUTH
from rtau.face.features import SHAPE_FEATURES, ZONES
from rtau.learn.metrics import icc
from rtau.learn.settings import LayerSettings
from rtau.model.predictor import Predictor
from rtau.training.corpus import Corpus, load_corpus
from rtau.training.feature_layer import label_trust
from rtau.training.train import TrainingPlan, train

PEOPLE = 36


@pytest.fixture(scope="module")
def sample():
    return load_corpus(read_labels(Path(__file__).parents[1] / "data" / "sample_labels.csv", SAMPLE_CLIP.parent))


@pytest.fixture(scope="module")
def strangers(sample):
    """Makes people: the sample's labelled frames, each time with noise of their own."""
    rng, spread = np.random.default_rng(0), sample.features.std(axis=0)

    def make(count):
        features = np.tile(sample.features, (count, 1, 1))
        labels = sample.labels.take(np.tile(np.arange(len(sample.labels)), count))
        labels = replace(labels, subjects=tuple(f"p{row // len(sample.labels)}" for row in range(len(labels))))
        features += 0.5 * spread * rng.standard_normal(features.shape, np.float32)
        return Corpus(labels, features, (), features[:0], np.zeros(0, int))

    return make


@pytest.fixture(scope="module")
def model(strangers, sample):
    return train(replace(strangers(PEOPLE), clips=sample.clips), TrainingPlan(layer=LayerSettings(steps=150, batch=64)))


def predictions(model, features):
    predictor = Predictor(model)
    return [predictor.predict(each) for each in features]


def test_learnt_features_read_people_who_were_not_trained_on(model, strangers):
    unseen = strangers(4)
    scores = np.maximum([each.scores for each in predictions(model, unseen.features)], 0)
    assert model.card["training"]["learnt_features"] == 192
    for name in ("AU04", "AU12", "AU25", "AU45"):
        assert icc(unseen.labels.values[:, unseen.labels.names.index(name)], scores[:, model.names.index(name)]) > 0.8


def test_the_mouth_does_not_move_the_frown(model, sample):
    swapped = np.where(ZONES == MOUTH, sample.features[::-1], sample.features)
    before, after = ([each.scores for each in predictions(model, faces)] for faces in (sample.features, swapped))
    change = dict(zip(model.names, np.abs(np.subtract(before, after)).max(axis=0), strict=False))
    assert change["AU04"] < 0.1 and change["AU25"] > 1


def test_the_gauge_passes_new_people_and_doubts_a_face_with_one_side_hidden(model, strangers):
    features = strangers(10).features
    assert np.mean([each.residual < 1 for each in predictions(model, features)]) > 0.93
    features[:, 0, SHAPE_FEATURES:] = 0
    assert min(each.residual for each in predictions(model, features)) > 1


def test_with_few_people_there_is_no_layer_and_the_default_gauge_is_kept(strangers):
    model = train(strangers(2), TrainingPlan())
    assert model.layer is None and np.array_equal(model.gauge.basis, Model.load().gauge.basis)


def test_plain_labels_resting_frames_and_people_with_few_labels_count_more(sample):
    values = np.array([[0, np.nan], *[[1, 2]] * 9])
    labels = replace(sample.labels.take(np.arange(10)), subjects=tuple("aaaaaabbbc"), values=values)
    assert label_trust(labels).tolist() == [[2.5, 2.5]] + [[1, 1.5]] * 5 + [[2, 3]] * 3 + [[3, 4.5]]
