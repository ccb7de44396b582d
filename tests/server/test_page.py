"""The page in real Chromium, whose camera plays the bundled clip."""

import json
import re
import shutil
import signal
import time
from contextlib import contextmanager
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

import rtau
from rtau.tables.reader import read_table
from rtau.teaching import prompts
from tests.rig import running, until
from tests.server.chromium import (
    act,
    button,
    download,
    drop,
    is_blank,
    level,
    look,
    open_video,
    pose,
    press,
    record,
    recorded,
    said,
    seek,
)
from tests.server.conftest import serving

NAME = "<b>grin</b>"


@pytest.fixture(scope="module")
def browser(clip, ffmpeg, tmp_path_factory):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    camera = tmp_path_factory.mktemp("camera") / "clip.y4m"
    ffmpeg("-i", clip, "-r", 10, camera)
    flags = ["--use-fake-device-for-media-stream", f"--use-file-for-fake-video-capture={camera}", "--disable-gpu"]
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=[*flags, "--deny-permission-prompts"])
        yield browser
        browser.close()


@contextmanager
def visiting(browser, url, query=""):
    """The page must raise no error, break no rule of its policy, and ask no other server for anything."""
    with browser.new_context(viewport={"width": 1366, "height": 650}, permissions=["camera"]) as context:
        page, faults, urls = context.new_page(), [], []
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("request", lambda request: urls.append(request.url))
        page.goto(url + query)
        expect(page.locator("#bars").get_by_role("meter")).to_have_count(17)
        yield page
        assert [fault for fault in faults if not re.search("net::ERR_CONNECTION|status of 403", fault)] == []
        assert [each for each in urls if not each.removeprefix("blob:").startswith(url)] == []


@pytest.fixture
def page(browser, dashboard):
    with visiting(browser, dashboard.url) as page:
        yield page


def neutral_of(page, folder):
    return json.loads(download(page, "and its settings", folder).read_text())["settings"]["neutral"]


def mark(page, **times):
    for kind, each in times.items():
        for seconds in each:
            seek(page, seconds)
            press(page, f"Mark {kind}")


def teach(page, name):
    button(page, "Teach")
    page.get_by_label("Name of the gesture").fill(name)
    page.keyboard.press("Enter")


def test_a_recording_goes_on_out_of_view_and_survives_a_double_click_and_the_next_one(page, tmp_path):
    press(page, "Start camera")
    until(lambda: level(page, "AU12") > 2.5)
    expect(page.locator("#events")).to_contain_text("AU")
    record(page, 3)
    look(page, "recording")
    page.set_viewport_size({"width": 375, "height": 667})
    page.locator("#extras").scroll_into_view_if_needed()
    expect(page.locator("#stage")).not_to_be_in_viewport()
    before = recorded(page)
    until(lambda: recorded(page) > before + 15)
    button(page, "Stop recording").dblclick(delay=120)
    said(page, "Recorded")
    first = page.locator("#table").get_attribute("download")
    assert re.fullmatch(r"camera-\d{4}-\d\d-\d\d-\d{6}\.csv", first)
    record(page, 2)
    press(page, "Stop camera")
    expect(page.locator("#recordings li")).to_have_count(2)
    assert page.evaluate("!dispatchEvent(new Event('beforeunload', { cancelable: true }))")

    download(page, "and its settings", tmp_path)
    assert read_table(download(page, "Download table", tmp_path)).attrs["finished"]
    table = read_table(download(page, first, tmp_path))
    assert len(table) > before + 15
    assert (table.timestamp[0], table.timestamp.is_monotonic_increasing, table.success.all()) == (0, True, True)
    assert page.evaluate("dispatchEvent(new Event('beforeunload', { cancelable: true }))")
    press(page, f"Discard {first}")
    expect(page.locator("#recordings li")).to_have_count(1)


def test_a_camera_that_stalls_is_not_shown_as_live_and_the_gap_is_told(page, pictures):
    act(page, pictures)
    press(page, "Start camera")
    record(page, 2)
    pose(page, "none")
    said(page, "The camera is sending no pictures")
    expect(page.locator("#status")).to_contain_text("Recording paused")
    assert is_blank(page)
    pose(page, "smile")
    until(lambda: level(page, "AU12") > 2.5)
    expect(page.locator("#notes")).to_be_empty()
    press(page, "Stop recording")
    said(page, "The recording has a gap")


