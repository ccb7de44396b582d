"""How many events of each kind one face shows in a trial's table."""

import numpy as np

from rtau.events.blinks import BlinkDetector, EyeClosure
from rtau.results import BLINK, MAX_INTENSITY, Floats
from rtau.study.trial_table import Mask, TrialTable

_TIME_ROUNDING_S = 1e-6  # tables store times to the microsecond


def event_names(table: TrialTable, face_id: int) -> list[str]:
    """The events that can be counted. Without an events file, those are only the outputs' and the blinks."""
    names = list(table.outputs)
    if "AU45" in table.outputs:
        names.append(BLINK)
    if table.events is not None:
        names += _events_sought(table)
        names += [name for owner, name in table.apexes if owner == face_id]
    return list(dict.fromkeys(names))


def count_events(table: TrialTable, face_id: int, name: str, rows: Mask) -> float:
    """The events of one of `event_names` within the face's clear `rows`. NaN if the table cannot tell.

    Blinks are always counted from the table, so that an events file changes nothing. They were found in clear frames.
    """
    if name == BLINK:
        return _blinks_by_row(table, face_id)[~table.before_marker].sum()
    if table.events is None:
        return _count_runs(table.presence[rows, table.outputs.index(name)])
    apexes = table.apexes.get((face_id, name))
    return _count_apexes(table, np.array(apexes), rows) if apexes else 0


def _events_sought(table: TrialTable) -> list[str]:
    """The other events that the table's run looked for, whose rate is 0 if it found none."""
    if table.sidecar is None or table.sidecar.format_version == 1:
        return []
    names = ["nod", "shake"]
    names += [state for state in ("eye_contact", "speaking") if state in table.table]
    return [*names, *table.triggers]


def _count_runs(presence: Floats) -> float:
    """The runs of ones in a `_c` column."""
    if np.isnan(presence).all():
        return np.nan
    return np.diff(presence == 1, prepend=False, append=False).sum() / 2


def _count_apexes(table: TrialTable, apexes: Floats, rows: Mask) -> int:
    """How many of these moments, in seconds of the video, are in one of `rows`."""
    starts = table.timestamps[rows]
    ends = starts + table.durations[rows]
    latest_row = np.maximum(np.searchsorted(starts, apexes + _TIME_ROUNDING_S) - 1, 0)
    has_begun = apexes >= starts[latest_row] - _TIME_ROUNDING_S
    # An end is the sum of several rounded times, so it needs more room.
    has_not_ended = apexes < ends[latest_row] - 10 * _TIME_ROUNDING_S
    return int(np.count_nonzero(has_begun & has_not_ended))


def _blinks_by_row(table: TrialTable, face_id: int) -> Floats:
    """(rows,) how many blinks of the face end in each row."""
    if "blinks" not in table.table:
        return _find_blinks(table, face_id)
    counts = table.table["blinks"].to_numpy(float)
    rows = table.tracked(face_id) & np.isfinite(counts)
    blinks = np.zeros(len(counts))
    blinks[rows] = np.diff(counts[rows], prepend=counts[rows][:1])
    return np.maximum(blinks, 0)  # the count starts again after a jump of the clock


def _find_blinks(table: TrialTable, face_id: int) -> Floats:
    """The same for a table that does not count them: OpenFace's, or one of an earlier release."""
    closures = _eye_closures(table)
    times = np.maximum.accumulate(table.timestamps)
    rows = np.flatnonzero(table.clear_for(face_id, "AU45") & np.isfinite(closures).all(axis=1))
    detector = BlinkDetector()
    blinks = np.zeros(len(times))
    for row, time, eyes in zip(rows, times[rows].tolist(), closures[rows].tolist(), strict=True):
        if detector.update(time, EyeClosure(*eyes)):
            blinks[row] = 1
    return blinks


def _eye_closures(table: TrialTable) -> Floats:
    """(rows, 2) the left and the right eye's AU45, as well as the table knows them."""
    if "AU45_left" in table.table:
        return table.numbers(["AU45_left", "AU45_right"])
    # OpenFace's intensities are on another scale, but it has a classifier for blinks.
    if table.sidecar is None and "AU45_c" in table.table:
        return MAX_INTENSITY * table.numbers(["AU45_c"]).repeat(2, axis=1)
    return table.numbers(["AU45_r"]).repeat(2, axis=1)
