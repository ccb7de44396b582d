"""Refitting the model to each person while the frames arrive, off the frame loop."""

import math
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field

from rtau.adaptation.refit import Refit
from rtau.adaptation.refit_buffer import Chunks, RefitBuffer, refit
from rtau.adaptation.scoring import ScoredFace
from rtau.adaptation.visible import shows_enough
from rtau.adaptation.warm_start import adaptable_heads
from rtau.model.frozen import Model
from rtau.model.predictor import Predictor
from rtau.tracking.observer import ObservedFrame

# A fit is due when a person's clear video has doubled since the last one, within these bounds.
FIRST_FIT_S = 2.5
MAX_FIT_INTERVAL_S = 10.0
FIT_DELAY_S = 1.0  # of video: how long a fit that is waited for may run beside the frames


@dataclass(eq=False)
class _Subject:
    """One person who is being refitted."""

    buffer: RefitBuffer = field(default_factory=RefitBuffer)
    fitted_s: float = 0.0  # the buffer's `clear_s` when the last fit began

    @property
    def is_fit_due(self) -> bool:
        interval_s = min(max(self.fitted_s, FIRST_FIT_S), MAX_FIT_INTERVAL_S)
        return self.buffer.clear_s - self.fitted_s >= interval_s

    def chunks_to_fit(self) -> Chunks:
        self.fitted_s = self.buffer.clear_s
        return self.buffer.chunks()


@dataclass(frozen=True)
class _RunningFit:
    face_id: int
    subject: _Subject
    predictor: Future[Predictor | None]
    due: float  # seconds, on the frames' clock


class LiveRefit(Refit):
    """Buffers each person's clear frames, and refits the model to one person at a time on a thread of its own.

    The limit on BLAS threads belongs to the whole process, and so to the program that uses rtau. It is left alone.

    Args:
        frozen: the model as it was trained.
        wait: let each fit take effect `FIT_DELAY_S` after it began, and make that frame wait for it if need be. The
            same recording then always gives the same results.

    Raises:
        SettingError: the model has no basis to refit.
    """

    def __init__(self, frozen: Model, wait: bool = False) -> None:
        super().__init__()
        adaptable_heads(frozen)  # refuses such a model now, and not at the first face
        self._frozen = frozen
        self._wait = wait
        self._subjects: dict[int, _Subject] = {}  # by face id
        self._model_face_id = math.inf  # whose `model` is
        self._running: _RunningFit | None = None
        self._worker = ThreadPoolExecutor(1, "rtau-refit")

    def begin_frame(self, frame: ObservedFrame) -> None:
        if frame.starts_afresh:  # ids begin again, and face 0 keeps its refit as it keeps its profile
            for face_id in self._subjects.keys() - {0}:
                self._forget(face_id)
        for face_id in frame.selection.forgotten:
            self._forget(face_id)
        if self._running is None:
            return
        is_due = frame.clock_time >= self._running.due if self._wait else self._running.predictor.done()
        if is_due:
            self._collect()

    def add(self, frame: ObservedFrame, face: ScoredFace) -> bool:
        if shows_enough(face.doubted) and not frame.is_separate_image:  # those are no video of a person
            self._learn_from(frame.clock_time, face)
        return super().add(frame, face)

    def finish(self) -> None:
        """Learn from the frames that are left, and wait for the answers."""
        self._collect()
        for face_id, subject in self._subjects.items():
            if subject.buffer.clear_s > subject.fitted_s:
                self._adopt(face_id, _fit(self._frozen, subject.chunks_to_fit()))

    def close(self) -> None:
        self._worker.shutdown()

    def _learn_from(self, time: float, face: ScoredFace) -> None:
        face_id = face.observation.id
        if face_id not in self._subjects:
            self._subjects[face_id] = _Subject()
        subject = self._subjects[face_id]
        subject.buffer.add(time, face)
        if self._running is None and subject.is_fit_due:
            predictor = self._worker.submit(_fit, self._frozen, subject.chunks_to_fit())
            self._running = _RunningFit(face_id, subject, predictor, due=time + FIT_DELAY_S)

    def _collect(self) -> None:
        """Wait for the running fit, if there is one, and use it unless its person has been forgotten since."""
        running = self._running
        if running is None:
            return
        self._running = None
        predictor = running.predictor.result()
        if self._subjects.get(running.face_id) is running.subject:
            self._adopt(running.face_id, predictor)

    def _adopt(self, face_id: int, predictor: Predictor | None) -> None:
        if predictor is None:
            return
        self._predictors[face_id] = predictor
        self._changed_ids.add(face_id)
        if face_id <= self._model_face_id:
            self._model_face_id = face_id
            self.model = predictor.model

    def _forget(self, face_id: int) -> None:
        self._subjects.pop(face_id, None)
        self._predictors.pop(face_id, None)
        self._changed_ids.discard(face_id)


def _fit(frozen: Model, chunks: Chunks) -> Predictor | None:
    refitted = refit(frozen, chunks)
    return Predictor(refitted) if refitted else None
