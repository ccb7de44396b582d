"""The pairing of onsets with their apexes and offsets."""

import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rtau.events.tracker import EventTracker, events_of
from rtau.results import NO_FACE, Episode, Event
from tests.events.acting import act

ONSET = Event("AU12", "onset", 1.0, 1.5, 0)


def test_an_episode_is_reported_when_it_begins_and_when_it_ends():
    tracker = EventTracker()
    tracker.begin("smile", ONSET)
    assert tracker.take_updates() == [Episode(ONSET)]
    tracker.observe("smile", 2.0, 4.0)
    assert tracker.take_updates() == []
    tracker.end("smile", 3.0, 0.5)
    apex = Event("AU12", "apex", 2.0, 4.0, 0)
    offset = Event("AU12", "offset", 3.0, 0.5, 0)
    assert tracker.take_updates() == [Episode(ONSET, apex, offset)]


@pytest.mark.parametrize(("sign", "peak"), [(1, 4.0), (-1, 0.5)])
def test_the_peak_is_the_furthest_reading_in_the_events_direction(sign, peak):
    tracker = EventTracker()
    tracker.begin("smile", ONSET, sign=sign)
    for time, value in enumerate([4.0, 0.5, 2.0], 2):
        tracker.observe("smile", time, value)
    tracker.cut("smile")
    assert tracker.take_updates()[-1].peak == peak


@pytest.mark.parametrize(
    ("levels", "cut"), [([0, 2, 0], None), ([2, 0], "start"), ([0, 2, None], "end"), ([2, None], "both")]
)
def test_an_episode_says_which_of_its_ends_were_not_seen(levels, cut):
    [episode] = act(levels)[-1].episodes
    assert episode.cut == cut


def test_a_subscriptions_episodes_give_no_events():
    tracker = EventTracker()
    tracker.begin("private", ONSET, subscription=0)
    tracker.cut("private")
    episodes = tracker.take_updates()
    assert [episode.subscription for episode in episodes] == [0, 0]
    assert events_of(episodes) == ()


@given(st.lists(st.sampled_from([None, -3, 0, 0, 1.5, 3]), max_size=60))
def test_replaying_a_results_events_gives_its_episodes_back(levels):
    tracker = EventTracker()
    for result in act([0, 0, 3, *levels], "high: AU12 > 2", "low: AU12 < 1"):
        tracker.replay(result.events)
        assert tuple(tracker.take_updates()) == result.episodes


def test_an_end_whose_onset_was_never_replayed_is_ignored():
    tracker = EventTracker()
    tracker.replay([Event("AU12", "apex", 2.0, 4.0, 0), Event("AU12", "offset", 3.0, 0.5, 0)])
    assert tracker.take_updates() == []


def test_a_marker_is_an_episode_of_no_length():
    marker = Event("stimulus", "marker", 2.0, math.nan, NO_FACE)
    tracker = EventTracker()
    tracker.replay([marker])
    [episode] = tracker.take_updates()
    assert episode.onset.time == episode.offset.time == 2.0
