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

from rtau.pipeline.session import Session, with_look_ahead
from rtau.server import app, camera_session, video_pass
from rtau.server.protocol import MAX_PAYLOAD_BYTES, ProtocolError
from rtau.server.upload import MAX_UPLOAD_BYTES
from rtau.streams.message import episode_message
from tests.rig import until
from tests.server.conftest import serving


class Client:
    """Makes the page's requests over a real socket."""

    def __init__(self, socket):
        self.socket = socket
        self._frame_count = 0
        self._bar_names = []

    def ask(self, action, payload=b"", **arguments):
        self.socket.send(json.dumps({"do": action, **arguments}).encode() + b"\n" + payload)
        message = until(lambda: self.socket.recv(60))  # a heartbeat is empty
        line, _, content = message.partition(b"\n")
        reply = json.loads(line)
        stream = io.BytesIO(content)
        reply["files"] = {name: stream.read(size) for name, size in reply["files"]}
        return reply

    def open_camera(self):
        self._bar_names = [bar["name"] for bar in self.ask("get_setup")["setup"]["bars"]]
        self.ask("open_camera", hasProfile=False)
        return self

    def show(self, picture, step_s=0.1):
        """Send the camera's next frame: an image, or the bytes of its file."""
        self._frame_count += 1
        jpeg = picture if isinstance(picture, bytes) else encode(picture)
        return self.ask("read_frame", jpeg, time=self._frame_count * step_s, number=self._frame_count, dropped=0)

    def calibrate(self, picture):
        """The file of the profile."""
        self.ask("calibrate")
        replies = [self.show(picture, step_s=0.8) for _ in range(4)]
        return replies[-1]["files"]["profile"]

    def recorded_neutral(self, picture):
        self.ask("record")
        self.show(picture)
        return json.loads(self.ask("stop")["files"]["sidecar"])["settings"]["neutral"]

    def upload(self, content):
        self.ask("begin_upload", name="", size=len(content), isVideo=False)
        self.ask("upload_piece", content)

    def drop(self, name, content):
        self.upload(content)
        return self.ask("open_video", name=name)

    def level(self, reply, name):
        return reply["frames"][0]["face"]["values"][self._bar_names.index(name)]


def encode(image, suffix=".jpg"):
    return cv2.imencode(suffix, image)[1].tobytes()


@pytest.fixture
def open_tab(settings, scratch):
    with serving(settings) as dashboard, ExitStack() as stack:
        address = dashboard.url.replace("http", "ws") + "tab"
        yield lambda: Client(stack.enter_context(connect(address, proxy=None, max_size=None, max_queue=None)))


@pytest.fixture
def tab(open_tab):
    return open_tab()


@pytest.fixture
def camera(tab):
    return tab.open_camera()


# Tabs


def test_a_tab_past_the_limit_is_turned_away_until_another_goes(open_tab, monkeypatch, scratch):
    monkeypatch.setattr(app, "MAX_TABS", 1)
    first = open_tab()
    first.ask("get_setup")
    with pytest.raises(ConnectionClosed) as closed:
        open_tab().socket.recv(60)
    assert closed.value.rcvd.code == 1013
    first.socket.close()
    until(lambda: not list(scratch.glob("rtau-*")))
    assert open_tab().ask("get_setup")["setup"]["bars"]


@pytest.mark.slow
def test_a_tab_that_goes_leaves_no_file_and_no_thread(tab, scratch, clip):
    tab.drop("talk.mp4", clip.read_bytes())
    assert tab.ask("read_batch")["frames"]
    assert list(scratch.glob("rtau-*/*.mp4"))
    tab.socket.close()
    until(lambda: not list(scratch.glob("rtau-*")))
    until(lambda: "rtau-frames" not in [thread.name for thread in threading.enumerate()])


def test_a_method_that_is_no_action_cannot_be_asked_for(camera):
    assert camera.ask("close")["error"] == str(ProtocolError("request"))


def test_a_message_past_the_limit_ends_the_connection(camera):
    with pytest.raises((ConnectionClosed, ConnectionError)):
        camera.show(bytes(2 * MAX_PAYLOAD_BYTES))


# The camera


def test_a_recording_cannot_begin_during_a_calibration(camera):
    camera.ask("calibrate")
    reply = camera.ask("record")
    assert reply["error"]
    assert reply["activity"]["name"] == "calibrating"


@pytest.mark.slow
def test_a_calibration_reaches_another_tab_only_through_the_page(open_tab, pictures):
    rest = pictures["rest"]
    calibrated = open_tab().open_camera()
    other = open_tab().open_camera()
    profile = calibrated.calibrate(rest)
    assert other.recorded_neutral(rest) is None
    other.upload(profile)
    other.ask("open_camera", hasProfile=True)
    assert other.recorded_neutral(rest) == calibrated.recorded_neutral(rest) is not None


