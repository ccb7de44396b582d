from dataclasses import astuple, dataclass, replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from rtau.learn.basis import BasisFit, fit_basis
from rtau.learn.evidence import Video, total_intensity
from rtau.learn.head import fit_heads
from rtau.learn.metrics import icc
from rtau.learn.refit import AcceptanceTest, Anchor, Parameters, _adapt_basis, compare_to_frozen, make_anchor, refit
from rtau.learn.segments import consecutive_segments, stack_segments
from rtau.learn.settings import BasisSettings, HeadSettings

RESTING_FRAMES = 60
BASIS = BasisSettings(size=20)
SQUARED = HeadSettings()
CENSORED = HeadSettings("censored", nonneg=0, gain=False)


def train(study, labels, settings):
    known = ~np.isnan(labels[:, 0])
    fit = fit_basis(study.z[known], labels[known].sum(axis=1), *stack_segments(study.z, study.segments), BASIS)
    heads = fit_heads(fit.encode(study.z), labels, settings)
    return Parameters(fit.basis, fit.encoder, heads.weights, heads.bias), make_anchor(study.z, labels, settings)


def adapt(frozen, anchor, z):
    names = ["AU04", "AU05", "AU07"][: len(frozen.bias)]
    video = Video(z, np.zeros((len(z), 1)), consecutive_segments([15] * (len(z) // 15)))
    return refit(frozen, anchor, names, video, total_intensity(frozen.scores(z), names), BASIS)


@pytest.fixture(scope="module")
def single(study):
    return train(study, study.labels(60)[:, None], SQUARED)


@pytest.fixture(scope="module")
def shared(study):
    y = study.labels(60)
    return train(study, np.column_stack([y, y / 10, 0 * y]), CENSORED)


@dataclass
class Adapted:
    """A refit to a person whose first output reads 0.6 at rest."""

    frozen: Parameters
    anchor: Anchor
    z: np.ndarray  # `RESTING_FRAMES` at rest, then two movements
    candidate: Parameters
    acceptance: AcceptanceTest


@pytest.fixture(scope="module", params=["single", "shared"])
def adapted(request, study):
    frozen, anchor = request.getfixturevalue(request.param)
    rows = np.r_[[0] * RESTING_FRAMES, 0:30]
    z = study.test_z[rows] + np.random.default_rng(0).normal(0, 0.005, (90, 30))
    slopes = frozen.folded[0, :-1]
    z += slopes / (slopes @ slopes) * (0.6 - frozen.scores(z)[:RESTING_FRAMES, 0].mean())
    z = z.astype(np.float32)
    return Adapted(frozen, anchor, z, *adapt(frozen, anchor, z))


def test_a_persons_offset_goes_at_rest(adapted):
    assert adapted.acceptance.accepted
    assert adapted.candidate.scores(adapted.z)[:RESTING_FRAMES, 0].mean() < 0


def test_a_persons_peaks_stay(adapted):
    before = adapted.frozen.scores(adapted.z)[:, 0]
    after = adapted.candidate.scores(adapted.z)[:, 0]
    assert after[before > 2.5].mean() == pytest.approx(before[before > 2.5].mean(), abs=0.15)


def test_the_adapted_heads_still_read_other_people(adapted, study):
    assert icc(study.test_truth, adapted.candidate.scores(study.test_z)[:, 0]) > 0.9


def test_movements_adapt_the_basis_too(adapted):
    assert not np.array_equal(adapted.candidate.basis, adapted.frozen.basis)


def test_a_refit_gives_the_same_each_time(adapted):
    again, _ = adapt(adapted.frozen, adapted.anchor, adapted.z)
    assert_array_equal(again.folded, adapted.candidate.folded)


def test_a_buffer_that_holds_nan_is_rejected(study, single):
    assert not adapt(*single, study.test_z[:90] * np.nan)[1].accepted


def test_the_anchor_stands_in_for_the_training_frames_in_the_sweeps(study, shared):
    frozen, anchor = shared
    buffer = study.test_z[:150]
    settings = replace(BASIS, label=0.1, rho_nonneg=0, max_sweeps=5)
    start = BasisFit(frozen.basis, frozen.encoder, frozen.weights.sum(axis=0), frozen.bias.sum())
    assert len(study.z) == 4 * len(buffer)
    direct = fit_basis(study.z, frozen.scores(study.z).sum(axis=1), buffer, [15] * 10, settings, start)
    assert_allclose(_adapt_basis(start, frozen, anchor, buffer, [15] * 10, settings).encoder, direct.encoder, atol=1e-9)


def test_the_acceptance_tests_figures_equal_those_from_the_frames(study, single):
    frozen, anchor = single
    candidate = replace(frozen, weights=frozen.weights * 0.7, bias=frozen.bias - 0.1)
    plain = study.test_z[frozen.scores(study.test_z)[:, 0] >= 2.5]
    changes = [np.sqrt(np.mean((candidate.scores(z) - frozen.scores(z)) ** 2)) for z in (study.z, study.test_z, plain)]
    assert astuple(compare_to_frozen(frozen, candidate, anchor, study.test_z)) == pytest.approx(changes)


def test_figures_within_the_limits_are_accepted():
    assert AcceptanceTest(0.7, 1.2, 0.25).accepted


@pytest.mark.parametrize("figures", [(1.1, 0, 0), (0, 1.7, 0), (0, 0, 0.35), (0, np.nan, 0)])
def test_each_limit_rejects_on_its_own(figures):
    assert not AcceptanceTest(*figures).accepted
