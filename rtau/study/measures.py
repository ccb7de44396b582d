"""What papers report of one face in one trial: the measures in the summary. Doubtful frames are only counted."""

from collections import Counter
from collections.abc import Iterable

import numpy as np
import pandas as pd

from rtau.channels import channel_of
from rtau.events.au_events import MAX_BLINK_S, OPEN_LEVEL, SHUT_LEVEL
from rtau.results import BLINK, Floats
from rtau.study.trial_table import Mask, TrialTable

COUNTS = ("face_id", "frames", "tracked", "clear")  # the columns that every face has
BLINKS = "blinks_per_min"

_EYES_SHUT = "AU45"
_SHARE_DIGITS = 4
_MEASURE_DIGITS = 3
_TIME_ROUNDING_S = 1e-6  # tables store times to the microsecond


def measure(table: TrialTable, face_id: int) -> dict[str, float]:
    """The summary's cells for one face, by column. The frames before a marker give only the `_change` columns."""
    is_clear = table.clear(face_id)
    counts = {
        "face_id": face_id,
        "frames": table.frame_count,
        "tracked": _share_of_frames(table, table.tracked(face_id)),
        "clear": _share_of_frames(table, is_clear),
    }
    before_marker = is_clear & (table.time < 0) & table.trial.marked
    rows = is_clear & ~before_marker
    if not rows.any():
        return counts

    intensities = table.intensities[rows]
    means = _mean(intensities)
    cells = _columns(table.outputs, "mean", means)
    cells |= _columns(table.outputs, "peak", np.fmax.reduce(intensities))
    cells |= _columns(table.outputs, "active", _mean(_presence(table, rows), weights=table.durations[rows]))
    cells |= _event_rates(table, face_id, rows)
    if before_marker.any():
        cells |= _columns(table.outputs, "change", means - _mean(table.intensities[before_marker]))
    cells |= _channel_measures(table, rows)

    rounded = np.round(list(cells.values()), _MEASURE_DIGITS) + 0.0  # adding 0 turns -0.0 into 0.0
    return counts | dict(zip(cells, rounded.tolist(), strict=True))


def _share_of_frames(table: TrialTable, rows: Mask) -> float:
    return round(np.count_nonzero(rows) / table.frame_count, _SHARE_DIGITS)


def _columns(names: Iterable[str], kind: str, values: Iterable[float]) -> dict[str, float]:
    return {f"{name}_{kind}": value for name, value in zip(names, values, strict=True)}


def _mean(values: Floats, weights: Floats | None = None) -> Floats:
    """The mean down each column of (rows, columns), over the cells that are not empty."""
    if weights is None:
        weights = np.ones(len(values))
    with np.errstate(invalid="ignore"):
        return weights @ np.nan_to_num(values) / (weights @ np.isfinite(values))


def _presence(table: TrialTable, rows: Mask) -> Floats:
    """(rows, outputs): the `_c` columns, 0 or 1, with NaN for an output that has none."""
    return table.numbers([f"{name}_c" for name in table.outputs])[rows]


def _channel_measures(table: TrialTable, rows: Mask) -> dict[str, float]:
    """The mean and the standard deviation of each value that is no intensity, such as the head's pose or the gaze."""
    names = [name for name in table.columns if _is_summed_up(name)]
    values = table.numbers(names)[rows]
    means = _mean(values)
    deviations = np.sqrt(_mean((values - means) ** 2))
    cells = {}
    for name, mean, deviation in zip(names, means, deviations, strict=True):
        cells[f"{name}_mean"] = mean
        cells[f"{name}_sd"] = deviation
    return cells


def _is_summed_up(column: str) -> bool:
    channel = channel_of(column)
    return channel is not None and not channel.is_per_output and channel.option != "landmarks"


