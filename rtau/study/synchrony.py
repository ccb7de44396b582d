"""The synchrony of a study's pairs, from their tables."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from numbers import Real

import numpy as np
import pandas as pd

from rtau.errors import SettingError
from rtau.events.columns import columns_of, find_column
from rtau.learn.synchrony import RATE_HZ, Synchrony, synchrony
from rtau.results import Floats
from rtau.study.pairs import Pair, Partner
from rtau.study.trial_table import TrialTable

USUAL_WINDOW_S = 10.0
USUAL_MAX_LAG_S = 2.0
USUAL_MIN_WINDOWS = 5  # a short recording's windows shrink to make this many, down to ...
MIN_WINDOW_S = 1.0
MAX_LAG_S = 30.0
MAX_GAP_S = 0.5  # between clear frames. A longer one is unknown
SIGNIFICANCE = 0.05


@dataclass(frozen=True)
class SynchronyRequest:
    """What to correlate. A window or a lag of None is chosen to suit each pair's length."""

    output: str
    window_s: float | None = None
    max_lag_s: float | None = None

    def __post_init__(self) -> None:
        window_s = self.window_s
        max_lag_s = self.max_lag_s
        if window_s is not None and not (isinstance(window_s, Real) and MIN_WINDOW_S <= window_s < math.inf):
            raise SettingError(f"the window is {window_s!r}, but it must be {MIN_WINDOW_S:g} s or more")
        longest_s = min(MAX_LAG_S, (window_s or math.inf) / 2)
        if max_lag_s is not None and not (isinstance(max_lag_s, Real) and 0 <= max_lag_s <= longest_s):
            limit = f"from 0 to half the window, and at most {MAX_LAG_S:g} s"
            raise SettingError(f"the greatest lag is {max_lag_s!r}, but it must be {limit}")

    def for_length(self, seconds: float) -> tuple[float, float]:
        """The window and the greatest lag, in seconds, for signals that last this long."""
        fitting_s = math.floor(RATE_HZ * seconds / USUAL_MIN_WINDOWS) / RATE_HZ
        window_s = self.window_s or max(min(USUAL_WINDOW_S, fitting_s), MIN_WINDOW_S, 3 * (self.max_lag_s or 0))
        if self.max_lag_s is None:
            return window_s, min(USUAL_MAX_LAG_S, window_s / 3)
        return window_s, self.max_lag_s


@dataclass(frozen=True)
class PairSynchrony:
    """One pair's result for one output."""

    labels: dict[str, object]  # who they are, and where
    window_s: float
    start_s: float  # of the first window, in the first one's video
    found: Synchrony

    @property
    def leader(self) -> str:
        """Who moves first. Empty unless the synchrony is beyond chance, and has a lag."""
        if not self.found.p < SIGNIFICANCE or self.found.lag_s == 0:
            return ""
        return str(self.labels["first" if self.found.lag_s > 0 else "second"])


def measure_pairs(
    pairs: Sequence[Pair], table_at: Callable[[int], TrialTable], request: SynchronyRequest
) -> Iterator[PairSynchrony]:
    """`table_at` reads the table of the trial at a position. Pairs of separate images are passed over."""
    for pair in pairs:
        tables = [table_at(partner.position) for partner in pair]
        if not all(table.has_clock for table in tables):
            continue
        clocks = [table.timestamps + partner.offset_s for table, partner in zip(tables, pair, strict=True)]
        start_s = max(clock.min() for clock in clocks)
        end_s = min(clock.max() for clock in clocks)
        times = np.arange(start_s, end_s, 1 / RATE_HZ)
        first, second = (_signal(table, one, request.output, times) for table, one in zip(tables, pair, strict=True))
        window_s, max_lag_s = request.for_length(len(times) / RATE_HZ)
        found = synchrony(first, second, window_s, max_lag_s)
        yield PairSynchrony(_labels(pair, tables), window_s, start_s - pair[0].offset_s, found)


def synchrony_table(results: Sequence[PairSynchrony]) -> pd.DataFrame:
    """As `Study.synchrony` gives it."""
    rows = []
    for result in results:
        found = result.found
        figures = {"r": found.r, "lag": found.lag_s, "leader": result.leader, "chance": found.chance, "p": found.p}
        rows.append({**result.labels, "window": result.window_s, "windows": len(found.starts_s), **figures})
    return pd.DataFrame(rows)


def correlation_table(results: Sequence[PairSynchrony]) -> pd.DataFrame:
    """As `Study.cross_correlation` gives it."""
    parts = []
    for result in results:
        found = result.found
        times, lags = np.meshgrid(result.start_s + found.starts_s, found.lags_s, indexing="ij")
        values = {"timestamp": times.ravel(), "lag": lags.ravel(), "r": found.correlations.ravel()}
        parts.append(pd.DataFrame({**result.labels, **values}))
    return pd.concat(parts, ignore_index=True)


def _labels(pair: Pair, tables: Sequence[TrialTable]) -> dict[str, object]:
    first, second = pair
    labels = tables[0].trial.labels
    return {
        "first": first.name,
        "second": second.name,
        "first_trial": labels.get("trial", first.position + 1),
        "second_trial": tables[1].trial.labels.get("trial", second.position + 1),
        "video": labels["video"],
        "condition": labels.get("condition", ""),
    }


def _signal(table: TrialTable, partner: Partner, output: str, times: Floats) -> Floats:
    """The partner's values at these `times` of the shared clock, with NaN where they were not seen clearly."""
    name = find_column(output, columns_of(tuple(table.outputs))).name
    column = f"{name}_r" if name in table.outputs else name
    if column not in table.columns:
        raise SettingError(f"{table.trial.table} has no column {column}; include it, and process the video again")
    values = table.numbers([column])[:, 0]
    rows = table.clear_for(partner.face_id, name) & np.isfinite(values)
    if not rows.any():
        return np.full(len(times), np.nan)
    known_times = np.maximum.accumulate(table.timestamps)[rows] + partner.offset_s
    signal = np.interp(times, known_times, values[rows])
    bounds = np.concatenate([[-np.inf], known_times, [np.inf]])
    following = np.searchsorted(bounds, times, side="right")
    signal[bounds[following] - bounds[following - 1] > MAX_GAP_S] = np.nan
    return signal
