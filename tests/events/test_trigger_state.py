"""When a trigger fires, and when it is released."""

import pytest

from tests.events.acting import act, moments

DOUBT = -1


def firing_frames(levels, rule):
    results = act(levels, f"go: {rule}")
    return [frame for kind, frame, _ in moments(results, "go") if kind == "onset"]


@pytest.mark.parametrize(
    ("levels", "rule", "frames"),
    [
        ([0, 0, *[3] * 50], "AU12 > 2 for 300ms", [5]),
        ([0, 0, 3, 3, 3, 0, 3, 3, 3], "AU12 > 2 for 300ms", []),
        ([0, 0, 3, 1.6, 1.6, 1.6, 3, 0, 3], "AU12 > 2", [2]),
        ([0, 0, 3, 1.6, 1.6, 1.6, 3], "AU12 > 2 release 1.8", [2, 6]),
        ([0, 0, 0, 3] * 5, "AU12 > 2 cooldown 0.7s", [3, 11, 19]),
        ([0, 0, 3, 0, 0, 0, *[3] * 20], "AU12 > 2 cooldown 1s", [2]),
        ([3, 3, 0.9, 1.1, 0.9, 2, 2, 2, 0], "AU12 < 1", [2, 8]),
        ([3, 3, 3, 0, 0, 3], "AU12 > 2", [5]),
        ([0, 0, 0], "AU12 < 1", []),
        ([3, 3, None, 0, 0], "AU12 < 1", []),
        ([0, 0, 3, None, 1.8, 1.8, 3], "AU12 > 2", [2]),
        ([0, 0, *[DOUBT] * 5, 3, 3, 3, 3], "AU12 > 2", []),
        ([0, 0, 3, -0.1, -0.1, 3], "AU12 > 2", [2]),
        ([0, 0, 3, 3], "AU12 > 2 and AU02 > 1", []),
        ([0, 0, 3, 3], "AU12 > 2 and AU02 < 1", [2]),
    ],
    ids=[
        "held", "too brief", "wavering", "own release", "cooldown", "held through the cooldown", "below", "at start-up",
        "resting at start-up", "found", "held while lost", "after doubt", "doubt is no release", "one of two", "both",
    ],
)  # fmt: skip
def test_a_trigger_fires_once_for_each_gesture_that_is_seen_to_begin(levels, rule, frames):
    assert firing_frames(levels, rule) == frames


def test_a_trigger_is_released_where_the_gesture_ended_or_the_face_was_lost():
    assert moments(act([0, 0, 3, 1, 1, 1, 3, None], "go: AU12 > 2"), "go") == [
        ("onset", 2, False),
        ("offset", 3, False),
        ("onset", 6, False),
        ("offset", 7, True),
    ]
