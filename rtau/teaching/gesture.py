"""Learning one output from a lesson, with KJRE's head.

A few frames cannot weigh three thousand inputs. So each input is first scaled by how far and how consistently it moves
between rest and peak, which leaves the head little but the part of the face that makes the gesture.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from rtau.face.features import FEATURES
from rtau.learn.arrays import Indices
from rtau.learn.head import fit_heads
from rtau.learn.segments import consecutive_segments
from rtau.learn.settings import HeadSettings
from rtau.model.frozen import Model
from rtau.model.head_group import HeadGroup, View, view_of
from rtau.results import MAX_INTENSITY, Floats
from rtau.teaching.input_groups import InputGroup, Movement, groups_for_new_gesture, groups_for_personalising
from rtau.teaching.lesson import Lesson, thinned

HEAD_SETTINGS = HeadSettings("censored", ridge=0.02, rank=100, smooth=0, nonneg=0, gain=False)
MIN_ONE_SIDED_SHARE = 0.1  # of every repetition's squared change, that lies on one side only
IDLE_SIDE_SHARE = 0.5  # it reads 0 once the idle side follows this far; no face's sides match well enough for 1
COUNTER_WEIGHT = 12.0  # of all the counter-examples together; all rests have 1, as have all peaks
COUNTER_FRAMES = 150  # evenly from the counter-examples, and then as many again of those that read highest
MAX_FALL_IN_RISE = 1.0  # in intensity: a rise that falls back further than this on its way is not taken to be one
_REST_LABEL = 1e-6  # the censored loss would let a label of 0 sink
_MIN_RANGE = 1e-3  # in intensity: a fit whose peak reads no more than this above its rest has learnt nothing


class _Examples(NamedTuple):
    """Frames that share a label."""

    inputs: Floats  # (frames, inputs)
    label: float  # an intensity, or NaN for none
    weight: float  # of all the frames together


class _ScaledGroup(NamedTuple):
    group: InputGroup
    scale: Floats  # (members,)


@dataclass(frozen=True, eq=False)
class GestureLearner:
    """Fits one output for one model. An output that the model was trained on is personalised, in its own view."""

    name: str
    model: Model
    view: View
    groups: tuple[InputGroup, ...]  # the first is the face's own features
    personalises: bool

    @classmethod
    def of(cls, name: str, model: Model) -> "GestureLearner":
        trained = [head_group for head_group in model.head_groups if not is_taught(head_group)]
        for head_group in reversed(trained):
            if name in head_group.names:
                groups = groups_for_personalising(head_group, name)
                return cls(name, model, head_group.view, groups, personalises=True)
        view, groups = groups_for_new_gesture(model, trained)
        return cls(name, model, view, groups, personalises=False)

    def inputs(self, features: Floats) -> Floats:
        """(frames, inputs): the view that the output reads of these frames' features."""
        return view_of(features, self.view, self.model.backbone)

    def prepare(self, lesson: Lesson) -> Lesson:
        """The lesson with inputs in place of its features, as `fit` and `effect_size` take it."""
        return replace(lesson, features=self.inputs(lesson.features))

    def fit(self, lesson: Lesson) -> HeadGroup:
        """An output whose rest reads 0 and whose peak 5, on average. If all frames are alike, it always reads 0."""
        inputs = lesson.features
        movement = Movement.of(lesson, COUNTER_FRAMES)
        groups = [_ScaledGroup(group, group.scale(movement)) for group in self.groups]
        keys = [_Examples(inputs[rows], _REST_LABEL, 1 / len(lesson.rest)) for rows in lesson.rest]
        keys += [_Examples(inputs[rows], MAX_INTENSITY, 1 / len(lesson.peak)) for rows in lesson.peak]
        if _is_one_sided(groups[0], movement):
            groups = groups[:1]  # the others are the same for either side
            keys.append(_Examples(_on_both_sides(groups[0].group, movement)[None], label=0, weight=1))

        def fit_with(counter_rows: Indices, rises: list[Floats]) -> HeadGroup:
            counter_examples = _Examples(inputs[counter_rows], label=0, weight=COUNTER_WEIGHT)
            slopes = _fit_slopes([*keys, counter_examples], rises, movement, groups)
            return self._as_head_group(slopes, movement)

        # A first fit shows which rises are steady, and which counter-examples are hard.
        spaced_rows = thinned(lesson.counter_rows, COUNTER_FRAMES)
        scores = intensities(fit_with(spaced_rows, rises=[]), inputs)
        steady_rises = [inputs[rise.rows] for rise in lesson.rises if _is_steady(scores[rise.rows])]
        highest_first = np.argsort(-scores[lesson.counter_rows], kind="stable")
        hardest_rows = lesson.counter_rows[highest_first[:COUNTER_FRAMES]]
        return fit_with(np.union1d(spaced_rows, hardest_rows), steady_rises)

    def effect_size(self, lesson: Lesson) -> float:
        """How far the inputs that matter move from rest to peak, in standard deviations over many faces."""
        return self.groups[0].effect_size(Movement.of(lesson, max_counter_frames=0))

    def _as_head_group(self, slopes: Floats, movement: Movement) -> HeadGroup:
        return HeadGroup(
            names=(self.name,),
            view=self.view,
            mean=movement.origin,
            scale=np.ones(len(slopes)),
            weights=slopes[None],
            bias=np.zeros(1),
            rest=np.zeros(1),
            settings={"taught": True},
        )


