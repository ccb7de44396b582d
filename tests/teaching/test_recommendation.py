import shlex

import numpy as np
import pytest

from rtau.events.columns import columns_of
from rtau.events.trigger_parser import parse_triggers
from rtau.teaching.recommendation import RecommendedTrigger, recommend_trigger

TIMES = np.arange(1201) / 20  # a minute of frames
NO_FRAMES = np.zeros(0)


def three_bumps(level, seconds):
    """Scores that stand at `level` for so long, three times."""
    return np.where((seconds > TIMES % 10) & (TIMES < 30), level, 0.0)


@pytest.mark.parametrize(
    ("scores", "peak", "rule", "false_fires"),
    [
        pytest.param(three_bumps(0, 0), 5, "2.5 for 300ms", 0, id="quiet"),
        pytest.param(three_bumps(2.8, 2), 5, "3.5 for 300ms", 0, id="weak movements"),
        pytest.param(three_bumps(5, 0.4), 5, "2.5 for 500ms", 0, id="short movements"),
        pytest.param(three_bumps(2.8, 2), 3.2, "2.5 for 300ms", 3, id="no level is high enough"),
    ],
)
def test_the_trigger_clears_the_counter_examples_if_the_gesture_can(scores, peak, rule, false_fires):
    expected = RecommendedTrigger(f"x_on: x > {rule}", false_fires, seconds=60)
    assert recommend_trigger("x", (), peak, TIMES, scores) == expected


@pytest.mark.parametrize("name", ['a "b" > c: d', "=[b]sí, 笑", "@", "x" * 100])
def test_the_trigger_can_be_pasted_into_a_shell_whatever_the_gesture_is_called(name):
    taken = (name, "_ON")
    first_line = str(recommend_trigger(name, taken, 5, NO_FRAMES, NO_FRAMES)).splitlines()[0]
    [trigger] = parse_triggers(shlex.split(first_line)[-1], columns_of((name,)), taken)
    assert trigger.conditions[0].column.name == name


def test_false_fires_are_shown_by_the_minute():
    assert "6.0" in str(RecommendedTrigger("x_on: x > 3", false_fires=3, seconds=30))


def test_no_rate_is_shown_without_counter_examples():
    second_line = str(recommend_trigger("x", (), 5, NO_FRAMES, NO_FRAMES)).splitlines()[1]
    assert not any(character.isdigit() for character in second_line)
