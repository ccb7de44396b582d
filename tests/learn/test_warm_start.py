"""The ADMM, continued from a trained basis with the anchor in place of the training frames."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from rtau.learn.basis import fit_basis
from rtau.learn.segments import consecutive_segments, stack_segments
from rtau.learn.settings import BasisSettings
from rtau.learn.warm_start import adapt_basis, make_anchor, whitened

SETTINGS = BasisSettings(size=20)


@pytest.fixture(scope="module")
def trained(study):
    return fit_basis(study.z, study.truth, *stack_segments(study.z, study.segments), SETTINGS)


def share_missed(fit, z):
    return np.sum((z - fit.encode(z) @ fit.basis) ** 2) / np.sum(z**2)


def test_the_anchor_has_the_frames_moments_in_as_few_rows_as_their_rank(study):
    frames = np.column_stack([study.z[:7], np.ones(7)])
    anchor = make_anchor(study.z[:7])
    assert len(anchor) == 7
    assert_allclose(anchor.T @ anchor, frames.T @ frames / 7, atol=1e-10)


@pytest.mark.parametrize("segments", [[], consecutive_segments([15] * 4)])
def test_the_basis_takes_in_a_new_direction_and_keeps_the_old(study, trained, segments):
    unseen = np.linalg.svd(trained.basis)[2][-1] + 0.1 * trained.basis[-1]
    z = study.test_z[:60] + np.outer(np.linspace(-1, 1, 60), unseen)
    totals = np.where(np.arange(60) % 10 == 0, study.test_truth[:60], np.nan)
    adapted = adapt_basis(trained, make_anchor(study.z), z, totals, segments, SETTINGS)
    assert share_missed(adapted, z) < 0.2 * share_missed(trained, z)
    assert share_missed(adapted, study.z) < share_missed(trained, study.z) + 0.01


def test_whitened_training_codes_vary_by_1_in_all_and_nearly_alike(study, trained):
    variances = np.var(study.z @ whitened(trained.encoder, make_anchor(study.z)).T, axis=0)
    plain = np.var(trained.encode(study.z), axis=0)
    assert variances.sum() == pytest.approx(1)
    assert variances.max() / variances.min() < 0.1 * plain.max() / plain.min()
