"""The page in Chromium: triggers, optional channels and hidden parts."""

import pytest
from playwright.sync_api import expect

import rtau
from rtau.tables.reader import read_table
from tests.rig import until
from tests.server.chromium import (
    button,
    check_layout,
    download_table,
    expect_note,
    level,
    open_video,
    pose,
    press,
    press_bar,
    seek,
    set_trigger,
    start_actor,
    trigger_box,
)

pytestmark = pytest.mark.slow


def test_a_trigger_that_cannot_be_read_is_refused_by_name(page):
    set_trigger(page, "joy: AU99 > 2")
    expect_note(page, "AU99")
    expect(page.locator("#triggers li")).to_have_count(0)


def test_a_press_on_a_bar_writes_a_trigger_whose_name_is_ready_to_type_over(page):
    press_bar(page, "AU12", 0.5)
    page.keyboard.type("joy")
    expect(trigger_box(page)).to_have_value("joy: AU12 > 2.5 for 300ms")


def test_a_press_on_a_bar_moves_only_the_level_of_a_trigger_that_watches_it(page):
    for written in ("joy: AU12 > {} for 2s", "calm: AU12 < {}", "AU12 low:AU02>1 and au12_r<={} by face 0"):
        trigger_box(page).fill(written.format(1))
        press_bar(page, "AU12", 0.5)
        expect(trigger_box(page)).to_have_value(written.format(2.5))


def test_triggers_are_made_renamed_and_removed_by_keyboard_without_losing_the_focus(page):
    rows = page.locator("#triggers .text")
    page.get_by_label("Choose a level of AU12").focus()
    for key in ("ArrowRight", "ArrowRight", "Enter", "Enter"):
        page.keyboard.press(key)
    expect(rows).to_have_count(1)
    set_trigger(page, "brows: AU02 > 2")
    press(page, "AU12_high: AU12 > 2.7 for 300ms")
    button(page, "Set trigger")
    page.keyboard.type("joy\n")
    expect(rows).to_have_text(["joy: AU12 > 2.7 for 300ms", "brows: AU02 > 2"])

    press(page, "Remove trigger joy")
    expect(button(page, "Remove trigger brows")).to_be_focused()
    page.keyboard.press("Enter")
    expect(button(page, "Set trigger")).to_be_focused()


def test_a_control_that_is_unavailable_says_why_in_view_and_the_message_goes_by_itself(page):
    page.set_viewport_size({"width": 390, "height": 844})
    page.clock.install()
    page.locator("#no-events-file").click(force=True)
    expect_note(page, "Press Record")
    expect(page.locator("#notes p")).to_be_in_viewport(ratio=1)
    page.mouse.move(0, 0)
    page.clock.run_for(9000)
    expect(page.locator("#notes .info")).to_have_count(0)


def test_a_browser_that_is_too_old_is_told_so(page):
    page.add_init_script("delete Promise.withResolvers")
    page.reload()
    expect(page.get_by_role("alert")).to_contain_text("too old")
    expect(page.locator("#camera")).to_be_hidden()


def test_a_trigger_fires_once_for_each_smile(page, pictures):
    set_trigger(page, "joy: AU12 > 2.5 for 300ms release 2.3")
    row = page.locator("#triggers li")
    expect(row).to_contain_text("fired 0")
    start_actor(page, pictures)
    button(page, "Calibrate")
    for count in (1, 2):
        page.wait_for_timeout(700)
        pose(page, "smile")
        expect(row).to_have_class("firing")
        expect(row).to_contain_text(f"fired {count}")
        pose(page, "rest")
        expect(row).not_to_have_class("firing")
    check_layout(page, "trigger")


def test_a_trigger_waits_for_a_smile_that_was_there_first_and_a_tick_disturbs_nothing(page, pictures):
    set_trigger(page, "joy: AU12 > 2.5 release 2.3")
    row = page.locator("#triggers li")
    pose(page, "smile")
    start_actor(page, pictures)
    expect(row).to_contain_text("Waiting for the face to relax")
    pose(page, "rest")
    expect(row).not_to_contain_text("Waiting")
    page.wait_for_timeout(400)
    pose(page, "smile")
    expect(row).to_have_class("firing")
    under_way = page.locator("#events tr", has_text="joy").inner_text()
    page.get_by_label("gaze", exact=True).check()
    until(lambda: level(page, "gaze_angle_x"))
    assert (row.get_attribute("class"), "fired 1" in row.inner_text()) == ("firing", True)
    assert page.locator("#events tr", has_text="joy").inner_text() == under_way


def test_the_optional_channels_reach_the_page_and_its_table(page, talk, tmp_path):
    page.locator("#options input:not([name=mouth])").evaluate_all("(boxes) => boxes.forEach((box) => box.click())")
    open_video(page, talk)
    page.get_by_label("mouth", exact=True).check()  # which has the video read again
    expect(page.locator("#shapes").get_by_role("meter")).to_have_count(52)
    expect(page.locator("#bars").get_by_role("meter")).to_have_count(22)
    expected = tmp_path / "expected.csv"
    rtau.process(talk, include="all", outputs=[rtau.TableOutput(expected)])
    assert download_table(page, tmp_path).read_bytes() == expected.read_bytes()
    seek(page, 4)
    row = read_table(expected).iloc[20]
    assert level(page, "pose_Tz") == pytest.approx(row.pose_Tz, abs=0.51)
    assert level(page, "gaze_angle_x") == pytest.approx(row.gaze_angle_x * 57.296, abs=0.51)
    assert level(page, "eye_contact") == pytest.approx(row.eye_contact, abs=0.0051)
    stage = page.locator("#stage").bounding_box()
    dot = page.get_by_role("img", name="Pointer").bounding_box()
    assert 2 * (dot["x"] + dot["width"] / 2 - stage["x"]) / stage["width"] - 1 == pytest.approx(row.pointer_x, abs=0.01)
    check_layout(page, "channels")


def test_a_hidden_mouth_makes_only_its_own_aus_doubtful(page, talk, ffmpeg, tmp_path):
    cropped = tmp_path / "cropped.mp4"
    ffmpeg("-i", talk, "-t", 1, "-vf", "crop=iw:ih*0.58:0:0", "-preset", "veryfast", cropped)
    open_video(page, cropped)
    expect(page.locator("#quality")).to_contain_text("mouth hidden")
    doubtful = " ".join(page.locator("#bars .doubtful").all_inner_texts())
    assert "AU12" in doubtful
    assert "AU02" not in doubtful
    assert read_table(download_table(page, tmp_path)).hidden_mouth.all()
    check_layout(page, "hidden")
