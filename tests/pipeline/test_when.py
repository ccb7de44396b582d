"""Triggers and markers in a runner, on real video."""

import json
import socket
import time

import pandas as pd
import pympi
import pytest
from click.testing import CliRunner
from pythonosc.osc_packet import OscPacket

import rtau
from rtau.assets import SAMPLE_CLIP
from rtau.cli import main
from rtau.streams.stdout import StdoutOutput
from tests.rig import Camera, until


@pytest.fixture(scope="module")
def squints(ffmpeg, tmp_path_factory):
    """At ten frames a second: open eyes, shut from 0.5 s, open from 1.5 s, and shut from 2 s to the end at 2.9 s."""
    path = tmp_path_factory.mktemp("squints") / "squints.mp4"
    order = " ".join(["1"] * 5 + ["0"] * 10 + ["1"] * 5 + ["0"] * 10)
    chain = f"select='eq(n,39)+eq(n,239)',loop=14:2,shuffleframes={order},setpts=N/10/TB"
    ffmpeg("-i", SAMPLE_CLIP, "-vf", chain, "-r", 10, "-preset", "veryfast", path)
    return path


def test_a_trigger_reaches_the_files_and_the_callbacks_alike(squints, tmp_path):
    outputs = [rtau.EventsOutput(tmp_path / name) for name in ("e.csv", "e.eaf")]
    runner = rtau.Runner(squints, pace=False, outputs=outputs, triggers=["shut: AU45 > 2 for 300ms"])
    named, own, faces = [], [], []
    for log, rule in ((named, {"name": "shut"}), (own, {"name": "AU45", "above": 2, "for_ms": 300})):

        def note(face, event, log=log):
            log.append((face.id, event.kind, round(event.time, 1), event.cut))

        runner.when(**rule, on_release=note)(note)
    runner.when("AU45", above=2, cooldown_ms=2000)(faces.append)
    with runner:
        runner.wait()
    expected = [("onset", 0.8, False), ("offset", 1.5, False), ("onset", 2.3, False), ("offset", 2.9, True)]
    assert named == own == [(0, *each) for each in expected]
    assert [face.aus["AU45"] > 2 for face in faces] == [True]
    rows = pd.read_csv(tmp_path / "e.csv").query("name == 'shut'").fillna({"cut": ""})
    assert rows[["onset", "offset", "cut"]].to_numpy().tolist() == [[0.8, 1.5, ""], [2.3, 2.9, "end"]]
    tier = pympi.Eaf(tmp_path / "e.eaf").get_annotation_data_for_tier("shut")
    assert [annotation[:2] for annotation in tier] == [(800, 1500), (2300, 2900)]


def test_the_commands_take_triggers_and_point_at_a_mistake(squints, tmp_path):
    def run(*arguments):
        return CliRunner().invoke(main, list(map(str, arguments)))

    triggers = "--trigger", "shut: AU45 > 2", "--trigger", "open: AU45 < 2"
    assert run("process", squints, "-o", tmp_path / "t.csv", "--events", *triggers).exit_code == 0
    assert pd.read_csv(tmp_path / "t.events.csv").name.value_counts()[["shut", "open"]].tolist() == [2, 1]
    refused = run("live", squints, "--no-window", "--trigger", "shut: AU45 > 2 for 300")
    assert refused.exit_code == 2 and '"shut: AU45 > 2 for 300[here]", character 23' in refused.stderr


def test_triggers_and_markers_reach_the_streams(squints, capfd):
    with socket.socket(type=socket.SOCK_DGRAM) as receiver:
        receiver.bind(("127.0.0.1", 0))
        receiver.settimeout(30)
        outputs = [rtau.OscOutput(f"127.0.0.1:{receiver.getsockname()[1]}"), StdoutOutput()]
        runner = rtau.Runner(squints, pace=False, outputs=outputs)
        runner.set_triggers("shut: AU45 > 2")
        runner.when("shut")(lambda face: runner.mark("seen"))
        runner.on_event(lambda event: event.kind == "marker" and runner.close())
        with runner:
            runner.wait()
        heard = []
        while [-1, "seen", "marker"] not in heard:
            messages = [each.message for each in OscPacket(receiver.recv(65536)).messages]
            heard += [each.params[:3] for each in messages if each.address == "/rtau/event"]
    assert [0, "shut", "onset"] in heard
    printed = [event for line in capfd.readouterr().out.splitlines() for event in json.loads(line)["events"]]
    assert {"face_id": -1, "name": "seen", "kind": "marker", "timestamp": 0.5, "intensity": None} in printed


@pytest.mark.parametrize(
    "rule",
    [
        {},
        {"above": 1, "below": 2},
        {"above": 5},
        {"below": "1"},
        {"above": 1, "for_ms": -1},
        {"above": 1, "release": 2},
    ],
)
def test_a_condition_that_cannot_be_met_is_refused(rule):
    with pytest.raises(rtau.SettingError):
        rtau.Runner().when("AU12", **rule)


def test_a_marker_from_a_callback_has_its_frames_time_in_a_file_that_is_not_paced(squints, tmp_path):
    runner = rtau.Runner(squints, pace=False, outputs=[rtau.EventsOutput(tmp_path / "e.csv")])
    runner.on_result(lambda result: result.frame in (4, 30) and runner.mark(f"=frame {result.frame}"))
    with runner:
        runner.wait()
    markers = [line for line in (tmp_path / "e.csv").read_text().splitlines() if line.startswith("-1")]
    assert markers == ["-1,'=frame 4,0.3,0.3,0.3,0.0,,,,,,", "-1,'=frame 30,2.9,2.9,2.9,0.0,,,,,,"]


def test_markers_are_on_the_tables_clock_from_before_the_first_frame_to_after_the_last(monkeypatch, pictures, tmp_path):
    Camera(monkeypatch, pictures["rest"])
    runner, bounds = rtau.Runner(0, outputs=[rtau.EventsOutput(tmp_path / "e.csv", live=True)]), []
    with runner:
        for count in range(3):
            until(lambda count=count: not count or (runner.latest() and runner.latest().frame > 2 * count))
            before = time.perf_counter()
            runner.mark("stimulus")
            bounds.append((before, time.perf_counter()))
        with pytest.raises(rtau.SettingError, match="already called 'AU12'"):
            runner.mark("AU12")
    zero = runner.latest().arrived - runner.latest().time
    times = pd.read_csv(tmp_path / "e.csv").query("name == 'stimulus'").onset + zero
    assert all(before - 0.002 <= at <= after + 0.002 for at, (before, after) in zip(times, bounds, strict=True))
