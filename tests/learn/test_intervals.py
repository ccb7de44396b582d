"""The one interval over subjects. The coverage tests draw from the seeded populations of benchmarks/intervals.py."""

import numpy as np
import pytest
from scipy import stats

from benchmarks.intervals import LABELLED_PEOPLE, SUBJECT_MEANS, mean_coverage, metric_coverage
from rtau.learn.intervals import MIN_SUBJECTS, estimate_mean, interval_text

pytestmark = pytest.mark.filterwarnings("error")


def t_interval(values):
    return tuple(stats.ttest_1samp(values, 0).confidence_interval())


def ends(values, sizes=None):
    estimate = estimate_mean(np.array(values, float), sizes)
    return float(estimate.low), float(estimate.high)


@pytest.mark.parametrize("subjects", [MIN_SUBJECTS, 8, 12, 20, 40])
@pytest.mark.parametrize("population", SUBJECT_MEANS)
def test_an_interval_holds_the_true_mean_about_as_often_as_it_claims(population, subjects):
    least = 0.90 if population == "very skewed (log-normal)" else 0.93
    assert mean_coverage(population, subjects) >= least


@pytest.mark.parametrize("subjects", [MIN_SUBJECTS, 12, 40])
def test_an_interval_from_normal_data_is_not_needlessly_wide(subjects):
    assert mean_coverage("normal", subjects) < 0.975


@pytest.mark.parametrize("subjects", [MIN_SUBJECTS, 12])
@pytest.mark.parametrize("population", LABELLED_PEOPLE)
def test_a_metrics_interval_holds_its_true_value_about_as_often_as_it_claims(population, subjects):
    for metric, coverage in metric_coverage(population, subjects, studies=500).items():
        assert 0.915 < coverage < 0.99, metric


def test_symmetric_values_get_students_t_interval():
    values = [1, 2, 4, 6, 7]
    assert ends(values) == pytest.approx(t_interval(values))


def test_skew_moves_out_only_the_end_on_its_side():
    values = [0, 0.1, 0.1, 0.2, 0.4, 2]
    low, high = ends(values)
    t_low, t_high = t_interval(values)
    assert low == pytest.approx(t_low)
    assert high > t_high
    assert ends(np.negative(values)) == pytest.approx((-high, -low))


def test_a_subject_without_a_value_does_not_count():
    assert ends([1, np.nan, 2, 4, 8, 9]) == pytest.approx(ends([1, 2, 4, 8, 9]))


def test_a_few_large_subjects_count_as_few():
    values = [1, 2, 3, 4, 5, 6]
    assert ends(values, np.full(6, 50)) == pytest.approx(ends(values))
    assert ends(values, np.array([100, 100, 100, 1, 1, 1]))[1] > ends(values)[1] + 1


@pytest.mark.parametrize("subjects", range(1, MIN_SUBJECTS))
def test_too_few_subjects_give_a_mean_but_no_interval(subjects):
    values = np.append(np.arange(subjects), np.full(10, np.nan))
    assert estimate_mean(values).mean == (subjects - 1) / 2
    assert np.isnan(ends(values)).all()


@pytest.mark.parametrize("value", [0, 0.1, np.nan])
def test_subjects_that_all_agree_give_no_interval(value):
    assert np.isnan(ends([value] * 7)).all()


@pytest.mark.parametrize(
    ("low", "high", "text"),
    [(0.724, 0.906, "[0.72, 0.91]"), (0.8481, 0.8532, "[0.848, 0.853]"), (-0.001, 0.3, "[0.00, 0.30]")],
)
def test_the_ends_of_an_interval_never_look_the_same(low, high, text):
    assert interval_text(low, high) == text
