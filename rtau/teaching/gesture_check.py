"""How well a gesture was learnt, judged on each repetition while it is left out."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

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

    def __str__(self) -> str:
        other = "" if self.other is None else f" and other movements up to {self.other:.1f}"
        return (
            f"left out in turn, {self.recognised} of {self.repetitions} repetitions were recognised; "
            f"rest read {self.rest:.1f}, the peak {self.peak:.1f}{other}"
        )


def describe_lesson(record: dict[str, Any]) -> str:
    """One line on an entry of a card's `taught`."""
    return f"{'Personalised' if record['personalised'] else 'Learnt'} {record['name']}: {Check(**record['check'])}."


def check_gesture(learner: Learner, lesson: Lesson) -> Check:
    """Keys are dealt to the folds in order of time, so a peak is left out with the rest next to it."""
    folds = min(len(lesson.rest), len(lesson.peak), MAX_FOLDS)
    dealt = (np.array_split(np.arange(len(part)), folds) for part in (lesson.rest, lesson.peak, lesson.other))
    readings, others = [], []
    for rests, peaks, other in zip(*dealt, strict=True):
        block = learner.fit(_without(lesson, rests.tolist(), peaks.tolist(), other.tolist()))
        scores = learner.scores(block, lesson.features)
        rest = np.mean([scores[lesson.rest[place]].mean() for place in rests])
        readings += [(rest, scores[lesson.peak[place]].mean()) for place in peaks]
        others += scores[lesson.other[other]].tolist()
    low, high = np.transpose(readings)
    stray = round(float(np.quantile(others, 0.95)), 2) if others else None
    recognised = int(np.sum(high - low >= MIN_RISE))
    return Check(len(readings), recognised, round(float(low.mean()), 2), round(float(high.mean()), 2), stray)


def _without(lesson: Lesson, rests: list[int], peaks: list[int], other: list[int]) -> Lesson:
    """Less these places in its rests, peaks and other frames, and less every rise that touches one of those keys."""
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
        other=np.delete(lesson.other, other),
    )
