"""Small videos, a stand-in for a camera's driver, and a server on loopback."""

import http.server
import queue
import threading
import time
from contextlib import suppress

import cv2
import numpy as np
import pytest

from rtau.video import cameras, streams


@pytest.fixture(scope="session")
def small(clip, ffmpeg, tmp_path_factory):
    """The first 6 frames of `clip` at 320x180."""
    path = tmp_path_factory.mktemp("small") / "small.mp4"
    ffmpeg("-i", clip, "-frames:v", 6, "-s", "320x180", "-crf", 12, path)
    return path


class Device:
    """What cv2.VideoCapture would open. Its nth picture is filled with n."""

    def __init__(self):
        self.plugged = True
        self.released = False
        self.gated = False  # if so, it gives only the pictures that `allow` lets out
        self.reads = 0
        self.shown = 0
        self.script = queue.SimpleQueue()  # for each coming read, an error to raise or None
        self.properties = {cv2.CAP_PROP_FRAME_WIDTH: 64, cv2.CAP_PROP_FRAME_HEIGHT: 48, cv2.CAP_PROP_FPS: 30}
        self.asked = {}

    def allow(self, count):
        for _ in range(count):
            self.script.put(None)

    def get(self, setting):
        return self.properties.get(setting)

    def set(self, setting, value):
        self.asked[setting] = value

    def isOpened(self):
        return True

    def read(self):
        self.reads += 1
        try:
            fault = self.script.get(timeout=0.002)
        except queue.Empty:
            fault = None
            if self.gated:
                return False, None
        if fault:
            raise fault
        if not self.plugged:
            return False, None
        self.shown += 1
        return True, np.full((48, 64, 3), self.shown % 256, np.uint8)

    def release(self):
        self.released = True


@pytest.fixture
def device(monkeypatch):
    device = Device()
    monkeypatch.setattr(cv2, "VideoCapture", lambda number: device)
    monkeypatch.setattr(cameras, "LOST_SECONDS", 60)
    return device


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.headers)
        with suppress(ConnectionError):
            self.server.answer(self)

    def begin(self, content_type):
        self.send_response(200)
        self.send_header("Content-Type", content_type)
        self.end_headers()

    def camera(self, count=10_000, shade=128):
        """Motion JPEG at about 100 frames a second, as network cameras send it."""
        self.begin("multipart/x-mixed-replace; boundary=frame")
        jpeg = cv2.imencode(".jpg", np.full((48, 64, 3), shade, np.uint8))[1].tobytes()
        for _ in range(count):
            self.wfile.write(b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n" % len(jpeg))
            self.wfile.write(jpeg + b"\r\n")
            time.sleep(0.01)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    """Serves a camera at `url`, unless a test sets another `answer(handler)`."""
    monkeypatch.delenv("http_proxy", raising=False)
    monkeypatch.setattr(streams, "RETRY_SECONDS", 0.05)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests = []
        server.answer = Handler.camera
        server.url = f"http://127.0.0.1:{server.server_port}/video"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
