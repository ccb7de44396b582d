"""Pairing rows with columns at the least total cost, where a row may also stay unpaired."""

import numpy as np

from rtau.results import Floats


def assign(costs: Floats) -> dict[int, int]:
    """The column for each row that gets one, so that no column is used twice and the sum of costs is least.

    Args:
        costs: (rows, columns). Staying unpaired costs 0, so only pairs of negative cost are made. Infinity is allowed.
    """
    if costs.size == 0:
        return {}
    wishes = {row: int(column) for row, column in enumerate(costs.argmin(axis=1)) if costs[row, column] < 0}

    # SciPy's solver is slow to import, so it is left for the rare frame in which it has something to decide.
    wished_columns = set(wishes.values())
    if len(wished_columns) == len(wishes):
        return wishes
    if np.count_nonzero((costs < 0).any(axis=0)) == 1:
        (column,) = wished_columns
        return {int(costs[:, column].argmin()): column}
    return _solve(costs)


def load_solver() -> None:
    """Import the solver now, so that no frame has to wait for it."""
    import scipy.optimize  # noqa: F401


def _solve(costs: Floats) -> dict[int, int]:
    from scipy.optimize import linear_sum_assignment

    # The solver pairs as many as it can. A pair that costs 0 stands for staying unpaired.
    rows, columns = linear_sum_assignment(np.minimum(costs, 0))
    return {row: column for row, column in zip(rows.tolist(), columns.tolist(), strict=True) if costs[row, column] < 0}
