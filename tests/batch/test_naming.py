from pathlib import Path

from rtau.batch import naming
from rtau.batch.naming import trial_names
from rtau.batch.rows import TrialRequest
from rtau.spans import Span


def trial(video, *labels, **others):
    return TrialRequest(2, video, Path(video), *labels, **others)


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


def test_identical_rows_cost_a_few_steps_each(monkeypatch):
    steps = []
    monkeypatch.setattr(naming, "_blind", lambda name: steps.append(name) or name)
    assert len(set(trial_names([trial("a.mp4")] * 2000))) == 2000
    assert len(steps) < 20 * 2000
