"""Learning one output from a lesson, with KJRE's head.

A few frames cannot weigh three thousand inputs. So each input is first scaled by how far and how consistently it moves
between rest and peak, which leaves the head little but the part of the face that makes the gesture.
"""

from dataclasses import dataclass, replace

import numpy as np

from rtau.face.features import FEATURES
from rtau.learn.head import fit_heads
from rtau.learn.segments import consecutive_segments
from rtau.learn.settings import HeadSettings
from rtau.model.frozen import Model
from rtau.model.head_group import HeadGroup, View, view_of
from rtau.results import MAX_INTENSITY, Floats
from rtau.teaching.inputs import Group, Movement, new_groups, own_groups
from rtau.teaching.lesson import Lesson, thinned

SETTINGS = HeadSettings("censored", ridge=0.02, rank=100, smooth=0, nonneg=0, gain=False)
ONE_SIDED = 0.1  # the share of every repetition's squared change that lies on one side only
JOINED = 0.5  # it reads 0 once the idle side follows this far; no face's sides match well enough for 1
OTHER_WEIGHT = 12.0  # of all the other movements together; all rests have 1, as have all peaks
OTHER_FRAMES = 150  # evenly from the other movements, and then as many again of those that read highest
MAX_RELAPSE = 1.0  # a rise that falls back further than this on its way is not taken to be one
_AT_REST = 1e-6  # the label of rest; the censored loss would let a label of 0 sink

Labelled = tuple[Floats, float, float]  # rows of inputs, their label, and their weight in all


@dataclass(frozen=True, eq=False)
class Learner:
    """For one output of one model. An output that the model was trained on is personalised, in its own view."""

    name: str
    model: Model
    view: View
    groups: tuple[Group, ...]
    personalises: bool

    @classmethod
    def of(cls, name: str, model: Model) -> "Learner":
        for head_group in reversed(model.head_groups):
            if name in head_group.names and not is_taught(head_group):
                return cls(name, model, head_group.view, own_groups(head_group, name), True)
        return cls(name, model, *new_groups(model), False)

    def inputs(self, features: Floats) -> Floats:
        return view_of(features, self.view, self.model.backbone)

    def read(self, lesson: Lesson) -> Lesson:
        """With inputs in place of its features, as the other methods take it."""
        return replace(lesson, features=self.inputs(lesson.features))

    def fit(self, lesson: Lesson) -> HeadGroup:
        """The lesson's rest reads 0 and its peak 5, on average. Frames that are all alike give an output of 0."""
        inputs, movement = lesson.features, Movement.of(lesson, OTHER_FRAMES)
        scaled = [(group, group.scale(movement)) for group in self.groups]
        labelled: list[Labelled] = [(inputs[rows], _AT_REST, 1 / len(lesson.rest)) for rows in lesson.rest]
        labelled += [(inputs[rows], MAX_INTENSITY, 1 / len(lesson.peak)) for rows in lesson.peak]
        group, scale = scaled[0]
        if group.paired and _is_one_sided(group.of(movement.peaks - movement.origin) * scale):
            scaled = scaled[:1]  # the others are the same for either side
            joined = movement.origin + group.back(_on_both_sides(group.of(movement.change)), len(movement.origin))
            labelled.append((joined[None], 0, 1))

        others = thinned(lesson.other, OTHER_FRAMES)
        head_group = self._block([*labelled, (inputs[others], 0, OTHER_WEIGHT)], [], movement, scaled)
        scores = self.scores(head_group, inputs)
        rises = [inputs[rise.rows] for rise in lesson.rises if _is_steady(scores[rise.rows])]
        worst = lesson.other[np.argsort(-scores[lesson.other], kind="stable")[:OTHER_FRAMES]]
        return self._block([*labelled, (inputs[np.union1d(others, worst)], 0, OTHER_WEIGHT)], rises, movement, scaled)

    def size(self, lesson: Lesson) -> float:
        """How far the inputs that matter move from rest to peak, in spreads."""
        return self.groups[0].size(Movement.of(lesson, 0))

    def scores(self, head_group: HeadGroup, inputs: Floats) -> Floats:
        """(n,) 0-5, unsmoothed."""
        slopes, offsets = head_group.folded()
        return np.clip(inputs @ slopes[0].astype(inputs.dtype) + offsets[0], 0, MAX_INTENSITY)

    def _block(
        self, labelled: list[Labelled], rises: list[Floats], movement: Movement, scaled: list[tuple[Group, Floats]]
    ) -> HeadGroup:
        parts = [*labelled, *((rows, np.nan, 0) for rows in rises)]
        sizes = np.array([len(rows) for rows, _, _ in parts])
        labels = np.repeat([label for _, label, _ in parts], sizes)
        trust = np.repeat([weight for _, _, weight in parts] / np.maximum(sizes, 1), sizes)
        moved = np.concatenate([rows for rows, _, _ in parts]) - movement.origin
        z = np.hstack([group.of(moved) * scale for group, scale in scaled])
        # A ridge solution lies in the span of its frames, which is far smaller than the inputs.
        values, vectors = np.linalg.eigh(z @ z.T)
        kept = values > 1e-6 * max(values[-1], 1)
        roots, segments = np.sqrt(values[kept]), consecutive_segments(sizes.tolist())[len(labelled) :]
        head = fit_heads(vectors[:, kept] * roots, labels, SETTINGS, [segments], trust).weights[0]
        weights = np.split(z.T @ (vectors[:, kept] @ (head / roots)), np.cumsum([len(scale) for _, scale in scaled]))
        width = len(movement.origin)
        slopes = np.sum([group.back(weights[at] * scale, width) for at, (group, scale) in enumerate(scaled)], axis=0)
        slopes *= MAX_INTENSITY / reach if (reach := slopes @ movement.change) > 1e-3 else 0
        arrays = movement.origin, np.ones(width), slopes[None], np.zeros(1), np.zeros(1)
        return HeadGroup(
            (self.name,), self.view, *arrays, settings={"taught": True}, feature_set=self.model.feature_set
        )


def is_taught(head_group: HeadGroup) -> bool:
    return bool(head_group.settings.get("taught"))


def _is_steady(scores: Floats) -> bool:
    """In talk, the mouth opens and shuts many times between a rest and the next peak."""
    return bool(np.max(np.maximum.accumulate(scores) - scores) <= MAX_RELAPSE)


def _is_one_sided(changes: Floats) -> bool:
    """`changes` is (repetitions, 2 FEATURES): means, then differences.

    A difference counts only as far as the mean moves too. Where it does not, the sides move in opposite directions,
    as in a sideways glance.
    """
    lopsided = np.abs(changes).reshape(len(changes), 2, FEATURES).min(axis=1)
    return bool(np.all(np.square(lopsided).sum(axis=1) > ONE_SIDED * np.square(changes).sum(axis=1)))


def _on_both_sides(change: Floats) -> Floats:
    """The change if the idle side joined in: a wink's blink, which nobody has to show."""
    mean, difference = change.reshape(2, FEATURES)
    return np.concatenate([mean + JOINED * np.sign(mean) * np.abs(difference), (1 - JOINED) * difference])
