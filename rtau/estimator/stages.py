"""From observations to results: each person's values pass through the stages, with the smoother half way."""

from collections import deque
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from rtau.adaptation.calibration import Calibrate
from rtau.estimator.events import EventStage
from rtau.estimator.optional import optional_stages
from rtau.estimator.people import Baseline, People, Person
from rtau.estimator.quality import QualityStage
from rtau.estimator.scores import ScoreStage
from rtau.estimator.settings import Settings
from rtau.estimator.smoother import Smoother
from rtau.estimator.stage import Reading, Stage
from rtau.events.tracker import events_of
from rtau.model.profile import Profile
from rtau.notices import NoticeLog
from rtau.results import Change, Face, Result
from rtau.spans import Span
from rtau.tracking.observer import ObservedFrame

MAX_WAITING = 4096  # frames; only a clock that hardly moves gets this far

# The resting faces, by face id or from a baseline; or else the seconds in which to gather them, or AUTO.
Resting = Mapping[int, Profile] | Baseline | Span | str


class Stages:
    """A queue of one video's frames. One that is popped after later ones were pushed is smoothed with their help."""

    def __init__(self, settings: Settings, neutral: Resting, notices: NoticeLog) -> None:
        self.people = People(settings.max_faces, {} if isinstance(neutral, Span | str) else neutral, notices)
        self.calibration = Calibrate(self.people, neutral if isinstance(neutral, Span | str) else None, notices)
        self.refit = None
        if settings.refit:
            from rtau.adaptation.refitter import Refit  # it brings SciPy, which is slow to import

            self.refit = Refit(settings.model, self.people)
        self.events = EventStage(settings)
        stages = [
            ScoreStage(settings),
            QualityStage(),
            self.refit,
            self.calibration,
            *optional_stages(settings),
            self.events,
        ]
        self._stages = [stage for stage in stages if stage]

        shares: list[float] = []
        for stage in self._stages:
            stage.at = slice(len(shares), len(shares) + len(stage.smoothing))
            shares += stage.smoothing
        self._taus, self._lag = np.array(shares) * settings.smooth_ms / 1000, settings.lag_ms / 1000
        self._begin, self._measure, self._report, self._lose = map(self._steps, ("begin", "measure", "report", "lose"))
        self._waiting: deque[tuple[ObservedFrame, list[Reading]]] = deque()
        self._shown: list[Person] = []  # in the last result
        rehearsal = Smoother(self._taus)  # so that no face waits for its kernels
        for time in (0.0, 1.0) if self._lag else (0.0,):
            rehearsal.push(time, self._taus)
        rehearsal.pop()

    def push(self, frame: ObservedFrame) -> None:
        people, readings = self.people.match(frame), []
        for begin in self._begin:
            begin(frame)
        for person, observation in zip(people, frame.faces, strict=True):
            reading = Reading(person, observation, frame, len(self._taus))
            for measure in self._measure:
                measure(reading)
            person.smoother = person.smoother or Smoother(self._taus)
            person.smoother.push(frame.now, reading.values, restart=observation.changed)
            readings.append(reading)
        self._waiting.append((frame, readings))

    @property
    def due(self) -> bool:
        """Whether the oldest frame has the lag's worth of later frames behind it."""
        if not (waiting := self._waiting):
            return False
        return waiting[-1][0].now - waiting[0][0].now >= self._lag - 1e-6 or len(waiting) > MAX_WAITING

    def pop(self) -> Result:
        frame, readings = self._waiting.popleft()
        stamp, faces, changes = frame.stamp, [], []
        staying = [reading.person for reading in readings if not reading.observation.changed]
        for person in self._shown:
            if person not in staying:
                for lose in self._lose:
                    lose(person, stamp.time)
        self._shown = [reading.person for reading in readings]
        for reading in readings:
            reading.smoothed = reading.person.smoother.pop().tolist()  # type: ignore[union-attr]
            for report in self._report:
                report(reading)
            faces.append(face := Face(**vars(reading.face)))
            for kind in reading.changes:
                changes.append(Change(kind, stamp.frame, stamp.time, face.id))  # type: ignore[arg-type]
        episodes = self.events.take_episodes()
        return Result(
            stamp.frame,
            stamp.time,
            tuple(faces),
            events_of(episodes),
            stamp.source,
            stamp.arrived,
            stamp.dropped,
            tuple(changes),
            frame.selection.absent,
            episodes,
        )

    def feed(self, frame: ObservedFrame) -> list[Result]:
        """Take a frame, and give the results whose lag has now passed."""
        self.push(frame)
        results = []
        while self.due:
            results.append(self.pop())
        return results

    def flush(self) -> list[Result]:
        """The video has ended: finish a calibration and a refit with what there is, and give the results left."""
        for finish in (*self._steps("finish"), self.people.finish):
            finish()
        return [self.pop() for _ in range(len(self._waiting))]

    def close(self) -> None:
        for close in self._steps("close"):
            close()

    def _steps(self, name: str) -> list[Callable[..., Any]]:
        """That method of each stage that overrides it."""
        return [getattr(each, name) for each in self._stages if getattr(type(each), name) is not getattr(Stage, name)]
