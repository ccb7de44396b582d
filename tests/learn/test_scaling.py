import numpy as np
import pytest

from rtau.errors import InputError
from rtau.learn.scaling import fit_scaler


def test_scaled_features_are_centred_with_a_total_variance_of_one():
    x = (np.random.default_rng(0).normal(size=(5000, 4)) * [1, 2, 3, 0] + 1000.1).astype(np.float32)
    mean, scale = fit_scaler(x)
    z = (x - mean) / scale
    assert z.mean(axis=0) == pytest.approx(0, abs=1e-9)
    assert z.var(axis=0) == pytest.approx([1 / 3, 1 / 3, 1 / 3, 0])
    assert scale[3] == pytest.approx(3**0.5)


def test_a_nearly_constant_feature_is_not_magnified():
    _, scale = fit_scaler([[-1, -1, -1e-9], [1, 1, 1e-9]])
    assert scale / 3**0.5 == pytest.approx([1, 1, 0.1])


@pytest.mark.parametrize(
    ("x", "cause"), [(np.ones((4, 2)), "4 frames"), ([[1], [np.nan]], "NaN"), (np.ones((0, 2)), "empty")]
)
def test_useless_features_are_refused(x, cause):
    with pytest.raises(InputError, match=cause):
        fit_scaler(x)
