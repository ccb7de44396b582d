"""Choosing the frames whose labels would teach a correction most."""

import numpy as np

from rtau.learn.arrays import Floats
from rtau.learn.correction import CODES_VARIANCE, OFFSET_VARIANCE

_RAREST_SHARE = 0.02  # an AU that fewer frames show is most likely a misreading, and counts no more for being rarer


def most_informative(codes: Floats, scores: Floats, count: int) -> list[int]:
    """Up to `count` rows, the best first, of frames with these whitened codes (n, K) and unclipped scores (n, H).

    Each is the one whose label leaves the correction least uncertain over all the frames. So it is like many others,
    and unlike those before it, which spreads the choice over people and expressions. Frames that may show an AU count
    for more, as a resting face's labels are mostly censored.
    """
    activity = np.clip(scores + 0.5, 0, 1)
    rarity = 1 / np.sqrt(activity.mean(axis=0) + _RAREST_SHARE)
    worth = activity @ rarity + _RAREST_SHARE
    roots = np.sqrt(worth / worth.mean())
    covariance = (CODES_VARIANCE * codes @ codes.T + OFFSET_VARIANCE) * np.outer(roots, roots)

    chosen: list[int] = []
    for _ in range(min(count, len(codes))):
        label_variances = np.diag(covariance) + 1
        gains = np.einsum("ij,ij->i", covariance, covariance) / label_variances
        gains[chosen] = -1
        best = int(gains.argmax())
        chosen.append(best)
        covariance -= np.outer(covariance[best], covariance[best] / label_variances[best])
    return chosen
