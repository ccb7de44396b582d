"""How well a gesture was learnt, judged on each repetition while it is left out."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rtau.results import Floats
from rtau.teaching.gesture import Learner
from rtau.teaching.lesson import Lesson, Rise

MIN_RISE = 2.0  # a repetition is recognised if its peak reads this much above its rest
MAX_FOLDS = 5  # of more repetitions than this, several are left out at a time


@dataclass(frozen=True)
class Check:
    """Intensities of frames that were left out. The card holds these."""

    repetitions: int
    recognised: int
    rest: float  # the mean over the repetitions
    peak: float
    other: float | None  # 95% of the other movements read no more than this, if any were shown

    @property
    def learnt(self) -> bool:
        return 2 * self.recognised > self.repetitions

    def caution(self, name: str) -> str:
        """What the teacher of the gesture `name` should be warned of, or ""."""
        if not self.learnt:
            return f"{name} cannot be told from rest reliably; show it alike each time, with the head still"
        if self.recognised < self.repetitions or self.rest >= MIN_RISE:
            return f"{name} differed between repetitions, so it may be unreliable; show it alike each time"
        if (self.other or 0) >= MIN_RISE:
            return f"other movements also raise {name}; if it was not among them, choose a more distinct gesture"
        return ""

    def __str__(self) -> str:
        other = "" if self.other is None else f" and other movements up to {self.other:.1f}"
        return (
            f"left out in turn, {self.recognised} of {self.repetitions} repetitions were recognised; "
            f"rest read {self.rest:.1f}, the peak {self.peak:.1f}{other}"
        )


def describe_lesson(record: dict[str, Any]) -> str:
    """One line on an entry of a card's `taught`."""
    return f"{'Personalised' if record['personalised'] else 'Learnt'} {record['name']}: {Check(**record['check'])}."


def check_gesture(learner: Learner, lesson: Lesson, others: Floats) -> Check:
    """Keys are dealt to the folds in order of time, so a peak is left out with the rest next to it.

    `others` are the readings that `read_left_out` gives.
    """
    folds = min(len(lesson.rest), len(lesson.peak), MAX_FOLDS)
    readings = []
    for rests, peaks in zip(
        *(np.array_split(range(len(keys)), folds) for keys in (lesson.rest, lesson.peak)), strict=True
    ):
        block = learner.fit(_without(lesson, rests.tolist(), peaks.tolist()))
        rest = np.mean([learner.scores(block, lesson.features[lesson.rest[place]]).mean() for place in rests])
        readings += [(rest, learner.scores(block, lesson.features[lesson.peak[place]]).mean()) for place in peaks]
    low, high = np.transpose(readings)
    stray = round(float(np.quantile(others, 0.95)), 2) if len(others) else None
    recognised = int(np.sum(high - low >= MIN_RISE))
    return Check(len(readings), recognised, round(float(low.mean()), 2), round(float(high.mean()), 2), stray)


def read_left_out(learner: Learner, lesson: Lesson) -> Floats:
    """The reading of each frame of the counter-examples, by a gesture that was learnt without that part of them."""
    scores = np.zeros(len(lesson.other))
    for part in filter(len, np.array_split(np.arange(len(scores)), MAX_FOLDS)):
        block = learner.fit(replace(lesson, other=np.delete(lesson.other, part)))
        scores[part] = learner.scores(block, lesson.features[lesson.other[part]])
    return scores


def _without(lesson: Lesson, rests: list[int], peaks: list[int]) -> Lesson:
    """Less these places in its rests and peaks, and less every rise that touches one of those keys."""
    rest = [place for place in range(len(lesson.rest)) if place not in rests]
    peak = [place for place in range(len(lesson.peak)) if place not in peaks]
    return replace(
        lesson,
        rest=tuple(lesson.rest[place] for place in rest),
        peak=tuple(lesson.peak[place] for place in peak),
        rises=tuple(
            Rise(rest.index(low), peak.index(high), rows)
            for low, high, rows in lesson.rises
            if low in rest and high in peak
        ),
    )
