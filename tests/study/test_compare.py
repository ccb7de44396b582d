import numpy as np
import pytest

import rtau
from rtau.study.compare import estimate
from rtau.study.course import Trace, course
from tests.study.tables import pulses, study, table


def test_a_subject_counts_once_however_many_trials_they_gave(tmp_path):
    trials = [({"subject": s, "condition": "joke"}, table(10, AU12=1 if s == "A" else 3)) for s in "AAAAAB"]
    trials += [({"subject": "C", "condition": "joke"}, table(10, AU12=5, lost=range(5)))]
    loaded = rtau.Study.load(study(tmp_path, *trials))
    assert loaded.compare("AU12_mean").to_numpy().tolist() == [["joke", 2, 2, 1, 3]]
    assert loaded.compare("AU12_mean", all_trials=True).loc[0, ["subjects", "mean"]].tolist() == [3, 3]
    with pytest.raises(rtau.SettingError, match="no column of numbers named 'video'"):
        loaded.compare("video")


def test_intervals_hold_the_true_mean_about_as_often_as_they_claim():
    values = np.random.default_rng(1).normal(2, 1, (40, 600))
    values[:5] = np.nan
    _, low, high = estimate(values)
    assert 0.91 < np.mean((low < 2) & (high > 2)) < 0.97


def test_one_subject_gives_no_interval():
    np.testing.assert_array_equal(estimate(np.array([[2.0], [np.nan]]))[:, 0], [2, np.nan, np.nan])


def test_the_course_lines_trials_up_at_their_starts_whatever_their_rates(tmp_path):
    slow = table(40, start=100, AU12=pulses(40, (20, 40)))
    fast = table(120, fps=30, start=7, AU12=pulses(120, (60, 120), height=4), confidence=[0.9] * 105 + [0.1] * 15)
    loaded = rtau.Study.load(study(tmp_path, ({"start": 100}, slow), ({"start": 7}, fast)))
    traces = {place: Trace.of(recording) for place, recording in loaded.tables()}
    found = course(loaded.compared(), traces, ["AU12"])
    means = np.interp([1, 1.9, 2.1, 3.4, 3.8], found.edges[:-1], found.estimates[0, 0])
    assert means == pytest.approx([0, 0, 3, 3, 2])
