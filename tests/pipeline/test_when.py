"""Triggers in a runner and in the commands, on real video."""

import json

import pandas as pd
import pympi
import pytest
from click.testing import CliRunner

import rtau
from rtau.cli import main
from rtau.streams.stdout import StdoutOutput

SHUT = "shut: AU45 > 2 for 300ms"
SHUT_MOMENTS = [("onset", 0.8, False), ("offset", 1.5, False), ("onset", 2.3, False), ("offset", 2.9, True)]


def listen(runner, name, **rule):
    """The list in which a new `when` notes (kind, seconds, cut) of each firing and release."""
    moments = []

    def note(face, event):
        assert face.id == event.face_id
        moments.append((event.kind, round(event.time, 1), event.cut))

    runner.when(name, **rule, on_release=note)(note)
    return moments


def play(runner):
    with runner:
        runner.wait()


def on_frame(runner, number, action):
    @runner.on_result
    def act_once(result):
        if result.frame == number:
            action()


def test_a_level_fires_and_is_released_at_the_latest_when_the_run_ends(squints):
    runner = rtau.Runner(squints, pace=False)
    moments = listen(runner, "AU45", above=2, for_ms=300)
    play(runner)
    assert moments == SHUT_MOMENTS


def test_a_name_follows_that_triggers_events(squints):
    runner = rtau.Runner(squints, pace=False, triggers=SHUT)
    moments = listen(runner, "shut")
    play(runner)
    assert moments == SHUT_MOMENTS


def test_a_callback_may_take_the_face_alone(squints):
    runner = rtau.Runner(squints, pace=False)
    faces = []
    runner.when("AU45", above=2, cooldown_ms=2000)(faces.append)
    play(runner)
    [face] = faces
    assert face.aus["AU45"] > 2


def test_several_whens_on_one_column_each_hear_only_their_own(squints):
    runner = rtau.Runner(squints, pace=False)
    first = listen(runner, "AU45", above=2, for_ms=300)
    twin = listen(runner, "AU45", above=2, for_ms=300)
    slower = listen(runner, "AU45", above=2, for_ms=500)
    play(runner)
    assert first == twin == SHUT_MOMENTS
    assert [time for kind, time, _ in slower if kind == "onset"] == [1.0, 2.5]


@pytest.mark.parametrize("rule", [{"name": "shut"}, {"name": "AU45", "above": 2, "for_ms": 300}])
def test_a_when_that_is_added_during_a_gesture_begins_with_the_next(squints, rule):
    runner = rtau.Runner(squints, pace=False, triggers=SHUT)
    heard = []
    on_frame(runner, 12, lambda: heard.append(listen(runner, **rule)))
    play(runner)
    assert heard == [SHUT_MOMENTS[2:]]


def test_replacing_the_triggers_leaves_a_when_undisturbed(squints):
    runner = rtau.Runner(squints, pace=False, triggers=SHUT)
    moments = listen(runner, "AU45", above=2, for_ms=300)
    on_frame(runner, 12, lambda: runner.set_triggers([]))
    play(runner)
    assert moments == SHUT_MOMENTS


def test_a_whens_events_reach_no_file_stream_or_other_callback(squints, tmp_path, capfd):
    runner = rtau.Runner(squints, pace=False, outputs=[rtau.EventsOutput(tmp_path / "e.csv"), StdoutOutput()])
    moments = listen(runner, "AU45_left", above=2)
    names = set()
    runner.on_event(lambda event: names.add(event.name))
    runner.on_result(lambda result: names.update(event.name for event in result.faces[0].events))
    play(runner)
    names.update(pd.read_csv(tmp_path / "e.csv")["name"])
    for line in capfd.readouterr().out.splitlines():
        names.update(event["name"] for event in json.loads(line)["events"])
    assert moments
    assert "AU45" in names
    assert "AU45_left" not in names


@pytest.mark.parametrize(
    "rule",
    [
        {},
        {"above": 1, "below": 2},
        {"above": 5},
        {"below": "1"},
        {"above": 1, "for_ms": -1},
        {"above": 1, "release": 2},
        {"above": 1, "release": ""},
    ],
)
def test_a_condition_that_cannot_be_met_is_refused(rule):
    with pytest.raises(rtau.SettingError):
        rtau.Runner().when("AU12", **rule)


@pytest.mark.parametrize(("column", "fact"), [("AU99", "AU99"), ("eye_contact", "include='gaze'")])
def test_a_column_that_is_not_read_is_refused(column, fact):
    with pytest.raises(rtau.SettingError, match=fact):
        rtau.Runner().when(column, above=0.5)


def test_a_trigger_reaches_the_events_files(squints, tmp_path):
    outputs = [rtau.EventsOutput(tmp_path / "e.csv"), rtau.EventsOutput(tmp_path / "e.eaf")]
    play(rtau.Runner(squints, pace=False, outputs=outputs, triggers=SHUT))
    rows = pd.read_csv(tmp_path / "e.csv").query("name == 'shut'").fillna({"cut": ""})
    assert rows[["onset", "offset", "cut"]].to_numpy().tolist() == [[0.8, 1.5, ""], [2.3, 2.9, "end"]]
    tier = pympi.Eaf(tmp_path / "e.eaf").get_annotation_data_for_tier("shut")
    assert [annotation[:2] for annotation in tier] == [(800, 1500), (2300, 2900)]


def test_a_command_takes_several_triggers(squints, tmp_path):
    triggers = ["--trigger", "shut: AU45 > 2", "--trigger", "open: AU45 < 2"]
    done = CliRunner().invoke(main, ["process", str(squints), "-o", str(tmp_path / "t.csv"), "--events", *triggers])
    assert done.exit_code == 0
    counts = pd.read_csv(tmp_path / "t.events.csv")["name"].value_counts()
    assert (counts["shut"], counts["open"]) == (2, 1)


def test_a_command_points_at_a_mistake_in_a_trigger(squints):
    refused = CliRunner().invoke(main, ["live", str(squints), "--no-window", "--trigger", "shut: AU45 > 2 for 300"])
    assert refused.exit_code == 2
    assert '"shut: AU45 > 2 for 300[here]", character 23' in refused.stderr


def test_a_when_repeats_compares_and_keeps_to_its_face(squints):
    runner = rtau.Runner(squints, pace=False, triggers=SHUT)
    repeated = listen(runner, "AU45", above=2, for_ms=300, repeat_ms=300, by=0)
    compared = listen(runner, "AU45", minus="AU02", above=2, for_ms=300)
    winks = listen(runner, "AU45_left", minus="AU45_right", above=2)
    strangers = [listen(runner, "AU45", above=2, by=1), listen(runner, "shut", by=1)]
    play(runner)
    assert [time for kind, time, _ in repeated if kind == "onset"] == [0.8, 1.1, 1.4, 2.3, 2.6, 2.9]
    assert compared == SHUT_MOMENTS
    assert winks == []
    assert strangers == [[], []]
