import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from rtau.errors import InputError, SettingError
from rtau.learn.linear import Linear
from rtau.learn.methods import METHODS, find_method
from rtau.learn.metrics import icc, mae, pcc

LIBRARIES = {"rvr": "fastrvm", "svor": "skordinal"}


@pytest.fixture(params=METHODS)
def method(request):
    pytest.importorskip(LIBRARIES.get(request.param, "sklearn"))
    return METHODS[request.param]


@pytest.mark.filterwarnings("error")
def test_every_method_reads_unseen_subjects_the_same_way_each_time(study, method, capfd):
    model, again = (method.fit(study.z.astype(np.float32), study.labels(150), study.segments) for _ in range(2))
    predicted = model.predict(study.test_z)
    assert icc(study.test_truth, predicted) > 0.85
    assert mae(study.test_truth, predicted) < 0.5
    assert isinstance(model, Linear) == method.linear
    assert_array_equal(again.predict(study.test_z), predicted)
    assert capfd.readouterr() == ("", "")


def test_every_method_copes_with_three_labels_and_no_segments(study, method):
    predicted = method.fit(study.z[[0, 7, 14]], [0, 2, 5]).predict(study.z[[0, 14]])
    assert predicted[0] <= predicted[1]


@pytest.mark.parametrize("name", [name for name, method in METHODS.items() if not method.needs_labels])
def test_order_alone_is_enough_for_the_ordinal_methods(study, name):
    model = METHODS[name].fit(study.z, study.labels(0), study.segments)
    assert pcc(study.test_truth, model.predict(study.test_z)) > 0.8


def test_with_few_labels_kjre_gains_from_the_unlabelled_segments(study):
    kjre, ridge = (METHODS[name].fit(study.z, study.labels(10), study.segments) for name in ("kjre", "ridge"))
    assert icc(study.test_truth, kjre.predict(study.test_z)) > icc(study.test_truth, ridge.predict(study.test_z)) + 0.1


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        ([np.nan] * 3, "AU12.*0 of 3"),
        ([1, np.nan, np.nan], "AU12.*1 of 3"),
        ([2, 2, np.nan], "AU12.*constant"),
        ([0, 1, np.inf], "AU12.*infinity"),
    ],
)
def test_labels_that_teach_nothing_are_named(method, labels, cause):
    with pytest.raises(InputError, match=cause):
        method.fit(np.eye(3), labels, output="AU12")


def test_a_method_that_cannot_run_live_is_found_for_evaluation():
    assert find_method("gpor").name == "gpor"


def test_a_method_that_cannot_run_live_lists_those_that_can():
    with pytest.raises(SettingError, match=r"gpor.* kjre, osvr-l1, osvr-l2, ridge, svr, rvr, or$"):
        find_method("gpor", live=True)


def test_an_unknown_method_lists_them_all():
    with pytest.raises(SettingError, match=f"'svm'.* {', '.join(METHODS)}$"):
        find_method("svm")


@pytest.mark.slow
def test_listing_the_methods_imports_neither_scipy_nor_scikit_learn():
    code = "import sys, rtau.learn.methods; print(sorted({'scipy', 'sklearn'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout.strip() == "[]"
