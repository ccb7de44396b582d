import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rtau.errors import SettingError
from rtau.learn.segments import MAX_PAIRED, all_pairs, find_segments, ordered_pairs


def found(scores, **settings):
    return [segment.tolist() for segment in find_segments(scores, **settings)]


def test_a_rise_is_trimmed_and_a_fall_is_reversed():
    scores = [0, 0, 0, 0.5, 1, 2, 3, 3, 2.8, 3, 2, 1, 0.4, 0, 0]
    assert found(scores, min_length=4) == [[2, 3, 4, 5, 6], [13, 12, 11, 10, 9]]


def test_a_rise_of_too_few_frames_is_left_out():
    assert found([0, 0.5, 1, 2, 3], min_length=5) == [[0, 1, 2, 3, 4]]
    assert found([0, 0.5, 1, 2, 3], min_length=6) == []


def test_a_missing_frame_cuts_a_rise():
    assert found([0, 1, 2, np.nan, 3, 4, 5], min_length=3) == [[0, 1, 2], [4, 5, 6]]


@pytest.mark.parametrize("scores", [[], [np.nan] * 9, [2] * 9, np.linspace(0, 0.9, 9)])
def test_scores_that_do_not_rise_enough_have_no_segment(scores):
    assert found(scores) == []


def test_a_rise_of_zero_is_refused():
    with pytest.raises(SettingError, match="min_rise"):
        find_segments([1, 1], min_rise=0)


@given(st.lists(st.floats(0, 5) | st.just(np.nan), max_size=60))
def test_every_segment_is_an_unbroken_rise_without_a_large_dip(scores):
    for segment in find_segments(scores, min_length=2):
        values = np.array(scores)[segment]
        assert set(np.diff(segment)) in ({1}, {-1})
        assert values[-1] - values[0] >= 0.9
        assert np.all(np.maximum.accumulate(values) - values < 1)


def test_pairs_stay_inside_their_segment():
    pairs = np.column_stack(ordered_pairs([np.array([7, 6, 5]), np.array([9]), np.array([0, 1])], [1, 2, 4]))
    assert pairs.tolist() == [[7, 6, 1], [6, 5, 1], [0, 1, 1], [7, 5, 2]]


def test_a_long_segment_is_thinned_but_keeps_its_ends():
    lower, higher, _ = all_pairs([np.arange(100_000)])
    assert len(lower) == MAX_PAIRED * (MAX_PAIRED - 1) // 2
    assert (lower.min(), higher.max()) == (0, 99_999)
