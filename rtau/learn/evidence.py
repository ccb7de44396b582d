"""What one person's unlabelled video tells of the scores that they should have had.

Their calmest frames show their resting face, if they are calm enough. What an output reads there belongs to the face,
and what follows the head's turn or the light belongs to those. A plain movement is what it seems.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import uniform_filter1d

from rtau.learn.arrays import Floats, Indices

KEPT = ("AU06", "AU12", "AU25", "AU26")  # a smile or an open mouth may be held for any time, so these stay as they are
BUSY = ("AU25", "AU26", "AU45")  # they move in a calm face that talks and blinks, so they are no part of its total
LIDS = "AU45"  # eyes that rest wide open read too low when they close, so this one also moves up

# Each pair is where a share begins to fall from 1, and where it reaches 0.
CALM_TOTAL = 2.0, 3.5  # the resting face's total intensity: beyond, it is an expression throughout
CALM_RISE = 2.0, 4.5  # a frame's total above the floor: beyond, it is no resting frame
OWN_LEVEL = 0.9, 1.5  # an output's resting score: beyond, it is a held movement

FLOOR_SHARE, FLOOR_FRAMES = 0.1, 30  # a floor is the level of this share of the frames, or of this many if fewer
MAX_ABOVE_FLOOR = 0.5  # for a resting score, so that a slight movement that is held does not become rest
REST_LEVEL = -0.5  # where a resting score belongs, so that its jitter reads 0
MAX_SHIFT = 1.5
LIDS_SHARE = 0.6
PLAIN_LEVEL = 2.5  # a score this high is left as it is
CAUTION = 0.8  # circumstances must vary by about this much before half of their effect is believed
STEADY_FRAMES = 3


@dataclass(frozen=True)
class Video:
    """One person's clear frames: unbroken stretches, end to end."""

    z: Floats  # (n, D) scaled
    circumstances: Floats  # (n, C) such as the head's turn and the light, in units of a change that matters
    stretches: list[Indices]  # the rows of each

    def steady(self, values: Floats) -> Floats:
        """(n, ...) values without the jitter from frame to frame."""
        return np.concatenate([uniform_filter1d(values[rows], STEADY_FRAMES, axis=0) for rows in self.stretches])


def total_intensity(scores: Floats, names: Sequence[str]) -> Floats:
    """(n,) how much of an expression each row of scores (n, H) shows."""
    return np.maximum(scores[:, ~np.isin(names, BUSY)], 0).sum(axis=1)


def errors(scores: Floats, names: Sequence[str], total: Floats, circumstances: Floats) -> Floats:
    """(n, H) how much of each steady score is not due to a movement. `total` (n,) is the whole model's."""
    rise = total - _floor(total)
    resting = rise <= CALM_RISE[0]
    drift = _drift(scores, circumstances, resting)
    own = scores - drift
    level = np.minimum(np.median(own[resting], axis=0), _floor(own[resting]) + MAX_ABOVE_FLOOR)
    excess = np.clip(level - REST_LEVEL, -MAX_SHIFT, MAX_SHIFT)
    shift = np.where(np.isin(names, LIDS), LIDS_SHARE * excess, np.maximum(excess, 0))
    believed = _share(np.median(total[resting]), CALM_TOTAL) * _share(level, OWN_LEVEL) * ~np.isin(names, KEPT)
    near_rest = _share(rise, CALM_RISE)[:, None] * _share(scores, (np.minimum(level, OWN_LEVEL[1]), PLAIN_LEVEL))
    return believed * near_rest * (shift + drift)


def _floor(values: Floats) -> Floats:
    """However long a movement is held, the floor stays where the face was seen at rest."""
    return np.quantile(values, min(FLOOR_SHARE, FLOOR_FRAMES / len(values)), axis=0)


def _share(values: Floats | np.floating, ends: tuple[Floats | float, float]) -> Floats:
    return np.clip((ends[1] - values) / (ends[1] - ends[0]), 0, 1)


def _drift(scores: Floats, circumstances: Floats, resting: NDArray[np.bool_]) -> Floats:
    """(n, H) the part of the scores that a ridge regression on the resting frames puts down to the circumstances."""
    seen = circumstances[resting]
    centred = np.clip(circumstances, seen.min(axis=0), seen.max(axis=0)) - seen.mean(axis=0)
    gram = centred[resting].T @ centred[resting] + CAUTION**2 * len(seen) * np.eye(seen.shape[1])
    return centred @ np.linalg.solve(gram, centred[resting].T @ scores[resting])
