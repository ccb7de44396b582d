import socket
from dataclasses import replace

import pytest
from pythonosc.osc_message import OscMessage
from pythonosc.osc_packet import OscPacket

from rtau.streams.osc import OscOutput


@pytest.fixture
def heard(feed, results, port):
    def heard(results=results, **options):
        with socket.socket(type=socket.SOCK_DGRAM) as client:
            client.bind(("127.0.0.1", port))
            feed(OscOutput(port, **options), results)
            client.sendto(b"end", ("127.0.0.1", port))
            return list(iter(lambda: client.recv(65536), b"end"))

    return heard


def test_flat_mode_is_one_plain_message_of_floats_with_a_fixed_length(heard, table):
    messages = [OscMessage(datagram) for datagram in heard(flat=True)]
    levels = table.filter(regex="_r$").to_numpy().tolist()
    nobody = [0.0] * 18
    frames = [levels[0] + nobody, levels[1] + levels[2], levels[3] + levels[4], nobody + levels[5], levels[7] + nobody]
    assert {message.address for message in messages} == {"/wek/inputs"}
    assert {type(value) for message in messages for value in message.params} == {float}
    assert [message.params for message in messages] == [pytest.approx(frame) for frame in frames]


def test_a_face_keeps_its_slot_and_a_newcomer_takes_a_free_one(heard):
    messages = [timed.message for datagram in heard() for timed in OscPacket(datagram).messages]
    assert [m.params[0] for m in messages if m.address == "/rtau/face/0/id"] == [0, 0, 0, 4]
    assert [m.params[0] for m in messages if m.address == "/rtau/face/1/id"] == [3, 3, 3]
    assert [m.params[0] for m in messages if m.address == "/rtau/face/0/success"] == [1, 1, 1, 0, 0, 1]
    assert "/rtau/face/0/au/%3Dpuff%20%2F%C3%A9%2A%2C" in {m.address for m in messages}


def test_frames_that_nobody_hears_are_counted(feed, port):
    assert feed(OscOutput(port)).dropped in (5, 6)  # some systems report a refusal only on the next send


def test_the_count_of_blinks_has_an_address(heard, results):
    datagrams = heard([replace(results[0], faces=(replace(results[0].faces[0], blinks=7),))])
    messages = [timed.message for datagram in datagrams for timed in OscPacket(datagram).messages]
    assert [m.params for m in messages if m.address == "/rtau/face/0/blinks"] == [[7]]
