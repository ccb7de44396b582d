"""Adapting the model to unlabelled video, off the frame loop."""

import logging
import threading
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field, replace

import numpy as np
from threadpoolctl import ThreadpoolController

from rtau.errors import ModelError, SettingError
from rtau.estimator.anchors import thaw
from rtau.estimator.smoother import smooth_clip
from rtau.estimator.stage import Reading, Stage
from rtau.face.clock import RESTART_S
from rtau.learn.refit import MIN_SEGMENTS, refit
from rtau.learn.segments import find_segments
from rtau.learn.settings import BasisSettings, HeadSettings
from rtau.model.blocks import Block, view_of
from rtau.model.frozen import Model
from rtau.model.predictor import Predictor
from rtau.results import Floats

log = logging.getLogger(__name__)

BATCH_FRAMES = 300  # clear faces between one refit and the next
BUFFER_FRAMES = 1200  # in each block's segments; the oldest segments make room
_SMOOTH_S = 0.1  # of the scores in which segments are sought
_ONE_AT_A_TIME = threading.Lock()  # the limit on BLAS threads is the whole process's

Seen = tuple[int, float, Floats]  # face id, time, features


@dataclass(eq=False)
class _Buffer:
    index: int  # of its block
    basis: BasisSettings
    head: HeadSettings
    segments: deque[Floats] = field(default_factory=deque)  # z, rising


class Refit(Stage):
    """`predictor` is None until the guard accepts a refit. Each one replaces it in a single assignment.

    With `wait`, the frame loop waits for each refit, so that the same video always gives the same table.
    """

    def __init__(self, model: Model, wait: bool) -> None:
        self.predictor: Predictor | None = None
        self.accepted = self.rejected = 0
        self._frozen, self._wait = model, wait
        self._buffers = [_buffer(index, block) for index, block in enumerate(model.blocks) if block.anchor is not None]
        if not self._buffers:
            raise SettingError("this model has no basis to refit; only models trained with kjre have one")
        self._batch: list[Seen] = []
        self._job: Future[None] | None = None
        self._worker = ThreadPoolExecutor(1, "rtau-refit")
        self._blas = ThreadpoolController()
        smooth_clip(np.zeros(1), np.zeros((1, 1)), np.ones(1))  # loading a kernel would stall the frame loop later

    @property
    def model(self) -> Model | None:
        return self.predictor.model if self.predictor else None

    def measure(self, reading: Reading) -> None:
        if not reading.doubt:
            self.offer(reading.person.id, reading.frame.now, reading.observation.features[self._frozen.recipe])
        if reading.person.predictor is not self.predictor:
            reading.person.predictor = self.predictor
            reading.changes.append("refit")

    def offer(self, face_id: int, now: float, features: Floats) -> None:
        self._batch.append((face_id, now, features))
        if len(self._batch) >= BATCH_FRAMES:
            batch, self._batch = self._batch, []
            if self._job is None or self._job.done():  # else the worker is behind, and this batch is dropped
                self._settle()
                self._job = self._worker.submit(self._learn, batch)
            if self._wait:
                self._settle()

    def finish(self) -> None:
        """Learn from the frames that are left, and wait for the answer."""
        self._settle()
        if batch := self._batch:
            self._batch = []
            self._learn(batch)

    def close(self) -> None:
        self._worker.shutdown()

    def _settle(self) -> None:
        if job := self._job:
            self._job = None
            job.result()

    def _learn(self, batch: list[Seen]) -> None:
        blocks = list((self.predictor.model if self.predictor else self._frozen).blocks)
        accepted = self.accepted
        with _ONE_AT_A_TIME, self._blas.limit(limits=1, user_api="blas"):
            runs = _unbroken_runs(batch)
            for buffer in self._buffers:
                if self._gather(buffer, runs) and (block := self._refit(buffer)):
                    blocks[buffer.index] = block
            if self.accepted > accepted:
                card = {**self._frozen.card, "refitted": {"from": self._frozen.hash, "accepted": self.accepted}}
                self.predictor = Predictor(replace(self._frozen, blocks=tuple(blocks), card=card))

    def _gather(self, buffer: _Buffer, runs: list[tuple[Floats, Floats]]) -> bool:
        """Add the segments along which the frozen block's total intensity rises. True if it is time to refit."""
        block, found = self._frozen.blocks[buffer.index], 0
        slopes, offsets = block.folded()
        for times, features in runs:
            inputs = view_of(features, block.view, self._frozen.layer)
            total = np.maximum(inputs @ slopes.T + offsets, 0).sum(axis=1, keepdims=True)
            for rows in find_segments(smooth_clip(times, total, np.array([_SMOOTH_S]))[:, 0]):
                buffer.segments.append((inputs[rows] - block.mean) / block.scale)
                found += 1
        while sum(map(len, buffer.segments)) > BUFFER_FRAMES:
            buffer.segments.popleft()
        return found > 0 and len(buffer.segments) >= MIN_SEGMENTS

    def _refit(self, buffer: _Buffer) -> Block | None:
        block, segments = self._frozen.blocks[buffer.index], list(buffer.segments)
        try:
            learnt, verdict = refit(
                *thaw(block), np.concatenate(segments), [*map(len, segments)], buffer.basis, buffer.head
            )
        except (np.linalg.LinAlgError, SettingError) as error:
            log.info("the refit failed, and is dropped: %s", error)
        else:
            log.info("refit on %d segments: %s", len(segments), verdict)
            if verdict.accepted:
                self.accepted += 1
                return replace(block, **vars(learnt))
        self.rejected += 1
        return None


def _buffer(index: int, block: Block) -> _Buffer:
    try:
        return _Buffer(index, BasisSettings(**block.settings["basis"]), HeadSettings(**block.settings["head"]))
    except (KeyError, TypeError, SettingError) as error:
        raise ModelError(f"the model's settings for a refit are damaged ({error}); train it again") from error


def _unbroken_runs(batch: list[Seen]) -> list[tuple[Floats, Floats]]:
    """(times, features) of each stretch in which one face was seen clearly."""
    runs: list[tuple[Floats, Floats]] = []
    for face_id in sorted({seen[0] for seen in batch}):
        times = np.array([seen[1] for seen in batch if seen[0] == face_id])
        features = np.array([seen[2] for seen in batch if seen[0] == face_id])
        breaks = np.flatnonzero(np.diff(times) > RESTART_S) + 1
        runs += zip(np.split(times, breaks), np.split(features, breaks), strict=True)
    return runs
