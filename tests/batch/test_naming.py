"""The names of a study's tables."""

from pathlib import Path

from rtau.batch.naming import distinct_names, trial_names
from rtau.batch.rows import MAX_TRIALS, TrialRequest
from rtau.spans import Span


def trial(video, *labels, **others):
    return TrialRequest(video, Path(video), *labels, **others)


def test_a_trial_is_named_for_itself_and_safely_on_every_system():
    named = {
        "P01_joke_talk_1.5-3": trial("/mnt/disk/wave 1/talk.mp4", "P01", "joke", span=Span(1.5, 3)),
        "P01_a-b-c": trial("P01.mp4", "P01", "../a/b: c?"),
        "顔_x_12.5": trial("x.mp4", "顔", marker=12.5),
        "a_clip": trial("a/clip.mp4"),
        "b_CLIP": trial("b/CLIP.mp4"),
        "trial_nul": trial("nul.mp4"),
        "é" * 24 + "_y": trial("y.mp4", "é" * 500),
    }
    assert trial_names(list(named.values())) == list(named)


def test_identical_rows_are_numbered_even_in_the_largest_study():
    names = distinct_names(["a"] * MAX_TRIALS)  # which would never end if each tried every number again
    assert names[:3] == ["a", "a-2", "a-3"]
    assert len(set(names)) == MAX_TRIALS


def test_a_number_never_takes_a_name_that_another_table_wants():
    assert distinct_names(["a", "A", "a-2", "a.events"]) == ["a", "A-3", "a-2", "a.events-2"]


def test_a_name_has_only_letters_that_the_locale_can_encode(monkeypatch):
    monkeypatch.setattr("sys.getfilesystemencoding", lambda: "ascii")
    assert trial_names([TrialRequest("a.mp4", Path("a.mp4"), "Zoë B")]) == ["Zo-B_a"]
