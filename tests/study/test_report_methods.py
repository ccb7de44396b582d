"""The report's methods paragraph, which must be true of the trials that were compared."""

import pytest

import rtau
from rtau.study.report import methods
from rtau.study.report.selection import TrialSelection
from tests.study.tables import save, save_openface, study, table

USUAL = {"neutral": None, "smooth_ms": 50.0, "lag_ms": 1000.0, "max_faces": 1}


def selection_of(folder, all_trials=False):
    return TrialSelection.of(rtau.Study.load(folder), all_trials)


def paragraph(folder, all_trials=False):
    return methods.paragraph(selection_of(folder, all_trials), rtau.Study.load(folder).baseline)


@pytest.fixture
def three_tables(tmp_path):
    """Saves two tables with the usual settings, and a third that differs as asked."""

    def save_all(frames=None, **settings):
        for name in ("a.csv", "b.csv"):
            save(tmp_path / name, table(10), settings=USUAL)
        save(tmp_path / "c.csv", table(10) if frames is None else frames, settings=USUAL | settings)
        return tmp_path

    return save_all


def test_it_names_what_made_the_tables(three_tables):
    text = paragraph(three_tables())
    for fact in ("rtau 0.1.0", "model abababababab", "50 ms", "model-labelled"):
        assert fact in text
    assert " of 3 trials" not in text


def test_it_names_the_method_of_the_intervals_and_their_least_number_of_subjects(three_tables):
    text = paragraph(three_tables())
    assert "95% Student's t" in text
    assert "5 participants" in text


@pytest.mark.parametrize(
    ("settings", "facts"),
    [
        ({"smooth_ms": 0}, ["50 ms in 2 trials", "not smoothed in 1 trial"]),
        ({"smooth_ms": 200.0}, ["50 ms in 2 trials", "200 ms in 1 trial"]),
        ({"lag_ms": 0}, ["past and future frames", "past frames", "in 1 trial"]),
        ({"refit": True}, ["1 of 3 trials", "refitted"]),
        ({"mirrored": True}, ["1 of 3 trials", "mirror"]),
        ({"roi": [0, 0, 9, 9]}, ["1 of 3 trials", "region"]),
        ({"max_faces": 2}, ["1 of 3 trials", "several faces"]),
        ({"tracker": "a tracker"}, ["in 2 trials", "a tracker in 1 trial"]),
    ],
)
def test_mixed_settings_are_counted(three_tables, settings, facts):
    text = paragraph(three_tables(**settings))
    for fact in facts:
        assert fact in text


def test_mixed_calibration_is_counted_when_all_trials_are_compared(three_tables):
    text = paragraph(three_tables(neutral="auto"), all_trials=True)
    assert "not calibrated to the participant's resting face in 2 trials" in text
    assert "uncalibrated (2)" in text


def test_the_list_of_settings_counts_each_value(three_tables):
    settings = methods.recorded_settings(selection_of(three_tables(smooth_ms=0)))
    assert settings["smooth_ms"] == "50.0 in 2 trials and 0 in 1 trial"
    assert settings["max_faces"] == "1"


def test_a_trial_that_was_left_out_is_counted_but_its_settings_are_not_stated(three_tables):
    text = paragraph(three_tables(table(10, lost=range(5)), smooth_ms=200.0))
    assert "1 of 3 trials" in text
    assert "200 ms" not in text


def test_windows_of_different_lengths_around_the_markers_are_given_as_a_range(tmp_path):
    cut_short = ({"start": 0, "marker": 0.5, "end": 2.5}, table(25))
    whole = ({"start": 0, "marker": 1, "end": 3}, table(30))
    text = paragraph(study(tmp_path, cut_short, whole))
    assert " 2 s after" in text
    assert "0.5 to 1 s before" in text


def test_nothing_is_claimed_of_tables_that_rtau_did_not_make(tmp_path):
    for name in ("a.csv", "b.csv"):
        save_openface(tmp_path / name, table(10))
    text = paragraph(tmp_path)
    assert "[2 tables" in text
    assert "model-labelled" not in text
