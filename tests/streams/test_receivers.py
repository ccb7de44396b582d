"""The programs in demos/receivers, each fed by the real output. That for LSL is in test_lsl.py."""

import shutil
import subprocess
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from rtau.streams.osc import OscOutput
from rtau.streams.stdout import StdoutOutput
from rtau.streams.websocket import WebSocketOutput
from rtau.streams.zeromq import ZmqOutput

pytestmark = pytest.mark.slow

RECEIVERS = Path(__file__).parents[2] / "demos" / "receivers"
OUTPUTS = {
    "osc": OscOutput,
    "zmq": ZmqOutput,
    "websocket": WebSocketOutput,
    "pipe": lambda port: StdoutOutput(),
}


@pytest.fixture
def smile(results):
    return f"{results[0].faces[0].aus['AU12']:.3f}"


def keep_sending(stack, output, result):
    """Write `result` again and again until the test ends, since a receiver takes a while to connect."""
    stop = threading.Event()

    def send():
        while not stop.wait(0.02):
            output.write(result)

    thread = threading.Thread(target=send)
    thread.start()
    stack.callback(output.close, False)
    stack.callback(thread.join)
    stack.callback(stop.set)


@pytest.mark.parametrize("protocol", OUTPUTS)
def test_a_receiver_prints_the_smile(protocol, stack, run, results, smile, port, monkeypatch):
    output = OUTPUTS[protocol](port)
    if protocol != "pipe":
        output.open(run)
    command = [sys.executable, RECEIVERS / f"{protocol}_receiver.py", str(port)]
    receiver = stack.enter_context(subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True))
    stack.callback(receiver.kill)
    if protocol == "pipe":
        with monkeypatch.context() as patch:
            patch.setattr(sys, "stdout", receiver.stdin)
            output.open(run)
    keep_sending(stack, output, results[0])
    assert receiver.stdout.readline().split()[:2] == ["smile", smile]


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_the_web_page_shows_the_smile(stack, run, results, smile, port):
    from playwright.sync_api import expect, sync_playwright

    output = WebSocketOutput(port)
    output.open(run)
    keep_sending(stack, output, results[0])
    site = stack.enter_context(
        ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=RECEIVERS))
    )
    threading.Thread(target=site.serve_forever, args=(0.05,)).start()
    stack.callback(site.shutdown)
    playwright = stack.enter_context(sync_playwright())
    page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
    page.goto(f"http://127.0.0.1:{site.server_port}/?port={port}")
    expect(page.locator("output")).to_have_text(smile, timeout=30_000)
