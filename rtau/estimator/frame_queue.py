"""The path of a frame, from its observations to its result.

push:  score ─► refit ─► calibrate ─► measure the optional channels ─► into the person's smoother
pop:   out of the smoother ─► intensities and quality ─► report the optional channels ─► events
"""

from collections import deque
from dataclasses import replace

import numpy as np

from rtau.adaptation.calibration import Calibrator
from rtau.adaptation.scoring import score_face
from rtau.adaptation.visible import gesture_parts
from rtau.estimator.events import event_rules, eye_closure, find_events
from rtau.estimator.intensities import ScoreLayout
from rtau.estimator.optional import optional_stages
from rtau.estimator.people import People, Person
from rtau.estimator.preparation import Preparation
from rtau.estimator.settings import Settings
from rtau.estimator.smoother import load_smoother_kernels
from rtau.estimator.stage import Reading, Stage
from rtau.events.frame_rate import FrameRateCheck
from rtau.events.tracker import events_of
from rtau.face.feature_sets import CURRENT_FEATURES
from rtau.face.quality import DOUBTS, hidden_parts, judge_quality
from rtau.model.predictor import Predictor
from rtau.parts import NOTHING
from rtau.results import Box, Change, Episode, Face, Result
from rtau.tracking.observer import Observation, ObservedFrame

MAX_WAITING_FRAMES = 4096  # only a clock that hardly moves gets this far
_ROUNDING_S = 1e-6


