"""The one rule for whether a face is at rest, and the search for a person's calmest stretch.

Faces rest in many ways: some always look like a frown or a smile. So a face is refused only if it is covered, or if
the same person is plainly calmer at another time. "Resting faces" in docs/people.md has the rule for users.

A face is judged by the parts that are in view. An output whose part is hidden has the score NaN.
"""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rtau.adaptation.scoring import ScoredFace
from rtau.adaptation.visible import shows_enough, visible_scores
from rtau.model.predictor import Predictor
from rtau.parts import NOTHING, Parts
from rtau.results import MAX_INTENSITY, Floats
from rtau.spans import Span

STRETCH_S = 0.5  # the length of a calm stretch
STEP_S = 0.095  # between the frames that are looked at: a hair under three frames at 30 fps
_MAX_GAP_S = 1.01  # between two frames of one stretch
_ROUNDING = 1e-6  # of times that should be equal

# A movement reads at least the first, and both it and the whole face read the second more than when calmest.
_MOVEMENT_INTENSITY = 1.5
_ABOVE_CALMEST_INTENSITY = 1.2
# What talking and blinking bring about must exceed both by so much more.
_ALLOWED_INTENSITIES = {"AU01": 1.0, "AU02": 1.0, "AU05": 1.0, "AU10": 1.0, "AU25": 2.5, "AU26": 1.5, "AU45": 3.2}
_STRONG_INTENSITY = 2.5  # more than this hardly looks like rest, whatever the person looks like at other times


@dataclass(frozen=True, eq=False)
class CalmStretch:
    """`STRETCH_S` seconds in which one person was in clear view, but for any `hidden` parts."""

    span: Span
    level: float  # the mean sum of the intensities that were in view
    frame_intensities: Floats  # (frames, outputs), which may pass 5
    features: list[Floats]  # of the frames that were looked at
    hidden: Parts = NOTHING  # in any of those frames

    @classmethod
    def of(cls, span: Span, scores: list[Floats], features: list[Floats], hidden: Parts) -> "CalmStretch":
        """From the uncalibrated scores and the features of each frame."""
        intensities = np.maximum(scores, 0)
        level = float(np.nansum(intensities.sum(axis=0))) / len(intensities)
        return cls(span, level, intensities, features, hidden)

    @cached_property
    def intensities(self) -> Floats:
        """(outputs,) the median of each."""
        return np.minimum(np.median(self.frame_intensities, axis=0), MAX_INTENSITY)

    def is_better_than(self, other: "CalmStretch | None", by_level: float = 0.0) -> bool:
        """Whether it shows more of the face, or as much and has a level that is lower by more than `by_level`."""
        return other is None or (len(self.hidden), self.level) < (len(other.hidden), other.level - by_level)


@dataclass(frozen=True)
class RestVerdict:
    """What `judge_rest` makes of a face.

    Attributes:
        fault: why it cannot be a neutral, such as "is covered"; or "" if it can.
        is_suspect: taken alone, it looks covered or moving, so a calmer stretch could still show it to be at fault.
        strong: the outputs that read too high for an ordinary resting face, strongest first, with their intensities.
    """

    fault: str
    is_suspect: bool
    strong: dict[str, float]


def judge_rest(
    names: Sequence[str], scores: Floats, calmest: CalmStretch | None = None, is_covered: bool = False
) -> RestVerdict:
    """Whether a face that is meant to rest does.

    Args:
        names: the model's outputs.
        scores: the face's uncalibrated scores, which begin with one for each of `names`.
        calmest: the same person's calmest stretch, if there is one to compare with.
        is_covered: too little of the face was in view.
    """
    scores = scores[: len(names)]
    intensities = np.clip(scores, 0, MAX_INTENSITY)
    fault = ""
    if is_covered:
        fault = "is covered"
    elif calmest is not None:
        fault = _describe_movement(names, intensities, calmest)
    looks_moving = _plainest_movement(names, intensities, np.zeros(len(names))) is not None
    return RestVerdict(fault, is_suspect=looks_moving or is_covered, strong=_strong(names, scores))


