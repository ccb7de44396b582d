import math
import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rtau.errors import SettingError
from rtau.events.columns import column_text, columns_of
from rtau.events.trigger_parser import TriggerError, parse_triggers
from rtau.limits import MAX_TRIGGER_LENGTH, MAX_TRIGGERS
from rtau.results import AUS

GESTURES = ("big smile", "salt and pepper", 'a "b" > c: d', "ウィンク")
COLUMNS = columns_of((*AUS, *GESTURES))


def parse(text):
    [trigger] = parse_triggers(text, COLUMNS, AUS)
    return trigger


def conditions(trigger):
    return [(each.column.name, each.sign, round(each.level, 6), round(each.release, 6)) for each in trigger.conditions]


def test_every_clause_is_read():
    trigger = parse("brows up: AU02 > 2 release 0.5 and AU12 < 1 for 300ms cooldown 1.5s")
    assert conditions(trigger) == [("AU02", 1, 2, 0.5), ("AU12", -1, 1, 1.3)]
    assert (trigger.name, trigger.hold, trigger.cooldown) == ("brows up", 0.3, 1.5)


@pytest.mark.parametrize(
    "text",
    [
        "brows:AU02>2 for 300ms",
        "  brows : au2 > 2.0 FOR 0.3 s\n",
        "brows: AU02_r > +2, for 300 ms, release 1.4",
        "brows:\u00a0“AU 2”\u00a0>\t2 release < 1.4 for .3sec",
        "brows：'AU02' ＞ 2 cooldown 0s for 300ms",
    ],
)
def test_a_trigger_reads_the_same_as_people_type_it(text):
    trigger = parse(text)
    assert (trigger.name, conditions(trigger), trigger.hold) == ("brows", [("AU02", 1, 2, 1.4)], 0.3)


@pytest.mark.parametrize(
    ("text", "condition"),
    [
        ("big smile > 3", ("big smile", 1, 3, 2.1)),
        ("salt and pepper > 3", ("salt and pepper", 1, 3, 2.1)),
        ("au45_LEFT > 4", ("AU45_left", 1, 4, 2.8)),
        ("pose_Ry < -20deg release -10°", ("pose_Ry", -1, round(math.radians(-20), 6), round(math.radians(-10), 6))),
        ("confidence < 0.9", ("confidence", -1, 0.9, 0.95)),
        ("AU12 >= 5", ("AU12", 1, 5, 3.5)),
    ],
)
def test_any_channel_or_gesture_can_be_watched(text, condition):
    assert conditions(parse(f"x: {text}")) == [condition]


@pytest.mark.parametrize(
    ("marked", "cause"),
    [
        ("^", "start with a name"),
        ("^AU02 > 2", "start with a name"),
        ("^au12: AU12 > 2", "already called"),
        ("^a@b: AU12 > 2", "without an @"),
        ("x: ^", "expected a condition"),
        ("x: ^AU02 2", "with > or <"),
        ("x: ^AU012x > 2", "did you mean AU"),
        ("x: AU02 > 2 and ^wink > 2", "no output or column 'wink'"),
        ("x: AU02 ^= 2", "expected > or <"),
        ("x: AU02 > ^nan", "expected a number"),
        ("x: AU02 > 2^,5", "with a point"),
        ("x: AU02 > ^7", "between 0 and 5"),
        ("x: AU02 > 2^deg", "not an angle"),
        ("x: pose_Ry > ^20", "write 20deg"),
        ("x: AU02 > 2 release ^3", "between 0 and 2"),
        ("x: AU02 > 2 for 300^", "ms or s"),
        ("x: AU02 > 2 for ^-1s", "from 0 up"),
        ("x: AU02 > 2 for 1s ^for 2s", "twice"),
        ("x: AU02 > 2 ^or AU01 > 2", "two triggers"),
        ("x: AU02 > 2 and AU01 > 2 for 1s ^release 1", "straight after"),
        ("x: AU02 > 2^; import os", "expected `and`"),
        ("x: ^__import__('os').getpid() > 2", "no output or column"),
    ],
)
def test_a_mistake_is_pointed_at(marked, cause):
    with pytest.raises(TriggerError, match=cause) as caught:
        parse([marked.replace("^", "")])
    error = pickle.loads(pickle.dumps(caught.value))
    assert error.position == marked.index("^")
    assert marked.replace("^", "[here]") in str(error)


@pytest.mark.parametrize(
    ("texts", "cause"),
    [
        (["x: AU02 > 2", "X: AU01 > 2"], "already called"),
        ([7], "must be text"),
        (["x: AU02 > 2" + " " * MAX_TRIGGER_LENGTH], "the limit is"),
        ([f"x{count}: AU02 > 2" for count in range(MAX_TRIGGERS + 1)], "the limit is"),
    ],
)
def test_a_bad_set_of_triggers_is_refused(texts, cause):
    with pytest.raises(SettingError, match=cause):
        parse_triggers(texts, COLUMNS)


@given(
    st.lists(
        st.tuples(st.sampled_from((*AUS, *GESTURES)), st.sampled_from("<>"), st.floats(0.01, 4.99)),
        min_size=1,
        max_size=4,
    ),
    st.integers(0, 5000),
)
def test_what_is_written_is_read_back(written, ms):
    text = " and ".join(f"{column_text(name)} {sign} {level}" for name, sign, level in written)
    trigger = parse(f"x: {text} for {ms}ms")
    assert [(each.column.name, ">" if each.sign > 0 else "<", each.level) for each in trigger.conditions] == written
    assert all(0 < each.release < 5 and each.sign * (each.level - each.release) > 0 for each in trigger.conditions)
    assert trigger.hold == pytest.approx(ms / 1000)


@given(st.sampled_from([13, 21, 30]), st.text(max_size=8))
def test_a_stray_character_is_reported_on_one_line_where_it_stands(place, text):
    good = "go: AU02 > 2 for 3ms cooldown 1s"
    with pytest.raises(TriggerError) as caught:
        parse(f"{good[:place]}?{text}{good[place:]}")
    assert caught.value.position == place
    assert "\n" not in str(caught.value)
