"""What papers report of one face in one trial. Doubtful frames are only counted."""

from collections import Counter
from collections.abc import Iterable
from typing import cast

import numpy as np

from rtau.channels import channel_of
from rtau.events.au_events import MAX_BLINK_S, OPEN_LEVEL, SHUT_LEVEL
from rtau.results import BLINK, Floats
from rtau.study.trial_table import Mask, TrialTable

COUNTS = ("face_id", "frames", "tracked", "clear")
BLINKS = "blinks_per_min"


def measure(recording: TrialTable, face_id: int) -> dict[str, float]:
    """The summary's cells by column. The frames before a marker are the baseline, and only give `_change`."""
    clear, frames = recording.clear(face_id), recording.frame_count
    shares = [round(np.count_nonzero(rows) / frames, 4) for rows in (recording.tracked(face_id), clear)]
    counts = dict(zip(COUNTS, [face_id, frames, *shares], strict=True))
    before = clear & (recording.time < 0) & recording.trial.marked
    rows, outputs = clear & ~before, recording.outputs
    if not rows.any():
        return counts
    intensities = recording.intensities[rows]
    active = recording.numbers([f"{name}_c" for name in outputs])[rows]
    cells = _named(outputs, "mean", _mean(intensities)) | _named(outputs, "peak", np.fmax.reduce(intensities))
    cells |= _named(outputs, "active", _mean(active, recording.durations[rows]))
    if recording.has_clock and (minutes := recording.durations[rows].sum() / 60):
        events = _count_runs(recording, rows, active) if recording.events is None else _count(recording, face_id, rows)
        if "AU45" in outputs:
            cells[BLINKS] = events.pop(BLINK, 0) / minutes
        cells |= _named(events, "per_min", np.array([*events.values()]) / minutes)
    if before.any():
        cells |= _named(outputs, "change", _mean(intensities) - _mean(recording.intensities[before]))
    cells |= _channels(recording, rows)
    return counts | dict(zip(cells, (np.round([*cells.values()], 3) + 0.0).tolist(), strict=True))


def _named(names: Iterable[str], kind: str, values: Floats) -> dict[str, float]:
    return {f"{name}_{kind}": value for name, value in zip(names, values, strict=True)}


def _mean(values: Floats, weights: Floats | None = None) -> Floats:
    """Down each column, over the cells that are not empty."""
    weights = np.ones(len(values)) if weights is None else weights
    with np.errstate(invalid="ignore"):
        return weights @ np.nan_to_num(values) / (weights @ np.isfinite(values))


def _channels(recording: TrialTable, rows: Mask) -> dict[str, float]:
    """The mean and the standard deviation of each other value, such as the head's pose or the gaze."""
    channels = {name: channel_of(name) for name in recording.table.columns}
    names = [name for name, each in channels.items() if each and not each.is_per_output and each.option != "landmarks"]
    values = recording.numbers(names)[rows]
    means = _mean(values)
    spreads = np.sqrt(_mean((values - means) ** 2))
    return {
        f"{name}_{kind}": value
        for name, *pair in zip(names, means, spreads, strict=True)
        for kind, value in zip(("mean", "sd"), pair, strict=True)
    }


def _count(recording: TrialTable, face_id: int, rows: Mask) -> dict[str, int]:
    """The rows of the events file whose apex is in a frame that counts."""
    assert recording.events is not None
    times, counted = recording.table["timestamp"].to_numpy(), np.flatnonzero(rows)
    names, owners, apexes = (recording.events[name].to_numpy() for name in ("name", "face_id", "apex"))
    last = counted[np.maximum(np.searchsorted(times[counted], apexes + 1e-6) - 1, 0)]
    within = (apexes >= times[last] - 1e-6) & (apexes < times[last] + recording.durations[last] - 1e-5)
    return dict.fromkeys(_sought(recording), 0) | Counter(names[within & (owners == face_id)])


def _sought(recording: TrialTable) -> list[str]:
    """The events that the run looked for, whose rate is 0 if it found none."""
    if not recording.sidecar or recording.sidecar.format_version == 1:
        return recording.outputs
    triggers = [text.partition(":")[0].strip() for text in cast(list, recording.sidecar.settings.get("triggers", []))]
    return [
        *recording.outputs,
        "nod",
        "shake",
        *(["eye_contact"] if "eye_contact" in recording.table else []),
        *triggers,
    ]


def _count_runs(recording: TrialTable, rows: Mask, active: Floats) -> dict[str, float]:
    """Without an events file: the runs of ones in each `_c` column, and the short closures of the eyes."""
    runs = np.diff(active == 1, axis=0, prepend=False, append=False).sum(axis=0) / 2
    counts = dict(zip(recording.outputs, np.where(np.isnan(active).all(axis=0), np.nan, runs), strict=True))
    if "AU45" in counts:
        at = recording.outputs.index("AU45")
        if recording.sidecar or np.isnan(counts["AU45"]):
            levels = recording.intensities[rows, at]
            decided = np.where((levels >= SHUT_LEVEL) | (levels < OPEN_LEVEL), np.arange(len(levels)), 0)
            shut = levels[np.maximum.accumulate(decided)] >= SHUT_LEVEL
        else:  # OpenFace's intensities are on another scale, but it has a classifier for blinks
            shut = active[:, at] == 1
        elapsed = np.concatenate([[0], np.cumsum(recording.durations[rows])])
        onsets, offsets = elapsed[np.diff(shut, prepend=False, append=False)].reshape(-1, 2).T
        counts[BLINK] = np.count_nonzero(
            (offsets - onsets <= MAX_BLINK_S + 1e-6) & (onsets > 0) & (offsets < elapsed[-1])
        )
    return counts
