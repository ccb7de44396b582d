"""The pre-scan: a quick look through a recording for each person's calmest stretch."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from rtau.adaptation.rest import STEP_S, CalmStretch, NeutralWindow
from rtau.adaptation.scoring import score_face
from rtau.adaptation.video import ReaderSettings, Rereadable, duration_s
from rtau.model.predictor import Predictor
from rtau.results import Frame
from rtau.spans import WHOLE, Span
from rtau.tracking.identity import Identity
from rtau.tracking.matching import best_match

# Of a recording that is longer than these samples together, only they are looked at.
SAMPLE_COUNT = 40
SAMPLE_S = 1.5


@dataclass(frozen=True, eq=False)
class ScannedPerson:
    """Someone who was in clear view for at least one stretch."""

    identity: Identity
    times: list[float]  # the seconds at which they were seen
    calmest: CalmStretch


@dataclass(frozen=True, eq=False)
class PreScan:
    """What a pre-scan found."""

    people: list[ScannedPerson]

    def calmest_of(self, identity: Identity) -> CalmStretch | None:
        """The calmest stretch of someone from another pass through the same recording."""
        match = best_match(identity, [person.identity for person in self.people])
        for person in self.people:
            if person.identity is match:
                return person.calmest
        return None

    def nearest(self, time: float, count: int) -> list[ScannedPerson]:
        """The `count` people who were seen nearest to `time`."""

        def distance_s(person: ScannedPerson) -> float:
            return min(abs(seen - time) for seen in person.times)

        return sorted(self.people, key=distance_s)[:count]


def prescan(recording: Rereadable, reader: ReaderSettings) -> PreScan:
    """Find everyone's calmest stretch. A picture of a face, such as a poster, is nobody."""
    predictor = Predictor(reader.model)
    windows: dict[int | None, NeutralWindow] = defaultdict(NeutralWindow)
    times: dict[int | None, list[float]] = defaultdict(list)
    with reader.observer() as observer:
        for frame in _sparse_frames(recording):
            observed = observer.observe(frame)
            for observation in observed.faces:
                times[observation.id].append(frame.time)
                face = score_face(observation, predictor, observed.size)
                windows[observation.id].follow(observed.clock_time, face)
        identities = list(observer.identities)

    people = []
    for identity in identities:
        calmest = windows[identity.id].calmest
        if calmest is not None and not identity.is_static:
            people.append(ScannedPerson(identity, times[identity.id], calmest))
    return PreScan(people)


def _sparse_frames(recording: Rereadable) -> Iterator[Frame]:
    """A frame every `STEP_S`, within the spans that are looked at."""
    due_s = -math.inf
    for span in _spans_to_scan(recording):
        with recording.open(span.start) as source:
            for frame in source:
                if frame.time > span.end:
                    break
                if frame.time >= due_s:
                    due_s = frame.time + STEP_S
                    yield frame


def _spans_to_scan(recording: Rereadable) -> list[Span]:
    with recording.open() as source:
        length_s = duration_s(source)
    if length_s <= SAMPLE_COUNT * SAMPLE_S:
        return [WHOLE]
    starts = np.linspace(0, length_s - SAMPLE_S, SAMPLE_COUNT).tolist()
    return [Span(start, start + SAMPLE_S) for start in starts]
