import base64
import time
import traceback

import pytest

from rtau.errors import InputError
from rtau.video import streams
from rtau.video.sources import frames
from tests.video.notices import notice_codes


def test_a_slow_reader_skips_to_the_present(server):
    with frames(server.url) as source:
        reading = iter(source)
        first = next(reading)
        time.sleep(0.3)
        second = next(reading)
    assert second.dropped == second.number - 2
    assert second.time == pytest.approx(second.arrived - first.arrived)


@pytest.mark.slow
@pytest.mark.parametrize("fault", ["closes", "falls silent"])
def test_a_dropped_stream_reconnects_and_the_gap_shows(server, monkeypatch, caplog, fault):
    def answer(handler):
        if len(server.requests) == 1:
            handler.camera(30, shade=0)
            time.sleep(1 if fault == "falls silent" else 0)
        elif len(server.requests) == 2:
            time.sleep(0.3)
            handler.send_error(503)
        else:
            handler.camera(shade=255)

    monkeypatch.setattr(streams, "SILENCE_SECONDS", 0.3)
    server.answer = answer
    source = frames(server.url)
    for frame in source:
        if frame.image.any():
            break
        last = frame
    assert frame.number > last.number
    assert frame.time - last.time > 0.3
    assert notice_codes(source) == ["stream-dropped"]
    assert caplog.messages == source.problems


def test_a_stream_with_a_clock_keeps_it_and_carries_on_after_a_drop(server, clip, ffmpeg, tmp_path):
    def answer(handler):
        handler.begin("video/mp2t")
        handler.wfile.write((tmp_path / "a.ts").read_bytes())

    ffmpeg("-i", clip, "-c", "copy", tmp_path / "a.ts")
    server.answer = answer
    got = []
    for frame in frames(server.url):
        got.append(frame)
        if frame.number > 100:
            break
    assert got[1].time == pytest.approx((got[1].number - 1) / 30)
    assert frame.time > (frame.number - 2) / 30


def test_a_stream_that_stays_away_ends_with_a_message(server, monkeypatch):
    monkeypatch.setattr(streams, "GIVE_UP_SECONDS", 0.2)
    server.answer = lambda handler: handler.camera(10) if len(server.requests) == 1 else handler.send_error(503)
    with pytest.raises(InputError, match=r"0\.2 s"):
        list(frames(server.url))


def test_a_recording_on_a_server_gives_every_frame_and_ends(server, small, ffmpeg, tmp_path):
    def answer(handler):
        handler.send_response(200)
        handler.send_header("Content-Length", (tmp_path / "a.mkv").stat().st_size)
        handler.end_headers()
        handler.wfile.write((tmp_path / "a.mkv").read_bytes())

    ffmpeg("-i", small, "-c", "copy", tmp_path / "a.mkv")
    server.answer = answer
    source = frames(server.url)
    assert (source.live, len(list(source)), source.problems) == (False, 6, [])


def ask_for_password(handler):
    handler.send_response(401)
    handler.send_header("WWW-Authenticate", 'Basic realm="camera"')
    handler.end_headers()


def test_the_password_reaches_the_server_but_not_the_name(server):
    server.answer = lambda handler: (
        handler.camera() if "Authorization" in handler.headers else ask_for_password(handler)
    )
    with frames(server.url.replace("//", "//ann:hunter2@")) as source:
        assert source.name == server.url
    assert server.requests[-1]["Authorization"] == "Basic " + base64.b64encode(b"ann:hunter2").decode()


def test_a_refused_password_is_not_in_the_traceback(server):
    url = server.url.replace("//", "//ann:hunter2@")
    server.answer = ask_for_password
    with pytest.raises(InputError, match="401") as error:
        frames(url)
    assert "hunter2" not in "".join(traceback.format_exception(error.value))


def test_a_server_that_never_answers_fails_at_the_call(server, monkeypatch):
    monkeypatch.setattr(streams, "OPEN_SECONDS", 0.1)
    server.answer = lambda handler: time.sleep(1)
    with pytest.raises(InputError, match=server.url):
        frames(server.url)


def test_other_schemes_are_refused(small):
    with pytest.raises(InputError, match="rtsp"):
        frames(small.as_uri())
