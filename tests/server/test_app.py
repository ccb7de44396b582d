"""The server, as the page speaks to it."""

import io
import json
import threading
from contextlib import ExitStack

import cv2
import numpy as np
import pandas as pd
import pytest
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from rtau.server import app, camera, film
from rtau.server.protocol import MAX_PAYLOAD_BYTES
from tests.rig import until
from tests.server.conftest import serving


class Page:
    def __init__(self, socket):
        self.socket, self.count = socket, 0

    def ask(self, do, payload=b"", **head):
        self.socket.send(json.dumps({"do": do, **head}).encode() + b"\n" + payload)
        line, _, rest = until(lambda: self.socket.recv(60)).partition(b"\n")
        reply, stream = json.loads(line), io.BytesIO(rest)
        files = {name: stream.read(size) for name, size in reply["files"]}
        self.setup = reply.get("setup") or getattr(self, "setup", None)
        return {**reply, "files": files, "said": " ".join(note["text"] for note in reply.get("notes", ()))}

    def camera(self):
        self.ask("hello")
        self.ask("camera", calibrated=False)
        return self

    def show(self, image, step=0.1):
        self.count += 1
        jpeg = image if isinstance(image, bytes) else cv2.imencode(".jpg", image)[1].tobytes()
        return self.ask("frame", jpeg, time=self.count * step, number=self.count, dropped=0)

    def send(self, content):
        self.ask("expect", name="", size=len(content), video=False)
        self.ask("piece", content)

    def drop(self, name, content):
        self.send(content)
        return self.ask("video", name=name)

    def levels(self, reply):
        names = [gauge["name"] for gauge in self.setup["gauges"]]
        return dict(zip(names, reply["frames"][0]["face"]["values"], strict=True))


@pytest.fixture
def open_page(settings, scratch):
    with serving(settings) as dashboard, ExitStack() as stack:
        address = dashboard.url.replace("http", "ws") + "tab"
        yield lambda: Page(stack.enter_context(connect(address, proxy=None, max_size=None, max_queue=None)))


def test_tabs_are_limited_and_one_that_goes_frees_its_place_its_files_and_its_threads(
    open_page, monkeypatch, scratch, clip
):
    monkeypatch.setattr(app, "MAX_TABS", 1)
    first = open_page()
    first.drop("talk.mp4", clip.read_bytes())
    assert first.ask("read")["frames"]
    with pytest.raises(ConnectionClosed, match="Close one"):
        open_page().socket.recv(60)
    assert list(scratch.glob("rtau-*/*.mp4"))
    first.socket.close()
    until(lambda: not list(scratch.glob("rtau-*")))
    until(lambda: "rtau-frames" not in [thread.name for thread in threading.enumerate()])
    assert open_page().ask("hello")["setup"]["gauges"]


def test_a_calibration_belongs_to_its_tab_and_the_page_can_give_it_to_another(open_page, pictures):
    calibrated, other = open_page().camera(), open_page().camera()
    calibrated.ask("calibrate")
    assert "still calibrating" in calibrated.ask("record")["error"]
    profile = [calibrated.show(pictures["rest"], step=0.8) for _ in range(4)][-1]["files"]["profile"]

    def settings_of(page):
        page.ask("record")
        page.show(pictures["rest"])
        return json.loads(page.ask("stop")["files"]["sidecar"])["settings"]

    assert settings_of(other)["neutral"] is None
    other.send(profile)
    other.ask("camera", calibrated=True)
    assert settings_of(other)["neutral"] == settings_of(calibrated)["neutral"] is not None


def test_calibrating_on_nobody_says_so_each_time(open_page):
    page = open_page().camera()
    for _ in range(2):
        page.ask("calibrate")
        replies = [page.show(np.zeros((90, 160, 3), np.uint8), step=3) for _ in range(2)]
        assert "no face was seen while calibrating" in replies[-1]["said"]


def test_each_row_is_sent_with_its_frame_and_a_recording_ends_whole_at_its_limit(open_page, pictures, monkeypatch):
    monkeypatch.setattr(camera, "MAX_RECORDED_FRAMES", 3)
    page = open_page().camera()
    page.show(pictures["smile"])
    page.ask("record")
    replies = [page.show(pictures["smile"]) for _ in range(3)]
    assert "reached its limit" in replies[-1]["said"]
    assert [reply["files"]["rows"].count(b"\n") for reply in replies] == [2, 1, 1]
    table = pd.read_csv(io.BytesIO(b"".join(reply["files"]["rows"] for reply in replies)))
    assert table.AU12_r.tolist() == [page.levels(reply)["AU12"] for reply in replies]
    assert (table.frame.tolist(), table.timestamp.tolist()) == ([1, 2, 3], [0, 0.1, 0.2])
    assert [json.loads(replies[at]["files"]["sidecar"])["finished"] for at in (0, 2)] == [False, True]


def test_a_bad_frame_costs_only_that_frame(open_page, pictures):
    page = open_page().camera()
    jpeg = cv2.imencode(".jpg", pictures["smile"])[1].tobytes()
    size = jpeg.index(b"\xff\xc0") + 5
    assert "60000x60000, past the limit" in page.show(jpeg[:size] + 2 * (60000).to_bytes(2) + jpeg[size + 4 :])["error"]
    for damaged in (b"", jpeg[:2000], cv2.imencode(".png", pictures["smile"])[1].tobytes()):
        assert "not a whole JPEG" in page.show(damaged)["error"]
    assert "cannot read" in page.ask("frame", jpeg, time=float("nan"), number=1, dropped=0)["error"]
    assert "cannot read" in page.ask("close")["error"]
    assert page.levels(page.show(jpeg))["AU12"] > 2.5
    with pytest.raises((ConnectionClosed, ConnectionError)):
        page.show(bytes(2 * MAX_PAYLOAD_BYTES))


def test_uploads_are_limited_and_errors_use_the_files_own_name(open_page, clip, monkeypatch, scratch):
    page = open_page()
    assert "big.mp4 is larger than the limit" in page.ask("expect", name="big.mp4", size=2**30 + 1, video=True)["error"]
    assert "list.m3u8 is not named as a video" in page.ask("expect", name="list.m3u8", size=1, video=True)["error"]
    page.ask("expect", name="short.mp4", size=4, video=True)
    assert "cannot read" in page.ask("piece", b"12345")["error"]
    assert "has not arrived whole" in page.ask("video", name="short.mp4")["error"]
    assert page.drop("../é <b>.mp4", b"some text")["error"].startswith("../é <b>.mp4 is not a video")
    monkeypatch.setattr(film, "MAX_VIDEO_FRAMES", 89)
    assert "talk.mp4 has more frames than the limit of 89" in page.drop("talk.mp4", clip.read_bytes())["error"]
    assert not list(scratch.glob("rtau-*/*"))
