"""A real dashboard on loopback, and a real Chromium whose camera plays the bundled clip."""

import shutil
import tempfile
import threading
from contextlib import ExitStack, contextmanager
from pathlib import Path
from unittest.mock import patch

import cv2
import pytest
from playwright.sync_api import expect, sync_playwright

from rtau.assets import SAMPLE_CLIP
from rtau.estimator.settings import Settings
from rtau.server import app
from rtau.server.dashboard import Dashboard
from rtau.server.guard import Guard
from tests.server.chromium import visiting
from tests.server.client import connected


@contextmanager
def serving(settings, port=0, token=None):
    """A dashboard on a thread. With a token, its guard is the one that it would have off loopback."""
    with patch.object(app, "Guard", lambda inner, host, _: Guard(inner, host, token)):
        dashboard = Dashboard(settings, "127.0.0.1", port)
    thread = threading.Thread(target=dashboard.run)
    thread.start()
    try:
        yield dashboard
    finally:
        dashboard.stop()
        thread.join()


@pytest.fixture(scope="session")
def settings():
    return Settings.of()


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    """Where the tabs' temporary folders go."""
    folder = tmp_path / "scratch"
    folder.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


@pytest.fixture(scope="session")
def dashboard(settings):
    with serving(settings) as dashboard:
        yield dashboard


@pytest.fixture
def open_tab(settings, scratch):
    """`open_tab()` gives a new `Client` of a dashboard of the test's own."""
    with serving(settings) as dashboard, ExitStack() as stack:
        yield lambda: stack.enter_context(connected(dashboard.url))


@pytest.fixture
def tab(open_tab):
    return open_tab()


@pytest.fixture
def camera(tab):
    return tab.open_camera()


@pytest.fixture(scope="session")
def pictures(pictures):
    """Those of the bundled clip, and a "stranger" in the same seat, with a slight smile."""
    portrait = cv2.imread(Path(__file__).parents[1] / "data" / "london" / "019_smiling.jpg")
    stranger = cv2.copyMakeBorder(portrait[60:420], 0, 0, 128, 0, cv2.BORDER_REPLICATE)
    return {**pictures, "stranger": stranger}


@pytest.fixture(scope="session")
def talk(ffmpeg, tmp_path_factory):
    """Six seconds at 5 fps: three of the clip's resting face, and three of its smile."""
    path = tmp_path_factory.mktemp("talk") / "talk.webm"
    cut = "select='eq(n,239)+between(n,330,344)',loop=14:1:0,setpts=N/5/TB,scale=480:-2"
    # Not the real-time deadline, whose pictures depend on how busy the machine is.
    ffmpeg("-i", SAMPLE_CLIP, "-vf", cut, "-r", 5, "-c:v", "libvpx", "-cpu-used", 4, "-b:v", "1M", path)
    return path


@pytest.fixture(scope="session")
def backwards(talk, ffmpeg, tmp_path_factory):
    """Three seconds of a smile, and then three of rest."""
    path = tmp_path_factory.mktemp("backwards") / "backwards.mp4"
    ffmpeg("-i", talk, "-vf", "reverse", "-preset", "veryfast", path)
    return path


@pytest.fixture(scope="session")
def camera_file(clip, ffmpeg, tmp_path_factory):
    path = tmp_path_factory.mktemp("camera") / "clip.y4m"
    ffmpeg("-i", clip, "-r", 10, path)
    return path


@pytest.fixture(scope="module")  # no wider, as a thread can run only one Playwright, and other tests start their own
def browser(camera_file):
    chromium = shutil.which("chromium")
    if not chromium:
        pytest.skip("chromium is not installed")
    flags = [
        "--use-fake-device-for-media-stream",
        f"--use-file-for-fake-video-capture={camera_file}",
        "--disable-gpu",
        "--deny-permission-prompts",
    ]
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=flags)
        yield browser
        browser.close()


@pytest.fixture
def page(browser, dashboard):
    with visiting(browser, dashboard.url) as page:
        yield page