def test_a_server_that_stops_cuts_the_recording_short_and_the_page_restores_all_on_the_next(
    browser, settings, pictures, monkeypatch, tmp_path
):
    monkeypatch.setattr(prompts, "STEP_S", 1.0)
    monkeypatch.setattr(prompts, "OTHER_STEPS", 1)
    with serving(settings) as first, visiting(browser, first.url) as page:
        act(page, pictures)
        press(page, "Start camera")
        press(page, "Calibrate")
        said(page, "Calibrated to your resting face.")
        teach(page, NAME)
        expect(page.locator("#prompt")).to_contain_text(f"Show {NAME} fully")
        page.keyboard.press("Enter")  # in the name box, which must not cancel
        said(page, f"Learnt {NAME}")
        page.get_by_label("sides").check()
        button(page, "Set trigger")
        expect(box := page.get_by_label("Trigger", exact=True)).to_have_value(re.compile(f'"{NAME}" > '))
        box.fill(f'joy: "{NAME}" > 3')
        press(page, "Set trigger")
        count = record(page, 5)

        first.stop()
        said(page, "The recording was cut short")
        said(page, "Check that rtau serve is running")
        assert is_blank(page)
        look(page, "lost")
        neutral, table = neutral_of(page, tmp_path), read_table(download(page, "Download table", tmp_path))
        assert len(table) >= count
        assert not table.attrs["finished"]
        assert neutral.startswith("profile ")

        with serving(settings, urlsplit(first.url).port):
            record(page, 3)
            pose(page, "smile")
            until(lambda: level(page, NAME) > 4)
            expect(page.locator("#events")).to_contain_text("joy")
            press(page, "Stop recording")
            said(page, "Recorded")
            assert neutral_of(page, tmp_path) == neutral
            assert [*read_table(download(page, "Download table", tmp_path))] == [*table]
        assert page.locator("b").count() == 0
        assert rtau.Model.load(download(page, "Download model", tmp_path)).names[-1] == NAME


def test_a_page_with_an_old_token_reconnects_once_the_new_address_is_opened(browser, settings):
    with serving(settings, token="old") as first, visiting(browser, first.url, "?token=old") as page:
        first.stop()
        said(page, "The connection to rtau was lost")
        with serving(settings, urlsplit(first.url).port, "new"):
            said(page, "rtau has a new token")
            page.context.new_page().goto(f"{first.url}?token=new")
            button(page, "Start camera")
            expect(page.locator("#notes")).to_be_empty()


def test_a_suspended_server_is_noticed_within_three_seconds_and_stop_still_works(browser, tmp_path):
    with running("serve", "--port", 0) as server:
        with visiting(browser, re.search(r"http\S+", server.stdout.readline())[0]) as page:
            press(page, "Start camera")
            count = record(page, 3)
            page.clock.install()
            before = recorded(page)
            until(lambda: recorded(page) > before + 2)  # the page's timers are now on that clock
            server.send_signal(signal.SIGSTOP)
            time.sleep(0.3)
            page.clock.run_for(2500)
            assert "rtau is not answering" in page.locator("#notes").inner_text()
            assert is_blank(page)
            assert not recorded(page)
            press(page, "Stop recording")
            said(page, "The recording was cut short")
            assert len(read_table(download(page, "Download table", tmp_path))) >= count
            server.send_signal(signal.SIGCONT)
            record(page, 1)
        server.terminate()
        assert server.communicate(timeout=60)[1] == ""


