"""Gathering people's resting faces, and correcting their scores by them."""

from collections import defaultdict

import numpy as np

from rtau.estimator.people import People
from rtau.estimator.settings import Span
from rtau.estimator.stage import Reading, Stage
from rtau.face.observer import Observed
from rtau.kernels import kernel
from rtau.model.predictor import Predictor
from rtau.model.profile import MAX_FRAMES, Profile
from rtau.notices import Notices
from rtau.results import Doubt, Floats

SHARE = 0.5  # of a person's departure from the ordinary resting face is taken off; all of it would overshoot
REST_LEVEL = -0.25  # or more, to bring their resting score this low, where its jitter reads 0
PLAIN_LEVEL, MIN_FADE = 2.0, 1.5  # a movement this strong, and this far above rest, needs no correction


class Correction:
    """Shifts a person's unclipped scores: fully at rest, and less and less as a movement grows plain."""

    def __init__(self, predictor: Predictor, profile: Profile) -> None:
        self.predictor, self.profile, outputs = predictor, profile, len(predictor.names)
        self._rest = predictor.resting(profile)
        self._shift, self._fade = SHARE * (predictor.rest - self._rest), np.maximum(PLAIN_LEVEL - self._rest, MIN_FADE)
        self._shift[:outputs] = np.minimum(self._shift, REST_LEVEL - self._rest)[:outputs]
        self._fade[outputs:] = np.inf  # the differences between the sides

    def apply(self, scores: Floats) -> None:
        _shift_scores(scores, self._rest, self._shift, self._fade)


@kernel
def _shift_scores(scores: Floats, rest: Floats, shift: Floats, fade: Floats) -> None:
    for i in range(len(rest)):
        scores[i] += shift[i] * (1 - min(max(scores[i] - rest[i], 0.0) / fade[i], 1.0))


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


class Calibrate(Stage):
    """Gathers each face's frames while it is meant to be at rest, and corrects the scores of those with a profile."""

    def __init__(self, people: People, span: Span | None, notices: Notices) -> None:
        self._people, self._notices = people, notices
        self._wanted = span  # counted from the next frame
        self._span: Span | None = None  # by the clock
        self._samples: dict[int, dict[Doubt | None, Sample]] = defaultdict(lambda: defaultdict(Sample))  # by face id
        self._recipe = ""
        self._unannounced: set[int] = set()  # the faces whose next reading is the first under a new profile
        _shift_scores(*np.ones((4, 1)))  # so that no face waits for the kernel

    @property
    def busy(self) -> bool:
        return self._wanted is not None or self._span is not None

    def request(self, seconds: float) -> None:
        """Any thread may call this."""
        self._wanted = Span(0, seconds)

    def begin(self, frame: Observed) -> None:
        if wanted := self._wanted:
            self._span, self._wanted = Span(frame.now + wanted.start, frame.now + wanted.end), None
            self._samples.clear()
        if self._span and frame.now > self._span.end:
            self.finish()

    def measure(self, reading: Reading) -> None:
        person, predictor = reading.person, reading.predictor
        if self._span and reading.frame.now >= self._span.start:
            self._recipe = predictor.model.recipe
            self._samples[person.id][reading.doubt].offer(reading.observation.features[self._recipe])
        if person.profile is None:
            return
        correction = person.correction
        if correction is None or correction.profile is not person.profile or correction.predictor is not predictor:
            correction = person.correction = Correction(predictor, person.profile)
            if person.id in self._unannounced:
                self._unannounced.remove(person.id)
                reading.changes.append("calibration")
        correction.apply(reading.values)  # the scores come first

    def finish(self) -> None:
        """A profile is made from a face's clear frames, or with a notice from doubtful ones if it has no others."""
        if not self._span:
            return
        if not self._samples:
            self._notices.add("no face was seen while calibrating, so nothing has changed")
        for face_id, samples in sorted(self._samples.items()):
            doubt = None if None in samples else max(samples, key=lambda doubt: len(samples[doubt].frames))
            if doubt:
                self._notices.add(f"the resting face looks {doubt} in every frame, so the calibration may mislead")
            self._people.calibrate(face_id, Profile(np.array(samples[doubt].frames), self._recipe))
            self._unannounced.add(face_id)
        self._span = None
        self._samples.clear()
