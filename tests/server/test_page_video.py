"""The page in Chromium: reading a dropped video, playing it, and calibrating and teaching on it."""

import re
import shutil

import pytest
from playwright.sync_api import expect

import rtau
from rtau.tables.reader import read_table
from tests.rig import until
from tests.server.chromium import (
    button,
    calibrate,
    check_layout,
    download,
    download_sidecar,
    download_table,
    drop,
    expect_note,
    level,
    mark,
    meter,
    neutral_of,
    open_video,
    press,
    seek,
    set_trigger,
    teach,
    trigger_box,
)

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def plain_table(talk, tmp_path_factory):
    """The bytes of the table that `rtau process` makes of `talk`."""
    path = tmp_path_factory.mktemp("plain") / "talk.csv"
    rtau.process(talk, outputs=[rtau.TableOutput(path)])
    return path.read_bytes()


@pytest.fixture(scope="module")
def late(talk, ffmpeg, tmp_path_factory):
    """`talk` at one frame a second, whose picture starts two seconds after its sound."""
    path = tmp_path_factory.mktemp("late") / "late.mp4"
    inputs = ["-itsoffset", 2, "-i", talk, "-f", "lavfi", "-i", "sine=d=8"]
    ffmpeg(*inputs, "-vf", "fps=1", "-fps_mode", "passthrough", "-preset", "veryfast", path)
    return path


def test_a_video_gives_the_commands_table_under_its_own_name(page, talk, plain_table, tmp_path):
    open_video(page, talk)
    table = download_table(page, tmp_path)
    assert table.name == "talk.csv"
    assert table.read_bytes() == plain_table
    assert download_sidecar(page, tmp_path)["source"] == "talk.webm"


def test_an_event_is_listed_once_from_its_onset_and_has_a_duration_from_its_end(page, backwards):
    open_video(page, backwards)
    jaw_drop = page.locator("#events tr", has_text="AU26")
    seek(page, 1)
    expect(jaw_drop).to_contain_text("active")
    seek(page, 5)
    expect(jaw_drop).to_have_count(1)
    expect(jaw_drop.locator("td").nth(2)).to_have_text("≥ 3.00 s")  # it began before the video did
    assert float(jaw_drop.locator("td").nth(3).inner_text()) > 1.5


def test_a_calibration_changes_the_table_until_it_is_removed(page, talk, plain_table, tmp_path):
    open_video(page, talk)
    calibrate(page)
    expect_note(page, "0.00-2.00 s of talk.webm")
    assert download_table(page, tmp_path).read_bytes() != plain_table
    press(page, "Remove calibration")
    expect(page.locator("#calibration-and-gestures")).to_be_empty()
    assert download_table(page, tmp_path).read_bytes() == plain_table


def test_a_smile_is_refused_as_a_calibration_and_one_press_takes_the_rest_instead(page, backwards, tmp_path):
    open_video(page, backwards)
    press(page, "Calibrate")
    expect_note(page, "backwards.mp4")
    assert "auto" not in page.locator("#notes").inner_text()
    expect(page.locator("#calibration-and-gestures")).to_be_empty()
    check_layout(page, "offer")
    page.get_by_role("button", name="Calibrate on").click()
    button(page, "Remove calibration")
    assert float(neutral_of(page, tmp_path).partition("-")[0]) >= 3


def test_calibrating_at_the_end_takes_the_last_two_seconds(page, backwards, tmp_path):
    open_video(page, backwards)
    seek(page, 5.8)
    calibrate(page)
    assert neutral_of(page, tmp_path) == "3.8-5.8"


def test_teaching_asks_for_marks_first(page, late):
    open_video(page, late)
    teach(page, "grin")
    expect_note(page, "Mark rest")


def test_each_gesture_has_its_own_marks_and_trigger_and_is_not_removed_unasked(page, talk, plain_table, tmp_path):
    open_video(page, talk)
    mark(page, rest=(0.2, 2), peak=(3.6, 5.4))
    teach(page, "grin")
    until(lambda: level(page, "grin") > 4)
    expect(page.locator("#marks")).to_be_empty()
    check_layout(page, "video")
    mark(page, rest=(3.6, 5.4), peak=(0.2, 2))
    teach(page, "calm")
    until(lambda: level(page, "calm") > 4)
    expect(trigger_box(page)).to_have_value(re.compile(": calm > "))

    page.answers += [False, True, True]
    press(page, "Remove gesture grin")
    for name in ("grin", "calm"):
        press(page, f"Remove gesture {name}")
        expect(meter(page, name)).to_have_count(0)
    assert page.answers == []
    expect(trigger_box(page)).to_have_value("")
    assert download_table(page, tmp_path).read_bytes() == plain_table


