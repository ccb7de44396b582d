"""The review page, in a real Chromium."""

import shutil
import threading
import urllib.error
import urllib.parse
import urllib.request
from contextlib import contextmanager

import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright

import rtau
from rtau.review.app import make_app
from rtau.server.page_server import PageServer

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    if not chromium:
        pytest.skip("chromium is not installed")
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])
        yield browser
        browser.close()


@pytest.fixture
def serving(folder, reviewing):
    @contextmanager
    def serve(port=0):
        with reviewing([folder / "talk.mp4"], folder / "labels.csv") as session:
            server = PageServer("rtau review", "127.0.0.1", port)
            thread = threading.Thread(target=server.run, args=[make_app(session, server.host, server.token)])
            thread.start()
            try:
                yield server.url
            finally:
                server.stop()
                thread.join()

    return serve


@pytest.fixture
def page(browser):
    faults = []
    with browser.new_context(viewport={"width": 1280, "height": 800}) as context:
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
        yield page
    assert not faults


def press(page, keys, saved):
    for key in keys.split():
        page.keyboard.press(key)
    expect(page.locator("#count")).to_contain_text(f"{saved} of 8")


def visit(page, url):
    page.goto(url)
    expect(page.locator("#face")).to_be_visible()


def answers(folder):
    table = pd.read_csv(folder / "labels.csv", dtype=str, keep_default_na=False)
    return [" ".join(row).strip() for row in table[["coded", "AU04", "AU12"]].to_numpy()]


def test_frames_are_coded_skipped_and_undone_by_keyboard_and_a_new_tab_goes_on(page, serving, folder):
    with serving() as url:
        visit(page, url)
        for picture in ("#rest", "#clip"):
            expect(page.locator(picture)).to_be_visible()
        assert page.request.get(f"{url}levels/AU04.jpg").ok
        press(page, "2 x Enter ArrowDown 3 Enter s 1 1 Enter", saved=4)
        assert answers(folder)[:5] == ["blind 2 9", "blind 0 3", "skipped", "blind 1 1", ""]
        press(page, "u", saved=3)
        assert answers(folder)[3] == ""
        expect(page.locator('#aus [aria-pressed="true"]')).to_have_text(["1", "1"])
        place = page.locator("#place").inner_text()
        visit(page, url)
        expect(page.locator("#place")).to_have_text(place)


def test_only_a_frame_for_adapting_can_start_from_the_reading(page, serving, folder):
    with serving() as url:
        visit(page, url)
        page.get_by_label("Always start from it").check()
        press(page, "r Enter", saved=1)
        expect(page.locator("#purpose")).to_contain_text("blind")
        page.keyboard.press("r")
        expect(page.get_by_role("alert")).to_contain_text("blind")
        press(page, "Enter Enter", saved=3)
    assert [answer.split()[0] for answer in answers(folder)[:3]] == ["corrected", "blind", "corrected"]


def test_it_ends_with_the_agreement_and_offers_the_model(page, serving):
    with serving() as url:
        visit(page, url)
        press(page, "2 0 Enter " * 8, saved=8)
        expect(page.get_by_text("Agreement on 2 checking frames")).to_be_visible()
        with page.expect_download() as download:
            page.get_by_role("link", name="Download the adapted model").click()
        model = rtau.Model.load(download.value.path())
    assert model.card["adapted"][0]["outputs"]["AU04"]["changed"]


def test_an_answer_that_cannot_be_saved_stays_on_the_page_until_rtau_is_back(page, serving, folder):
    with serving() as url:
        visit(page, url)
    press(page, "4 5 Enter", saved=0)
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    with serving(port=urllib.parse.urlsplit(url).port):
        press(page, "Enter", saved=1)
    assert answers(folder)[0] == "blind 4 5"


def test_a_video_that_moves_is_named_and_its_frame_can_only_be_skipped(page, serving, folder):
    with serving() as url:
        visit(page, url)
        (folder / "talk.mp4").rename(folder / "moved.mp4")
        press(page, "1 Enter", saved=1)
        expect(page.get_by_role("alert")).to_contain_text("has moved")
        expect(page.locator("#face")).to_be_hidden()
        with page.expect_response("**/face"):
            page.keyboard.press("Enter")
    assert answers(folder)[:2] == ["blind 1 0", ""]


@pytest.mark.parametrize("headers", [{"Origin": "http://example.org"}, {"Host": "example.org"}])
def test_another_sites_page_is_refused(serving, headers):
    with serving() as url, pytest.raises(urllib.error.HTTPError, match="403"):
        urllib.request.urlopen(urllib.request.Request(f"{url}state", headers=headers))
