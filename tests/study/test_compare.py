"""Conditions side by side, and their time courses. The intervals' coverage is tested in tests/learn."""

import numpy as np
import pytest
from scipy import stats

import rtau
from rtau.study.course import RunningTotals, time_course
from tests.study.tables import pulses, study, table


def study_of_smiles(folder, levels, **own_columns):
    """One condition, with a subject for each level of AU12. `own_columns` have a cell for each too."""
    trials = []
    for number, level in enumerate(levels):
        labels = {"subject": f"P{number}", "condition": "joke"}
        labels |= {name: cells[number] for name, cells in own_columns.items()}
        trials.append((labels, table(10, AU12=level)))
    return rtau.Study.load(study(folder, *trials))


def smile_course(loaded):
    totals = {position: RunningTotals.of(trial_table) for position, trial_table in loaded.tables()}
    return time_course(loaded.compared(), totals, ["AU12"])


def test_a_subject_counts_once_however_many_trials_they_gave(tmp_path):
    trials = [({"subject": "A", "condition": "joke"}, table(10, AU12=1))] * 5
    trials.append(({"subject": "B", "condition": "joke"}, table(10, AU12=3)))
    (row,) = rtau.Study.load(study(tmp_path, *trials)).compare("AU12_mean").itertuples()
    assert (row.condition, row.subjects, row.mean) == ("joke", 2, 2)


@pytest.mark.parametrize(("all_trials", "expected"), [(False, [1, 1]), (True, [2, 3])])
def test_an_unusable_trial_counts_only_when_asked(tmp_path, all_trials, expected):
    usable = ({"subject": "A"}, table(10, AU12=1))
    half_lost = ({"subject": "B"}, table(10, AU12=5, lost=range(5)))
    compared = rtau.Study.load(study(tmp_path, usable, half_lost)).compare("AU12_mean", all_trials=all_trials)
    assert compared.loc[0, ["subjects", "mean"]].tolist() == expected


def test_a_column_of_text_cannot_be_compared(tmp_path):
    with pytest.raises(rtau.SettingError, match="'video'"):
        study_of_smiles(tmp_path, [1]).compare("video")


def test_five_subjects_get_students_t_interval(tmp_path):
    levels = [1, 1.5, 2, 2.5, 3]
    compared = study_of_smiles(tmp_path, levels).compare("AU12_mean")
    expected = stats.ttest_1samp(levels, 0).confidence_interval()
    assert compared.loc[0, ["low", "high"]].tolist() == pytest.approx(list(expected))


def test_four_subjects_get_no_interval(tmp_path):
    compared = study_of_smiles(tmp_path, [1, 2, 3, 4]).compare("AU12_mean")
    assert compared[["low", "high"]].isna().all(axis=None)


@pytest.mark.parametrize(("column", "highest"), [("AU12_mean", 5), ("AU12_peak", 5), ("AU12_active", 1)])
def test_an_interval_stays_within_what_its_measure_can_be(tmp_path, column, highest):
    compared = study_of_smiles(tmp_path, [0, 0, 0, 5, 5]).compare(column)
    assert compared.loc[0, ["low", "high"]].tolist() == [0, highest]


def test_the_interval_of_a_users_own_column_has_no_bounds(tmp_path):
    compared = study_of_smiles(tmp_path, [1] * 5, rating_peak=[-9, -8, -7, -6, -5]).compare("rating_peak")
    assert compared.loc[0, "low"] < -7 < compared.loc[0, "high"] < 0


def test_the_course_lines_trials_up_at_their_starts_whatever_their_rates(tmp_path):
    slow = table(40, start=100, AU12=pulses(40, (20, 40)))
    fast = table(120, fps=30, start=7, AU12=pulses(120, (60, 120), height=4), confidence=[0.9] * 105 + [0.1] * 15)
    course = smile_course(rtau.Study.load(study(tmp_path, ({"start": 100}, slow), ({"start": 7}, fast))))
    means = np.interp([1, 1.9, 2.1, 3.4, 3.8], course.edges[:-1], course.estimate.mean[0])
    assert means == pytest.approx([0, 0, 3, 3, 2])


def test_the_course_has_an_interval_only_while_enough_subjects_are_clear(tmp_path):
    trials = [({"subject": f"P{level}"}, table(AU12=level)) for level in range(4)]
    trials.append(({"subject": "P4"}, table(AU12=4, lost=range(40, 50))))
    course = smile_course(rtau.Study.load(study(tmp_path, *trials)))
    is_one_lost = (course.times > 4) & (course.times < 5)
    assert np.isfinite(course.estimate.mean).all()
    np.testing.assert_array_equal(np.isnan(course.estimate.low[0]), is_one_lost)
