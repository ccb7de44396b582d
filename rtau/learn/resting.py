"""What one person's unlabelled video says their scores should have been: the refit's only evidence.

For a fifth of the time at least, most muscles are still. What an output reads then belongs to the face, and is taken
off. docs/method.md gives the reasons for the constants, which are on the scale of intensities unless they are shares.
"""

from collections.abc import Sequence

import numpy as np

from rtau.learn.arrays import Floats

# A smile, an open mouth or shut eyes may last for any time, so these are never taken for rest.
UNCORRECTED_AUS = ("AU06", "AU12", "AU25", "AU26", "AU45")
TALKING_AUS = ("AU25", "AU26", "AU45")  # they move in a calm face that talks and blinks

RESTING_PERCENTILE = 20
TARGET_RESTING_SCORE = -0.6  # where a resting score belongs, so that its jitter reads 0
MAX_SHIFT = 1.5
# A frame is wholly calm up to the first total intensity, and from the second it is an expression, and left as it is.
CALM_TOTALS = (2.5, 4.0)
BELIEVED_CALM_FRAMES = (12, 36)  # the first may be only the start of a movement, and the second are wholly believed


def total_intensity(scores: Floats, names: Sequence[str]) -> Floats:
    """(n,) how much of an expression each row of scores (n, H) shows. A score of NaN counts for nothing."""
    is_counted = ~np.isin(names, TALKING_AUS)
    return np.nansum(np.maximum(scores[:, is_counted], 0), axis=1)


def resting_labels(scores: Floats, names: Sequence[str]) -> Floats:
    """Labels (n, H) for one person's unclipped scores (n, H), in which NaN marks a part that is hidden.

    An output that needs no correction, or that was never seen in a calm face, gets NaN throughout.
    """
    calmness = np.interp(total_intensity(scores, names), CALM_TOTALS, (1, 0))
    labels = np.full(scores.shape, np.nan)
    for output, name in enumerate(names):
        is_calm = (calmness > 0) & np.isfinite(scores[:, output])
        if name in UNCORRECTED_AUS or not is_calm.any():
            continue
        resting_score = float(np.percentile(scores[is_calm, output], RESTING_PERCENTILE))
        shift = min(resting_score - TARGET_RESTING_SCORE, MAX_SHIFT)
        belief = np.interp(calmness[is_calm].sum(), BELIEVED_CALM_FRAMES, (0, 1))
        if belief * shift > 0:
            labels[:, output] = scores[:, output] - belief * calmness * shift
    return labels
