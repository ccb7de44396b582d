"""How fast an event rose and fell."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

Trace = Sequence[tuple[float, float]]  # seconds and intensity

FOOT, SHOULDER = 0.1, 0.9  # shares of the height
_LEVELLED = 0.25  # of a slope's time: the top of a straight ramp lasts half of this


class Slope(NamedTuple):
    seconds: float  # between the foot and the shoulder
    speed: float  # the steepest change, per second


def slope(trace: Trace, whole: bool = True) -> Slope | None:
    """The rise of a trace to its highest point, from its lowest before that. For a fall, give the trace backwards.

    A trace that is not `whole` was cut at its end, and has no known height unless it had levelled off by then.
    """
    if not trace:
        return None
    top = max(range(len(trace)), key=lambda at: trace[at][1])
    base = min(level for _, level in trace[: top + 1])
    if (height := trace[top][1] - base) <= 0:
        return None
    low, high = base + FOOT * height, base + SHOULDER * height
    foot = max(at for at in range(top) if trace[at][1] <= low)
    shoulder = next(at for at in range(foot, top + 1) if trace[at][1] >= high)
    reached = _crossing(trace, shoulder - 1, high)
    seconds = abs(reached - _crossing(trace, foot, low))
    if not whole and abs(trace[-1][0] - reached) < _LEVELLED * seconds:
        return None
    steps = [(b - a) / abs(end - start) for (start, a), (end, b) in pairwise(trace[foot : top + 1]) if end != start]
    return Slope(seconds, max(steps)) if steps else None


def _crossing(trace: Trace, at: int, level: float) -> float:
    """When the line from point `at` to the next passes `level`."""
    (start, before), (end, after) = trace[at], trace[at + 1]
    return start + (end - start) * (level - before) / (after - before)
