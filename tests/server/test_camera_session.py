"""What a camera's people keep when the tab's settings change, and what its recordings hold."""

import io
import json
from pathlib import Path

import pandas as pd
import pytest

import rtau
from rtau.teaching import prompts

TRIGGER = "joy: AU12 > 2.5"


def set_trigger(tab, text=TRIGGER, replaces=""):
    return tab.ask("set_trigger", text=text, replaces=replaces)


def tick(tab, name="gaze", is_included=True):
    return tab.ask("set_channel", name=name, isIncluded=is_included)


def change_model(tab, content):
    tab.upload(content)
    assert "error" not in tab.ask("restore_settings", hasModel=True, include=[], triggers=[])


@pytest.fixture(scope="module")
def taught(talk):
    return rtau.teach("grin", talk, rest=[0.2, 2], peak=[3.6, 5.4]).packed()


def episodes(tab, picture, count=5):
    """(name, whether it has ended) of each episode in the next frames."""
    frames = [tab.show(picture)["frames"][0] for _ in range(count)]
    return [(episode["name"], episode["offset"] is not None) for frame in frames for episode in frame["episodes"]]


def smile_of(tab, picture):
    """AU12 once it has settled, and whether the person is calibrated."""
    reply = tab.show(picture, count=8)
    return pytest.approx(tab.level(reply, "AU12"), abs=0.15), reply["isCalibrated"]


@pytest.mark.parametrize("change", [set_trigger, tick])
def test_a_calibration_keeps_to_its_person_whenever_the_settings_change(camera, pictures, change):
    uncalibrated = rtau.read(pictures["stranger"])[0].aus["AU12"]
    camera.calibrate(pictures["rest"])
    calibrated = camera.level(camera.show(pictures["rest"], count=5), "AU12")
    camera.show(0 * pictures["rest"], count=5)
    change(camera)
    assert smile_of(camera, pictures["stranger"]) == (uncalibrated, False)
    tick(camera, "sides")
    assert smile_of(camera, pictures["rest"]) == (calibrated, True)


def test_the_pages_calibrations_wait_for_their_owners_through_any_number_of_sessions(open_tab, pictures):
    first = open_tab().open_camera()
    first.calibrate(pictures["rest"])
    assert not open_tab().open_camera().show(pictures["rest"])["isCalibrated"]

    second = open_tab().open_camera(first.calibrations)
    assert not second.show(pictures["stranger"], count=8)["isCalibrated"]
    second.calibrate(pictures["stranger"])
    third = open_tab().open_camera(second.calibrations)
    for person in ("stranger", "rest"):
        assert third.show(pictures[person], count=8)["isCalibrated"]
        assert not third.ask("uncalibrate")["isCalibrated"]
    assert third.calibrations == b""


def test_calibrations_that_cannot_be_read_cost_a_warning_and_not_the_camera(tab, pictures):
    tab.upload(b"no archive")
    assert [note["kind"] for note in tab.ask("open_camera", hasCalibrations=True)["notes"]] == ["warning"]
    assert tab.show(pictures["rest"])["frames"][0]["face"]


@pytest.mark.parametrize("change", ["trigger", "model", "session"])
def test_a_frown_is_withdrawn_as_a_calibration_once_the_face_relaxes(camera, pictures, taught, change):
    camera.calibrate(pictures["frown"])
    changes = {
        "trigger": lambda: set_trigger(camera),
        "model": lambda: change_model(camera, taught),
        "session": lambda: camera.open_camera(camera.calibrations),
    }
    changes[change]()
    assert camera.show(pictures["frown"], count=2)["isCalibrated"]
    assert not camera.show(pictures["rest"], count=15)["isCalibrated"]
    assert camera.calibrations == b""


def test_a_recording_that_is_never_finished_has_told_of_a_withdrawn_calibration(camera, pictures):
    camera.calibrate(pictures["frown"])
    camera.ask("record")
    news = [camera.show(pictures["rest"])["recording"] for _ in range(15)]
    sidecar = json.loads([piece["sidecar"] for piece in news if "sidecar" in piece][-1])
    assert sidecar["settings"]["neutral"].startswith("profile")
    assert [change["kind"] for change in sidecar["changes"]] == ["calibration"]
    assert not sidecar["finished"]


def test_a_sidecar_tells_when_someone_calibrated_comes_back(camera, pictures):
    camera.calibrate(pictures["rest"])
    camera.show(pictures["stranger"], count=5)
    camera.ask("record")
    camera.show(pictures["stranger"], count=2)
    camera.show(pictures["rest"], count=5)
    sidecar = json.loads(camera.ask("stop")["recording"]["sidecar"])
    assert sidecar["settings"]["neutral"] is None
    assert [change["face_id"] for change in sidecar["changes"]] == [0]


def test_events_go_on_through_a_tick_and_those_of_an_output_that_goes_are_ended(camera, pictures):
    set_trigger(camera)
    camera.show(pictures["rest"], count=3)
    assert ("joy", False) in episodes(camera, pictures["smile"])
    tick(camera, "position")
    assert episodes(camera, pictures["smile"]) == []
    change_model(camera, (Path(__file__).parents[1] / "data" / "model_v3.npz").read_bytes())  # it lacks AU25
    assert ("AU25", True) in episodes(camera, pictures["smile"])


def test_an_event_that_is_under_way_at_a_recordings_start_is_cut_there(camera, pictures):
    set_trigger(camera)
    camera.show(pictures["rest"], count=3)
    camera.show(pictures["smile"], count=5)
    camera.ask("record")
    news = [camera.show(pictures["smile"])["recording"] for _ in range(3)] + [camera.ask("stop")["recording"]]
    text = "".join(piece.get("events", "") for piece in news) + news[-1]["openEvents"]
    joy = pd.read_csv(io.StringIO(text)).set_index("name").loc["joy"]
    assert (joy.onset, joy.offset, joy.cut) == (0, 0.2, "both")


def test_an_edited_trigger_keeps_its_place_and_cannot_take_anothers_name(tab):
    set_trigger(tab)
    set_trigger(tab, "brows: AU02 > 2")
    assert "error" in set_trigger(tab, "Brows: AU12 > 2.5", replaces="joy")
    renamed = set_trigger(tab, "grin: AU12 > 2.5", replaces="joy")
    assert [trigger["name"] for trigger in renamed["setup"]["triggers"]] == ["grin", "brows"]


def test_a_gesture_with_a_triggers_name_is_refused_before_its_lesson(camera):
    set_trigger(camera)
    reply = camera.ask("teach", name="Joy")
    assert ("joy" in reply["error"], reply["activity"]) == (True, None)


def test_a_lesson_says_that_it_is_to_be_fitted_and_keeps_the_calibration(camera, pictures, monkeypatch):
    monkeypatch.setattr(prompts, "STEP_S", 1.0)
    monkeypatch.setattr(prompts, "OTHER_STEPS", 1)
    camera.calibrate(pictures["rest"])
    activity = camera.ask("teach", name="grin")["activity"]
    while activity["name"] == "teaching":
        activity = camera.show(pictures["smile" if activity["prompt"]["kind"] == "peak" else "rest"], 0.2)["activity"]
    assert activity == {"name": "fitting", "gesture": "grin"}
    assert camera.ask("fit_lesson")["files"]["model"]
    reply = camera.show(pictures["smile"], count=8)
    assert (camera.level(reply, "grin") > 4, reply["isCalibrated"]) == (True, True)
