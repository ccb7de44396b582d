"""The groups of inputs that a gesture is learnt from, and how much say each input gets in one lesson."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rtau.face.anatomy import HEAD
from rtau.face.features import FEATURES, SHAPE_FEATURES, ZONES
from rtau.model.frozen import Model
from rtau.model.head_group import HeadGroup, View
from rtau.results import Floats
from rtau.teaching.lesson import Lesson, thinned

# The typical standard deviation over many faces: of a feature of shape, of pose and of appearance, and of a score.
SHAPE_SPREAD, POSE_SPREAD, APPEARANCE_SPREAD, SCORE_SPREAD = 0.03, 0.13, 0.43, 1.0
WOBBLE = 0.5  # the variance between repetitions, in squared spreads, that halves an input's scale
CHATTER = 1.0  # what the variance among the other movements counts for, beside that
NEW_SHARE = 0.6  # of each of the three groups, for a new gesture
OWN_SHARE, TRAINED_SCALE = 0.3, 1 / 3  # in personalising: of the person's inputs, and of the trained output's score


class Movement(NamedTuple):
    """A lesson's inputs, a row for each key."""

    rests: Floats
    peaks: Floats
    others: Floats  # some frames of the other movements

    @classmethod
    def of(cls, lesson: Lesson, others: int) -> "Movement":
        inputs = lesson.features
        rests, peaks = ([inputs[rows].mean(0, np.float64) for rows in keys] for keys in (lesson.rest, lesson.peak))
        return cls(np.array(rests), np.array(peaks), inputs[thinned(lesson.other, others)])

    @property
    def origin(self) -> Floats:
        return self.rests.mean(axis=0)

    @property
    def change(self) -> Floats:
        return self.peaks.mean(axis=0) - self.origin


@dataclass(frozen=True, eq=False)
class Group:
    """Some of a block's inputs or, with `mix`, sums of them."""

    columns: slice
    spread: Floats  # how much each varies over many faces
    share: float  # the length of the lesson's mean change under `scale`; 0 for a scale of 1 / spread
    mix: Floats | None = None  # (sums, columns)
    balance: Floats | float = 1.0
    paired: bool = False  # means, then differences: each pair has one scale
    learnt: bool = False  # it may be blind to a new gesture, and has its full share only if it clearly moves

    def of(self, inputs: Floats) -> Floats:
        return inputs[..., self.columns] if self.mix is None else inputs[..., self.columns] @ self.mix.T

    def back(self, weights: Floats, width: int) -> Floats:
        """The weights on all the inputs that these weights on the group amount to."""
        spread_out = np.zeros(width)
        spread_out[self.columns] = weights if self.mix is None else weights @ self.mix
        return spread_out

    def scale(self, movement: Movement) -> Floats:
        if not self.share:
            return 1 / self.spread
        sight = (size := self.size(movement)) / np.hypot(size, 1) if self.learnt else 1
        return self.share * sight * self._unit_scale(movement)

    def size(self, movement: Movement) -> float:
        """How far the inputs that matter move from rest to peak, in spreads."""
        change = self.of(movement.change)
        return float(np.square(change * self._unit_scale(movement)) @ (np.abs(change) / self.spread))

    def _unit_scale(self, movement: Movement) -> Floats:
        """Each input's squared change, damped by its variance. Under this scale the mean change has length 1."""
        change, parts = self.of(movement.change), 1 + self.paired
        variance = self.of(movement.rests).var(axis=0) + self.of(movement.peaks).var(axis=0)
        if len(movement.others):
            variance += CHATTER * self.of(movement.others).var(axis=0)
        effect, wobble = (
            each.reshape(parts, -1).sum(axis=0) for each in (np.abs(change) / self.spread, variance / self.spread**2)
        )
        scale = np.tile(effect**2 / (1 + wobble / WOBBLE), parts) * self.balance / self.spread
        return scale / max(float(np.linalg.norm(change * scale)), 1e-12)


def new_groups(model: Model) -> tuple[View, tuple[Group, ...]]:
    """The two sides' features and, if the model reads a layer, that layer's units and the model's own scores."""
    counts, texture = [SHAPE_FEATURES, FEATURES - SHAPE_FEATURES], model.base_model.backbone.spread[SHAPE_FEATURES:]  # type: ignore[union-attr, index]
    shape = np.where(ZONES[:SHAPE_FEATURES] == HEAD, POSE_SPREAD, SHAPE_SPREAD)
    spread = np.tile(np.concatenate([shape, APPEARANCE_SPREAD * texture / np.median(texture)]), 2)
    balance = np.tile(np.repeat(np.power(counts, -0.5), counts), 2)  # an equal say for shape and appearance
    sides, units = slice(2 * FEATURES), slice(2 * FEATURES, None)
    trained = [
        head_group
        for head_group in model.head_groups
        if head_group.view == "layer" and not head_group.settings.get("taught")
    ]
    if not trained:
        return "both", (Group(sides, spread, 1, balance=balance, paired=True),)
    slopes, usual = np.vstack([head_group.folded()[0] for head_group in trained]), trained[0].scale
    return "all", (
        Group(sides, spread, NEW_SHARE, balance=balance, paired=True),
        Group(units, np.maximum(usual, 0.3 * np.median(usual)), NEW_SHARE, learnt=True),  # some units hardly fire
        Group(units, np.full(len(slopes), SCORE_SPREAD), NEW_SHARE, slopes, learnt=True),
    )


def own_groups(head_group: HeadGroup, name: str) -> tuple[Group, ...]:
    """For personalising an output of `head_group`: the block's inputs, and that output's trained score."""
    slopes = head_group.folded()[0][[head_group.names.index(name)]]
    own = Group(slice(None), head_group.scale / np.sqrt(len(head_group.scale)), OWN_SHARE)
    return own, Group(slice(None), np.array([1 / TRAINED_SCALE]), 0, slopes)
