from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from rtau import Model, Profile
from rtau.face.feature_sets import FACE_2, sides_of
from rtau.model.predictor import Predictor
from rtau.results import AUS, MOUTH_AUS

STORED = Path(__file__).parents[1] / "data"
FACE = np.random.default_rng(1).normal(size=FACE_2.shape).astype(np.float32)
SIDES = sides_of(FACE)


def in_numpy(model, features):
    scores, codes = {}, []
    for head_group in model.head_groups:
        z = head_group.scaled(features[None].astype(np.float64), model.backbone)[0]
        codes.append(z if head_group.encoder is None else head_group.encoder @ z)
        scores |= dict(zip(head_group.names, head_group.weights @ codes[-1] + head_group.bias, strict=True))
    return scores, codes[0]


def test_the_kernels_give_the_scores_and_codes_of_plain_numpy(model):
    scores, codes = in_numpy(model, SIDES)
    prediction = Predictor(model).predict(FACE)
    assert model.names == ("AU02", "AU12", "AU45", "puff")
    assert prediction.scores[:4] == pytest.approx(list(scores.values()), abs=1e-3)
    assert prediction.codes == pytest.approx(codes, abs=1e-3)


def test_a_side_scores_what_a_face_with_two_such_sides_would(model):
    scores = Predictor(model).predict(FACE).scores
    right, left = (in_numpy(model, SIDES[[side, side]])[0] for side in (0, 1))
    assert scores[10:12] == pytest.approx([(right[name] - left[name]) / 2 for name in ("AU12", "AU45")], abs=1e-3)


def test_the_default_models_kernels_give_its_scores_and_lend_its_aids_to_a_model_without_any(model):
    default, (features, *_) = Model.load(), Profile.load(STORED / "resting_v2.npz").features
    scores, codes = in_numpy(replace(default, head_groups=(*default.head_groups, default.auxiliary_heads)), features)
    for predictor, names in ((Predictor(default), AUS + MOUTH_AUS), (Predictor(model), MOUTH_AUS)):
        places = {name: predictor.names.index(name) for name in names} | predictor.auxiliary_index
        predicted = predictor.predict(features).scores
        assert {name: predicted[at] for name, at in places.items()} == pytest.approx(
            {name: scores[name] for name in places}, abs=0.005
        )
    assert Predictor(default).predict(features).codes == pytest.approx(codes, abs=1e-3)


def test_a_profile_of_version_1_tells_the_default_model_nearly_what_one_of_version_2_does():
    predictor = Predictor(Model.load())
    old, new = (predictor.resting(Profile.load(STORED / f"resting_v{version}.npz"))[: len(AUS)] for version in (1, 2))
    assert np.abs(old - new).mean() < 0.4 * np.abs(new - predictor.rest[: len(AUS)]).mean()


def test_folding_a_block_changes_no_prediction(model):
    head_group = model.head_groups[1]
    inputs = SIDES[0].astype(np.float64)
    slopes, offsets = head_group.folded()
    in_steps = (
        head_group.weights @ (head_group.encoder @ ((inputs - head_group.mean) / head_group.scale)) + head_group.bias
    )
    assert slopes @ inputs + offsets == pytest.approx(in_steps, abs=1e-10)
