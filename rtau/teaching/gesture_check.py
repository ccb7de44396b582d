"""Cross-validation of a gesture: each repetition is read by a fit that left it out."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rtau.notices import Notice
from rtau.results import Floats
from rtau.teaching.gesture import GestureLearner, intensities
from rtau.teaching.lesson import Lesson, Rise

MIN_CONTRAST = 2.0  # in intensity: a repetition is recognised if its peak reads this much above its rest
MAX_FOLDS = 5  # of more repetitions than this, several are left out at a time


@dataclass(frozen=True)
class GestureValidation:
    """How well a gesture was learnt, in intensities of frames that were left out. A model's card holds these fields."""

    repetitions: int
    recognised: int
    rest: float  # the mean over the repetitions
    peak: float  # likewise
    other: float | None  # 95% of the counter-examples read no more than this, if there were any

    @property
    def learnt(self) -> bool:
        """Whether most repetitions were recognised."""
        return 2 * self.recognised > self.repetitions

    def notice(self, name: str) -> Notice | None:
        """What the teacher of the gesture `name` should be warned of, if anything."""
        if not self.learnt:
            text = f"{name} cannot be told from rest reliably"
            return Notice("gesture-not-learnt", text, "show it alike each time, with the head still")
        if self.recognised < self.repetitions or self.rest >= MIN_CONTRAST:
            text = f"{name} differed between repetitions, so it may be unreliable"
            return Notice("gesture-unreliable", text, "show it alike each time")
        if self.other is not None and self.other >= MIN_CONTRAST:
            text = f"other movements also raise {name}"
            return Notice("gesture-not-distinct", text, "if it was not among them, choose a more distinct gesture")
        return None

    def __str__(self) -> str:
        other = "" if self.other is None else f" and other movements up to {self.other:.1f}"
        return (
            f"left out in turn, {self.recognised} of {self.repetitions} repetitions were recognised; "
            f"rest read {self.rest:.1f}, the peak {self.peak:.1f}{other}"
        )


def describe_lesson(record: dict[str, Any]) -> str:
    """One line on an entry of a card's `taught`."""
    verb = "Personalised" if record["personalised"] else "Learnt"
    return f"{verb} {record['name']}: {GestureValidation(**record['check'])}."


def cross_validate(learner: GestureLearner, lesson: Lesson, counter_scores: Floats) -> GestureValidation:
    """Read each repetition of a prepared lesson while it is left out.

    Keys are dealt to the folds in order of time, so a peak is left out with the rest next to it. `counter_scores` is
    what `score_counter_examples` gives.
    """
    folds = min(len(lesson.rest), len(lesson.peak), MAX_FOLDS)
    rest_folds = np.array_split(range(len(lesson.rest)), folds)
    peak_folds = np.array_split(range(len(lesson.peak)), folds)
    rest_scores = []  # of each repetition
    peak_scores = []
    for rest_keys, peak_keys in zip(rest_folds, peak_folds, strict=True):
        gesture = learner.fit(_without_keys(lesson, rest_keys.tolist(), peak_keys.tolist()))
        rest_score = np.mean([intensities(gesture, lesson.features[lesson.rest[key]]).mean() for key in rest_keys])
        for key in peak_keys:
            rest_scores.append(rest_score)
            peak_scores.append(intensities(gesture, lesson.features[lesson.peak[key]]).mean())

    contrasts = np.subtract(peak_scores, rest_scores)
    return GestureValidation(
        repetitions=len(contrasts),
        recognised=int(np.sum(contrasts >= MIN_CONTRAST)),
        rest=round(float(np.mean(rest_scores)), 2),
        peak=round(float(np.mean(peak_scores)), 2),
        other=round(float(np.quantile(counter_scores, 0.95)), 2) if len(counter_scores) else None,
    )


def score_counter_examples(learner: GestureLearner, lesson: Lesson) -> Floats:
    """The intensity of each frame of the counter-examples, under a fit that left out that part of them."""
    scores = np.zeros(len(lesson.counter_rows))
    for part in np.array_split(np.arange(len(scores)), MAX_FOLDS):
        if len(part):
            gesture = learner.fit(replace(lesson, counter_rows=np.delete(lesson.counter_rows, part)))
            scores[part] = intensities(gesture, lesson.features[lesson.counter_rows[part]])
    return scores


def _without_keys(lesson: Lesson, rest_keys: list[int], peak_keys: list[int]) -> Lesson:
    """The lesson less these keys, and less every rise that touches one of them."""
    kept_rests = [key for key in range(len(lesson.rest)) if key not in rest_keys]
    kept_peaks = [key for key in range(len(lesson.peak)) if key not in peak_keys]
    rises = []
    for rise in lesson.rises:
        if rise.rest_key in kept_rests and rise.peak_key in kept_peaks:
            rises.append(Rise(kept_rests.index(rise.rest_key), kept_peaks.index(rise.peak_key), rise.rows))
    return replace(
        lesson,
        rest=tuple(lesson.rest[key] for key in kept_rests),
        peak=tuple(lesson.peak[key] for key in kept_peaks),
        rises=tuple(rises),
    )
