"""Logs as each program saves them."""

from dataclasses import replace

import pytest

import rtau
from rtau.batch.stimulus_logs.columns import ColumnError
from tests.batch.stimulus_logs.layouts import (
    BIDS,
    EPRIME_EXCEL,
    EPRIME_RUN,
    JSPSYCH,
    LAYOUTS,
    MARKERS,
    PSYCHOPY,
    Layout,
)


def markers(trials):
    return [(trial.marker, trial.condition) for trial in trials]


def edited(layout, old, new):
    assert old in layout.text
    return replace(layout, text=layout.text.replace(old, new))


def candidates(cut, layout, **options):
    with pytest.raises(ColumnError) as raised:
        cut(replace(layout, options=options), "P01.mp4")
    for flag, headers in raised.value.candidates.items():
        assert all(word in str(raised.value) for word in [flag, *headers])
    return raised.value.candidates


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_every_layout_gives_the_same_trials_from_the_subjects_own_video(cut, layout):
    trials = cut(layout, "P01.mp4", "P02.mp4", "P11.mp4")
    assert markers(trials) == MARKERS
    assert {trial.video for trial in trials} == {"P01.mp4"}


def test_psychopy_is_asked_for_both_columns_at_once(cut):
    assert candidates(cut, PSYCHOPY) == {
        "--time-column": ["cross.started", "movie.started", "hello.started"],
        "--label-column": ["video", "emotion", "emotion (2)", "session"],
    }


def test_jspsychs_plugin_is_no_label_and_its_time_is_no_onset(cut):
    assert candidates(cut, JSPSYCH) == {"--label-column": ["stimulus", "response", "emotion"], "--onset-from": []}


def test_eprime_is_offered_its_onsets(cut):
    found = candidates(cut, EPRIME_EXCEL)
    assert set(found["--time-column"]) == {"Intro.OnsetTime", "Funny.OnsetTime", "Sad.OnsetTime"}
    assert found["--label-column"] == ["Procedure[Block]", "Procedure[Trial]"]


def test_a_mistyped_column_gets_the_candidates(cut):
    found = candidates(cut, PSYCHOPY, time_columns=["film.started"], label_column="EMOTION")
    assert list(found) == ["--time-column"]


def test_a_log_with_unknown_headers_is_offered_its_numbers_as_times(cut):
    found = candidates(cut, Layout("log.csv", "My study\nt;what\n1,5;a\n"))
    assert found == {"--time-column": ["t"], "--label-column": ["what", "t"]}


def test_of_two_usual_columns_the_first_is_read_and_the_other_is_named(cut, notices):
    assert markers(cut("onset,time,label\n1,2,a", "a.mp4")) == [(2, "a")]
    assert "'onset'" in notices()["log-column-chosen"]


@pytest.mark.parametrize(("rule", "times"), [("previous", [0.5, 1.5]), ("rt", [0.5, 1.5]), ("time", [1.2, 2.1])])
def test_jspsychs_onset_follows_the_rule_that_is_named(cut, rule, times):
    assert [trial.marker for trial in cut(JSPSYCH, "a.mp4", onset_from=rule)] == times


def test_each_jspsych_run_begins_at_0(cut):
    log = "trial_index,time_elapsed,condition,subject\n0,900,a,1\n1,2000,b,1\n0,700,a,2\n1,1500,b,2"
    assert [trial.marker for trial in cut(log, "1.mp4", "2.mp4", onset_from="previous")] == [0, 0.9, 0, 0.7]


def test_a_filtered_jspsych_log_has_no_previous_trial(cut):
    with pytest.raises(rtau.InputError, match=r"line 3: trial_index.*--onset-from rt"):
        cut("trial_index,time_elapsed,condition\n1,900,a\n3,2000,b", "a.mp4", onset_from="previous")


def test_an_exports_other_cells_are_carried_along_but_not_its_blank_columns(cut):
    funny, _ = cut(PSYCHOPY, "P01.mp4")
    assert funny.own["user_video"] == "clips/cat.mp4"
    assert funny.own["key.keys"] == "['f', 'j']"
    assert funny.own["participant"] == "1"
    assert "hello.started" not in funny.own


def test_eprimes_null_is_a_blank_cell(cut):
    assert [trial.own["Sad.RT"] for trial in cut(EPRIME_EXCEL, "a.mp4")] == ["", "640"]


@pytest.mark.parametrize("layout", [EPRIME_EXCEL, EPRIME_RUN], ids=["export", "run"])
def test_the_time_of_an_eprime_block_makes_one_trial(cut, layout):
    trials = cut(layout, "a.mp4", time_columns=["Intro.OnsetTime"], label_column="Procedure[Block]")
    assert markers(trials) == [(0.1, "Watch")]


def test_an_eprime_run_that_crashed_keeps_its_trials(cut):
    until_the_crash = EPRIME_RUN.text[: EPRIME_RUN.text.rindex("\tLevel: 2")]
    assert markers(cut(replace(EPRIME_RUN, text=until_the_crash), "P01.mp4", "P02.mp4")) == MARKERS


def test_a_row_with_two_times_is_refused(cut):
    with pytest.raises(rtau.InputError, match=r"line 3: .*cross\.started.*movie\.started"):
        cut(PSYCHOPY, "a.mp4", time_columns=["cross.started", "movie.started"])


def test_times_that_count_from_each_trials_start_are_pointed_out(cut, notices):
    cut(edited(PSYCHOPY, ",1.3,1.5,", ",1.3,0.5,"), "a.mp4")
    assert "line 4" in notices()["log-clock-restarts"]


def test_a_bids_log_keeps_a_row_that_has_no_trial_type(cut):
    assert markers(cut(edited(BIDS, "funny", "n/a"), "a.mp4")) == [(0.5, "n/a"), (1.5, "sad")]


def test_a_named_label_column_chooses_the_rows(cut):
    log = "onset\tvalue\n1\tn/a\n2\tnone\n3\t"
    assert markers(cut(log, "a.mp4", label_column="value")) == [(2, "none")]


@pytest.mark.parametrize(
    ("layout", "fact"),
    [
        (Layout("run.edat3", "binary"), "E-DataAid"),
        (Layout("data.json", '[{"rt": 1'), "data.json"),
        (Layout("data.json", '{"trials": 1}'), "data.json"),
        (Layout("data.json", '[{"time": "soon", "label": "a"}]'), "item 1"),
        (Layout("log.csv", "time,label\n1,é", "cp1252"), "UTF-8"),
        (replace(EPRIME_RUN, text=EPRIME_RUN.text * 2), "line 38"),
        (edited(EPRIME_EXCEL, "1500", "1.500"), "1.500"),
    ],
    ids=range(7),
)
def test_a_file_that_cannot_be_read_for_certain_is_refused(cut, layout, fact):
    with pytest.raises(rtau.InputError, match=fact):
        cut(layout, "a.mp4")
