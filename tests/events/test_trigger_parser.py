"""A trigger's text: what it means, and where its mistakes are."""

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
WRITTEN_CONDITIONS = st.lists(
    st.tuples(st.sampled_from((*AUS, *GESTURES)), st.sampled_from("<>"), st.floats(0.01, 4.99)), min_size=1, max_size=4
)


def parse(text):
    [trigger] = parse_triggers(text, COLUMNS, AUS)
    return trigger


def mistake_in(text):
    with pytest.raises(TriggerError) as caught:
        parse([text])
    return caught.value


def as_text(written):
    return " and ".join(f"{column_text(name)} {comparison} {level}" for name, comparison, level in written)


def conditions(trigger):
    """(column, sign, level, release) of each, to six digits."""
    return [
        (condition.column.name, condition.sign, round(condition.level, 6), round(condition.release, 6))
        for condition in trigger.conditions
    ]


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
    "marked",
    [
        pytest.param("^", id="empty"),
        pytest.param("^AU02 > 2", id="no name"),
        pytest.param("^au12: AU12 > 2", id="an output's name"),
        pytest.param("^a@b: AU12 > 2", id="@ in the name"),
        pytest.param("x: ^", id="no condition"),
        pytest.param("x: ^AU02 2", id="no comparison"),
        pytest.param("x: ^AU012x > 2", id="misspelt column"),
        pytest.param("x: AU02 > 2 and ^wink > 2", id="unknown column"),
        pytest.param("x: AU02 ^= 2", id="equals"),
        pytest.param("x: AU02 > ^nan", id="no number"),
        pytest.param("x: AU02 > 2^,5", id="decimal comma"),
        pytest.param("x: AU02 > ^7", id="off the scale"),
        pytest.param("x: AU02 > 2^deg", id="degrees of an AU"),
        pytest.param("x: pose_Ry > ^20", id="degrees without their unit"),
        pytest.param("x: AU02 > 2 release ^3", id="release beyond the level"),
        pytest.param("x: AU02 > 2 release 1 ^release 1", id="two releases"),
        pytest.param("x: AU02 > 2 for 300^", id="time without a unit"),
        pytest.param("x: AU02 > 2 for ^-1s", id="negative time"),
        pytest.param("x: AU02 > 2 for 1s ^for 2s", id="two holds"),
        pytest.param("x: AU02 > 2 ^or AU01 > 2", id="or"),
        pytest.param("x: AU02 > 2 and AU01 > 2 for 1s ^release 1", id="release far from its condition"),
        pytest.param("x: AU02 > 2^; import os", id="code after it"),
        pytest.param("x: ^__import__('os').getpid() > 2", id="code as a column"),
    ],
)
def test_a_mistake_is_pointed_at(marked):
    error = mistake_in(marked.replace("^", ""))
    assert error.position == marked.index("^")
    assert marked.replace("^", "[here]") in str(error)


@pytest.mark.parametrize(
    ("text", "fact"),
    [
        ("au12: AU12 > 2", "'au12'"),
        ("a@b: AU12 > 2", "@"),
        ("x: AU012x > 2", "AU12"),
        ("x: wink > 2", "'wink'"),
        ("x: AU02 > 2,5", "2.5"),
        ("x: AU02 > 7", "0 and 5"),
        ("x: pose_Ry > 20", "20deg"),
        ("x: AU02 > 2 release 3", "0 and 2"),
        ("x: AU02 > 2 for 300", "ms"),
        ("x: AU02 > 2 or AU01 > 2", "`or`"),
    ],
)
def test_a_mistakes_reason_names_what_is_wrong_or_what_would_do(text, fact):
    assert fact in mistake_in(text).reason


def test_a_mistake_survives_the_way_back_from_a_worker():
    error = mistake_in("x: AU02 > 7")
    copy = pickle.loads(pickle.dumps(error))
    assert (copy.position, str(copy)) == (error.position, str(error))