def _event_rates(table: TrialTable, face_id: int, rows: Mask) -> dict[str, float]:
    """Events a minute, over the time of `rows`. A table without a clock has none."""
    minutes = table.durations[rows].sum() / 60
    if not table.has_clock or minutes == 0:
        return {}
    if table.events is None:
        counts = _count_from_frames(table, rows)
    else:
        counts = _count_from_events(table, table.events, face_id, rows)
    rates = {name: count / minutes for name, count in counts.items()}

    cells = {}
    if _EYES_SHUT in table.outputs:
        cells[BLINKS] = rates.pop(BLINK, 0.0)
    return cells | _columns(rates, "per_min", rates.values())


def _count_from_events(table: TrialTable, events: pd.DataFrame, face_id: int, rows: Mask) -> dict[str, float]:
    """The face's events, by name, whose apex is in one of `rows`."""
    starts = table.table["timestamp"].to_numpy()[rows]
    ends = starts + table.durations[rows]
    apexes = events["apex"].to_numpy()
    latest_row = np.maximum(np.searchsorted(starts, apexes + _TIME_ROUNDING_S) - 1, 0)
    has_begun = apexes >= starts[latest_row] - _TIME_ROUNDING_S
    # An end is the sum of several rounded times, so it needs more room.
    has_not_ended = apexes < ends[latest_row] - 10 * _TIME_ROUNDING_S
    is_own = events["face_id"].to_numpy() == face_id
    found = Counter(events["name"].to_numpy()[has_begun & has_not_ended & is_own])
    return {**dict.fromkeys(_events_sought(table), 0), **found}


def _events_sought(table: TrialTable) -> list[str]:
    """The events that the table's run looked for, whose rate is 0 if it found none."""
    if table.sidecar is None or table.sidecar.format_version == 1:
        return table.outputs
    names = [*table.outputs, "nod", "shake"]
    if "eye_contact" in table.table:
        names.append("eye_contact")
    triggers = table.sidecar.settings.get("triggers")
    if isinstance(triggers, list):
        names += [trigger.partition(":")[0].strip() for trigger in triggers]
    return names


def _count_from_frames(table: TrialTable, rows: Mask) -> dict[str, float]:
    """Events by name, for a table without an events file: the runs of ones in each `_c` column, and the blinks."""
    presence = _presence(table, rows)
    switches = np.diff(presence == 1, axis=0, prepend=False, append=False).sum(axis=0)
    lacks_column = np.isnan(presence).all(axis=0)
    counts = dict(zip(table.outputs, np.where(lacks_column, np.nan, switches / 2), strict=True))
    if _EYES_SHUT in table.outputs:
        counts[BLINK] = _count_blinks(_eyes_shut(table, rows), table.durations[rows])
    return counts


def _eyes_shut(table: TrialTable, rows: Mask) -> Mask:
    """For each of `rows`, whether the eyes are shut."""
    output = table.outputs.index(_EYES_SHUT)
    presence = _presence(table, rows)[:, output]
    # OpenFace's intensities are on another scale, but it has a classifier for blinks.
    if table.sidecar is None and not np.isnan(presence).all():
        return presence == 1
    # Between the two levels, the eyes stay as they were.
    intensity = table.intensities[rows, output]
    is_decisive = (intensity >= SHUT_LEVEL) | (intensity < OPEN_LEVEL)
    latest_decisive = np.maximum.accumulate(np.where(is_decisive, np.arange(len(intensity)), 0))
    return intensity[latest_decisive] >= SHUT_LEVEL


def _count_blinks(is_shut: Mask, durations: Floats) -> int:
    """The short closures whose start and end were both seen. `durations` are the frames', in seconds."""
    elapsed = np.concatenate([[0], np.cumsum(durations)])
    onsets, offsets = elapsed[np.diff(is_shut, prepend=False, append=False)].reshape(-1, 2).T
    is_short = offsets - onsets <= MAX_BLINK_S + _TIME_ROUNDING_S
    is_whole = (onsets > 0) & (offsets < elapsed[-1])
    return int(np.count_nonzero(is_short & is_whole))
