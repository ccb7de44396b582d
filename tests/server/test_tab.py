"""The server, as the page speaks to it."""

import io
import json
import threading

import numpy as np
import pandas as pd
import pytest
from websockets.exceptions import ConnectionClosed

from rtau.pipeline.session import Session, with_look_ahead
from rtau.server import app, camera_session, video_pass
from rtau.server.protocol import MAX_PAYLOAD_BYTES, ProtocolError
from rtau.server.transfers import MAX_UPLOAD_BYTES
from rtau.streams.message import episode_message
from tests.rig import until
from tests.server.client import encode

# Tabs


def test_a_tab_past_the_limit_is_turned_away_until_another_goes(open_tab, monkeypatch, scratch):
    monkeypatch.setattr(app, "MAX_TABS", 1)
    first = open_tab()
    with pytest.raises(ConnectionClosed) as closed:
        open_tab()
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


def test_calibrating_on_nobody_warns_each_time(camera):
    for _ in range(2):
        camera.ask("calibrate")
        replies = [camera.show(np.zeros((90, 160, 3), np.uint8), step_s=3) for _ in range(2)]
        assert [note["kind"] for note in replies[-1]["notes"]] == ["warning"]


def test_each_row_is_sent_with_its_frame_and_counts_from_the_recordings_first(camera, pictures):
    camera.show(pictures["smile"])
    camera.ask("record")
    replies = [camera.show(pictures["smile"]) for _ in range(3)]
    pieces = [reply["recording"]["rows"] for reply in replies]
    assert [piece.count("\n") for piece in pieces] == [2, 1, 1]
    table = pd.read_csv(io.StringIO("".join(pieces)))
    assert table.AU12_r.tolist() == [camera.level(reply, "AU12") for reply in replies]
    assert table.frame.tolist() == [1, 2, 3]
    assert table.timestamp.tolist() == [0, 0.1, 0.2]


def test_a_recording_ends_whole_at_its_limit_with_a_warning(camera, pictures, monkeypatch):
    monkeypatch.setattr(camera_session, "MAX_RECORDED_FRAMES", 2)
    camera.ask("record")
    first = camera.show(pictures["smile"])
    last = camera.show(pictures["smile"])
    assert not json.loads(first["recording"]["sidecar"])["finished"]
    assert json.loads(last["recording"]["sidecar"])["finished"]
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
    assert tab.ask("expect_upload", name=name, size=size, isVideo=True)["error"].startswith(name)


def test_an_upload_takes_no_more_than_was_announced(tab):
    tab.ask("expect_upload", name="short.mp4", size=4, isVideo=True)
    status, body = tab.request("PUT", "upload", b"12345")
    assert (status, json.loads(body)["error"]) == (409, str(ProtocolError("file")))


def test_a_tabs_address_serves_only_the_files_of_its_last_reply_and_only_while_it_is_open(tab, pictures):
    tab.open_camera().calibrate(pictures["rest"])
    assert tab.request("GET", "files/calibrations")[0] == 200
    assert tab.request("GET", "files/upload")[0] == 404
    tab.ask("get_setup")
    assert tab.request("GET", "files/calibrations")[0] == 404
    tab.socket.close()
    until(lambda: tab.request("PUT", "upload", b"1")[0] == 404)


def test_a_video_that_lacks_its_last_byte_is_not_opened(tab, clip):
    content = clip.read_bytes()
    tab.ask("expect_upload", name="talk.mp4", size=len(content) + 1, isVideo=True)
    tab.request("PUT", "upload", content)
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


def test_a_lesson_from_adjacent_marks_brings_its_warning_to_the_page(tab, talk):
    tab.drop(talk.name, talk.read_bytes())
    reply = tab.ask("teach", name="grin", rest=[0.2, 2], peak=[4, 4.4])
    assert reply["taught"]["name"] == "grin"
    assert any("one repetition" in note["text"] for note in reply["notes"] if note["kind"] == "warning")


def test_a_rest_of_under_two_seconds_is_taken_where_it_was_pointed_at(tab, talk, ffmpeg, tmp_path):
    ffmpeg("-ss", 2.2, "-i", talk, "-preset", "veryfast", tmp_path / "brief.mp4")  # it rests for 0.8 s
    tab.drop("brief.mp4", (tmp_path / "brief.mp4").read_bytes())
    assert tab.ask("calibrate", start=0, end=2)["neutralSpan"] == {"start": 0, "end": 0.6}
