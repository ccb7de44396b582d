"""Reading the page's requests."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rtau.server.protocol import ProtocolError, Request

AMOUNTS = st.integers(0, 10**15 - 1) | st.floats(0, 1e15, exclude_max=True)
NOT_AMOUNTS = st.one_of(
    st.floats(max_value=-1e-300),
    st.floats(min_value=1e15),
    st.integers(min_value=10**15),
    st.sampled_from([float("nan"), None, True, "1", [1], {}]),
)


def encode(head, payload=b""):
    return json.dumps(head).encode() + b"\n" + payload


@given(AMOUNTS, st.text(max_size=100), st.binary(max_size=40))
def test_a_request_gives_back_what_was_sent(amount, name, payload):
    request = Request.parse(encode({"time": amount, "name": name}, b"\n" + payload))
    assert request.amount("time") == amount
    assert request.get("name", str) == name
    assert request.payload == b"\n" + payload


@given(NOT_AMOUNTS)
def test_what_is_not_an_amount_is_refused_by_name(value):
    request = Request.parse(encode({"time": value}))
    with pytest.raises(ProtocolError, match="time"):
        request.amount("time")


@given(AMOUNTS, st.data())
def test_a_request_that_is_cut_off_is_refused(amount, data):
    whole = encode({"do": "frame", "time": amount}).rstrip()
    assert Request.parse(whole).get("do", str) == "frame"
    with pytest.raises(ProtocolError):
        Request.parse(whole[: data.draw(st.integers(0, len(whole) - 1))])