def test_the_camera_is_asked_for_and_its_calibration_is_of_rest_lasts_and_can_be_removed(page, pictures, tmp_path):
    page.context.clear_permissions()
    press(page, "Start camera")
    said(page, "The camera was refused. Allow it for this page")
    act(page, pictures)
    page.evaluate("() => { window.permission = new Promise((resolve) => (window.allow = resolve)) }")
    press(page, "Start camera")
    expect(page.locator("#prompt")).to_contain_text("Choose Allow")
    pose(page, "smile")
    page.evaluate("allow()")
    press(page, "Calibrate")
    said(page, "at rest")
    expect(page.locator("#kept")).to_be_empty()
    pose(page, "rest")
    until(lambda: level(page, "AU12") < 2.4)
    press(page, "Calibrate")
    said(page, "Calibrated to your resting face.")
    press(page, "Stop camera")
    press(page, "Start camera")
    said(page, "calibration still applies")
    for kept in (True, False):
        record(page, 1)
        press(page, "Stop recording")
        said(page, "Recorded")
        assert bool(neutral_of(page, tmp_path)) == kept
        if kept:
            press(page, "Remove calibration")
    teach(page, "wink")
    press(page, "Cancel")
    said(page, "The lesson was cancelled.")


def test_a_video_gives_the_commands_table_and_keeps_its_work_until_another_is_accepted(page, talk, tmp_path):
    open_video(page, talk)
    rtau.process(talk, outputs=[rtau.TableOutput(tmp_path / "expected.csv")])
    plain = (tmp_path / "expected.csv").read_bytes()
    assert download(page, "Download table", tmp_path).read_bytes() == plain
    assert json.loads(download(page, "and its settings", tmp_path).read_text())["source"] == "talk.webm"

    teach(page, "grin")
    said(page, "Press Mark rest at 2 or more positions")
    mark(page, rest=(0.2, 2), peak=(3.6, 5.4))
    teach(page, "grin")
    until(lambda: level(page, "grin") > 4)
    seek(page, 0)
    press(page, "Calibrate")
    said(page, "Calibrated on 0.00-2.00 s of talk.webm")
    worked = download(page, "Download table", tmp_path).read_bytes()
    look(page, "video")
    for name, refusal in (
        ("notes.txt", "notes.txt is not named as a video"),
        ("notes.mp4", "notes.mp4 is not a video"),
    ):
        (tmp_path / name).write_text("Some notes")
        drop(page, tmp_path / name)
        said(page, refusal)
    expect(page.locator("#marks button")).to_have_count(4)
    assert (table := download(page, "Download table", tmp_path)).read_bytes() == worked != plain
    assert table.name == "talk.csv"
    press(page, "Remove gesture grin")
    expect(page.get_by_role("meter", name="grin")).to_have_count(0)
    press(page, "Remove calibration")
    expect(page.locator("#kept")).to_be_empty()
    assert download(page, "Download table", tmp_path).read_bytes() == plain

    button(page, "Calibrate")
    page.evaluate("addEventListener('drop', () => document.getElementById('calibrate').click(), { capture: true })")
    drop(page, shutil.copy(talk, tmp_path / "next.webm"))
    expect(page.locator("#source")).to_have_text("next.webm")
    assert neutral_of(page, tmp_path) is None
    assert (table := download(page, "Download table", tmp_path)).read_bytes() == plain
    assert table.name == "next.csv"
    assert "Calibrated" not in page.locator("body").inner_text()
    expect(page.locator("#marks")).to_be_empty()


def test_a_smile_is_not_rest_the_end_gives_two_whole_seconds_and_a_failed_lesson_is_not_kept(
    page, talk, ffmpeg, tmp_path
):
    ffmpeg("-i", talk, "-vf", "reverse", "-preset", "veryfast", backwards := tmp_path / "backwards.mp4")
    open_video(page, backwards)
    press(page, "Calibrate")
    said(page, "at rest")
    assert "--" not in page.locator("#notes").inner_text()
    expect(page.locator("#kept")).to_be_empty()
    seek(page, 5.8)
    press(page, "Calibrate")
    said(page, "Calibrated on 3.80-5.80 s")
    assert neutral_of(page, tmp_path) == "3.8-5.8"
    mark(page, rest=(0.2, 4), peak=(2, 5.6))
    teach(page, "muddle")
    said(page, "0 of 2 repetitions")
    assert "Learnt" not in page.locator("#notes").inner_text()
    expect(page.get_by_role("meter", name="muddle")).to_have_count(0)
    expect(page.locator("#model")).to_be_hidden()


