"""What papers report of one face in one trial: the measures in the summary.

Each measure rests on the frames in which the part of the face that it needs is clear.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from rtau.channels import channel_of
from rtau.results import BLINK, PARTS, SPEAKING_LEVEL, Floats
from rtau.study.event_counts import count_events, event_names
from rtau.study.notes import MIN_CLEAR
from rtau.study.trial_table import Mask, TrialTable

COUNTS = ("face_id", "frames", "tracked", "clear", *(f"clear_{part}" for part in PARTS))  # every face has these
BLINKS = "blinks"  # as in the column `blinks_per_min`
SPEAKING_SHARE = "speaking_share"
SPEECH_STATES = ("speaking", "silent")  # as in the columns `AU12_speaking` and `AU12_silent`

MIN_RATE_S = 10.0  # of clear time. In less, one event more or fewer moves a rate by over 6 a minute.
MIN_SEEN = 0.5  # of the clear frames. A part that was hidden in most is not measured by its few glimpses.

_SHARE_DIGITS = 4
_MEASURE_DIGITS = 3
_SUM_ROUNDING_S = 1e-3  # the clear time is a sum of rounded times


class FaceMeasures(NamedTuple):
    """One face in one trial.

    Attributes:
        cells: by the summary's column.
        unclear_columns: those of the measures whose part of the face was clear too seldom for a comparison.
    """

    cells: dict[str, float]
    unclear_columns: frozenset[str]


class _Measure(NamedTuple):
    name: str  # of the output, the column or the event that was measured
    column: str
    value: float


def measure(table: TrialTable, face_id: int) -> FaceMeasures:
    """The frames before a marker give only the `_change` columns."""
    cells = {
        "face_id": face_id,
        "frames": table.frame_count,
        "tracked": _share_of_frames(table, table.tracked(face_id)),
        "clear": _share_of_frames(table, table.clear(face_id)),
    }
    for part in PARTS:
        cells[f"clear_{part}"] = _share_of_frames(table, table.clear(face_id, frozenset({part})))

    measures = list(_output_measures(table, face_id))
    if table.has_clock:
        measures += _event_measures(table, face_id)
    measures += _speech_measures(table, face_id)
    measures += _channel_measures(table, face_id)

    unclear_columns = set()
    for name, column, value in measures:
        cells[column] = round(float(value), _MEASURE_DIGITS) + 0.0  # adding 0 turns -0.0 into 0.0
        if _share_of_frames(table, table.clear_for(face_id, name)) < MIN_CLEAR:
            unclear_columns.add(column)
    return FaceMeasures(cells, frozenset(unclear_columns))


def _share_of_frames(table: TrialTable, rows: Mask) -> float:
    return round(np.count_nonzero(rows) / table.frame_count, _SHARE_DIGITS)


def _measured_rows(table: TrialTable, face_id: int, name: str) -> Mask:
    """The rows on which an output, a column or an event is measured. There are none if its part was mostly hidden."""
    rows = table.clear_for(face_id, name) & ~table.before_marker
    clear_rows = table.clear(face_id) & ~table.before_marker
    is_seen_enough = np.count_nonzero(rows) >= MIN_SEEN * np.count_nonzero(clear_rows)
    return rows if is_seen_enough else np.zeros_like(rows)


def _mean(values: Floats, weights: Floats | None = None) -> float:
    """The mean of the values that are not empty, or NaN if there is none."""
    is_known = np.isfinite(values)
    known_weights = np.ones(np.count_nonzero(is_known)) if weights is None else weights[is_known]
    total_weight = known_weights.sum()
    return known_weights @ values[is_known] / total_weight if total_weight else math.nan


def _output_measures(table: TrialTable, face_id: int) -> Iterator[_Measure]:
    for name, intensities, presence in zip(table.outputs, table.intensities.T, table.presence.T, strict=True):
        rows = _measured_rows(table, face_id, name)
        if not rows.any():
            continue
        mean = _mean(intensities[rows])
        yield _Measure(name, f"{name}_mean", mean)
        yield _Measure(name, f"{name}_peak", np.fmax.reduce(intensities[rows]))
        yield _Measure(name, f"{name}_active", _mean(presence[rows], weights=table.durations[rows]))
        rows_before = table.clear_for(face_id, name) & table.before_marker
        if rows_before.any():
            yield _Measure(name, f"{name}_change", mean - _mean(intensities[rows_before]))


def _event_measures(table: TrialTable, face_id: int) -> Iterator[_Measure]:
    """How many there were of each event and, unless its clear time is too short to give a rate, how many a minute."""
    for name in event_names(table, face_id):
        rows = _measured_rows(table, face_id, name)
        if not rows.any():
            continue
        count = count_events(table, face_id, name, rows)
        seconds = table.durations[rows].sum()
        is_long_enough = seconds >= MIN_RATE_S - _SUM_ROUNDING_S
        stem = BLINKS if name == BLINK else name
        yield _Measure(name, f"{stem}_per_min", 60 * count / seconds if is_long_enough else math.nan)
        yield _Measure(name, f"{stem}_count", count)


def _speech_measures(table: TrialTable, face_id: int) -> Iterator[_Measure]:
    """The share of the time spent speaking, and each output's mean while speaking and while silent."""
    if "speaking" not in table.columns:
        return
    chances = table.numbers(["speaking"])[:, 0]
    is_known = _measured_rows(table, face_id, "speaking") & np.isfinite(chances)
    is_speaking = chances > SPEAKING_LEVEL
    yield _Measure("speaking", SPEAKING_SHARE, _mean(is_speaking[is_known].astype(float), table.durations[is_known]))
    for state, is_in_state in zip(SPEECH_STATES, (is_speaking, ~is_speaking), strict=True):
        for name, intensities in zip(table.outputs, table.intensities.T, strict=True):
            rows = _measured_rows(table, face_id, name) & is_known & is_in_state
            yield _Measure(name, f"{name}_{state}", _mean(intensities[rows]))


def _channel_measures(table: TrialTable, face_id: int) -> Iterator[_Measure]:
    """The mean and the standard deviation of each value that is no intensity, such as the head's pose or the gaze."""
    names = [name for name in table.columns if _is_summed_up(name)]
    for name, values in zip(names, table.numbers(names).T, strict=True):
        rows = _measured_rows(table, face_id, name)
        if rows.any():
            mean = _mean(values[rows])
            yield _Measure(name, f"{name}_mean", mean)
            yield _Measure(name, f"{name}_sd", math.sqrt(_mean((values[rows] - mean) ** 2)))


def _is_summed_up(column: str) -> bool:
    """Flags, counts and speech have measures of their own, and the landmarks are too many."""
    channel = channel_of(column)
    if channel is None or channel.is_per_output or channel.is_whole:
        return False
    return channel.option not in ("landmarks", "speech")
