"""Gathering people's resting faces, and correcting their scores by them."""

import logging
from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from rtau.model.predictor import Predictor
from rtau.model.profile import MAX_FRAMES, Profile
from rtau.results import Doubt, Floats

log = logging.getLogger(__name__)

SHARE = 0.5  # of a person's departure from the ordinary resting face is taken off; all of it would overshoot
REST_LEVEL = -0.25  # or more, to bring their resting score this low, where its jitter reads 0
PLAIN_LEVEL, MIN_FADE = 2.0, 1.5  # a movement this strong, and this far above rest, needs no correction


class Span(NamedTuple):
    """Seconds from the first frame, both ends included."""

    start: float
    end: float

    def __str__(self) -> str:
        return f"{self.start:.10g}-{self.end:.10g}"


def resting_scores(predictor: Predictor, profile: Profile) -> Floats:
    """The median over the profile's frames, which a blink among them does not move."""
    return np.median([predictor.predict(features).scores for features in profile.features], axis=0)


class Correction:
    """Shifts a person's unclipped scores: fully at rest, and less and less as a movement grows plain."""

    def __init__(self, predictor: Predictor, profile: Profile) -> None:
        self.made_of, outputs = (predictor, profile), len(predictor.model.names)
        self._rest = resting_scores(predictor, profile)
        self._shift, self._fade = SHARE * (predictor.rest - self._rest), np.maximum(PLAIN_LEVEL - self._rest, MIN_FADE)
        self._shift[:outputs] = np.minimum(self._shift, REST_LEVEL - self._rest)[:outputs]
        self._fade[outputs:] = np.inf  # the differences between the sides

    def apply(self, scores: Floats) -> Floats:
        return scores + self._shift * (1 - np.minimum(np.maximum(scores - self._rest, 0) / self._fade, 1))


class Sample:
    """Frames spread evenly over however many are offered."""

    def __init__(self) -> None:
        self.frames: list[Floats] = []
        self._offered, self._stride = 0, 1

    def offer(self, features: Floats) -> None:
        if self._offered % self._stride == 0:
            if len(self.frames) == MAX_FRAMES:
                self.frames, self._stride = self.frames[::2], 2 * self._stride
            self.frames.append(features)
        self._offered += 1


class RestingFrames:
    """Each face's frames while it is meant to be at rest."""

    def __init__(self) -> None:
        self._samples: dict[int, dict[Doubt | None, Sample]] = defaultdict(lambda: defaultdict(Sample))

    def offer(self, face_id: int, features: Floats, doubt: Doubt | None) -> None:
        self._samples[face_id][doubt].offer(features)

    def profiles(self) -> dict[int, Profile]:
        """From each face's clear frames, or with a warning from doubtful ones if it has no others."""
        profiles = {}
        for face_id, samples in sorted(self._samples.items()):
            doubt = None if None in samples else max(samples, key=lambda doubt: len(samples[doubt].frames))
            if doubt:
                log.warning("the resting face looks %s in every frame, so the calibration may mislead", doubt)
            profiles[face_id] = Profile(np.array(samples[doubt].frames))
        return profiles


class Calibration:
    """The profile of each face id, and the sitting that may be about to replace them."""

    def __init__(self, neutral: Mapping[int, Profile] | Span) -> None:
        self.profiles = {} if isinstance(neutral, Span) else dict(neutral)
        self._wanted = neutral if isinstance(neutral, Span) else None  # counted from the next frame
        self._span: Span | None = None  # by the clock
        self._sitting = RestingFrames()
        self._corrections: dict[int, Correction] = {}

    @property
    def busy(self) -> bool:
        return self._wanted is not None or self._span is not None

    def begin(self, seconds: float) -> None:
        """Any thread may call this."""
        self._wanted = Span(0, seconds)

    def sitting(self, now: float) -> RestingFrames | None:
        """Call for every frame. Gives the sitting that the frame belongs to, and ends one that is over."""
        if wanted := self._wanted:
            self._span, self._sitting, self._wanted = Span(now + wanted.start, now + wanted.end), RestingFrames(), None
        if self._span and now > self._span.end:
            self.finish()
        return self._sitting if self._span and now >= self._span.start else None

    def finish(self) -> None:
        if self._span:
            if not (profiles := self._sitting.profiles()):
                log.warning("no face was seen while calibrating, so nothing has changed")
            self.profiles = self.profiles | profiles
            self._span, self._sitting = None, RestingFrames()

    def correct(self, face_id: int, predictor: Predictor, scores: Floats) -> Floats:
        if (profile := self.profiles.get(face_id)) is None:
            return scores
        known = self._corrections.get(face_id)
        if known is None or known.made_of != (predictor, profile):
            known = self._corrections[face_id] = Correction(predictor, profile)
        return known.apply(scores)

    def forget(self, face_id: int) -> None:
        """Drop a face that has gone for good. Face 0's profile stays, because that id is given out again."""
        if face_id:
            self.profiles.pop(face_id, None)
        self._corrections.pop(face_id, None)
