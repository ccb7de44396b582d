"""The moments that a program marks in a runner."""

import json
import socket
import time

import pandas as pd
import pytest
from pythonosc.osc_packet import OscPacket

import rtau
from rtau.streams.stdout import StdoutOutput
from tests.rig import Camera, until


def mark_the_first_squint(squints, output):
    """Run until a trigger has fired, and its callback's marker "seen" has been told."""
    runner = rtau.Runner(squints, pace=False, outputs=[output])
    runner.set_triggers("shut: AU45 > 2")
    runner.when("shut")(lambda face: runner.mark("seen"))

    @runner.on_event
    def close_at_a_marker(event):
        if event.kind == "marker":
            runner.close()

    with runner:
        runner.wait()


def test_triggers_and_markers_reach_osc(squints):
    with socket.socket(type=socket.SOCK_DGRAM) as receiver:
        receiver.bind(("127.0.0.1", 0))
        receiver.settimeout(30)
        mark_the_first_squint(squints, rtau.OscOutput(receiver.getsockname()[1]))
        heard = []
        while [-1, "seen", "marker"] not in heard:
            messages = [timed.message for timed in OscPacket(receiver.recv(65536)).messages]
            heard += [message.params[:3] for message in messages if message.address == "/rtau/event"]
    assert [0, "shut", "onset"] in heard


def test_a_marker_reaches_the_json_message(squints, capfd):
    mark_the_first_squint(squints, StdoutOutput())
    printed = []
    for line in capfd.readouterr().out.splitlines():
        printed += json.loads(line)["events"]
    assert {"face_id": -1, "name": "seen", "kind": "marker", "timestamp": 0.5, "intensity": None} in printed


def test_a_marker_from_a_callback_has_its_frames_time_in_a_file_that_is_not_paced(squints, tmp_path):
    runner = rtau.Runner(squints, pace=False, outputs=[rtau.EventsOutput(tmp_path / "e.csv")])

    @runner.on_result
    def mark_an_early_frame_and_the_last(result):
        if result.frame in (4, 30):
            runner.mark(f"=frame {result.frame}")

    with runner:
        runner.wait()
    markers = [line for line in (tmp_path / "e.csv").read_text().splitlines() if line.startswith("-1")]
    assert markers == ["-1,'=frame 4,0.3,0.3,0.3,0.0,,,,,,", "-1,'=frame 30,2.9,2.9,2.9,0.0,,,,,,"]


def test_markers_are_on_the_tables_clock_from_before_the_first_frame_to_after_the_last(monkeypatch, pictures, tmp_path):
    Camera(monkeypatch, pictures["rest"])
    runner = rtau.Runner(0, outputs=[rtau.EventsOutput(tmp_path / "e.csv", live=True)])
    calls = []  # `perf_counter` before and after each

    def mark():
        before = time.perf_counter()
        runner.mark("stimulus")
        calls.append((before, time.perf_counter()))

    with runner:
        mark()
        until(lambda: runner.latest() and runner.latest().frame > 2)
        mark()
        until(lambda: runner.latest().frame > 4)
        mark()
    clock_zero = runner.latest().arrived - runner.latest().time
    marked = pd.read_csv(tmp_path / "e.csv").query("name == 'stimulus'").onset + clock_zero
    for marked_at, (before, after) in zip(marked, calls, strict=True):
        assert before - 0.002 <= marked_at <= after + 0.002


@pytest.mark.parametrize("name", ["AU12", "nod"])
def test_a_marker_cannot_have_another_events_name(squints, name):
    with rtau.Runner(squints) as runner, pytest.raises(rtau.SettingError, match=name):
        runner.mark(name)
