from hypothesis import given
from hypothesis import strategies as st

from rtau.tracking.clock import Clock


def ticks(times):
    clock = Clock()
    return [(clock.tick(time), clock.now) for time in times]


def test_times_that_rise_are_kept():
    assert ticks([5, 5.03, 9]) == [(True, 5), (False, 5.03), (False, 9)]


def test_a_repeated_time_is_nudged_and_the_next_one_is_kept():
    (_, _), (_, second), (fresh, repeated), (_, last) = ticks([0, 0.04, 0.04, 0.08])
    assert not fresh
    assert second < repeated < last == 0.08


def test_a_video_played_again_starts_afresh():
    assert [fresh for fresh, _ in ticks([0, 1, 2, 0, 1])] == [True, False, False, True, False]


def test_pictures_that_all_have_one_time_are_independent():
    assert all(fresh for fresh, _ in ticks([0, 0, 0]))


@given(st.lists(st.floats(-1e9, 2e9) | st.sampled_from([0.0, 0.01, 0.02]), max_size=50))
def test_the_clock_always_advances(times):
    nows = [now for _, now in ticks(times)]
    assert nows == sorted(set(nows))
