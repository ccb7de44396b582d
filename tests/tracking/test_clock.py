from hypothesis import given
from hypothesis import strategies as st

from rtau.tracking.clock import Clock


def readings(times):
    """What the clock shows after each of the source's times."""
    clock = Clock()
    shown = []
    for time in times:
        clock.tick(time)
        shown.append(clock.now)
    return shown


def restarts(times):
    clock = Clock()
    return [clock.tick(time) for time in times]


def test_times_that_rise_are_kept():
    assert readings([5, 5.03, 9]) == [5, 5.03, 9]


def test_a_repeated_time_is_nudged_and_the_next_one_is_kept():
    _, second, repeated, last = readings([0, 0.04, 0.04, 0.08])
    assert second < repeated < last == 0.08


def test_neither_a_repeated_time_nor_a_gap_starts_afresh():
    assert restarts([0, 0.04, 0.04, 9]) == [True, False, False, False]


def test_a_video_played_again_starts_afresh():
    assert restarts([0, 1, 2, 0, 1]) == [True, False, False, True, False]


def test_pictures_that_all_have_one_time_are_independent():
    assert all(restarts([0, 0, 0]))


@given(st.lists(st.floats(-1e9, 2e9) | st.sampled_from([0.0, 0.01, 0.02]), max_size=50))
def test_the_clock_always_advances(times):
    shown = readings(times)
    assert shown == sorted(set(shown))
