"""Parsing what users give as a neutral."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest

import rtau
from rtau.adaptation.neutral import (
    NeutralAuto,
    NeutralSource,
    NeutralSpan,
    describe_neutral,
    parse_neutral,
    parse_seconds,
)
from rtau.spans import Span

VIDEO = Path("p1/talk.mp4")
TRIAL_NEUTRALS = [
    NeutralSource(VIDEO),
    NeutralSpan(Span(0, 2), VIDEO),
    NeutralSpan(Span(0, 3), VIDEO),
    NeutralSpan(Span(0, 2), VIDEO, optional=True),
    NeutralAuto(VIDEO, seen_at_s=0),
    NeutralAuto(VIDEO, seen_at_s=5),
]


@pytest.mark.parametrize("typed", ["0-2.5", " 0 - 2,5 ", "0s–2.5s", (0, 2.5)])
def test_seconds_may_be_typed_in_several_ways(typed):
    assert parse_neutral(typed) == NeutralSpan(Span(0, 2.5))


@pytest.mark.parametrize("typed", ["3-1", "2-2", (1,), (-1, 2), ("a", "b"), 3])
def test_what_is_no_neutral_is_refused_and_named(typed):
    with pytest.raises(rtau.SettingError) as refusal:
        parse_neutral(typed)
    assert repr(typed) in str(refusal.value)


def test_auto_may_have_capitals_and_spaces():
    assert parse_neutral(" Auto") == NeutralAuto()


@pytest.mark.parametrize("path", ["me.npz", Path("auto"), Path("0-2")])
def test_any_other_text_and_any_path_is_a_file(path):
    assert parse_neutral(path).path == Path(path)


def test_an_array_is_a_source_without_a_file():
    neutral = parse_neutral(np.zeros((9, 9), np.uint8))
    assert isinstance(neutral, NeutralSource)
    assert neutral.path is None


@pytest.mark.parametrize("neutral", [None, *TRIAL_NEUTRALS])
def test_a_neutral_that_was_parsed_stays_as_it_is(neutral):
    assert parse_neutral(neutral) is neutral


def test_only_seconds_and_auto_are_parts_of_a_video():
    assert parse_seconds("1-2", VIDEO) == NeutralSpan(Span(1, 2), VIDEO)
    assert parse_seconds("auto", VIDEO) == NeutralAuto(VIDEO)
    assert parse_seconds("rest.jpg", VIDEO) is None


@pytest.mark.parametrize(
    ("neutral", "text"),
    [
        (None, None),
        (NeutralSpan(Span(0, 2.5), VIDEO), "0-2.5"),
        (NeutralAuto(), "auto"),
        (NeutralAuto(chosen=(Span(3.2, 3.7), Span(5, 5.5))), "auto 3.2-3.7, 5-5.5"),
    ],
)
def test_a_sidecar_records_a_neutral_as_text(neutral, text):
    assert describe_neutral(neutral) == text


def test_neutrals_that_differ_have_different_keys():
    assert len({json.dumps(neutral.key()) for neutral in TRIAL_NEUTRALS}) == len(TRIAL_NEUTRALS)


@pytest.mark.parametrize("neutral", TRIAL_NEUTRALS)
def test_a_neutral_keeps_its_key_when_it_is_moved_and_sent_to_a_worker(neutral):
    moved = pickle.loads(pickle.dumps(neutral.with_path(Path("elsewhere.mp4"))))
    assert moved.path == Path("elsewhere.mp4")
    assert moved.key() == neutral.key()
