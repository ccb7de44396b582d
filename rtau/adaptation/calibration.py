"""Gathering people's resting faces, and correcting their scores by them."""

import math
from collections import defaultdict
from weakref import WeakKeyDictionary

import numpy as np

from rtau.adaptation.rest import Stretch, movement
from rtau.estimator.people import People, Person
from rtau.estimator.settings import AUTO
from rtau.estimator.stage import Reading, Stage
from rtau.model.predictor import Predictor
from rtau.model.profile import MAX_FRAMES, Profile
from rtau.notices import Notice, NoticeLog
from rtau.results import Doubt, Floats
from rtau.spans import Span
from rtau.tracking.observer import ObservedFrame

SHARE = 0.5  # of a person's departure from the ordinary resting face is taken off; all of it would overshoot
REST_LEVEL = -0.25  # or more, to bring their resting score this low, where its jitter reads 0
PLAIN_LEVEL, MIN_FADE = 2.0, 1.5  # a movement this strong, and this far above rest, needs no correction
_SHUT = 3.5  # eyes that read more than this at rest were shut or lowered, and say nothing of how they are when open
_CALMER = 0.5  # AUTO moves on to a stretch whose level is lower by this much
_PATIENCE_S = 10  # and takes one that looks like an expression only if nothing calmer follows for this long


class Correction:
    """Shifts a person's unclipped scores: fully at rest, and less and less as a movement grows plain."""

    def __init__(self, predictor: Predictor, profile: Profile) -> None:
        self.predictor, self.profile, outputs = predictor, profile, len(predictor.names)
        self._rest = predictor.resting(profile)
        self._shift, self._fade = SHARE * (predictor.rest - self._rest), np.maximum(PLAIN_LEVEL - self._rest, MIN_FADE)
        self._shift[:outputs] = np.minimum(self._shift, REST_LEVEL - self._rest)[:outputs]
        if "AU45" in predictor.names and self._rest[at := predictor.names.index("AU45")] > _SHUT:
            self._shift[at] = 0
        self._fade[outputs:] = np.inf  # the differences between the sides

    def apply(self, scores: Floats) -> None:
        own = scores[: len(self._rest)]
        own += self._shift * (1 - np.minimum(np.maximum(own - self._rest, 0) / self._fade, 1))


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


class NeutralSample:
    """One person's frames while they are meant to be at rest."""

    def __init__(self) -> None:
        self._samples: dict[Doubt | None, Sample] = defaultdict(Sample)
        self._frames = self._masked = 0

    def offer(self, reading: Reading) -> None:
        self.predictor = reading.predictor
        self._samples[reading.doubt].offer(reading.observation.features[self.predictor.model.feature_set])
        self._frames += 1
        self._masked += _masked(reading)

    @property
    def masked(self) -> bool:
        """Whether the eyes or the mouth were covered for most of the time."""
        return self._masked > self._frames / 2

    @property
    def doubt(self) -> Doubt | None:
        """None if there is any clear frame, and otherwise what most of them look."""
        samples = self._samples
        return None if None in samples else max(samples, key=lambda doubt: len(samples[doubt].frames))

    def profile(self, notices: NoticeLog) -> Profile:
        """From the clear frames, or with a notice from doubtful ones if there are no others."""
        if doubt := self.doubt:
            notices.add(
                Notice(
                    "neutral-doubtful", f"the resting face looks {doubt} in every frame, so the calibration may mislead"
                )
            )
        return Profile(np.array(self._samples[doubt].frames), self.predictor.model.feature_set)

    def scores(self) -> Floats:
        return np.median([self.predictor.predict(each).scores for each in self._samples[self.doubt].frames], axis=0)

    def fault(self, calmest: Stretch | None) -> str:
        """Why this is no resting face, given how the person looks elsewhere; or nothing."""
        if self.masked or (self.doubt == "covered" and calmest):
            return "is covered"
        moved = calmest and movement(self.predictor.model.names, self.scores(), calmest)
        return f"is not at rest: {moved}" if moved else ""


def _masked(reading: Reading) -> bool:
    """Hidden brows alone do not count: a fringe is part of a resting face."""
    auxiliary_index, scores = reading.predictor.auxiliary_index, reading.prediction.scores
    return reading.doubt == "covered" and bool(
        max(scores[auxiliary_index["hidden_eyes"]], scores[auxiliary_index["hidden_mouth"]]) > 0
    )


