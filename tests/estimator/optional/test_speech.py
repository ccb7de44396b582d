"""The channel `speech`."""

import numpy as np
import pytest

import rtau
from rtau.assets import SAMPLE_CLIP
from rtau.events.columns import columns_of
from rtau.events.trigger_parser import TriggerError, parse_triggers
from rtau.face.speech import SpeechDetector

REST = np.array([0.01, 0.2, 0.55, 0.75])  # eye spans, as `mouth_lengths`
OPENING = np.array([1, 1.1, -0.1, 0.7])


def chances(gap, fps):
    """For three seconds of a mouth whose gap is this function of time, under a little jitter."""
    detector = SpeechDetector()
    jitter = np.random.default_rng(0).normal(0, 0.001, (3 * fps, 4))
    found = []
    for index in range(3 * fps):
        detector.update(index / fps, REST + OPENING * gap(index / fps) + jitter[index])
        found.append(detector.chance or 0)
    return np.array(found)


@pytest.mark.parametrize("fps", [15, 30, 60])
def test_syllables_are_marked_within_half_a_second_and_one_long_movement_is_not(fps):
    assert chances(lambda time: 0.05 * (time > 1) * (1 - np.cos(8 * np.pi * time)), fps)[round(1.5 * fps) :].min() > 0.5
    assert chances(lambda time: 0.2 * np.clip(time - 1, 0, 1), fps).max() < 0.5
    assert chances(lambda time: 0, fps).max() < 0.5


@pytest.mark.parametrize("text", ["AU02 > 2 for 300ms and not speaking", "AU02>2 and NOT Speaking, for 300ms"])
def test_not_speaking_is_a_condition(text):
    columns = columns_of(("AU02",))
    assert parse_triggers(f"a: {text}", columns) == parse_triggers("a: AU02 > 2 and speaking < 0.5 for 300ms", columns)


def test_not_goes_with_no_level():
    with pytest.raises(TriggerError, match="only before"):
        parse_triggers("a: not AU02 > 2", columns_of(("AU02",)))


@pytest.mark.slow
def test_a_silent_smile_is_no_speech_and_a_hidden_mouth_is_unknown():
    """The detector was not trained on this clip."""
    table = rtau.process(SAMPLE_CLIP, include="speech")
    assert (table.speaking > 0.5).mean() < 0.03
    assert table.speaking.isna().equals(table.hidden_mouth == 1)


@pytest.mark.slow
def test_a_photograph_does_not_say(pictures):
    with rtau.Estimator(include="speech") as estimator:
        assert estimator.update(pictures["smile"]).faces[0].speaking is None


@pytest.mark.slow
def test_an_unseen_talker_speaks_in_a_file_and_live(data):
    clips = sorted((data / "cremad").glob("*.flv"))[:3]
    assert np.mean([(rtau.process(clip, include="speech").speaking > 0.5).mean() for clip in clips]) > 0.7
    events = [event for result in rtau.stream(clips[0], include="speech") for event in result.events]
    assert next(event.time for event in events if event.name == "speaking") < 1


@pytest.mark.slow
def test_the_clause_keeps_a_trigger_out_of_talk(data):
    triggers = ["plain: AU02 > 2 for 300ms", "quiet: AU02 > 2 for 300ms and not speaking"]
    names = {
        event.name for result in rtau.stream(data / "talk/hdtf24.mp4", triggers=triggers) for event in result.events
    }
    assert "plain" in names and "quiet" not in names