def test_the_readings_follow_a_picture_that_starts_late_and_stands_for_a_second(page, talk, ffmpeg, tmp_path):
    inputs = ["-itsoffset", 2, "-i", talk, "-f", "lavfi", "-i", "sine=d=8"]
    ffmpeg(*inputs, "-vf", "fps=1", "-fps_mode", "passthrough", "-preset", "veryfast", late := tmp_path / "late.mp4")
    open_video(page, late)
    table = read_table(download(page, "Download table", tmp_path))
    assert table.timestamp.tolist() == [0, 1, 2, 3, 4, 5]
    for seconds in (0.9, 2.7, 3.6, 5):
        seek(page, seconds)
        assert level(page, "AU12") == pytest.approx(table.AU12_r[int(seconds)], abs=0.051)
        until(lambda at=seconds: page.evaluate("new VideoFrame(picture).timestamp") == (int(at) + 2) * 1e6)
    mark(page, peak=[3.6])
    expect(page.locator("#marks")).to_contain_text("peak 3.00 s")
    page.keyboard.press("ArrowRight")  # while a button has the focus
    expect(page.locator("#clock")).to_have_text("4.00 s")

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
    ffmpeg("-i", clip, "-r", 3, "-q", 3, video := tmp_path / "talk.flv")
    page.locator("#file").set_input_files(video)
    said(page, "cannot play the video")
    until(lambda: level(page, "AU12") > 2.5)


def test_a_press_on_a_bar_makes_a_trigger_that_fires_once_for_each_smile(page, pictures):
    act(page, pictures)
    press(page, "Start camera")
    box = page.get_by_label("Trigger", exact=True)
    button(page, "Calibrate")
    box.fill("joy: AU99 > 2")
    press(page, "Set trigger")
    said(page, "there is no output or column 'AU99'")
    bar = page.get_by_role("meter", name="AU12", exact=True)
    bar.click(position={"x": 0.5 * bar.bounding_box()["width"], "y": 5})
    page.keyboard.type("joy")
    expect(box).to_have_value("joy: AU12 > 2.5 for 300ms")
    page.keyboard.press("End")
    page.keyboard.type(" release 2.3")
    page.keyboard.press("Enter")
    row = page.locator("#triggers li")
    expect(row).to_contain_text("fired 0")
    for count in (1, 2):
        page.wait_for_timeout(700)
        pose(page, "smile")
        expect(row).to_have_class("firing")
        expect(row).to_contain_text(f"fired {count}")
        if count == 1:
            look(page, "trigger")
        pose(page, "rest")
        expect(row).not_to_have_class("firing")
    press(page, "Remove trigger joy")
    expect(row).to_have_count(0)


def test_the_optional_channels_and_hidden_parts_reach_the_page_and_its_table(page, talk, ffmpeg, tmp_path):
    open_video(page, talk)
    for box in page.locator("#options input").all():
        box.check()
        expect(box).to_be_enabled()
    expect(page.locator("#shapes").get_by_role("meter")).to_have_count(52)
    expect(page.locator("#bars").get_by_role("meter")).to_have_count(22)
    rtau.process(talk, include="all", outputs=[rtau.TableOutput(expected := tmp_path / "expected.csv")])
    assert download(page, "Download table", tmp_path).read_bytes() == expected.read_bytes()
    seek(page, 4)
    row = read_table(expected).iloc[20]
    assert level(page, "pose_Tz") == pytest.approx(row.pose_Tz, abs=0.51)
    assert level(page, "gaze_angle_x") == pytest.approx(row.gaze_angle_x * 57.296, abs=0.51)
    assert level(page, "eye_contact") == pytest.approx(row.eye_contact, abs=0.0051)
    look(page, "channels")

    ffmpeg(
        "-i", talk, "-t", 1, "-vf", "crop=iw:ih*0.58:0:0", "-preset", "veryfast", cropped := tmp_path / "cropped.mp4"
    )
    open_video(page, cropped)
    expect(page.locator("#quality")).to_contain_text("mouth hidden")
    doubted = page.locator("#bars .doubtful").all_inner_texts()
    assert [any(name in text for text in doubted) for name in ("AU02", "AU12")] == [False, True]
    assert read_table(download(page, "Download table", tmp_path)).hidden_mouth.all()
    look(page, "hidden")
