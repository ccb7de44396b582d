import doctest

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.decomposition import PCA
from sklearn.model_selection import GroupKFold, cross_val_score
from sklearn.pipeline import Pipeline
from sklearn.utils.estimator_checks import check_estimator

import rtau
from rtau.errors import InputError
from rtau.learn.basis import fit_basis
from rtau.learn.estimators import KJRE, OSVR
from rtau.learn.head import fit_heads
from rtau.learn.segments import stack_segments
from rtau.learn.settings import BasisSettings, HeadSettings

RUNS = np.repeat(np.arange(40), 15)
both_estimators = pytest.mark.parametrize("kind", [KJRE, OSVR])


@pytest.mark.slow
@both_estimators
def test_scikit_learns_checks_pass(kind):
    results = check_estimator(kind(), on_skip=None, on_fail=None)
    assert len(results) > 40
    assert [(result["check_name"], result["exception"]) for result in results if result["status"] == "failed"] == []


@both_estimators
def test_unlabelled_frames_pass_through_a_pipeline_and_group_folds(study, kind):
    pipeline = Pipeline([("pca", PCA(20)), ("model", kind())])
    folds = {"groups": study.subjects, "cv": GroupKFold(3), "error_score": "raise"}
    ordered = cross_val_score(pipeline, study.x, study.labels(40), params={"model__segments": RUNS}, **folds)
    assert ordered.mean() > 0.85
    assert ordered.mean() > cross_val_score(pipeline, study.x, study.labels(40), **folds).mean()


def test_the_folded_map_equals_scaling_then_encoding_then_the_head(study):
    y = study.labels(40)
    known = ~np.isnan(y)
    fit = fit_basis(study.z[known], y[known], *stack_segments(study.z, study.segments), BasisSettings())
    codes = fit.encode(study.z)
    expected = fit_heads(codes, y, HeadSettings(), [study.segments]).predict(codes)[:, 0]
    assert_allclose(KJRE().fit(study.x, y, RUNS).predict(study.x), expected, rtol=0, atol=1e-10)


@pytest.mark.parametrize(
    "ids",
    [
        np.where(RUNS < 30, RUNS, np.nan),
        [f"clip {run}" if run < 30 else None for run in RUNS],
        pd.Series(RUNS, index=np.arange(600)[::-1], dtype="Int64").where(RUNS < 30),
    ],
    ids=["floats", "names", "series"],
)
def test_segment_ids_may_be_numbers_or_names(study, ids):
    expected = KJRE().fit(study.x, study.labels(20), np.where(RUNS < 30, RUNS, -1)).coef_
    assert_allclose(KJRE().fit(pd.DataFrame(study.x), study.labels(20), ids).coef_, expected, atol=1e-8)
    assert not np.allclose(KJRE().fit(study.x, study.labels(20), RUNS).coef_, expected, atol=1e-4)


def test_the_censored_loss_predicts_rest_as_zero(study):
    y = np.maximum(study.truth - 2, 0)
    predicted = KJRE(loss="censored").fit(study.x, y).predict(study.x)
    assert np.abs(predicted - y).mean() < 0.08
    assert not predicted[study.truth < 1].any()


def test_osvr_needs_no_label_when_it_has_segments(study):
    assert np.corrcoef(OSVR().fit(study.x, study.labels(0), RUNS).predict(study.x), study.truth)[0, 1] > 0.8


@both_estimators
def test_a_single_label_is_refused(study, kind):
    with pytest.raises(InputError, match="1 of 600"):
        kind().fit(study.x, study.labels(1), RUNS)


@both_estimators
def test_labels_that_are_all_equal_are_refused(study, kind):
    with pytest.raises(InputError, match="constant"):
        kind().fit(study.x, 0 * study.truth)


@both_estimators
def test_segments_given_as_lists_of_rows_are_refused(study, kind):
    with pytest.raises(InputError, match=r"segments.*600"):
        kind().fit(study.x, study.truth, study.segments)


@both_estimators
def test_the_example_in_the_docstring_recovers_the_run(kind):
    names = {"np": np, "rtau": rtau}
    for example in doctest.DocTestParser().get_examples(kind.__doc__):
        exec(example.source, names)
    assert_allclose(names["intensity"], np.linspace(0, 5, 20), atol=0.2)
