"""The page's main paths in real Firefox, whose camera shows a plain colour."""

import shutil

import pytest

import rtau
from rtau.tables.reader import read_table
from tests.rig import until
from tests.server.chromium import frames_in_status
from tests.server.firefox import firefox

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def downloads(tmp_path_factory):
    return tmp_path_factory.mktemp("firefox")


@pytest.fixture(scope="module")
def browser(downloads):
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    if not program:
        pytest.skip("firefox is not installed")
    with firefox(program, downloads) as browser:
        yield browser


@pytest.fixture
def page(browser, dashboard):
    browser.goto(dashboard.url)
    until(lambda: "AU12" in browser.text("#bars"))
    return browser


def recorded_frames(page):
    return frames_in_status(page.text("#status"))


def download_table(page, folder):
    until(lambda: page.evaluate("!document.querySelector('#table').hidden"))
    page.click("#table")
    path = folder / page.evaluate("document.querySelector('#table').download")
    until(lambda: path.exists() and path.stat().st_size)
    return path


def open_video(page, path):
    page.choose("#file", path)
    until(lambda: page.text("#source") == path.name)


def test_a_recording_goes_on_in_a_hidden_tab(page, downloads):
    page.click("#camera")
    page.click("#record")
    until(lambda: recorded_frames(page))
    page.call("browsingContext.create", type="tab")
    until(lambda: page.evaluate("document.hidden"))
    before = recorded_frames(page)
    until(lambda: recorded_frames(page) > before + 10)
    page.call("browsingContext.activate", context=page.tab)
    page.click("#record")
    table = read_table(download_table(page, downloads))
    assert len(table) > before + 10
    assert table.timestamp.is_monotonic_increasing


def test_a_recording_outlasts_a_reload(page, dashboard):
    page.click("#camera")
    page.click("#record")
    until(lambda: recorded_frames(page) > 2)
    page.goto(dashboard.url)
    until(lambda: "not downloaded" in page.text("#recordings"))
    page.click("#table")  # so that the next test's page does not find it


def test_a_video_gives_the_commands_table(page, talk, downloads, tmp_path):
    open_video(page, talk)
    expected = tmp_path / "expected.csv"
    rtau.process(talk, outputs=[rtau.TableOutput(expected)])
    assert download_table(page, downloads).read_bytes() == expected.read_bytes()


def test_a_video_plays_to_its_end_and_is_calibrated_where_the_slider_is_put(page, talk):
    open_video(page, talk)
    until(lambda: page.text("#clock") == "5.80 s" and page.text("#play") == "Play")
    assert smile_level(page) > 2.5
    page.evaluate("position.value = 0.2, position.dispatchEvent(new Event('input'))")
    page.click("#calibrate")
    until(lambda: "0.20-2.20 s" in page.text("#notes"))


def picture_time(page):
    """The second of the frame that Firefox is showing."""
    return page.evaluate("picture.seeking ? -1 : picture.currentTime")


def test_the_picture_and_the_readings_follow_seeking_and_playing_in_an_mp4(page, backwards):
    open_video(page, backwards)
    until(lambda: page.text("#play") == "Pause" and picture_time(page) > 0.2)
    page.click("#play")
    for position, is_smiling in [(4.4, False), (1.2, True)]:
        page.evaluate(f"position.value = {position}, position.dispatchEvent(new Event('input'))")
        until(lambda position=position: abs(picture_time(page) - position) < 0.01)
        until(lambda is_smiling=is_smiling: (smile_level(page) > 2.5) == is_smiling)
        assert (page.text("#clock"), page.text("#play")) == (f"{position:.2f} s", "Play")
    page.click("#play")
    until(lambda: picture_time(page) > 1.6)
    assert 1.2 < float(page.text("#clock").removesuffix(" s")) < 5.8


def smile_level(page):
    return float(page.evaluate("document.querySelector('[aria-label=AU12]').ariaValueNow"))
