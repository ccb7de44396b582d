"""Who may connect to the WebSocket, and clients that misbehave."""

import json
import socket
from contextlib import nullcontext

import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from rtau.streams.network import listen
from rtau.streams.websocket import WebSocketOutput


@pytest.fixture
def server(run, port):
    output = WebSocketOutput(port, origins=["https://lab.example/"])
    output.open(run)
    yield output
    output.close(True)


@pytest.mark.parametrize(
    ("origin", "served"),
    [
        (None, True),
        ("http://localhost:8000", True),
        ("http://127.0.0.1", True),
        ("https://lab.example", True),
        ("https://other.example", False),
        ("http://localhost.other.example", False),
        ("null", False),
    ],
)
def test_only_programs_and_local_or_listed_pages_are_served(server, port, caplog, origin, served):
    outcome = nullcontext() if served else pytest.raises(InvalidStatus, match="403")
    with outcome, connect(f"ws://127.0.0.1:{port}", origin=origin) as client:
        assert client.ping().wait(20)
    assert (repr(origin) in caplog.text) is not served


def test_clients_that_vanish_or_babble_do_not_disturb_the_rest(server, results, port, caplog):
    with socket.create_connection(("127.0.0.1", port)) as babbler:
        babbler.sendall(b"hello\r\n\r\n")
    with connect(f"ws://127.0.0.1:{port}") as gone, connect(f"ws://127.0.0.1:{port}") as client:
        gone.socket.shutdown(socket.SHUT_RDWR)
        assert client.ping().wait(20)
        for result in results:
            server.write(result)
        server.close(True)
        assert [json.loads(text)["frame"] for text in client] == [1, 2, 3, 4, 5, 6]
    assert not caplog.text


def test_a_connection_does_not_hold_a_message_back_for_the_last_ones_acknowledgement():
    with listen("127.0.0.1", 0) as listener, socket.create_connection(listener.getsockname()):
        connection, _ = listener.accept()
        with connection:
            assert connection.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)
