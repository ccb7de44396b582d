"""The page in Chromium: starting the camera, and calibrating, recording and teaching on it."""

import math
import re
from contextlib import suppress

import pandas as pd
import pytest
from playwright.sync_api import Error, expect

from rtau.tables.reader import read_table
from tests.rig import until
from tests.server.chromium import (
    button,
    calibrate,
    check_layout,
    download,
    download_sidecar,
    download_table,
    expect_note,
    is_blank,
    level,
    neutral_of,
    pose,
    press,
    record,
    recorded_frames,
    set_trigger,
    start_actor,
    stop_recording,
    teach,
)

pytestmark = pytest.mark.slow


def warns_before_leaving(page):
    return page.evaluate("!dispatchEvent(new Event('beforeunload', { cancelable: true }))")


def test_a_refused_camera_says_how_to_allow_it(page):
    page.context.clear_permissions()
    press(page, "Start camera")
    expect_note(page, "The camera was refused")


def test_the_page_waits_while_the_browser_asks_for_the_camera(page, pictures):
    page.evaluate("() => { window.permission = new Promise((resolve) => (window.allow = resolve)) }")
    start_actor(page, pictures)
    expect(page.locator("#prompt")).to_have_attribute("data-kind", "ask")
    page.evaluate("allow()")
    until(lambda: not is_blank(page))


def test_a_smile_shows_in_the_bars_and_the_events(page):
    press(page, "Start camera")
    until(lambda: level(page, "AU12") > 2.5)
    expect(page.locator("#events")).to_contain_text("AU")
    record(page, 1)
    check_layout(page, "recording")


def test_a_recording_goes_on_while_the_picture_is_out_of_view(page, tmp_path):
    press(page, "Start camera")
    record(page, 1)
    page.set_viewport_size({"width": 375, "height": 667})
    page.locator("#more-card").scroll_into_view_if_needed()
    expect(page.locator("#stage")).not_to_be_in_viewport()
    before = recorded_frames(page)
    until(lambda: recorded_frames(page) > before + 15)
    stop_recording(page)
    table = read_table(download_table(page, tmp_path))
    assert len(table) > before + 15
    assert table.timestamp[0] == 0
    assert table.timestamp.is_monotonic_increasing
    assert table.success.all()


def test_a_double_click_on_stop_does_not_start_another_recording(page):
    press(page, "Start camera")
    record(page, 1)
    button(page, "Stop recording").dblclick(delay=120)
    expect_note(page, "Recorded")
    button(page, "Record")


def test_stopping_the_camera_finishes_its_recording_and_keeps_the_one_before(page, tmp_path):
    press(page, "Start camera")
    record(page, 12)  # over a second, so that the next has another name
    stop_recording(page)
    first_name = page.locator("#table").get_attribute("download")
    assert re.fullmatch(r"camera-\d{4}-\d\d-\d\d-\d{6}\.csv", first_name)
    record(page, 1)
    press(page, "Stop camera")
    expect(page.locator("#recordings li")).to_have_count(2)
    assert download_sidecar(page, tmp_path)["finished"]
    assert len(read_table(download(page, first_name, tmp_path))) >= 12


def test_a_recording_is_guarded_until_it_is_downloaded(page, tmp_path):
    press(page, "Start camera")
    record(page, 1)
    stop_recording(page)
    assert warns_before_leaving(page)
    path = download_table(page, tmp_path)
    assert not warns_before_leaving(page)
    press(page, f"Discard {path.name}")
    expect(page.locator("#recordings li")).to_have_count(0)


def test_a_camera_that_stalls_is_not_shown_as_live_and_the_gap_is_told(page, pictures):
    start_actor(page, pictures)
    record(page, 2)
    pose(page, "none")
    expect_note(page, "The camera is sending no pictures")
    expect(page.locator("#status")).to_contain_text("Recording paused")
    assert is_blank(page)
    pose(page, "smile")
    until(lambda: level(page, "AU12") > 2.5)
    expect(page.locator("#notes")).not_to_contain_text("sending no pictures")
    press(page, "Stop recording")
    expect_note(page, "gap")


def test_a_smile_is_refused_as_a_calibration(page, pictures):
    pose(page, "smile")
    start_actor(page, pictures)
    press(page, "Calibrate")
    expect_note(page, "AU12")
    expect(page.locator("#calibration-and-gestures")).to_be_empty()


def test_a_calibration_lasts_when_the_camera_is_started_again(page, pictures, tmp_path):
    start_actor(page, pictures)
    calibrate(page)
    press(page, "Stop camera")
    press(page, "Start camera")
    expect_note(page, "calibration still applies")
    button(page, "Remove calibration")
    record(page, 1)
    stop_recording(page)
    assert neutral_of(page, tmp_path).startswith("profile ")


def test_a_calibration_can_be_removed(page, pictures, tmp_path):
    start_actor(page, pictures)
    calibrate(page)
    press(page, "Remove calibration")
    record(page, 1)
    stop_recording(page)
    assert neutral_of(page, tmp_path) is None


def test_a_button_looks_unusable_from_the_moment_that_a_press_on_it_would_be_lost(page):
    press(page, "Start camera")
    button(page, "Record")
    start_a_job_and_look = """() => {
      document.querySelector("#options input").click();
      return document.getElementById("record").ariaDisabled;
    }"""
    assert page.evaluate(start_a_job_and_look) == "true"


def test_a_lesson_can_be_cancelled(page):
    press(page, "Start camera")
    teach(page, "wink")
    press(page, "Cancel")
    expect_note(page, "cancelled")
    button(page, "Teach")


def test_events_are_listed_on_the_recordings_clock_with_angles_in_degrees(page, pictures, tmp_path):
    set_trigger(page, "joy: pose_Ry > -80deg release -85deg and AU12 > 2.5 release 2.3")
    start_actor(page, pictures)
    button(page, "Record")
    page.wait_for_timeout(500)
    record(page, 3)
    pose(page, "smile")
    expect(page.locator("#events tr").first).to_have_class("under-way")
    joy = page.locator("#events tr", has_text="joy")
    expect(joy).to_contain_text("active")
    pose(page, "rest")
    expect(joy).to_contain_text("°")
    stop_recording(page)
    events = pd.read_csv(download(page, "Download events", tmp_path)).set_index("name")
    _, onset, _, peak = joy.locator("td").all_inner_texts()
    assert float(onset.removesuffix(" s")) == pytest.approx(events.onset["joy"], abs=0.051)
    assert float(peak.removesuffix("°")) == pytest.approx(math.degrees(events.peak["joy"]), abs=0.51)


def test_a_recording_survives_a_crash_of_its_tab_until_it_is_downloaded(page, dashboard, tmp_path):
    press(page, "Start camera")
    record(page, 12)
    bystander = page.context.new_page()
    bystander.goto(dashboard.url)
    count = recorded_frames(page)
    bystander.wait_for_timeout(2000)
    expect(bystander.locator("#recordings li")).to_have_count(0)
    with page.expect_event("crash"), suppress(Error):
        page.goto("chrome://crash")

    after = page.context.new_page()
    after.goto(dashboard.url)
    expect_note(after, "Recovered")
    assert not download_sidecar(after, tmp_path)["finished"]
    table = read_table(download_table(after, tmp_path))
    assert len(table) >= count
    assert table.frame.is_monotonic_increasing
    count_stored = """() => new Promise((resolve) => {
      indexedDB.open("rtau-recordings").onsuccess = ({ target }) => {
        target.result.transaction("news").objectStore("news").count().onsuccess = (done) => resolve(done.target.result);
      };
    })"""
    until(lambda: after.evaluate(count_stored) == 0)
