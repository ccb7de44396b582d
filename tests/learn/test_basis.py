from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from rtau.errors import InputError, SettingError
from rtau.learn.basis import fit_basis
from rtau.learn.segments import stack_segments
from rtau.learn.settings import BasisSettings

SETTINGS = BasisSettings(size=20)
STRONG = BasisSettings(size=20, label=0.1, score_smooth=0.1, code_smooth=0.1, rho_rank=0.1, rho_nonneg=0.1)


@pytest.fixture(scope="module")
def inputs(study):
    """The first four arguments of `fit_basis`."""
    return study.z[::10], study.truth[::10], *stack_segments(study.z, study.segments)


def test_the_defaults_settle_well_before_the_last_sweep(inputs):
    fit = fit_basis(*inputs, SETTINGS)
    assert 5 <= fit.sweeps < 30
    assert fit.history[-1].residual <= 1e-3
    assert_allclose(np.linalg.norm(fit.basis, axis=1), 1)


@pytest.mark.slow
def test_both_solvers_reach_the_same_objective(inputs):
    settings = replace(STRONG, max_sweeps=150, tolerance=0)
    exact, gradient = (fit_basis(*inputs, replace(settings, solver=solver)) for solver in ("exact", "gradient"))
    assert gradient.history[0].objective != pytest.approx(exact.history[0].objective, rel=1e-4)
    assert gradient.history[-1].objective == pytest.approx(exact.history[-1].objective, rel=0.02)


def test_duplicating_the_data_leaves_the_encoder_unchanged(inputs):
    once = fit_basis(*inputs, SETTINGS)
    twice = fit_basis(*(np.concatenate([part, part]) for part in inputs), SETTINGS)
    assert_allclose(twice.encoder.T @ twice.encoder, once.encoder.T @ once.encoder, atol=1e-4)


def test_the_encoder_returns_the_l21_codes_of_the_training_frames(study):
    settings = BasisSettings(label=0, sparsity=0.03, rho_nonneg=0, min_sweeps=100, max_sweeps=100)
    fit = fit_basis(study.z, study.truth, None, [], settings)
    codes = fit.encode(study.z)
    pull = (study.z - codes @ fit.basis) @ fit.basis.T
    assert len(fit.basis) == np.sum(np.linalg.svdvals(study.z) > 0.03 * len(codes) ** 0.5) < study.z.shape[1]
    assert_allclose(pull, 0.03 * len(codes) ** 0.5 * codes / np.linalg.norm(codes, axis=0), atol=1e-4)


@pytest.mark.parametrize("term", ["label", "sparsity", "score_smooth", "code_smooth", "rho_rank", "rho_nonneg"])
def test_each_term_can_be_dropped(inputs, term):
    whole = fit_basis(*inputs, STRONG)
    dropped = fit_basis(*inputs, replace(STRONG, **{term: 0}))
    assert np.isfinite(dropped.encoder).all()
    assert dropped.history[-1].objective != pytest.approx(whole.history[-1].objective, rel=1e-5)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("count", [12, 200])
def test_the_basis_is_capped_at_the_rank(study, count, dtype):
    z = (study.z[:count, :4] @ np.random.default_rng(0).normal(size=(4, 30))).astype(dtype)
    assert len(fit_basis(z, study.truth[:count], None, [], BasisSettings(sparsity=0)).basis) == 4


def test_float32_frames_give_the_same_encoder(inputs):
    wide = fit_basis(*inputs, SETTINGS)
    narrow = fit_basis(inputs[0].astype(np.float32), *inputs[1:], SETTINGS)
    assert_allclose(narrow.encoder.T @ narrow.encoder, wide.encoder.T @ wide.encoder, atol=1e-3)


def test_a_warm_start_carries_on_from_its_basis(inputs):
    start = fit_basis(*inputs, BasisSettings(size=6))
    flipped = replace(start, basis=-start.basis, encoder=-start.encoder, w=-start.w)
    assert_allclose(fit_basis(*inputs, SETTINGS, flipped).basis, flipped.basis, atol=0.02)


def test_labels_that_are_nan_are_refused(inputs):
    z, y, _, _ = inputs
    with pytest.raises(InputError, match=rf"\b{len(z)}\b"):
        fit_basis(z, y * np.nan, None, [], SETTINGS)


def test_lengths_that_do_not_cover_the_unlabelled_frames_are_refused(inputs):
    z, y, unlabelled, lengths = inputs
    with pytest.raises(InputError, match=f"{sum(lengths[1:])}.*{len(unlabelled)}"):
        fit_basis(z, y, unlabelled, lengths[1:], SETTINGS)


def test_frames_that_hold_nan_are_refused(inputs):
    z, y, unlabelled, lengths = inputs
    with pytest.raises(InputError, match="NaN"):
        fit_basis(z, y, unlabelled * np.nan, lengths, SETTINGS)


def test_a_sparsity_that_leaves_no_basis_is_refused(inputs):
    with pytest.raises(SettingError, match="sparsity"):
        fit_basis(*inputs, BasisSettings(sparsity=100))