def _describe_movement(names: Sequence[str], intensities: Floats, calmest: CalmStretch) -> str:
    moved = _plainest_movement(names, intensities, calmest.intensities)
    if moved is None:
        return ""
    reads = f"{names[moved]} reads {intensities[moved]:.1f}"
    return f"is not at rest: {reads}, against {calmest.intensities[moved]:.1f} at {calmest.span} s"


def _plainest_movement(names: Sequence[str], intensities: Floats, calm: Floats) -> int | None:
    """The index of the output that is furthest past the limits for a movement from `calm`, if any is past them."""
    rises = np.nan_to_num(intensities - calm)  # what is hidden on either occasion has not risen
    above_calm = np.minimum(rises, rises.sum())
    excesses = np.minimum(np.nan_to_num(intensities) - _MOVEMENT_INTENSITY, above_calm - _ABOVE_CALMEST_INTENSITY)
    excesses = excesses - [_ALLOWED_INTENSITIES.get(name, 0) for name in names]
    plainest = max(range(len(names)), key=lambda index: (excesses[index], names[index]))
    return plainest if excesses[plainest] >= 0 else None


def _strong(names: Sequence[str], scores: Floats) -> dict[str, float]:
    ranked = sorted(zip(np.nan_to_num(scores).tolist(), names, strict=True), reverse=True)
    return {name: min(score, MAX_INTENSITY) for score, name in ranked if score > _STRONG_INTENSITY}


class _WindowFrame(NamedTuple):
    time: float  # seconds
    scores: Floats
    features: Floats
    hidden: Parts


class NeutralWindow:
    """Slides over one person's clear frames, and keeps the stretch in which they did least.

    A stretch in which a part is hidden is kept only until one shows more of the face.

    Attributes:
        calmest: that stretch, or None until they have been in clear view for `STRETCH_S`.
    """

    def __init__(self) -> None:
        self.calmest: CalmStretch | None = None
        self._due_s = -math.inf  # when the next frame is to be looked at
        self._frames: deque[_WindowFrame] = deque()

    def follow(self, time: float, face: ScoredFace) -> bool:
        """Take the person's next frame, clear or not. True if it was looked at."""
        if not shows_enough(face.doubted):
            self._frames.clear()
            return False
        if time < self._due_s:
            return False
        self._due_s = time + STEP_S
        self.add(time, visible_scores(face.predictor.model, face.scores, face.hidden), face.features, face.hidden)
        return True

    def add(self, time: float, scores: Floats, features: Floats, hidden: Parts = NOTHING) -> None:
        """Look at a clear frame, which has an uncalibrated score for each output."""
        self._slide(_WindowFrame(time, scores, features, hidden))
        if time - self._frames[0].time < STRETCH_S - _ROUNDING:
            return
        stretch = self._stretch()
        if shows_enough(stretch.hidden) and stretch.is_better_than(self.calmest):
            self.calmest = stretch

    def rescore(self, predictor: Predictor) -> None:
        """Go on under another model, whose outputs differ. The calmest stretch stays the same one."""
        self._frames.clear()
        calmest = self.calmest
        if calmest is not None:
            scores = [predictor.predict(features).scores for features in calmest.features]
            visible = [visible_scores(predictor.model, frame_scores, calmest.hidden) for frame_scores in scores]
            self.calmest = CalmStretch.of(calmest.span, visible, calmest.features, calmest.hidden)

    def _slide(self, newest: _WindowFrame) -> None:
        frames = self._frames
        if frames and newest.time - frames[-1].time > _MAX_GAP_S:
            frames.clear()
        frames.append(newest)
        while len(frames) > 1 and newest.time - frames[1].time >= STRETCH_S - _ROUNDING:
            frames.popleft()

    def _stretch(self) -> CalmStretch:
        """Its ends are rounded outwards to hundredths, so that a user who types them gets the same frames."""
        start = math.floor(100 * self._frames[0].time + _ROUNDING) / 100
        end = math.ceil(100 * self._frames[-1].time - _ROUNDING) / 100
        scores = [frame.scores for frame in self._frames]
        features = [frame.features for frame in self._frames]
        hidden = NOTHING.union(*(frame.hidden for frame in self._frames))
        return CalmStretch.of(Span(start, end), scores, features, hidden)