@pytest.mark.parametrize(
    ("texts", "fact"),
    [
        (["x: AU02 > 2", "X: AU01 > 2"], "'X'"),
        ([7], "is 7"),
        (["x: AU02 > 2" + " " * MAX_TRIGGER_LENGTH], str(MAX_TRIGGER_LENGTH)),
        ([f"x{number}: AU02 > 2" for number in range(MAX_TRIGGERS + 1)], str(MAX_TRIGGERS)),
    ],
    ids=["one name twice", "not text", "too long", "too many"],
)
def test_a_bad_set_of_triggers_is_refused(texts, fact):
    with pytest.raises(SettingError, match=fact):
        parse_triggers(texts, COLUMNS)


@given(WRITTEN_CONDITIONS, st.integers(0, 5000))
def test_what_is_written_is_read_back(written, hold_ms):
    trigger = parse(f"x: {as_text(written)} for {hold_ms}ms")
    for condition, (name, comparison, level) in zip(trigger.conditions, written, strict=True):
        assert (condition.column.name, condition.level) == (name, level)
        assert condition.sign == (1 if comparison == ">" else -1)
    assert trigger.hold == pytest.approx(hold_ms / 1000)


@given(WRITTEN_CONDITIONS)
def test_a_default_release_lies_on_the_scale_and_short_of_the_level(written):
    for condition in parse(f"x: {as_text(written)}").conditions:
        assert 0 < condition.release < 5
        assert condition.sign * (condition.level - condition.release) > 0


@given(st.sampled_from([13, 21, 30]), st.text(max_size=8))
def test_a_stray_character_is_reported_on_one_line_where_it_stands(position, junk):
    good = "go: AU02 > 2 for 3ms cooldown 1s"
    error = mistake_in(f"{good[:position]}?{junk}{good[position:]}")
    assert error.position == position
    assert "\n" not in str(error)


@pytest.mark.parametrize(
    ("rule", "first", "second", "sign", "level"),
    [
        ("AU45_left > AU45_right", "AU45_left", "AU45_right", 1, 0),
        ("AU45_left > AU45_right + 2 for 1s", "AU45_left", "AU45_right", 1, 2),
        ("au45_left<au45_right−1.5", "AU45_left", "AU45_right", -1, -1.5),
        ("AU45_left - AU45_right > 2", "AU45_left", "AU45_right", 1, 2),
        ('"big smile"-AU12 < -1', "big smile", "AU12", -1, -1),
        ("AU12 > ウィンク and AU02 < 1", "AU12", "ウィンク", 1, 0),
        ("pose_Rx > pose_Ry + 90deg", "pose_Rx", "pose_Ry", 1, math.pi / 2),
    ],
)
def test_two_columns_can_be_compared_either_way(rule, first, second, sign, level):
    condition = parse(f"go: {rule}").conditions[0]
    assert (condition.column.name, condition.minus.name, condition.sign) == (first, second, sign)
    assert condition.level == pytest.approx(level)


def test_a_gesture_with_a_hyphen_is_no_difference():
    [trigger] = parse_triggers("go: half-smile > 2", columns_of(("half", "smile", "half-smile")))
    assert [column.name for column in trigger.columns] == ["half-smile"]


@pytest.mark.parametrize(("who", "face_id"), [("face 2", 2), ("Face0", 0), ("ben", 1), ('"Ann Lee" for 1s', 0)])
def test_a_trigger_is_kept_to_an_id_or_a_name(who, face_id):
    [trigger] = parse_triggers(f"go: not\xa0speaking by {who}", COLUMNS, people=["Ann Lee", "Ben"])
    assert trigger.face_id == face_id


@pytest.mark.parametrize(
    ("rule", "culprit"),
    [
        ("AU12 > AU12", "AU12"),
        ("AU12 > pose_Rx", "pose_Rx"),
        ("AU12 > AU99", "AU99"),
        ("AU12 - AU14 > 6", "6"),
        ("AU12 - AU14 > AU06", "AU06"),
        ("AU12 > 2 by Ann", "Ann"),
        ("AU12 > 2 by 0", "0"),
        ("AU12 > 2 by face 0 by face 1", "by face 1"),
        ("AU12 > 2 repeat 0ms", "0ms"),
    ],
)
def test_a_mistake_in_a_comparison_a_person_or_a_repeat_is_pointed_at(rule, culprit):
    text = f"go: {rule}"
    assert text[mistake_in(text).position :].strip() == culprit
