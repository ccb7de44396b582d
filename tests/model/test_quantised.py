import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from rtau.model.quantised import dense_layer, quantise


@given(seed=st.integers(0, 999), outputs=st.integers(1, 12), width=st.integers(1, 70), rectify=st.booleans())
def test_a_layer_gives_numpys_product_to_within_half_a_step_for_each_weight(seed, outputs, width, rectify):
    rng = np.random.default_rng(seed)
    patterns = rng.random((3, width)) < [[0], [0.4], [1]]
    weights = (rng.normal(size=(outputs, width)) * patterns[rng.integers(3, size=outputs)]).astype(np.float32)
    bias = rng.normal(size=outputs).astype(np.float32)
    inputs = rng.normal(size=width).astype(np.float32)
    out = np.empty(outputs, np.float32)

    dense_layer(quantise(weights), bias, rectify)(inputs, out)

    expected = weights.astype(np.float64) @ inputs + bias
    half_steps = np.abs(weights).max(axis=0) / 32767 / 2
    tolerance = half_steps @ np.abs(inputs) + 1e-5
    np.testing.assert_allclose(out, np.maximum(expected, 0) if rectify else expected, rtol=0, atol=tolerance)
