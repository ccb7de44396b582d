"""The verifier: a small network that says how likely two embeddings are to show one person.

`scripts/verifier.py` fits the weights.
"""

from collections.abc import Mapping
from functools import cache

import numpy as np

from rtau.assets import VERIFIER_WEIGHTS
from rtau.results import Floats
from rtau.tracking.embedding import (
    BLOCKS,
    COLOURS,
    EXPRESSION,
    FACE_BLOCKS,
    PART_AXES,
    PART_STARTS,
    PATTERNS,
    PROJECTIONS,
    SURROUNDING_BLOCKS,
    VIEW,
)

SURE_LOG_ODDS = 5.0  # these leave no doubt
_SLOPE_BEYOND_SURE = 0.1


class Verifier:
    """A network with one hidden layer, over the measures of `compare`."""

    def __init__(self, weights: Mapping[str, Floats]) -> None:
        self._hidden_weights = np.asarray(weights["inner"], np.float32)
        self._hidden_bias = np.asarray(weights["inner_bias"], np.float32)
        self._output_weights = np.asarray(weights["outer"], np.float32)
        self._output_bias = np.asarray(weights["outer_bias"], np.float32)

    def log_odds(self, embedding: Floats, others: Floats) -> Floats:
        """For each row of `others`, the log of how much likelier the pair is from one person than from two."""
        hidden = np.maximum(compare(embedding, others) @ self._hidden_weights + self._hidden_bias, 0)
        return np.asarray(hidden @ self._output_weights + self._output_bias)


@cache
def default_verifier() -> Verifier:
    """The verifier with the weights that ship with rtau."""
    with np.load(VERIFIER_WEIGHTS) as weights:
        return Verifier(weights)


def damped(log_odds: float) -> float:
    """Log odds that count little beyond `SURE_LOG_ODDS`, so that place decides between two faces that look the same."""
    return min(log_odds, SURE_LOG_ODDS) + _SLOPE_BEYOND_SURE * max(log_odds - SURE_LOG_ODDS, 0)


def compare(embedding: Floats, others: Floats) -> Floats:
    """A row of measures for each row of `others`: how alike the parts are, and how well they could be seen."""
    cosines, distances = _compare_parts(embedding[PROJECTIONS], others[:, PROJECTIONS])
    by_block = (len(others), BLOCKS, -1)
    pattern_correlations = (others[:, PATTERNS] * embedding[PATTERNS]).reshape(by_block).sum(axis=2)
    colour_differences = np.abs(others[:, COLOURS] - embedding[COLOURS]).reshape(by_block).mean(axis=2)
    return np.hstack(
        [
            cosines,
            distances,
            pattern_correlations[:, FACE_BLOCKS],
            _surrounding_quantiles(pattern_correlations),
            _surrounding_quantiles(colour_differences),
            np.abs(others[:, EXPRESSION] - embedding[EXPRESSION]),
            np.minimum(others[:, VIEW], embedding[VIEW]),
            np.maximum(others[:, VIEW], embedding[VIEW]),
        ]
    )


def _compare_parts(projections: Floats, others: Floats) -> tuple[Floats, Floats]:
    """The cosine and the root mean square distance in each part of the face, each (others, parts)."""
    own_squares = np.add.reduceat(np.square(projections), PART_STARTS)
    other_squares = np.add.reduceat(np.square(others), PART_STARTS, axis=1)
    products = np.add.reduceat(others * projections, PART_STARTS, axis=1)
    cosines = products / np.sqrt(own_squares * other_squares + 1e-6)
    distances = np.sqrt(np.abs(own_squares + other_squares - 2 * products) / PART_AXES)
    return cosines, distances


def _surrounding_quantiles(by_block: Floats) -> Floats:
    """A low, a middle and a high value among the blocks around the face, whichever blocks those are."""
    return np.sort(by_block[:, SURROUNDING_BLOCKS])[:, 1::3]
