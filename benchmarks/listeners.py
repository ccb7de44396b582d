"""A real client of each protocol, each in a process of its own on loopback."""

import json
import multiprocessing
import os
import socket
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import rtau
from rtau.streams.lsl import QUIET, THIS_MACHINE


def _osc(port: int) -> Iterator[int]:
    from pythonosc.osc_packet import OscPacket

    with socket.socket(type=socket.SOCK_DGRAM) as listener:
        listener.bind(("127.0.0.1", port))
        while True:
            messages = (each.message for each in OscPacket(listener.recv(65536)).messages)
            yield from (message.params[0] for message in messages if message.address == "/rtau/frame")


def _lsl(port: int) -> Iterator[int]:
    import pylsl

    inlet = pylsl.StreamInlet(pylsl.resolve_byprop("name", "rtau")[0])
    while True:
        yield int(inlet.pull_sample()[0][0])


def _zmq(port: int) -> Iterator[int]:
    import zmq

    subscriber = zmq.Context().socket(zmq.SUB)
    subscriber.connect(f"tcp://127.0.0.1:{port}")
    subscriber.subscribe("rtau")
    while True:
        yield json.loads(subscriber.recv_multipart()[2])["frame"]


def _websocket(port: int) -> Iterator[int]:
    from websockets.sync.client import connect

    with connect(f"ws://127.0.0.1:{port}", proxy=None) as connection:
        for text in connection:
            yield json.loads(text)["frame"]


PROTOCOLS = {
    "OSC": (rtau.OscOutput, _osc),
    "LSL": (lambda port: rtau.LslOutput(), _lsl),
    "ZeroMQ": (rtau.ZmqOutput, _zmq),
    "WebSocket": (rtau.WebSocketOutput, _websocket),
}


def _listen(protocol: str, port: int, heard: list[float]) -> None:
    for frame in PROTOCOLS[protocol][1](port):
        heard[frame] = time.perf_counter()  # one clock for all processes


@contextmanager
def listened_to(protocol: str, run: rtau.Run, frames: int) -> Iterator[tuple[rtau.Output, list[float]]]:
    """An open output, and the time at which its client has each frame, by number; 0 until then."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:
        os.environ["LSLAPICFG"] = f"{folder}/lsl_api.cfg"
        Path(os.environ["LSLAPICFG"]).write_text(THIS_MACHINE + QUIET)
        context, output = multiprocessing.get_context("spawn"), PROTOCOLS[protocol][0](port)
        heard = context.RawArray("d", frames + 1)
        client = context.Process(target=_listen, args=(protocol, port, heard), daemon=True)
        output.open(run)
        client.start()
        try:
            yield output, heard
        finally:
            client.kill()
            output.close(True)
