import json
import math
from dataclasses import replace
from pathlib import Path

from rtau.streams.message import message, message_text


def test_messages_of_version_1_have_not_changed(results):
    stored = (Path(__file__).parents[1] / "data" / "tables_v1" / "message.json").read_text()
    assert message(results[3]) == json.loads(stored)


def test_a_value_that_is_not_finite_is_null(results):
    face = replace(results[0].faces[0], aus={"AU12": math.nan}, quality=math.inf)
    sent = json.loads(message_text(replace(results[0], faces=(face,))))["faces"][0]
    assert (sent["aus"], sent["confidence"]) == ({"AU12": None}, None)


def test_a_face_carries_its_count_of_blinks(results):
    face = replace(results[0].faces[0], blinks=7)
    assert message(replace(results[0], faces=(face,)))["faces"][0]["blinks"] == 7
