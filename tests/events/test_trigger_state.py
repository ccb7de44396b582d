"""When a trigger fires, and when it is released."""

import pytest

from tests.events.acting import act, moments
from tests.rig import acted, face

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


@pytest.mark.parametrize(
    ("levels", "rule", "frames"),
    [
        ([0, 0, *[3] * 8, 0, 0, 0], "AU12 > 2 repeat 300ms", [2, 5, 8]),
        ([0, 0, *[3] * 8], "AU12 > 2 for 200ms repeat 300ms", [4, 7]),
        ([0, 0, *[3] * 11], "AU12 > 2 repeat 250ms", [2, 5, 7, 10, 12]),
        ([0, 0, 3, 3, 3], "AU12 > 2 repeat 1ms", [2, 3, 4]),
        ([0, 0, 3, 0, 0, 0, *[3] * 20], "AU12 > 2 cooldown 1s repeat 300ms", [2]),
        ([0, 0, 3, None, *[3] * 9], "AU12 > 2 repeat 300ms", [2]),
        ([3] * 9, "AU12 > 2 repeat 300ms", []),
    ],
    ids=["held", "after for", "keeps its beat", "once a frame", "in the cooldown", "lost", "at start-up"],
)
def test_a_trigger_repeats_while_it_is_held(levels, rule, frames):
    assert firing_frames(levels, rule) == frames


def test_each_repeat_is_released_before_the_next():
    kinds = [kind for kind, _, _ in moments(act([0, 0, *[3] * 7, 0, 0, 0], "go: AU12 > 2 repeat 300ms"), "go")]
    assert kinds == ["onset", "offset"] * 3


@pytest.mark.parametrize(("face_id", "fires"), [(0, False), (1, True)])
def test_a_trigger_that_is_kept_to_a_face_ignores_the_others(face_id, fires):
    faces = [face(face_id, AU12=level) for level in (0, 0, 3, 3)]
    assert bool(moments(acted(faces, 10, "go: AU12 > 2 by face 1"), "go")) == fires


def test_a_comparison_fires_for_a_difference_and_not_for_both_together():
    pairs = [(0, 0), (0, 0), (4, 4), (4, 4), (0, 0), (4, 1), (4, 1), (1, 4), (1, 4), (1, 4)]
    faces = [face(AU12=first, AU14=second) for first, second in pairs]
    assert moments(acted(faces, 10, "go: AU12 > AU14 + 2"), "go") == [("onset", 5, False), ("offset", 7, False)]