class FrameQueue:
    """A queue of one video's frames. One that is popped after later ones were pushed is smoothed with their help.

    Attributes:
        event_rules: which events are sought. Any thread may replace them.
    """

    def __init__(self, prepared: Preparation) -> None:
        settings = prepared.settings
        self.refit = prepared.refit
        self.calibrator = Calibrator(prepared.neutral, prepared.notices)
        self.people = People(settings.face_count, prepared.notices)
        self._frame_rate = FrameRateCheck(prepared.notices)
        self._lag_s = settings.lag_ms / 1000
        self._waiting: deque[tuple[ObservedFrame, list[Reading]]] = deque()
        self._shown: list[Person] = []  # in the last result
        self._stages: list[tuple[Stage, slice]] = []  # each with its columns among the smoothed values
        self.read_with(settings)
        load_smoother_kernels(with_look_ahead=self._lag_s > 0)  # so that no face waits for them

    def read_with(self, settings: Settings) -> None:
        """Take the model, the channels and the triggers of `settings`, while no frame waits.

        Everyone keeps their id, their calibration and their events, and a stage that stays is not disturbed.
        """
        assert not self._waiting, "a frame that waits was measured for the old channels"
        self.event_rules = event_rules(settings)
        self._frozen_predictor = Predictor(settings.model)
        self._frozen_predictor.predict(np.zeros(CURRENT_FEATURES.shape, np.float32))  # loads its kernels
        self._layout = ScoreLayout(self._frozen_predictor, settings.names)
        self._gesture_parts = gesture_parts(settings.model)
        self.calibrator.rescore(self._frozen_predictor)

        # All that is smoothed of a person is one vector: the scores, the doubt measures, and each stage's values.
        shares: list[float] = []
        self._score_columns = _append(shares, self._layout.smoothing)
        self._doubt_columns = _append(shares, [1.0] * len(DOUBTS))
        stages = optional_stages(settings, running=[stage for stage, _ in self._stages])
        self._stages = [(stage, _append(shares, list(stage.smoothing))) for stage in stages]
        self._width = len(shares)
        self.people.smooth_with(np.array(shares) * settings.smooth_ms / 1000)

    def feed(self, frame: ObservedFrame) -> list[Result]:
        """Take a frame, and give the results whose lag has now passed."""
        self.push(frame)
        results = []
        while self.is_result_due:
            results.append(self.pop())
        return results

    def push(self, frame: ObservedFrame) -> None:
        """Measure the faces of the newest frame."""
        people = self.people.match(frame)
        self._frame_rate.update(frame.clock_time, counts=bool(people) and not frame.starts_afresh)
        self.refit.begin_frame(frame)
        self.calibrator.begin_frame(frame)
        readings = []
        for person, observation in zip(people, frame.faces, strict=True):
            readings.append(self._measure(person, observation, frame))
        self._waiting.append((frame, readings))

    @property
    def is_result_due(self) -> bool:
        """Whether the oldest frame has the lag's worth of later frames behind it."""
        if not self._waiting:
            return False
        oldest, _ = self._waiting[0]
        newest, _ = self._waiting[-1]
        return (
            newest.clock_time - oldest.clock_time >= self._lag_s - _ROUNDING_S
            or len(self._waiting) > MAX_WAITING_FRAMES
        )

    def pop(self) -> Result:
        """The result of the oldest frame."""
        frame, readings = self._waiting.popleft()
        empty = frame.empty_result
        episodes = self._end_events_of_lost_people(readings, empty.time)
        if frame.is_separate_image:
            episodes = []
        faces = []
        changes = []
        for reading in readings:
            face = self._report(reading)
            eyes = eye_closure(reading.scored, self._layout)
            face, own_episodes = find_events(
                reading.person.events, self.event_rules, empty.time, face, eyes, frame.is_separate_image
            )
            faces.append(face)
            episodes += own_episodes
            changes += reading.changes
        return Result(
            frame=empty.frame,
            time=empty.time,
            faces=tuple(faces),
            events=events_of(episodes),
            source=empty.source,
            arrived=empty.arrived,
            dropped=empty.dropped,
            changes=tuple(changes),
            absent=frame.selection.absent,
            episodes=tuple(episodes),
        )

    def flush(self) -> list[Result]:
        """The video has ended: finish a refit and a calibration with what there is, and give the results left."""
        self.refit.finish()
        self.calibrator.finish()
        return [self.pop() for _ in range(len(self._waiting))]

    def close(self) -> None:
        self.refit.close()

    def _measure(self, person: Person, observation: Observation, frame: ObservedFrame) -> Reading:
        predictor = self.refit.predictor_for(person.id) or self._frozen_predictor
        scored = score_face(observation, predictor, frame.size)

        number = frame.empty_result.frame
        time = frame.empty_result.time
        changes = []
        if self.refit.add(frame, scored):
            changes.append(Change("refit", number, time, person.id))
        if self.calibrator.add(frame.clock_time, scored):
            changes.append(Change("calibration", number, time, person.id))
        profile = self.calibrator.profile_of(person.id)
        reading = Reading(person, scored, profile, self.calibrator.gatherings_of(person.id), changes)

        values = np.empty(self._width)
        values[self._score_columns] = scored.scores
        self.calibrator.correct(scored, values)
        values[self._doubt_columns] = scored.doubt_measures
        for stage, columns in self._stages:
            values[columns] = stage.measure(reading)
        person.smoother.push(frame.clock_time, values, restart=observation.is_discontinuous or not frame.is_timed)
        return reading

    def _report(self, reading: Reading) -> Face:
        person = reading.person
        observation = reading.scored.observation
        smoothed = person.smoother.pop().tolist()
        reading.smoothed_scores = smoothed[self._score_columns]
        doubt_measures = smoothed[self._doubt_columns]
        quality, doubt = judge_quality(doubt_measures)
        face = Face(
            id=person.id,
            aus=self._layout.aus(reading.smoothed_scores),
            sides=self._layout.sides(reading.smoothed_scores),
            active=person.events.active,
            quality=quality,
            doubt=doubt,
            pose=observation.head.pose,
            box=observation.box,
            landmarks=observation.landmarks,
            codes=reading.scored.codes,
            blinks=person.events.blinks,
            waiting=person.events.waiting,
            hidden=hidden_parts(doubt_measures) if doubt else NOTHING,
            gesture_parts=self._gesture_parts,
            person=observation.person,
        )
        for stage, columns in self._stages:
            face = stage.report(reading, smoothed[columns], face)
        return _in_whole_picture(face, observation.picture) if observation.picture else face

    def _end_events_of_lost_people(self, readings: list[Reading], time: float) -> list[Episode]:
        """Lost are those in the last result who are not in this one, or who are in it after a cut."""
        staying = [reading.person for reading in readings if not reading.scored.observation.is_discontinuous]
        episodes = []
        for person in self._shown:
            if person not in staying:
                episodes += person.events.lose(time)
        self._shown = [reading.person for reading in readings]
        return episodes


def _in_whole_picture(face: Face, picture: Box) -> Face:
    """A face that was read in one part of the frame, with its pixels counted from the frame's corner."""
    corner = np.array([picture.x, picture.y, 0], np.float32)
    return replace(
        face,
        box=face.box._replace(x=face.box.x + picture.x, y=face.box.y + picture.y),
        landmarks=face.landmarks + corner,
        points=face.points._replace(pixels=face.points.pixels + corner[:2]) if face.points else None,
    )


def _append(shares: list[float], more: list[float]) -> slice:
    """Add `more` to `shares`, and say where they went."""
    start = len(shares)
    shares += more
    return slice(start, len(shares))
