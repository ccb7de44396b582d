import math
import subprocess
import sys
from itertools import permutations

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from rtau.tracking.assignment import assign

COSTS = arrays(
    float,
    array_shapes(min_dims=2, max_dims=2, min_side=0, max_side=4),
    elements=st.integers(-9, 3) | st.just(math.inf),
    fill=st.nothing(),
)


def least_total(costs):
    """By trying every way to give each row a column or none."""
    rows, columns = costs.shape
    padded = np.hstack([costs, np.zeros((rows, rows))])
    return min(padded[range(rows), list(choice)].sum() for choice in permutations(range(columns + rows), rows))


def test_the_best_pair_gives_way_when_that_is_best_for_all():
    assert assign(np.array([[-5, -4], [-4, 1]])) == {0: 1, 1: 0}


def test_one_column_goes_to_the_row_that_fits_it_best():
    assert assign(np.array([[-1], [-3], [-2]])) == {1: 0}


def test_a_row_stays_unpaired_unless_a_pair_costs_less_than_nothing():
    assert assign(np.array([[0, 2, math.inf]])) == {}


@given(COSTS)
@example(np.array([[-5, -1], [-1, 99]]))  # to pair both rows would be worse than to leave one
@settings(max_examples=100)
def test_no_other_pairing_costs_less(costs):
    pairs = assign(costs)
    assert len(set(pairs.values())) == len(pairs)
    assert sum(costs[pair] for pair in pairs.items()) == least_total(costs)


@pytest.mark.slow
def test_the_solver_is_not_imported_unless_rows_compete_for_several_columns():
    program = """
import sys
import numpy as np
from rtau.tracking.assignment import assign

for costs in ([[-1, -2]], [[-1], [-2]], [[-2, -1], [-1, -2]], [[-2, 1], [-1, 1]]):
    assign(np.array(costs))
assert "scipy.optimize" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program], check=True)