def is_taught(head_group: HeadGroup) -> bool:
    """Whether it came from a lesson, and not from training."""
    return bool(head_group.settings.get("taught"))


def intensities(gesture: HeadGroup, inputs: Floats) -> Floats:
    """(frames,) what a fitted gesture reads of these inputs: 0-5, unsmoothed."""
    slopes, offsets = gesture.folded()
    return np.clip(inputs @ slopes[0].astype(inputs.dtype) + offsets[0], 0, MAX_INTENSITY)


def _fit_slopes(
    labelled: list[_Examples], rises: list[Floats], movement: Movement, groups: list[_ScaledGroup]
) -> Floats:
    """(inputs,) the weights under which the mean change from rest to peak reads 5."""
    examples = labelled + [_Examples(rise, label=np.nan, weight=0) for rise in rises]
    counts = np.array([len(part.inputs) for part in examples])
    labels = np.repeat([part.label for part in examples], counts)
    frame_weights = np.repeat([part.weight for part in examples] / np.maximum(counts, 1), counts)
    rise_rows = consecutive_segments(counts.tolist())[len(labelled) :]

    centred = np.concatenate([part.inputs for part in examples]) - movement.origin
    z = np.hstack([group.members(centred) * scale for group, scale in groups])
    weights = _fit_head(z, labels, frame_weights, rise_rows)
    slopes = _unscaled(weights, groups, width=len(movement.origin))

    peak_reading = slopes @ movement.change
    gain = MAX_INTENSITY / peak_reading if peak_reading > _MIN_RANGE else 0
    return slopes * gain


def _fit_head(z: Floats, labels: Floats, frame_weights: Floats, rise_rows: list[Indices]) -> Floats:
    """(columns,) the head's weights on z (frames, columns).

    A ridge solution lies in the span of its frames, which is far smaller than the columns, so it is fitted there.
    """
    eigenvalues, eigenvectors = np.linalg.eigh(z @ z.T)
    is_kept = eigenvalues > 1e-6 * max(eigenvalues[-1], 1)
    directions = eigenvectors[:, is_kept]
    lengths = np.sqrt(eigenvalues[is_kept])
    heads = fit_heads(directions * lengths, labels, HEAD_SETTINGS, [rise_rows], frame_weights)
    return z.T @ (directions @ (heads.weights[0] / lengths))


def _unscaled(weights: Floats, groups: list[_ScaledGroup], width: int) -> Floats:
    """(width,) weights on the inputs, from weights on the groups' scaled members."""
    ends = np.cumsum([len(scale) for _, scale in groups])
    contributions = []
    for (group, scale), group_weights in zip(groups, np.split(weights, ends[:-1]), strict=True):
        contributions.append(group.expand(group_weights * scale, width))
    return np.sum(contributions, axis=0)


def _is_steady(scores: Floats) -> bool:
    """Whether a rise hardly falls back. In talk, the mouth opens and shuts many times between a rest and a peak."""
    falls = np.maximum.accumulate(scores) - scores
    return bool(np.max(falls) <= MAX_FALL_IN_RISE)


def _is_one_sided(scaled: _ScaledGroup, movement: Movement) -> bool:
    """Whether every repetition clearly moves one side of the face more than the other.

    A difference between the sides counts only as far as their mean moves too. Where it does not, the sides move in
    opposite directions, as in a sideways glance.
    """
    if not scaled.group.is_paired:
        return False
    changes = scaled.group.members(movement.peaks - movement.origin) * scaled.scale  # (repetitions, 2 FEATURES)
    one_sided = np.abs(changes).reshape(len(changes), 2, FEATURES).min(axis=1)
    return bool(np.all(np.square(one_sided).sum(axis=1) > MIN_ONE_SIDED_SHARE * np.square(changes).sum(axis=1)))


def _on_both_sides(sides: InputGroup, movement: Movement) -> Floats:
    """(inputs,) the peak if the idle side joined in: a wink's blink, which nobody has to show."""
    mean, difference = sides.members(movement.change).reshape(2, FEATURES)
    joined_mean = mean + IDLE_SIDE_SHARE * np.sign(mean) * np.abs(difference)
    joined_difference = (1 - IDLE_SIDE_SHARE) * difference
    change = sides.expand(np.concatenate([joined_mean, joined_difference]), len(movement.origin))
    return movement.origin + change
