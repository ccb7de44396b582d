from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rtau
from rtau.errors import SettingError
from rtau.estimator.events import event_rules
from rtau.estimator.settings import Settings
from rtau.events.detector import EventDetector
from rtau.events.tracker import events_of
from rtau.results import Gaze
from tests.rig import acted, face

DOUBT = -1


def moments(levels, *triggers, name="AU12"):
    """(kind, frame, cut) of each onset and offset of that name, for levels of AU12 at ten frames a second."""
    faces = [None if each is None else face(0, "dark" if each < 0 else None, AU12=abs(each)) for each in levels]
    events = [event for result in acted(faces, 10, *triggers) for event in result.events if event.name == name]
    return [(event.kind, round(event.time * 10), event.cut) for event in events if event.kind != "apex"]


def fires(levels, rule):
    return [at for kind, at, _ in moments(levels, f"go: {rule}", name="go") if kind == "onset"]


def blink_counts(left, right, doubt=None):
    faces = [
        replace(face(0, doubt, AU45=(one + other) / 2), sides={"AU45_left": one, "AU45_right": other})
        for one, other in zip(left, right, strict=True)
    ]
    return [result.faces[0].blinks for result in acted(faces)]


def test_a_run_has_an_onset_an_apex_and_an_offset_with_hysteresis():
    results = acted([face(3, AU12=level) for level in [0.9, 1.0, 0.7, 3, 0.8, 1.2, 0.69, 0.99]], 1)
    assert [event for result in results for event in result.events] == [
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
    assert moments(levels) == expected


@pytest.mark.parametrize(("doubt", "names"), [("covered", ["AU02", "AU45"]), ("dark", [])])
def test_a_hidden_mouth_leaves_the_brows_and_the_eyes_their_events(doubt, names):
    masked = replace(face(0, doubt, AU02=2, AU12=2, AU45=2), hidden=frozenset({"mouth"}))
    [result] = acted([masked])
    assert [event.name for event in result.events] == names
    assert result.faces[0].active == {"AU02", "AU12", "AU45"}


@given(
    st.lists(
        st.sampled_from([None, -3, 0, 0.8, 1.5, 3]).flatmap(
            lambda level: st.lists(st.just(level), min_size=1, max_size=6)
        ),
        max_size=20,
    )
)
def test_every_run_is_closed_and_begins_in_a_clear_frame(runs):
    levels = [0, 0, 3, *(level for run in runs for level in run), None]
    for name in ("AU12", "go"):
        found = moments(levels, "go: AU12 > 2", name=name)
        assert [kind for kind, _, _ in found] == ["onset", "offset"] * max(len(found) // 2, 1)
        assert [at for _, at, _ in found] == sorted(at for _, at, _ in found)
        assert all(levels[at] >= 1 for kind, at, _ in found if kind == "onset")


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
    assert fires(levels, rule) == frames


def test_a_trigger_is_released_where_the_gesture_ended_or_the_face_was_lost():
    assert moments([0, 0, 3, 1, 1, 1, 3, None], "go: AU12 > 2", name="go") == [
        ("onset", 2, False),
        ("offset", 3, False),
        ("onset", 6, False),
        ("offset", 7, True),
    ]


def test_changing_the_triggers_ends_those_that_go_and_leaves_those_that_stay():
    before, after = (event_rules(Settings.of(triggers=["a: AU12 > 2", f"{name}: AU12 > 1"])) for name in "bc")
    finder = EventDetector(0)
    for at, level in enumerate([0, 0, 3]):
        events = events_of(finder.update(at / 10, face(AU12=level), before))
    assert [event.name for event in events] == ["AU12", "a", "b"]
    events = events_of(finder.update(0.3, face(AU12=3), after))
    assert [(event.name, event.kind) for event in events] == [("b", "apex"), ("b", "offset")]


def test_a_running_estimator_takes_new_triggers_whole_or_not_at_all(pictures):
    with rtau.Estimator(smooth_ms=0) as estimator:
        estimator.update(pictures["rest"], 0)
        estimator.set_triggers(["shut: AU45 > 2.5"])
        with pytest.raises(SettingError, match="character 4"):
            estimator.set_triggers(["y: AU12 > 2", "x: AU99 > 1"])
        assert estimator.triggers == ("shut: AU45 > 2.5",)
        shown = [pictures["rest"]] * 4 + [pictures["frown"]] * 4
        results = [estimator.update(image, time) for image, time in zip(shown, np.arange(1, 9) / 10, strict=True)]
    assert [event.kind for result in results for event in result.events if event.name == "shut"] == ["onset"]


def test_a_trigger_takes_the_place_of_a_built_in_event_of_its_name():
    assert event_rules(Settings.of(triggers="Nod: pose_Rx > 10deg")).names == ["shake", "Nod"]


def test_eye_contact_is_an_event_even_if_it_is_there_from_the_start_and_outlasts_a_blink():
    rules, finder = event_rules(Settings.of(triggers="away: gaze_angle_x > 20deg")), EventDetector(0)
    gazes = [each and Gaze((0,) * 6, (0, 0), each, (0, 0)) for each in [0.9] * 4 + [None] * 2 + [0.4, 0.9] + [0.1] * 3]
    events = [
        each
        for at, gaze in enumerate(gazes)
        for each in events_of(finder.update(at / 10, replace(face(), gaze=gaze), rules))
    ]
    assert [(event.name, event.kind, event.time, event.cut) for event in events[::2]] == [
        ("eye_contact", "onset", 0.1, True),
        ("eye_contact", "offset", 0.8, False),
    ]


def test_a_value_that_stays_unknown_ends_its_event():
    rules, finder = event_rules(Settings.of(include="gaze")), EventDetector(0)
    gazes = [Gaze((0,) * 6, (0, 0), 0.9, (0, 0))] * 4 + [None] * 8
    events = [
        each
        for at, gaze in enumerate(gazes)
        for each in events_of(finder.update(at / 10, replace(face(), gaze=gaze), rules))
    ]
    assert (events[-1].kind, events[-1].time, events[-1].cut) == ("offset", 0.3, True)


def test_a_blink_is_counted_on_the_frame_where_its_event_ends():
    eye = [0, 3, 5, 3, 1.2, 0.8, 0.2, 0]
    assert blink_counts(eye, eye) == [0, 0, 0, 0, 0, 0, 1, 1]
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
