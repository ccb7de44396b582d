"""ZeroMQ's three parts, and subscribers that stall."""

import json
import time
from dataclasses import replace

import pytest
import zmq

from rtau.streams.message import message
from rtau.streams.zeromq import ZmqOutput

WAIT_MS = 20_000


@pytest.fixture
def publisher(stack, run, port):
    output = ZmqOutput(port)
    output.open(run)
    stack.callback(output.close, False)
    return output


@pytest.fixture
def subscribe(stack, publisher, results, port):
    def subscribe(topic="rtau"):
        """A subscriber that has heard a frame 0, and so will hear whatever is written next."""
        client = stack.enter_context(stack.enter_context(zmq.Context()).socket(zmq.SUB))
        client.rcvtimeo = WAIT_MS
        client.rcvhwm = 10
        client.linger = 0
        client.subscribe(topic)
        client.connect(f"tcp://127.0.0.1:{port}")
        for _ in range(WAIT_MS // 10):
            publisher.write(replace(results[4], frame=0))
            if client.poll(10):
                return client
        pytest.fail("the subscriber heard nothing")

    return subscribe


def next_parts(client):
    """The parts of the next message, after any frames 0 that are left from subscribing."""
    while True:
        parts = client.recv_multipart()
        if json.loads(parts[2])["frame"] != 0:
            return parts


def test_a_message_is_topic_time_of_capture_and_json(publisher, subscribe, results):
    client = subscribe()
    before = time.time()
    publisher.write(replace(results[3], arrived=time.perf_counter() - 100))
    elapsed = time.time() - before
    topic, captured, text = next_parts(client)
    assert topic == b"rtau"
    assert float(captured) == pytest.approx(before - 100, abs=elapsed + 0.02)
    assert json.loads(text) == message(results[3])


@pytest.mark.slow
def test_a_stalled_subscriber_does_not_starve_another(publisher, subscribe, results):
    subscribe()
    client = subscribe("")
    for frame in range(1, 1500):
        publisher.write(replace(results[4], frame=frame, source="x" * 20_000))
        assert json.loads(next_parts(client)[2])["frame"] == frame
    assert publisher.dropped > 0


def test_a_subscriber_that_stalls_and_vanishes_leaves_nothing_for_the_next(publisher, subscribe, results):
    gone = subscribe()
    while not publisher.dropped:
        publisher.write(replace(results[4], source="x" * 20_000))
    gone.close()
    client = subscribe()
    publisher.write(results[1])
    assert json.loads(next_parts(client)[2]) == message(results[1])
