"""One person's buffered video, and the model's fit to it. "The refit" in docs/method.md has the rule."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rtau.adaptation.scoring import ScoredFace
from rtau.adaptation.visible import needs_any, visible_scores
from rtau.adaptation.warm_start import WarmStart
from rtau.learn.resting import resting_labels, total_intensity
from rtau.learn.segments import consecutive_segments
from rtau.model.frozen import Model
from rtau.parts import Parts
from rtau.results import Floats
from rtau.tracking.clock import RESTART_S

MIN_STEP_S = 0.06  # frames that are closer say nothing new, and are thinned to about 15 a second
CHUNK_FRAMES = 30  # the buffer is kept, and thinned, in unbroken chunks of up to this many
MAX_FRAMES = 450
CALM_CHUNKS_SHARE = 0.25  # the calmest are never dropped, so that a long expression does not push rest out


class ClearFrame(NamedTuple):
    """What a refit needs of one frame."""

    features: Floats
    hidden: Parts
    total: float  # the intensity of its expression


Chunks = Sequence[Sequence[ClearFrame]]


class RefitBuffer:
    """One person's clear frames, in bounded memory.

    Attributes:
        clear_s: the seconds of video that it has been given.
    """

    def __init__(self) -> None:
        self.clear_s = 0.0
        self._chunks: list[list[ClearFrame]] = []
        self._last_time = -math.inf
        self._random = np.random.default_rng(0)

    def is_due(self, time: float) -> bool:
        """Whether `add` would keep a frame at this time."""
        return abs(time - self._last_time) >= MIN_STEP_S

    def add(self, time: float, face: ScoredFace) -> None:
        if not self.is_due(time):
            return
        step_s = abs(time - self._last_time)
        self._last_time = time
        follows_on = step_s <= RESTART_S
        if follows_on:
            self.clear_s += step_s
        if not follows_on or len(self._chunks[-1]) == CHUNK_FRAMES:
            self._make_room()
            self._chunks.append([])
        model = face.predictor.model
        [total] = total_intensity(visible_scores(model, face.scores, face.hidden)[None], model.names)
        self._chunks[-1].append(ClearFrame(face.features, face.hidden, total))

    def chunks(self) -> Chunks:
        """A copy of what it holds, which another thread may read."""
        return [tuple(chunk) for chunk in self._chunks]

    def _make_room(self) -> None:
        """Drop chunks at random, until there is room for a whole one."""
        while sum(map(len, self._chunks)) + CHUNK_FRAMES > MAX_FRAMES:
            calmest_first = np.argsort([np.mean([frame.total for frame in chunk]) for chunk in self._chunks])
            droppable = calmest_first[int(CALM_CHUNKS_SHARE * len(calmest_first)) :]
            del self._chunks[self._random.choice(droppable)]


def refit(frozen: Model, chunks: Chunks) -> Model | None:
    """The frozen model fitted to one person's resting face, or None if their frames call for no change."""
    frames = [frame for chunk in chunks for frame in chunk]
    if not frames:
        return None
    features = np.array([frame.features for frame in frames])
    start = WarmStart(frozen, features, consecutive_segments([len(chunk) for chunk in chunks]))

    is_hidden = {parts: needs_any(frozen, start.names, parts) for parts in {frame.hidden for frame in frames}}
    is_unread = ~np.isin(start.names, frozen.names)  # the mouth actions, which the fit would make ordinary outputs
    is_left_out = np.array([is_hidden[frame.hidden] | is_unread for frame in frames])
    adaptation = start.fit(resting_labels(np.where(is_left_out, np.nan, start.scores), start.names))
    if not adaptation.changed:
        return None
    return replace(adaptation.model, card={**frozen.card, "refitted": {"from": frozen.hash}})
