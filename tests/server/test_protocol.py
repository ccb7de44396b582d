import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rtau.errors import InputError
from rtau.estimator import people
from rtau.server.protocol import Reply, Request

AMOUNTS = st.integers(0, 10**15 - 1) | st.floats(0, 1e15, exclude_max=True)
OTHERS = st.one_of(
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
    assert (request.amount("time"), request.get("name", str), request.payload) == (amount, name, b"\n" + payload)


@given(OTHERS)
def test_what_is_not_an_amount_is_refused_by_name(value):
    request = Request.parse(encode({"time": value}))
    with pytest.raises(InputError, match="a time that rtau cannot read"):
        request.amount("time")


@given(AMOUNTS, st.data())
def test_a_request_that_is_cut_off_is_refused(amount, data):
    whole = encode({"do": "frame", "time": amount}).rstrip()
    assert Request.parse(whole).get("do", str) == "frame"
    with pytest.raises(InputError, match="a request that rtau cannot read"):
        Request.parse(whole[: data.draw(st.integers(0, len(whole) - 1))])


def test_a_notice_is_told_once_and_without_the_commands_options():
    reply, told = Reply(), set()
    for _ in range(2):
        reply.tell([str(people._OVERSHADOWED), "it is dark; give --neutral 0-2", "it is dim; add light"], told)
    assert [note["text"] for note in reply.head["notes"]] == [
        "a larger face came into view, but the first person is still read",
        "it is dark",
        "it is dim; add light",
    ]
