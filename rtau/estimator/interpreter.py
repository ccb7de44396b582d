"""The half of the estimator that turns sightings into results: scores, calibration, smoothing, quality and events."""

from collections import deque
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from rtau.estimator.calibration import Calibration
from rtau.estimator.events import Activity
from rtau.estimator.observer import Sighting
from rtau.estimator.quality import DOUBTS, doubt_measures, judge
from rtau.estimator.smoother import Smoother, time_constants
from rtau.face.follower import REMEMBER_S
from rtau.model.frozen import Model
from rtau.model.predictor import Predictor
from rtau.results import MAX_INTENSITY, Event, Face, Floats, Result, side_names

if TYPE_CHECKING:
    from rtau.estimator.refitter import Refitter

MAX_WAITING = 4096  # frames; only a clock that hardly moves gets this far


class _Person:
    """All that changes from frame to frame for one face id."""

    def __init__(self, face_id: int, taus: Floats) -> None:
        self.smoother, self.activity, self.seen = Smoother(taus), Activity(face_id), 0.0


class _Waiting(NamedTuple):
    stamp: Result
    now: float
    faces: list[tuple[_Person, Sighting, Floats]]  # with the codes


class Interpreter:
    """A queue of frames. One that is popped after later ones were pushed is smoothed with their help."""

    def __init__(
        self,
        model: Model,
        smooth_ms: float,
        calibration: Calibration,
        max_faces: int = 1,
        refitter: "Refitter | None" = None,
    ) -> None:
        self._frozen = Predictor(model)
        self._calibration, self._refitter, self._one_face = calibration, refitter, max_faces == 1
        self._names, self._side_names = model.names, side_names(model.names)
        self._sided = [model.names.index(name) for name in self._frozen.sided]
        self._taus = time_constants((*model.names, *self._frozen.sided, *DOUBTS), smooth_ms)
        self._people: dict[int, _Person] = {}
        self._shown: list[_Person] = []  # in the last result
        self._waiting: deque[_Waiting] = deque()

    def push(self, stamp: Result, now: float, fresh: bool, sightings: list[Sighting]) -> None:
        """`stamp` is the frame's result without faces; `now` and `fresh` are what a `Clock` made of its time."""
        self._forget(now, fresh)
        predictor = (self._refitter and self._refitter.predictor) or self._frozen
        sitting, faces = self._calibration.sitting(now), []
        for sighting in sightings:
            features, _, conditions = sighting.description
            scores, codes, residual = predictor.predict(features)
            measures = doubt_measures(conditions, residual)
            if sitting:
                sitting.offer(sighting.id, features, judge(measures)[1])
            if self._refitter and not judge(measures)[1]:
                self._refitter.offer(sighting.id, now, features)
            if sighting.id not in self._people:
                self._people[sighting.id] = _Person(sighting.id, self._taus)
            person = self._people[sighting.id]
            person.seen = now
            values = np.concatenate([self._calibration.correct(sighting.id, predictor, scores), measures])
            person.smoother.push(now, values, restart=sighting.changed)
            faces.append((person, sighting, codes))
        self._waiting.append(_Waiting(stamp, now, faces))

    def due(self, lag: float) -> bool:
        """Whether the oldest frame has `lag` seconds of later frames behind it."""
        waiting = self._waiting
        return bool(waiting) and (waiting[-1].now - waiting[0].now >= lag - 1e-6 or len(waiting) > MAX_WAITING)

    def pop(self) -> Result:
        stamp, _, seen = self._waiting.popleft()
        staying = [person for person, sighting, _ in seen if not sighting.changed]
        events = [
            event for person in self._shown if person not in staying for event in person.activity.lose(stamp.time)
        ]
        self._shown = [person for person, _, _ in seen]
        faces = tuple([self._face(stamp, *each) for each in seen])
        events += [event for face in faces for event in face.events]
        return Result(
            stamp.frame,
            stamp.time,
            faces,
            () if stamp.source else tuple(events),
            stamp.source,
            stamp.arrived,
            stamp.dropped,
        )

    def flush(self) -> list[Result]:
        return [self.pop() for _ in range(len(self._waiting))]

    def _face(self, stamp: Result, person: _Person, sighting: Sighting, codes: Floats) -> Face:
        values, count = person.smoother.pop().tolist(), len(self._names)
        pairs = [(values[at] - half, values[at] + half) for at, half in zip(self._sided, values[count:], strict=False)]
        aus = dict(zip(self._names, map(_intensity, values), strict=False))
        sides = dict(zip(self._side_names, [_intensity(score) for pair in pairs for score in pair], strict=True))
        activity = person.activity
        events: list[Event] = activity.follow(stamp.time, aus)
        if "AU45_left" in sides:
            activity.follow_eyes(stamp.time, sides["AU45_left"], sides["AU45_right"])
        quality, doubt = judge(values[-len(DOUBTS) :])
        face_id, _, landmarks, box, (_, pose, _) = sighting
        own = () if stamp.source else tuple(events)  # an image on its own has no onset
        return Face(
            face_id, aus, sides, activity.active, quality, doubt, pose, box, landmarks, codes, own, activity.blinks
        )

    def _forget(self, now: float, fresh: bool) -> None:
        if fresh or not self._one_face:
            for face_id, person in list(self._people.items()):
                if fresh or now - person.seen > 2 * REMEMBER_S:
                    del self._people[face_id]
                    self._calibration.forget(face_id)


def _intensity(score: float) -> float:
    """Rounded as in the table, so that a row's `_c` follows from its `_r` exactly."""
    return 0.0 if score <= 0 else MAX_INTENSITY if score >= MAX_INTENSITY else round(score * 1000) / 1000
