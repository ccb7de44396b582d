import numpy as np
import pytest

from rtau.face.features import FEATURES
from rtau.model.predictor import Predictor

SIDES = np.random.default_rng(1).normal(size=(2, FEATURES)).astype(np.float32)


def in_numpy(model, features):
    scores, codes = {}, []
    for block in model.blocks:
        z = block.scaled(features[None].astype(np.float64), model.layer)[0]
        codes.append(z if block.encoder is None else block.encoder @ z)
        scores |= dict(zip(block.names, block.weights @ codes[-1] + block.bias, strict=True))
    return scores, codes[0]


def test_the_kernels_give_the_scores_and_codes_of_plain_numpy(model):
    scores, codes = in_numpy(model, SIDES)
    prediction = Predictor(model).predict(SIDES)
    assert model.names == ("AU02", "AU12", "AU45", "puff")
    assert prediction.scores[:4] == pytest.approx(list(scores.values()), abs=1e-4)
    assert prediction.codes == pytest.approx(codes, abs=1e-4)


def test_a_side_scores_what_a_face_with_two_such_sides_would(model):
    scores = Predictor(model).predict(SIDES).scores
    right, left = (in_numpy(model, SIDES[[side, side]])[0] for side in (0, 1))
    assert scores[5:] == pytest.approx([(right[name] - left[name]) / 2 for name in ("AU12", "AU45")], abs=1e-4)


def test_the_residual_is_what_the_gauge_cannot_reconstruct(model):
    z = (SIDES - model.gauge.mean) / model.gauge.scale
    expected = np.sum((z - z @ model.gauge.basis.T @ model.gauge.basis) ** 2, axis=1).max()
    assert Predictor(model).predict(SIDES).residual == pytest.approx(expected, rel=1e-4)


def test_folding_a_block_changes_no_prediction(model):
    block = model.blocks[1]
    inputs = SIDES[0].astype(np.float64)
    slopes, offsets = block.folded()
    in_steps = block.weights @ (block.encoder @ ((inputs - block.mean) / block.scale)) + block.bias
    assert slopes @ inputs + offsets == pytest.approx(in_steps, abs=1e-10)
