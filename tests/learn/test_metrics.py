import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rtau.learn.intervals import estimate_mean
from rtau.learn.metrics import icc, intervals, mae, pcc

Y = np.array([0, 0, 1, 2, 3, 5.0])
P = np.array([0.5, 0, 1, 1.5, 2, 3])


def test_a_worked_example():
    assert [pcc(Y, P), icc(Y, P), mae(Y, P)] == pytest.approx([0.985867, 0.837838, 0.666667], abs=1e-6)


def test_icc_forgives_an_offset_but_not_a_gain():
    assert [icc(Y, Y + 1e9), icc(Y, 2 * Y)] == pytest.approx([1, 0.8])


@given(st.integers(0, 999), st.integers(3, 50))
def test_icc_equals_the_two_way_analysis_of_variance(seed, count):
    table = np.random.default_rng(seed).normal(size=(count, 2))
    between = 2 * table.mean(axis=1).var(ddof=1)
    error = np.sum((table - table.mean(axis=0) - table.mean(axis=1)[:, None] + table.mean()) ** 2) / (count - 1)
    assert icc(*table.T) == pytest.approx((between - error) / (between + error))
    assert pcc(*table.T) == pytest.approx(np.corrcoef(table.T)[0, 1])


def test_a_frame_without_a_label_or_a_prediction_does_not_count():
    for metric in (pcc, icc, mae):
        assert metric([np.nan, *Y, 4], [9, *P, np.nan]) == metric(Y, P)


@pytest.mark.filterwarnings("error")
def test_an_undefined_figure_is_nan():
    flat = np.full(6, 0.1)
    assert np.isnan([pcc(flat, P), icc(flat, 3 * flat), mae([], []), icc([np.nan], [1])]).all()
    assert icc(flat, P) == 0


def labelled_subjects(count, outputs=2):
    """Labels, predictions and subjects of 20 frames for each of `count` people."""
    rng = np.random.default_rng(0)
    subjects = np.repeat(np.arange(count), 20)
    truth = rng.uniform(0, 5, (len(subjects), outputs))
    predicted = truth + rng.normal(size=(count, outputs))[subjects] + rng.normal(size=truth.shape)
    return truth, predicted, subjects


@pytest.mark.parametrize(
    ("metric", "forward", "back"), [(icc, np.arctanh, np.tanh), (pcc, np.arctanh, np.tanh), (mae, np.array, np.array)]
)
def test_intervals_match_a_jackknife_that_drops_each_subjects_frames(metric, forward, back):
    truth, predicted, subjects = labelled_subjects(8)

    def figures(rows):
        of_outputs = [metric(truth[rows, output], predicted[rows, output]) for output in range(2)]
        return forward([*of_outputs, np.mean(of_outputs)])

    partial = np.array([figures(subjects != subject) for subject in range(8)])
    expected = estimate_mean(figures(subjects >= 0) + 7 * (partial.mean(axis=0) - partial))
    found = intervals(truth, predicted, subjects.astype(str))[metric.__name__]
    np.testing.assert_allclose(np.vstack([found.outputs, found.mean]).T, back([expected.low, expected.high]))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("count", [1, 2, 4])
def test_too_few_subjects_give_no_interval(count):
    for found in intervals(*labelled_subjects(count)).values():
        assert np.isnan(found.outputs).all()
        assert np.isnan(found.mean).all()


@pytest.mark.filterwarnings("error")
def test_an_unlabelled_output_has_no_interval_and_stays_out_of_the_means():
    truth, predicted, subjects = labelled_subjects(6)
    truth[:, 1] = np.nan
    found = intervals(truth, predicted, subjects)["mae"]
    assert np.isnan(found.outputs[1]).all()
    assert found.mean == pytest.approx(found.outputs[0])


@pytest.mark.filterwarnings("error")
def test_an_output_that_few_subjects_are_labelled_for_has_no_interval_and_nor_has_the_mean():
    truth, predicted, subjects = labelled_subjects(9)
    truth[subjects > 1, 1] = np.nan
    found = intervals(truth, predicted, subjects)["icc"]
    assert np.isfinite(found.outputs[0]).all()
    assert np.isnan([found.outputs[1], found.mean]).all()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("shown_by", "has_interval"), [(1, False), (4, False), (5, True)])
def test_a_correlation_has_an_interval_only_if_enough_subjects_show_the_output(shown_by, has_interval):
    truth, predicted, subjects = labelled_subjects(20, outputs=1)
    truth[subjects >= shown_by] = 0
    found = intervals(truth, predicted, subjects)
    for metric in ("icc", "pcc"):
        assert np.isfinite([*found[metric].outputs, found[metric].mean]).all() == has_interval
    assert np.isfinite(found["mae"].outputs).all()


@pytest.mark.filterwarnings("error")
def test_copies_of_one_subject_give_no_interval():
    truth, predicted, _ = labelled_subjects(1)
    for found in intervals(np.tile(truth, (6, 1)), np.tile(predicted, (6, 1)), np.repeat(range(6), 20)).values():
        assert np.isnan(found.outputs).all()
