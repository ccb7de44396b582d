"""The page in Chromium, when the server stops, changes its token or does not answer."""

import re
import signal
import time
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

import rtau
from rtau.tables.reader import read_table
from rtau.teaching import prompts
from tests.rig import running, until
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
    trigger_box,
    visiting,
)
from tests.server.conftest import serving

pytestmark = pytest.mark.slow

GESTURE = "<b>grin</b>"  # which must never become markup


def test_a_server_that_stops_cuts_the_recording_short(browser, settings, tmp_path):
    with serving(settings) as dashboard, visiting(browser, dashboard.url) as page:
        press(page, "Start camera")
        record(page, 5)
        count = recorded_frames(page)
        dashboard.stop()
        expect_note(page, "cut short")
        expect_note(page, "rtau serve")
        assert is_blank(page)
        check_layout(page, "lost")
        assert not download_sidecar(page, tmp_path)["finished"]
        assert len(read_table(download_table(page, tmp_path))) >= max(count, 5)


def teach_by_prompts(page, monkeypatch):
    monkeypatch.setattr(prompts, "STEP_S", 1.0)
    monkeypatch.setattr(prompts, "OTHER_STEPS", 1)
    teach(page, GESTURE)
    expect(page.locator("#prompt")).to_contain_text(f"Show {GESTURE} fully")
    page.keyboard.press("Enter")  # in the name box, which must not cancel
    expect(page.locator("#prompt")).to_contain_text(f"Learning {GESTURE}")
    expect_note(page, f"Learnt {GESTURE}")
    expect(trigger_box(page)).to_have_value(re.compile(f'"{GESTURE}" > '))


def test_the_next_server_is_given_the_calibration_the_gesture_the_channels_and_the_trigger(
    browser, settings, pictures, monkeypatch, tmp_path
):
    with serving(settings) as first, visiting(browser, first.url) as page:
        start_actor(page, pictures)
        calibrate(page)
        teach_by_prompts(page, monkeypatch)
        page.get_by_label("sides").check()
        set_trigger(page, f'joy: "{GESTURE}" > 3')
        record(page, 1)
        first.stop()
        expect_note(page, "cut short")
        neutral = neutral_of(page, tmp_path)
        assert neutral.startswith("profile ")
        columns = list(read_table(download_table(page, tmp_path)))

        with serving(settings, urlsplit(first.url).port):
            until(lambda: not is_blank(page))
            record(page, 3)
            pose(page, "smile")
            until(lambda: level(page, GESTURE) > 4)
            expect(page.locator("#events")).to_contain_text("joy")
            stop_recording(page)
            assert neutral_of(page, tmp_path) == neutral
            assert list(read_table(download_table(page, tmp_path))) == columns
        assert page.locator("b").count() == 0
        assert rtau.Model.load(download(page, "Download model", tmp_path)).names[-1] == GESTURE


def test_a_calibration_keeps_to_its_person_through_a_change_of_settings_and_a_restart(browser, settings, pictures):
    with serving(settings) as first, visiting(browser, first.url) as page:
        chip = page.get_by_role("button", name="Remove calibration")
        start_actor(page, pictures)
        calibrate(page)
        set_trigger(page, "joy: AU12 > 2.5")
        pose(page, "stranger")
        expect(chip).to_have_count(0)
        page.get_by_label("sides").check()
        until(lambda: level(page, "AU12_left") > 0.5)
        pose(page, "rest")
        expect(chip).to_have_count(1)

        first.stop()
        expect_note(page, "was lost")
        pose(page, "stranger")
        with serving(settings, urlsplit(first.url).port):
            until(lambda: level(page, "AU12") > 0.5)
            assert chip.count() == 0
            pose(page, "rest")
            expect(chip).to_have_count(1)


def test_a_page_with_an_old_token_reconnects_once_the_new_address_is_opened(browser, settings):
    with serving(settings, token="old") as first, visiting(browser, first.url, "?token=old") as page:
        first.stop()
        expect_note(page, "was lost")
        with serving(settings, urlsplit(first.url).port, "new"):
            expect_note(page, "new token")
            page.context.new_page().goto(f"{first.url}?token=new")
            button(page, "Start camera")
            expect(page.locator("#notes")).to_be_empty()


@pytest.mark.skipif(not hasattr(signal, "SIGSTOP"), reason="Windows cannot pause a process")
def test_a_suspended_server_is_noticed_within_three_seconds_and_stop_still_works(browser, tmp_path):
    with running("serve", "--port", 0) as server:
        url = re.search(r"http\S+", server.stdout.readline())[0]
        with visiting(browser, url) as page:
            press(page, "Start camera")
            record(page, 3)
            page.clock.install()
            before = recorded_frames(page)
            until(lambda: recorded_frames(page) > before + 2)  # the page's timers are now on that clock
            server.send_signal(signal.SIGSTOP)
            time.sleep(0.3)
            page.clock.run_for(2500)
            assert "not answering" in page.locator("#notes").inner_text()
            assert is_blank(page)
            assert not recorded_frames(page)
            press(page, "Stop recording")
            expect_note(page, "cut short")
            assert len(read_table(download_table(page, tmp_path))) > before + 2
            server.send_signal(signal.SIGCONT)
            record(page, 1)
        server.terminate()
        _, errors = server.communicate(timeout=60)
        assert errors == ""


def test_a_request_on_a_socket_that_is_closing_is_reported_as_lost_and_not_sent(page):
    page.evaluate("""() => {
      const { send } = WebSocket.prototype;
      WebSocket.prototype.send = function (data) {
        window.socket = this;
        send.call(this, data);
      };
    }""")
    page.get_by_label("sides").check()
    button(page, "Start camera")
    page.evaluate("socket.close(), document.querySelector('#options input').click()")
    expect_note(page, "The connection ended before")  # had it been sent, the browser would have logged an error
