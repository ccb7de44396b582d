"""What is OSC's own: slots, addresses and the flat list. test_output_contract.py checks the values."""

import socket
from dataclasses import replace

import pytest
from pythonosc.osc_message import OscMessage
from pythonosc.osc_packet import OscPacket

from rtau.streams.osc import OscOutput


@pytest.fixture
def heard(feed, results, port):
    """Gives the datagrams that a client receives in a whole run."""

    def heard(results=results, **options):
        with socket.socket(type=socket.SOCK_DGRAM) as client:
            client.bind(("127.0.0.1", port))
            feed(OscOutput(port, **options), results)
            client.sendto(b"end", ("127.0.0.1", port))
            return list(iter(lambda: client.recv(65536), b"end"))

    return heard


def messages_in(datagrams):
    messages = []
    for datagram in datagrams:
        messages += [timed.message for timed in OscPacket(datagram).messages]
    return messages


def values_at(address, datagrams):
    """The one value of each message to this address."""
    values = []
    for message in messages_in(datagrams):
        if message.address == address:
            [value] = message.params
            values.append(value)
    return values


def test_flat_mode_is_one_plain_message_of_floats_with_a_fixed_length(heard, table):
    messages = [OscMessage(datagram) for datagram in heard(flat=True)]
    levels = table.filter(regex="_r$").to_numpy().tolist()
    nobody = [0.0] * 18
    frames = [levels[0] + nobody, levels[1] + levels[2], levels[3] + levels[4], nobody + levels[5], levels[7] + nobody]
    assert {message.address for message in messages} == {"/wek/inputs"}
    assert {type(value) for message in messages for value in message.params} == {float}
    assert [message.params for message in messages] == [pytest.approx(frame) for frame in frames]


def test_a_face_keeps_its_slot_and_a_newcomer_takes_a_free_one(heard):
    datagrams = heard()
    assert values_at("/rtau/face/0/id", datagrams) == [0, 0, 0, 4]
    assert values_at("/rtau/face/1/id", datagrams) == [3, 3, 3]
    assert values_at("/rtau/face/0/success", datagrams) == [1, 1, 1, 0, 0, 1]


def test_a_gestures_name_is_percent_encoded(heard):
    addresses = {message.address for message in messages_in(heard())}
    assert "/rtau/face/0/au/%3Dpuff%20%2F%C3%A9%2A%2C" in addresses


def test_frames_that_nobody_hears_are_counted(feed, port):
    assert feed(OscOutput(port)).dropped in (5, 6)  # some systems report a refusal only on the next send


def test_the_count_of_blinks_has_an_address(heard, results):
    face = replace(results[0].faces[0], blinks=7)
    datagrams = heard([replace(results[0], faces=(face,))])
    assert values_at("/rtau/face/0/blinks", datagrams) == [7]
