"""A real dashboard on loopback."""

import tempfile
import threading
from contextlib import contextmanager
from unittest.mock import patch

import pytest

from rtau.assets import SAMPLE_CLIP
from rtau.estimator.settings import Settings
from rtau.server import app
from rtau.server.dashboard import Dashboard
from rtau.server.guard import Guard


@contextmanager
def serving(settings, port=0, token=None):
    """With a token, its guard is the one that it would have off loopback."""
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
    (folder := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


@pytest.fixture(scope="session")
def dashboard(settings):
    with serving(settings) as dashboard:
        yield dashboard


@pytest.fixture(scope="session")
def talk(ffmpeg, tmp_path_factory):
    """Six seconds at 5 fps: three of the clip's resting face, and three of its smile."""
    path = tmp_path_factory.mktemp("talk") / "talk.webm"
    cut = "select='eq(n,239)+between(n,330,344)',loop=14:1:0,setpts=N/5/TB,scale=480:-2"
    ffmpeg("-i", SAMPLE_CLIP, "-vf", cut, "-r", 5, "-c:v", "libvpx", "-deadline", "realtime", "-b:v", "1M", path)
    return path
