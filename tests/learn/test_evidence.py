import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rtau.learn.evidence import PLAIN_LEVEL, errors, total_intensity

NAMES = ["AU04", "AU12", "AU17", "AU45"]


def corrected(scores, turn=None):
    """The scores (n, outputs) less their errors, given the head's turn (n,) in each frame."""
    covariates = np.zeros((len(scores), 1)) if turn is None else turn[:, None]
    return scores - errors(scores, NAMES, total_intensity(scores, NAMES), covariates)


def face(frames=100, **levels):
    """The scores of a face that holds still. An output that is not named rests well below 0."""
    return np.tile([levels.get(name, -1.0) for name in NAMES], (frames, 1))


def test_a_resting_furrow_goes_and_a_frown_stays():
    after = corrected(np.vstack([face(AU04=0.6), face(20, AU04=3)]))[:, 0]
    assert after[0] < 0
    assert after[-1] == 3


@pytest.mark.parametrize("levels", [{"AU04": 1.6}, {"AU12": 0.9}, {"AU04": 0.6, "AU12": 2.0, "AU17": 1.5}])
def test_a_movement_a_slight_smile_or_an_expression_that_is_held_throughout_is_not_rest(levels):
    np.testing.assert_array_equal(corrected(face(**levels)).clip(0), face(**levels).clip(0))


def test_a_slight_frown_stays_however_long_it_is_held_after_rest_was_seen():
    assert corrected(np.vstack([face(100), face(5000, AU04=0.7)]))[-1, 0] > 0.55


def test_what_follows_the_heads_turn_is_taken_off():
    turn = np.linspace(-3, 3, 100)
    scores = face()
    scores[:, 2] = 0.25 * turn - 0.2
    assert corrected(scores, turn)[:, 2].max() < 0 < corrected(scores)[:, 2].max()


@given(st.integers(0, 2**32), st.integers(1, 200))
def test_a_plain_movement_is_never_changed(seed, frames):
    random = np.random.default_rng(seed)
    scores = random.normal(random.normal(-0.5, 1, 4), random.uniform(0, 2, 4), (frames, 4))
    scores[-1, seed % 4] = 3
    after = corrected(scores, random.normal(size=frames))
    assert np.isfinite(after).all()
    np.testing.assert_array_equal(after[scores >= PLAIN_LEVEL], scores[scores >= PLAIN_LEVEL])
