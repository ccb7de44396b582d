"""Learning one output from a lesson, with KJRE's head.

A few frames cannot weigh two thousand inputs. So each input is first scaled by how far and how consistently it moves
between rest and peak, which leaves the head little but the part of the face that makes the gesture.
"""

from dataclasses import dataclass

import numpy as np

from rtau.face.anatomy import HEAD
from rtau.face.features import FEATURES, SHAPE_FEATURES, ZONES
from rtau.learn.head import fit_heads
from rtau.learn.segments import consecutive_segments
from rtau.learn.settings import HeadSettings
from rtau.model.blocks import Block, View, view_of
from rtau.model.frozen import Model
from rtau.results import MAX_INTENSITY, Floats
from rtau.teaching.lesson import Lesson, thinned

SETTINGS = HeadSettings("censored", ridge=0.02, rank=100, smooth=0, nonneg=0, gain=False)
# The typical standard deviation of a feature over many faces: of shape, of pose, of appearance.
SHAPE_SPREAD, POSE_SPREAD, APPEARANCE_SPREAD = 0.03, 0.13, 0.43
WOBBLE = 0.5  # the variance between repetitions, in squared spreads, that halves an input's scale
ONE_SIDED = 0.1  # the share of every repetition's squared change that lies on one side only
JOINED = 0.5  # it reads 0 once the idle side follows this far; no face's sides match well enough for 1
OTHER_WEIGHT = 3.0  # of all the other movements together; all rests have 1, as have all peaks
OWN_SCALE, TRAINED_SCALE = 0.3, 1 / 3  # in personalising: of the person's inputs, and of the trained output's score
_AT_REST = 1e-6  # the label of rest; the censored loss would let a label of 0 sink


@dataclass(frozen=True, eq=False)
class Learner:
    """For one output of one model. An output that the model was trained on is personalised, in its own view."""

    name: str
    model: Model
    view: View
    spread: Floats  # (F,) how much each input varies over many faces
    balance: Floats  # (F,) gives shape and appearance an equal say, however many inputs each has
    trained: Floats | None  # (F,) the trained output's slopes

    @classmethod
    def of(cls, name: str, model: Model) -> "Learner":
        for block in reversed(model.blocks):
            if name in block.names and not is_taught(block):
                width, slopes = len(block.scale), block.folded()[0][block.names.index(name)]
                return cls(name, model, block.view, block.scale / np.sqrt(width), np.ones(width), slopes)
        counts, texture = [SHAPE_FEATURES, FEATURES - SHAPE_FEATURES], model.aided.layer.spread[SHAPE_FEATURES:]
        shape = np.where(ZONES[:SHAPE_FEATURES] == HEAD, POSE_SPREAD, SHAPE_SPREAD)
        spread = np.concatenate([shape, APPEARANCE_SPREAD * texture / np.median(texture)])
        balance = np.repeat(np.power(counts, -0.5), counts)
        return cls(name, model, "both", np.tile(spread, 2), np.tile(balance, 2), None)

    def inputs(self, features: Floats) -> Floats:
        return view_of(features, self.view, self.model.layer).astype(np.float64)

    def fit(self, lesson: Lesson) -> Block:
        """The lesson's rest reads 0 and its peak 5, on average. Frames that are all alike give an output of 0."""
        origin, changes, scale = self._movement(lesson)
        change = changes.mean(axis=0)
        labelled = [(rows, _AT_REST, 1 / len(lesson.rest)) for rows in lesson.rest]
        labelled += [(rows, MAX_INTENSITY, 1 / len(lesson.peak)) for rows in lesson.peak]
        labelled.append((thinned(lesson.other, 300), 0, OTHER_WEIGHT))
        groups = [(self.inputs(lesson.features[rows]), label, weight) for rows, label, weight in labelled]
        if self.view == "both" and _is_one_sided(changes * scale):
            groups.append(((origin + _on_both_sides(change))[None], 0, 1))
        groups += [(self.inputs(lesson.features[rise.rows]), np.nan, 0) for rise in lesson.rises]
        slopes = self._slopes(groups, len(lesson.rises), origin, scale)
        slopes *= MAX_INTENSITY / reach if (reach := slopes @ change) > 1e-3 else 0
        ones, zero = np.ones(len(slopes)), np.zeros(1)
        return Block((self.name,), self.view, origin, ones, slopes[None], zero, zero, settings={"taught": True})

    def size(self, lesson: Lesson) -> float:
        """How far the inputs that matter move from rest to peak, in spreads."""
        _, changes, scale = self._movement(lesson)
        change = changes.mean(axis=0)
        return float(np.square(change * scale) @ (np.abs(change) / self.spread))

    def _movement(self, lesson: Lesson) -> tuple[Floats, Floats, Floats]:
        """The inputs at rest (F,), each peak's change from there (peaks, F), and each input's scale (F,).

        Under that scale the mean change has length 1. A feature's mean and difference share theirs.
        """
        rests, peaks = (
            np.array([self.inputs(lesson.features[rows]).mean(axis=0) for rows in keys])
            for keys in (lesson.rest, lesson.peak)
        )
        origin, variance = rests.mean(axis=0), rests.var(axis=0) + peaks.var(axis=0)
        change = peaks.mean(axis=0) - origin
        parts = 2 if self.view == "both" else 1
        effect, wobble = (
            each.reshape(parts, -1).sum(axis=0) for each in (np.abs(change) / self.spread, variance / self.spread**2)
        )
        scale = np.tile(effect**2 / (1 + wobble / WOBBLE), parts) * self.balance / self.spread
        return origin, peaks - origin, scale / max(float(np.linalg.norm(change * scale)), 1e-12)

    def _slopes(self, groups: list[tuple[Floats, float, float]], rises: int, origin: Floats, scale: Floats) -> Floats:
        """A group is rows of inputs, their label, and their weight in all. The last `rises` groups are segments."""
        sizes = np.array([len(rows) for rows, _, _ in groups])
        labels = np.repeat([label for _, label, _ in groups], sizes)
        trust = np.repeat([weight for _, _, weight in groups] / np.maximum(sizes, 1), sizes)
        moved = np.concatenate([rows for rows, _, _ in groups]) - origin
        z = moved * scale
        if self.trained is not None:
            z = np.column_stack([OWN_SCALE * z, TRAINED_SCALE * moved @ self.trained])
        # A ridge solution lies in the span of its frames, which is far smaller than the inputs.
        values, vectors = np.linalg.eigh(z @ z.T)
        kept = values > 1e-6 * max(values[-1], 1)
        axes = z.T @ vectors[:, kept] / np.sqrt(values[kept])
        segments = consecutive_segments(sizes.tolist())[len(groups) - rises :]
        weights = axes @ fit_heads(z @ axes, labels, SETTINGS, [segments], trust).weights[0]
        if self.trained is None:
            return weights * scale
        return OWN_SCALE * weights[:-1] * scale + TRAINED_SCALE * weights[-1] * self.trained

    def scores(self, block: Block, features: Floats) -> Floats:
        """(n,) 0-5, unsmoothed."""
        slopes, offsets = block.folded()
        return np.clip(self.inputs(features) @ slopes[0] + offsets[0], 0, MAX_INTENSITY)


def is_taught(block: Block) -> bool:
    return bool(block.settings.get("taught"))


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