def test_a_videos_events_download_as_the_command_writes_them(page, talk, tmp_path):
    trigger = "up: pose_Rx < 60deg and AU12 > 2.5"
    set_trigger(page, trigger)
    open_video(page, talk)
    rtau.process(talk, triggers=trigger, outputs=[rtau.EventsOutput(tmp_path / "expected.csv")])
    events = download(page, "Download events", tmp_path)
    assert (events.name, events.read_bytes()) == ("talk.events.csv", (tmp_path / "expected.csv").read_bytes())


def test_a_lesson_that_fails_its_check_is_not_kept(page, backwards):
    open_video(page, backwards)
    mark(page, rest=(0.2, 4), peak=(2, 5.6))
    teach(page, "muddle")
    expect(page.locator("#notes .error")).to_contain_text("0 of 2")
    expect(page.locator("#notes .info")).to_have_count(0)
    expect(meter(page, "muddle")).to_have_count(0)
    expect(page.locator("#model")).to_be_hidden()


def test_a_file_that_is_refused_leaves_the_open_video_with_its_work(page, talk, tmp_path):
    open_video(page, talk)
    mark(page, rest=[0.2])
    calibrate(page)
    calibrated_table = download_table(page, tmp_path).read_bytes()
    for name in ("notes.txt", "notes.mp4"):
        (tmp_path / name).write_text("Some notes")
        drop(page, tmp_path / name)
        expect(page.locator("#notes .error")).to_contain_text(name)
    expect(page.locator("#marks button")).to_have_count(1)
    assert download_table(page, tmp_path).read_bytes() == calibrated_table


def test_the_next_video_inherits_nothing_even_from_a_calibration_under_way(page, talk, plain_table, tmp_path):
    open_video(page, talk)
    mark(page, rest=[0.2])
    button(page, "Calibrate")
    page.evaluate("addEventListener('drop', () => document.getElementById('calibrate').click(), { capture: true })")
    drop(page, shutil.copy(talk, tmp_path / "next.webm"))
    expect(page.locator("#source")).to_have_text("next.webm")
    assert neutral_of(page, tmp_path) is None
    table = download_table(page, tmp_path)
    assert table.name == "next.csv"
    assert table.read_bytes() == plain_table
    assert "Calibrated" not in page.locator("body").inner_text()
    expect(page.locator("#marks")).to_be_empty()


def test_the_readings_follow_a_picture_that_starts_late_and_stands_for_a_second(page, late, tmp_path):
    open_video(page, late)
    table = read_table(download_table(page, tmp_path))
    assert table.timestamp.tolist() == [0, 1, 2, 3, 4, 5]
    for position in (0.9, 2.7, 3.6, 5):
        seek(page, position)
        row = int(position)
        assert level(page, "AU12") == pytest.approx(table.AU12_r[row], abs=0.051)
        page_time_us = (row + 2) * 1e6
        until(lambda expected=page_time_us: picture_time_us(page) == expected)


def picture_time_us(page):
    return page.evaluate("""() => {
      const frame = new VideoFrame(picture);
      const { timestamp } = frame;
      frame.close();
      return timestamp;
    }""")


def test_a_mark_and_an_arrow_key_go_by_the_frame_on_show(page, late):
    open_video(page, late)
    mark(page, peak=[3.6])
    expect(page.locator("#marks")).to_contain_text("peak 3.00 s")
    page.keyboard.press("ArrowRight")  # while a button has the focus
    expect(page.locator("#clock")).to_have_text("4.00 s")


def test_a_video_stands_still_while_its_slider_is_held(page, late):
    open_video(page, late)
    press(page, "Play")
    page.locator("#position").hover(position={"x": 100, "y": 5})
    page.mouse.down()
    page.wait_for_timeout(200)
    held = page.locator("#clock").inner_text()
    page.wait_for_timeout(500)
    assert page.locator("#clock").inner_text() == held
    page.mouse.up()
    expect(page.locator("#clock")).not_to_have_text(held)


def test_a_video_that_the_browser_cannot_play_is_still_read(page, clip, ffmpeg, tmp_path):
    video = tmp_path / "talk.flv"
    ffmpeg("-i", clip, "-r", 3, "-q", 3, video)
    page.locator("#file").set_input_files(video)
    expect_note(page, "cannot play")
    until(lambda: level(page, "AU12") > 2.5)
