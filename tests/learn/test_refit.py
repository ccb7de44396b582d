from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from rtau.learn.basis import BasisFit, fit_basis
from rtau.learn.evidence import Video, total_intensity
from rtau.learn.head import fit_heads
from rtau.learn.metrics import icc
from rtau.learn.refit import AcceptanceTest, Parameters, _adapt_basis, guard, make_anchor, refit
from rtau.learn.segments import consecutive_segments, stack_segments
from rtau.learn.settings import BasisSettings, HeadSettings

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


@pytest.mark.parametrize("form", ["single", "shared"])
def test_a_persons_offset_goes_at_rest_and_their_peaks_stay_the_same_way_each_time(request, study, form):
    frozen, anchor = request.getfixturevalue(form)
    slopes, rows = frozen.folded[0, :-1], np.r_[[0] * 60, 0:30]
    z = study.test_z[rows] + np.random.default_rng(0).normal(0, 0.005, (90, 30))
    z += slopes / (slopes @ slopes) * (0.6 - frozen.scores(z)[:60, 0].mean())
    (candidate, verdict), (again, _) = (adapt(frozen, anchor, z.astype(np.float32)) for _ in range(2))
    before, after = frozen.scores(z)[:, 0], candidate.scores(z)[:, 0]
    assert verdict.accepted
    assert after[:60].mean() < 0
    assert after[before > 2.5].mean() == pytest.approx(before[before > 2.5].mean(), abs=0.15)
    assert icc(study.test_truth, candidate.scores(study.test_z)[:, 0]) > 0.9
    assert not np.array_equal(candidate.basis, frozen.basis)
    assert_array_equal(again.folded, candidate.folded)


def test_a_buffer_that_holds_nan_is_rejected(study, single):
    assert not adapt(*single, study.test_z[:90] * np.nan)[1].accepted


def test_the_anchor_stands_in_for_the_training_frames_in_the_sweeps(study, shared):
    frozen, anchor = shared
    buffer, settings = study.test_z[:150], replace(BASIS, label=0.1, rho_nonneg=0, max_sweeps=5)
    start = BasisFit(frozen.basis, frozen.encoder, frozen.weights.sum(axis=0), frozen.bias.sum())
    assert len(study.z) == 4 * len(buffer)
    direct = fit_basis(study.z, frozen.scores(study.z).sum(axis=1), buffer, [15] * 10, settings, start)
    assert_allclose(_adapt_basis(start, frozen, anchor, buffer, [15] * 10, settings).encoder, direct.encoder, atol=1e-9)


def test_the_guards_figures_equal_those_from_the_frames(study, single):
    frozen, anchor = single
    candidate = replace(frozen, weights=frozen.weights * 0.7, bias=frozen.bias - 0.1)
    plain = study.test_z[frozen.scores(study.test_z)[:, 0] >= 2.5]
    changes = [np.sqrt(np.mean((candidate.scores(z) - frozen.scores(z)) ** 2)) for z in (study.z, study.test_z, plain)]
    assert list(vars(guard(frozen, candidate, anchor, study.test_z)).values()) == pytest.approx(changes)


def test_each_limit_rejects_on_its_own():
    assert AcceptanceTest(0.7, 1.2, 0.25).accepted
    for figures in [(1.1, 0, 0), (0, 1.7, 0), (0, 0, 0.35), (0, np.nan, 0)]:
        assert not AcceptanceTest(*figures).accepted