def test_calibrating_on_nobody_warns_each_time(camera):
    for _ in range(2):
        camera.ask("calibrate")
        replies = [camera.show(np.zeros((90, 160, 3), np.uint8), step_s=3) for _ in range(2)]
        assert [note["kind"] for note in replies[-1]["notes"]] == ["warning"]


def test_each_row_is_sent_with_its_frame_and_counts_from_the_recordings_first(camera, pictures):
    camera.show(pictures["smile"])
    camera.ask("record")
    replies = [camera.show(pictures["smile"]) for _ in range(3)]
    pieces = [reply["files"]["rows"] for reply in replies]
    assert [piece.count(b"\n") for piece in pieces] == [2, 1, 1]
    table = pd.read_csv(io.BytesIO(b"".join(pieces)))
    assert table.AU12_r.tolist() == [camera.level(reply, "AU12") for reply in replies]
    assert table.frame.tolist() == [1, 2, 3]
    assert table.timestamp.tolist() == [0, 0.1, 0.2]


def test_a_recording_ends_whole_at_its_limit_with_a_warning(camera, pictures, monkeypatch):
    monkeypatch.setattr(camera_session, "MAX_RECORDED_FRAMES", 2)
    camera.ask("record")
    first = camera.show(pictures["smile"])
    last = camera.show(pictures["smile"])
    assert not json.loads(first["files"]["sidecar"])["finished"]
    assert json.loads(last["files"]["sidecar"])["finished"]
    assert last["activity"] is None
    assert [note["kind"] for note in last["notes"]] == ["warning"]


def test_a_frame_that_claims_too_many_pixels_is_refused_with_its_size(camera, pictures):
    jpeg = encode(pictures["smile"])
    size_offset = jpeg.index(b"\xff\xc0") + 5
    huge = jpeg[:size_offset] + 2 * (60000).to_bytes(2) + jpeg[size_offset + 4 :]
    assert "60000x60000" in camera.show(huge)["error"]


def test_a_bad_frame_costs_only_that_frame(camera, pictures):
    jpeg = encode(pictures["smile"])
    for damaged in (b"", jpeg[:2000], encode(pictures["smile"], ".png")):
        assert "JPEG" in camera.show(damaged)["error"]
    reply = camera.ask("read_frame", jpeg, time=float("nan"), number=1, dropped=0)
    assert reply["error"] == str(ProtocolError("time"))
    assert camera.level(camera.show(jpeg), "AU12") > 2.5


# Videos


@pytest.mark.slow
def test_each_event_is_sent_whole_at_its_onset_and_again_at_its_end(tab, backwards, settings):
    tab.drop(backwards.name, backwards.read_bytes())
    sent = []
    is_finished = False
    while not is_finished:
        reply = tab.ask("read_batch")
        is_finished = reply["finished"]
        for frame in reply.get("frames", ()):
            sent += frame["episodes"]
    expected = []
    for result in Session(backwards, with_look_ahead(settings)):
        expected += map(episode_message, result.episodes)
    assert sent == expected
    under_way, finished = (episode for episode in sent if episode["name"] == "AU26")
    assert under_way["offset"] is None
    assert under_way["onset"] == finished["onset"] < finished["offset"]


@pytest.mark.parametrize(("name", "size"), [("big.mp4", MAX_UPLOAD_BYTES + 1), ("list.m3u8", 1)])
def test_a_file_that_is_too_large_or_no_video_is_refused_by_name_before_it_is_sent(tab, name, size):
    assert tab.ask("begin_upload", name=name, size=size, isVideo=True)["error"].startswith(name)


def test_an_upload_takes_no_more_than_was_announced(tab):
    tab.ask("begin_upload", name="short.mp4", size=4, isVideo=True)
    assert tab.ask("upload_piece", b"12345")["error"] == str(ProtocolError("piece"))


def test_a_video_that_lacks_its_last_byte_is_not_opened(tab, clip):
    content = clip.read_bytes()
    tab.ask("begin_upload", name="talk.mp4", size=len(content) + 1, isVideo=True)
    tab.ask("upload_piece", content)
    assert tab.ask("open_video", name="talk.mp4")["error"]


def test_an_error_names_the_users_file_and_our_copy_is_deleted(tab, scratch):
    assert tab.drop("../é <b>.mp4", b"some text")["error"].startswith("../é <b>.mp4 ")
    assert not list(scratch.glob("rtau-*/*"))


def test_a_video_with_too_many_frames_is_refused_and_deleted(tab, clip, monkeypatch, scratch):
    monkeypatch.setattr(video_pass, "MAX_VIDEO_FRAMES", 89)
    error = tab.drop("talk.mp4", clip.read_bytes())["error"]
    assert "talk.mp4" in error
    assert "89" in error
    assert not list(scratch.glob("rtau-*/*"))
