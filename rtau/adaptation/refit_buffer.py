"""One person's buffered video, and the model that is refitted to it."""

import logging
import math
from collections import deque
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rtau.adaptation.anchors import from_head_group
from rtau.errors import ModelError, SettingError
from rtau.face.feature_sets import sides_of
from rtau.face.geometry import YAW_COLUMN
from rtau.learn.evidence import Video, total_intensity
from rtau.learn.refit import refit
from rtau.learn.settings import BasisSettings
from rtau.model.frozen import Model
from rtau.model.head_group import HeadGroup, View, view_of
from rtau.results import Floats
from rtau.tracking.clock import RESTART_S
from rtau.tracking.observer import Observation

log = logging.getLogger(__name__)

MIN_FRAMES = 15  # fewer say too little of a person
BUFFER_FRAMES = 1200
STRETCH_FRAMES = 60  # the buffer is kept, and thinned, in stretches of at most this many
CALM_SHARE = 0.25  # of the stretches are never dropped, so that a long expression does not push rest out
MAX_WAITING = 600  # frames; the oldest go if the worker falls this far behind
MIN_STEP_S = 0.025  # a faster camera's frames are thinned
_TURN, _LIGHT = 0.1, 0.2  # changes that matter: in radians, and in the logarithm of the contrast


class Seen(NamedTuple):
    time: float
    features: Floats
    contrast: float


class _Stretch(NamedTuple):
    inputs: dict[View, Floats]  # of the blocks
    circumstances: Floats
    total: Floats  # intensity, by the frozen model


def refittable(model: Model) -> dict[int, BasisSettings]:
    """How each block that has an anchor was fitted, by its index."""
    try:
        head_groups = {
            at: head_group for at, head_group in enumerate(model.head_groups) if head_group.anchor is not None
        }
        found = {at: BasisSettings(**head_group.settings["basis"]) for at, head_group in head_groups.items()}
    except (KeyError, TypeError, SettingError) as error:
        raise ModelError(f"the model's settings for a refit are damaged ({error}); train it again") from error
    if not found:
        raise SettingError("this model has no basis to refit; only models trained with kjre have one")
    return found


class Adaptation:
    """The frame loop calls `see` and `take`. One worker at a time calls `absorb` and `refit`."""

    def __init__(self, frozen: Model) -> None:
        self.seconds = 0.0  # of clear video so far ...
        self.taken = 0.0  # ... and when `take` was last called
        self._frozen, self._blocks = frozen, refittable(frozen)
        self._waiting: deque[Seen] = deque(maxlen=MAX_WAITING)
        self._last = -math.inf
        self._stretches: list[_Stretch] = []
        self._random, self._accepted = np.random.default_rng(0), 0

    def see(self, now: float, observation: Observation) -> None:
        if (step := abs(now - self._last)) >= MIN_STEP_S:
            self._waiting.append(
                Seen(now, observation.features[self._frozen.feature_set], observation.conditions.contrast)
            )
            self.seconds, self._last = self.seconds + (step if step <= 1 else 0), now

    def take(self) -> list[Seen]:
        """The frames that were seen since the last call."""
        batch, self.taken = list(self._waiting), self.seconds
        self._waiting.clear()
        return batch

    def absorb(self, batch: list[Seen]) -> None:
        breaks = 1 + np.flatnonzero(np.abs(np.diff([seen.time for seen in batch])) > RESTART_S)
        for run in np.split(np.arange(len(batch)), breaks) if batch else ():
            for rows in np.array_split(run, math.ceil(len(run) / STRETCH_FRAMES)):
                self._stretches.append(self._stretch([batch[row] for row in rows]))
        while self._frames() > BUFFER_FRAMES:
            by_intensity = np.argsort([stretch.total.mean() for stretch in self._stretches])
            del self._stretches[self._random.choice(by_intensity[int(CALM_SHARE * len(by_intensity)) :])]

    def refit(self) -> Model | None:
        """The frozen model adapted to the buffer, or None if that is too short or the guard accepts nothing."""
        if self._frames() < MIN_FRAMES:
            return None
        adapted = {at: head_group for at in self._blocks if (head_group := self._refit(at))}
        if not adapted:
            return None
        self._accepted, frozen = self._accepted + 1, self._frozen
        card = {**frozen.card, "refitted": {"from": frozen.hash, "accepted": self._accepted}}
        return replace(
            frozen, head_groups=tuple(adapted.get(at, each) for at, each in enumerate(frozen.head_groups)), card=card
        )

    def _frames(self) -> int:
        return sum(len(stretch.total) for stretch in self._stretches)

    def _stretch(self, frames: list[Seen]) -> _Stretch:
        features, head_groups = (
            np.array([seen.features for seen in frames]),
            [self._frozen.head_groups[at] for at in self._blocks],
        )
        inputs = {
            view: view_of(features, view, self._frozen.backbone)
            for view in {head_group.view for head_group in head_groups}
        }
        total: Floats = np.zeros(len(frames))
        for head_group in head_groups:
            slopes, offsets = head_group.folded()
            total += total_intensity(inputs[head_group.view] @ slopes.T + offsets, head_group.names)
        pitch, yaw = sides_of(features)[:, 0, [YAW_COLUMN - 2, YAW_COLUMN]].T / _TURN
        light = np.log1p([seen.contrast for seen in frames]) / _LIGHT
        return _Stretch(inputs, np.column_stack([pitch, yaw, yaw**2 / 4, light]), total)

    def _refit(self, index: int) -> HeadGroup | None:
        head_group, stretches = self._frozen.head_groups[index], self._stretches
        z = (
            np.concatenate([stretch.inputs[head_group.view] for stretch in stretches]) - head_group.mean
        ) / head_group.scale
        ends = np.cumsum([len(stretch.total) for stretch in stretches])
        circumstances = np.concatenate([stretch.circumstances for stretch in stretches])
        total = np.concatenate([stretch.total for stretch in stretches])
        video = Video(z, circumstances, np.split(np.arange(len(z)), ends[:-1]))
        try:
            learnt, verdict = refit(*from_head_group(head_group), head_group.names, video, total, self._blocks[index])
        except (np.linalg.LinAlgError, SettingError) as error:
            log.info("the refit failed, and is dropped: %s", error)
            return None
        log.info("refit on %d frames: %s", len(z), verdict)
        return replace(head_group, **vars(learnt)) if verdict.accepted else None
