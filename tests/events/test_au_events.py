"""Runs of an AU, and blinks."""

from dataclasses import replace

import pytest

import rtau
from tests.events.acting import act, events_in, moments
from tests.rig import acted, face


def blink_counts(left, right, doubt=None):
    """`Face.blinks` in each frame, for these levels of each eye's AU45."""
    faces = []
    for left_level, right_level in zip(left, right, strict=True):
        both_eyes = face(doubt=doubt, AU45=(left_level + right_level) / 2)
        faces.append(replace(both_eyes, sides={"AU45_left": left_level, "AU45_right": right_level}))
    return [result.faces[0].blinks for result in acted(faces)]


def test_a_run_has_an_onset_an_apex_and_an_offset_with_hysteresis():
    results = acted([face(3, AU12=level) for level in [0.9, 1.0, 0.7, 3, 0.8, 1.2, 0.69, 0.99]], 1)
    assert events_in(results, "AU12") == [
        rtau.Event("AU12", "onset", 1, 1.0, 3),
        rtau.Event("AU12", "apex", 3, 3, 3),
        rtau.Event("AU12", "offset", 6, 0.69, 3),
    ]


@pytest.mark.parametrize(
    ("levels", "expected"),
    [
        ([2, 2, 0], [("onset", 0, True), ("offset", 2, False)]),
        ([0, 2, None, 2], [("onset", 1, False), ("offset", 2, True), ("onset", 3, True)]),
        ([0, *[-2] * 8, 0, 0, 0], []),
        (
            [0, 2, 2, *[-2] * 5, 2, 2, 0],
            [("onset", 1, False), ("offset", 2, True), ("onset", 9, True), ("offset", 10, False)],
        ),
        ([0, 2, -0.1, -0.1, 2, 0], [("onset", 1, False), ("offset", 5, False)]),
        ([0, 2, -2, 0], [("onset", 1, False), ("offset", 1, True)]),
        ([0, 2, -2, None], [("onset", 1, False), ("offset", 1, True)]),
        ([*[-2] * 5, 2, *[-2] * 5], []),
    ],
    ids=[
        "at the start",
        "lost",
        "within doubt",
        "into doubt",
        "brief doubt",
        "ended unseen",
        "doubt, then lost",
        "flicker",
    ],
)
def test_an_event_needs_a_clear_view(levels, expected):
    assert moments(act(levels), "AU12") == expected


@pytest.mark.parametrize(("doubt", "names"), [("covered", ["AU02", "AU45"]), ("dark", [])])
def test_a_hidden_mouth_leaves_the_brows_and_the_eyes_their_events(doubt, names):
    masked = replace(face(0, doubt, AU02=2, AU12=2, AU45=2), hidden=frozenset({"mouth"}))
    [result] = acted([masked])
    assert [event.name for event in result.events] == names
    assert result.faces[0].active == {"AU02", "AU12", "AU45"}


def test_a_blink_is_counted_on_the_frame_where_its_event_ends():
    eye = [0, 3, 5, 3, 1.2, 0.8, 0.2, 0]
    assert blink_counts(eye, eye) == [0, 0, 0, 0, 0, 0, 1, 1]


def test_a_blink_of_a_doubted_face_is_not_counted():
    eye = [0, 3, 5, 3, 0, 0]
    assert blink_counts(eye, eye, "covered")[-1] == 0


@pytest.mark.parametrize(
    ("left", "right", "blinks"),
    [
        ([0, 3, 5, 3, 0], [0, 0, 1, 0, 0], 0),
        ([0, *[5] * 30, 0], [0, *[5] * 30, 0], 0),
        ([5, 5, 0], [5, 5, 0], 0),
        ([1.1, 5, *[1.1] * 10], [1.1, 5, *[1.1] * 10], 1),
        ([0, 5, 1.2, 5, 0], [0, 5, 1.2, 5, 0], 2),
    ],
    ids=["wink", "long closure", "shut at the start", "low lids", "double blink"],
)
def test_only_short_closures_of_both_eyes_are_blinks(left, right, blinks):
    assert blink_counts(left, right)[-1] == blinks
