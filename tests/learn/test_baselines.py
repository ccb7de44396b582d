import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import Ridge

from rtau.errors import InputError, SetupError
from rtau.learn import baselines
from rtau.learn.metrics import pcc


def test_ridge_takes_the_penalty_that_leaving_each_frame_out_would(study):
    z = study.z[:400:20]
    y = study.truth[:400:20]

    def left_out_error(penalty):
        total = 0
        for row in range(len(y)):
            rest = np.delete(z, row, axis=0)
            labels = np.delete(y, row)
            centred = rest - rest.mean(axis=0)
            w = np.linalg.solve(centred.T @ centred + penalty * np.eye(z.shape[1]), centred.T @ labels)
            total += ((z[row] - rest.mean(axis=0)) @ w + labels.mean() - y[row]) ** 2
        return total

    expected = Ridge(min(baselines.PENALTIES, key=left_out_error)).fit(z, y)
    assert_allclose(baselines.fit_ridge(z, y).predict(z), expected.predict(z), atol=1e-8)


def test_svor_predicts_as_its_library_does(study):
    library = pytest.importorskip("skordinal.classifiers")
    z = study.z[::4]
    y = 2 * np.rint(study.truth[::4])
    stretch = z.shape[1] ** 0.5
    expected = library.SVOR(C=baselines.SVM_COST, kernel="linear").fit(z * stretch, y).predict(study.test_z * stretch)
    assert_array_equal(baselines.fit_svor(z, y).predict(study.test_z), expected)


def test_a_subsample_keeps_a_rare_label(study, monkeypatch):
    pytest.importorskip("skordinal")
    monkeypatch.setattr(baselines, "MAX_SVOR_LABELS", 10)
    assert baselines.fit_svor(study.z, 3.0 * (np.arange(600) == 77)).levels.tolist() == [0, 3]


def test_rvr_learns_from_a_subsample(study, monkeypatch):
    pytest.importorskip("fastrvm")
    monkeypatch.setattr(baselines, "MAX_RVR_LABELS", 100)
    assert pcc(study.test_truth, baselines.fit_rvr(study.z, study.truth).predict(study.test_z)) > 0.95


@pytest.mark.parametrize(("labels", "count"), [([0.1, 0.2], 1), (range(50), 50)])
def test_labels_that_make_no_usable_levels_are_named(labels, count):
    with pytest.raises(InputError, match=rf"gpor.* {count}\b"):
        baselines.to_levels(np.array(labels), "gpor")


@pytest.mark.parametrize(("platform", "command"), [("linux", r"\[baselines\]"), ("win32", "pip install fastrvm")])
def test_a_missing_library_says_how_to_install_it(study, monkeypatch, platform, command):
    monkeypatch.setitem(sys.modules, "fastrvm", None)
    monkeypatch.setattr("platform.machine", lambda: "x86_64")
    monkeypatch.setattr(sys, "platform", platform)
    with pytest.raises(SetupError, match=command):
        baselines.fit_rvr(study.z, study.truth)
