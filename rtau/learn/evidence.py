"""What one person's unlabelled video tells of the scores that they should have had.

Their calmest frames show their resting face, if they are calm enough. What an output reads there belongs to the face,
and what follows the head's turn or the light belongs to those. A plain movement is what it seems.

Nothing here accepts or refuses a face: each piece of evidence is only believed more or less. "The refit" in
docs/method.md gives the reasons for the constants, which are on the scale of intensities, 0-5, unless they are shares.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import uniform_filter1d

from rtau.learn.arrays import Floats, Indices


class Fade(NamedTuple):
    """A belief that is whole up to `start`, and falls evenly to nothing at `end`."""

    start: Floats | float
    end: float

    def share(self, values: Floats | np.floating) -> Floats:
        """How much of the belief, 0-1, is left at each of `values`."""
        return np.clip((self.end - values) / (self.end - self.start), 0, 1)


UNCORRECTED_AUS = ("AU06", "AU12", "AU25", "AU26")  # a smile or an open mouth may be held for any time
TALKING_AUS = ("AU25", "AU26", "AU45")  # they move in a calm face that talks and blinks, so are no part of its total
EYE_CLOSURE = "AU45"  # eyes that rest wide open read too low when they close, so this one may also move up ...
EYE_CLOSURE_SHARE = 0.6  # ... by this share of its shift

RESTING_TOTAL = Fade(2.0, 3.5)  # of the resting face's total intensity: beyond, it is an expression throughout
RESTING_RISE = Fade(2.0, 4.5)  # of a frame's total above the floor: beyond, it is no resting frame
RESTING_SCORE = Fade(0.9, 1.5)  # of an output's resting score: beyond, it is a held movement
PLAIN_LEVEL = 2.5  # a score this high is left as it is

FLOOR_SHARE = 0.1  # a floor is the level of this share of the frames ...
FLOOR_FRAMES = 30  # ... or of this many, if they are fewer
MAX_ABOVE_FLOOR = 0.5  # for a resting score, so that a slight movement that is held does not become rest
TARGET_RESTING_SCORE = -0.5  # where a resting score belongs, so that its jitter reads 0
MAX_SHIFT = 1.5
HALF_BELIEVED_SPREAD = 0.8  # a covariate must vary by about this many of its units before half its effect is believed
STEADY_FRAMES = 3  # are averaged against jitter


@dataclass(frozen=True)
class Video:
    """One person's clear frames: unbroken stretches, end to end."""

    z: Floats  # (n, D) scaled
    covariates: Floats  # (n, C) covariates, such as the head's turn and the light, in units of a change that matters
    stretches: list[Indices]  # the rows of each

    def steady(self, values: Floats) -> Floats:
        """(n, ...) values without the jitter from frame to frame."""
        return np.concatenate([uniform_filter1d(values[rows], STEADY_FRAMES, axis=0) for rows in self.stretches])


def total_intensity(scores: Floats, names: Sequence[str]) -> Floats:
    """(n,) how much of an expression each row of scores (n, H) shows."""
    is_counted = ~np.isin(names, TALKING_AUS)
    return np.maximum(scores[:, is_counted], 0).sum(axis=1)


def errors(scores: Floats, names: Sequence[str], total: Floats, covariates: Floats) -> Floats:
    """(n, H) how much of each score is not due to a movement.

    Args:
        scores: (n, H) steady scores, with a column for each of `names`.
        total: (n,) the whole model's `total_intensity`.
        covariates: (n, C).
    """
    rise = total - _floor(total)
    is_resting = rise <= RESTING_RISE.start
    drift = _drift(scores, covariates, is_resting)
    resting_scores = _resting_scores((scores - drift)[is_resting])

    is_corrected = ~np.isin(names, UNCORRECTED_AUS)
    face_belief = RESTING_TOTAL.share(np.median(total[is_resting]))
    output_beliefs = face_belief * RESTING_SCORE.share(resting_scores) * is_corrected  # (H,)
    towards_plain = Fade(np.minimum(resting_scores, RESTING_SCORE.end), PLAIN_LEVEL)
    nearness_to_rest = RESTING_RISE.share(rise)[:, None] * towards_plain.share(scores)  # (n, H)
    return output_beliefs * nearness_to_rest * (_shifts(resting_scores, names) + drift)


def _floor(values: Floats) -> Floats:
    """However long a movement is held, the floor stays where the face was seen at rest."""
    return np.quantile(values, min(FLOOR_SHARE, FLOOR_FRAMES / len(values)), axis=0)


def _resting_scores(resting_frames: Floats) -> Floats:
    """(H,) what each output reads at rest, from the scores (m, H) of the resting frames."""
    return np.minimum(np.median(resting_frames, axis=0), _floor(resting_frames) + MAX_ABOVE_FLOOR)


def _shifts(resting_scores: Floats, names: Sequence[str]) -> Floats:
    """(H,) how much to take off each output, so that it rests where it belongs."""
    excess = np.clip(resting_scores - TARGET_RESTING_SCORE, -MAX_SHIFT, MAX_SHIFT)
    return np.where(np.isin(names, EYE_CLOSURE), EYE_CLOSURE_SHARE * excess, np.maximum(excess, 0))


def _drift(scores: Floats, covariates: Floats, is_resting: NDArray[np.bool_]) -> Floats:
    """(n, H) the part of the scores that a ridge regression on the resting frames puts down to the covariates.

    It does not reach beyond the range that the covariates had at rest.
    """
    at_rest = covariates[is_resting]
    centred = np.clip(covariates, at_rest.min(axis=0), at_rest.max(axis=0)) - at_rest.mean(axis=0)
    ridge = HALF_BELIEVED_SPREAD**2 * len(at_rest) * np.eye(at_rest.shape[1])
    gram = centred[is_resting].T @ centred[is_resting] + ridge
    return centred @ np.linalg.solve(gram, centred[is_resting].T @ scores[is_resting])