class Calibrate(Stage):
    """Gathers resting faces as the video goes, and corrects the scores of those who have a profile.

    `wanted` is the seconds in which everyone rests, or AUTO to keep to each person's calmest stretch so far.
    """

    def __init__(self, people: People, wanted: Span | str | None, notices: NoticeLog) -> None:
        self._people, self._notices, self._auto = people, notices, wanted == AUTO
        self._wanted = wanted if isinstance(wanted, Span) else None  # counted from the next frame
        self._span: Span | None = None  # by the clock
        self.sittings: dict[int, NeutralSample] = defaultdict(NeutralSample)  # by face id
        # The scores of each profile that was gathered here, and the profile that it replaced.
        self._gathered: WeakKeyDictionary[Person, tuple[Floats, Profile | None]] = WeakKeyDictionary()
        self._levels: WeakKeyDictionary[Person, float] = WeakKeyDictionary()  # of the stretches that AUTO took
        self._unannounced: set[int] = set()  # the faces whose next reading is the first under another profile

    @property
    def busy(self) -> bool:
        return self._wanted is not None or self._span is not None

    def request(self, seconds: float) -> None:
        """Any thread may call this."""
        self._wanted, self._auto = Span(0, seconds), False

    def begin(self, frame: ObservedFrame) -> None:
        if wanted := self._wanted:
            self._span, self._wanted = Span(frame.now + wanted.start, frame.now + wanted.end), None
            self.sittings.clear()
        if self._span and frame.now > self._span.end:
            self.finish()

    def measure(self, reading: Reading) -> None:
        person, predictor = reading.person, reading.predictor
        if self._span and reading.frame.now >= self._span.start:
            self.sittings[person.id].offer(reading)
        if reading.doubt:
            person.calmest.interrupt()
        elif reading.frame.now >= person.calmest.due:
            self._compare(reading)
        if person.id in self._unannounced:
            self._unannounced.remove(person.id)
            reading.changes.append("calibration")
        if person.profile is None:
            return
        correction = person.correction
        if correction is None or correction.profile is not person.profile or correction.predictor is not predictor:
            correction = person.correction = Correction(predictor, person.profile)
        correction.apply(reading.values)  # the scores come first

    def finish(self) -> None:
        if not self._span:
            return
        if not self.sittings:
            self._notices.add(
                Notice("calibration-no-face", "no face was seen while calibrating, so nothing has changed")
            )
        for face_id, sitting in self.sittings.items():
            if not (person := self._people.known.get(face_id)):
                continue
            if fault := sitting.fault(person.calmest.stretch):
                self._refuse(person, fault)
            else:
                self._gathered[person] = sitting.scores(), person.profile
                self._adopt(person, sitting.profile(self._notices))
        self._span = None
        self.sittings.clear()

    def _compare(self, reading: Reading) -> None:
        """A calmer stretch may be AUTO's new choice, or show that the face was not at rest when it was calibrated."""
        person, model = reading.person, reading.predictor.model
        scores, features = (
            reading.prediction.scores[: len(model.names)],
            reading.observation.features[model.feature_set],
        )
        calmer = person.calmest.offer(reading.frame.now, scores.copy(), features)
        if not (stretch := person.calmest.stretch):
            return
        if self._auto and stretch.level < self._levels.get(person, math.inf) - _CALMER:
            if reading.frame.now - stretch.span.end > _PATIENCE_S or not movement(model.names, stretch.scores):
                self._levels[person] = stretch.level
                self._adopt(person, Profile(np.array(stretch.features), model.feature_set))
        elif (
            calmer
            and (gathered := self._gathered.get(person))
            and (moved := movement(model.names, gathered[0], stretch))
        ):
            self._refuse(person, f"is not at rest: {moved}")
            self._adopt(person, self._gathered.pop(person)[1])

    def _adopt(self, person: Person, profile: Profile | None) -> None:
        person.profile = profile
        self._unannounced.add(person.id)

    def _refuse(self, person: Person, fault: str) -> None:
        self._notices.add(
            Notice(
                "calibration-refused",
                f"the calibration was refused, as face {person.id} {fault}",
                "relax, and calibrate again",
            )
        )
