"""The stage that adapts the model to each person, off the frame loop."""

import threading
from concurrent.futures import Future, ThreadPoolExecutor

from threadpoolctl import ThreadpoolController

from rtau.adaptation.refit_buffer import Adaptation, Seen, refittable
from rtau.estimator.people import People, Person
from rtau.estimator.stage import Reading, Stage
from rtau.model.frozen import Model
from rtau.model.predictor import Predictor
from rtau.tracking.observer import ObservedFrame

FIRST_S, EVERY_S = 2.5, 10.0  # of clear video: before a person's first refit, and at most between two
_ONE_AT_A_TIME = threading.Lock()  # the limit on BLAS threads is the whole process's


class Refit(Stage):
    """Buffers each person's clear frames, and gives them the predictor of each refit that the guard accepts."""

    def __init__(self, model: Model, people: People) -> None:
        refittable(model)
        self.waits = False  # the frame loop waits for each refit, so that the same video always gives the same results
        self.previewing = False  # refit only when the video has ended
        self.predictors: dict[int, Predictor] = {}  # by face id: the lowest id's or, after a preview, everyone's
        self._frozen, self._people, self._settled = model, people, False
        self._previewed: dict[int, Person] = {}
        self._first: Person | None = None  # face 0
        self._job: tuple[Person, Future[Predictor | None]] | None = None
        self._unannounced: set[int] = set()
        self._worker, self._blas = ThreadPoolExecutor(1, "rtau-refit"), ThreadpoolController()

    @property
    def model(self) -> Model | None:
        """As it was last refitted to the person with the lowest id."""
        predictors = self.predictors.copy()
        return predictors[min(predictors)].model if predictors else None

    def settle_on(self, predictors: dict[int, Predictor]) -> None:
        """Read each face id by what a preview has made of it, and refit no more."""
        self.predictors, self._settled = predictors, True

    def begin(self, frame: ObservedFrame) -> None:
        if (first := self._people.known.get(0)) and first is not self._first:
            if self._first:  # ids begin again with another video, and face 0 keeps its refit as it keeps its profile
                self._collect()
                first.adaptation, first.predictor = self._first.adaptation, self._first.predictor
            self._first = first
        if self._settled:
            for person in self._people.known.values():
                if person.predictor is None and person.id in self.predictors:
                    self._give(person, self.predictors[person.id])
        elif self._job and (self.waits or self._job[1].done()):
            self._collect()

    def measure(self, reading: Reading) -> None:
        person = reading.person
        if person.id in self._unannounced:
            self._unannounced.remove(person.id)
            reading.changes.append("refit")
        if self._settled or reading.doubt or reading.frame.stamp.source:  # separate images are no video of a person
            return
        adaptation = person.adaptation = person.adaptation or Adaptation(self._frozen)
        adaptation.see(reading.frame.now, reading.observation)
        if self.previewing:
            self._previewed[person.id] = person
        if not self._job and adaptation.seconds - adaptation.taken >= min(max(adaptation.taken, FIRST_S), EVERY_S):
            self._job = person, self._worker.submit(self._learn, adaptation, adaptation.take(), not self.previewing)

    def finish(self) -> None:
        """Learn from the frames that are left, and wait for the answers."""
        self._collect()
        for person in list((self._previewed if self.previewing else self._people.known).values()):
            if person.adaptation and ((batch := person.adaptation.take()) or self.previewing):
                self._give(person, self._learn(person.adaptation, batch, True))

    def close(self) -> None:
        self._worker.shutdown()

    def _learn(self, adaptation: Adaptation, batch: list[Seen], refit: bool) -> Predictor | None:
        with _ONE_AT_A_TIME, self._blas.limit(limits=1, user_api="blas"):
            adaptation.absorb(batch)
            model = adaptation.refit() if refit else None
        return Predictor(model) if model else None

    def _collect(self) -> None:
        if self._job:
            (person, future), self._job = self._job, None
            self._give(person, future.result())

    def _give(self, person: Person, predictor: Predictor | None) -> None:
        if predictor:
            person.predictor = predictor
            self._unannounced.add(person.id)
            if self.previewing or self._settled:
                self.predictors[person.id] = predictor
            elif person.id <= min(self.predictors, default=person.id):
                self.predictors = {person.id: predictor}
