"""The coach on the frames' own clock. `tests/cli/test_teach.py` follows it on a live stream."""

from dataclasses import replace

import pytest

import rtau
from rtau.errors import InputError
from rtau.teaching.lesson import Footage
from rtau.teaching.prompts import Coach
from rtau.teaching.teach import add_gesture


@pytest.fixture(scope="module")
def seen(pictures):
    """What was observed in each picture, with its result."""
    with rtau.Estimator() as estimator:
        shown = {**pictures, "nobody": pictures["rest"] * 0}
        return {name: (estimator.update(image, 0), estimator.observed) for name, image in shown.items()}


def follow(seen, **shown):
    """Someone who shows this picture for each kind of prompt, a second after it appears."""
    coach, prompts, shown = Coach("grin", Footage(rtau.Model.load().feature_set)), [], {"wait": "rest", **shown}
    while not coach.done:
        prompts.append(coach.prompt)
        result, observed = seen[shown[prompts[max(len(prompts) - 6, 0)].kind]]
        coach.see(observed, replace(result, time=100 + len(prompts) / 5))
    return coach


def test_other_movements_are_learnt_to_read_nothing(seen):
    lesson = follow(seen, rest="rest", peak="smile", other="frown").lesson()
    assert (len(lesson.rest), len(lesson.peak), len(lesson.rises)) == (4, 3, 6)
    taught = add_gesture(rtau.Model.load(), "grin", lesson)
    check = taught.card["taught"][0]["check"]
    assert check["recognised"] == 3
    assert check["other"] < 0.5


def test_a_gesture_that_is_also_among_the_other_movements_gets_a_warning(seen, caplog):
    add_gesture(rtau.Model.load(), "grin", follow(seen, rest="rest", peak="smile", other="smile").lesson())
    assert "other movements also raise grin" in caplog.text


def test_a_gesture_that_hides_the_face_is_named_as_the_cause(seen):
    with pytest.raises(InputError, match="a face was seen during only 0 of the peak prompts"):
        follow(seen, rest="rest", peak="nobody", other="rest").lesson()


def test_the_coach_does_not_wait_for_a_face_for_ever(seen):
    with pytest.raises(InputError, match="no face was seen for 20 s"):
        follow(seen, wait="nobody")
