"""Where a table's events lie on the x axis of its plot."""

from collections import defaultdict

import numpy as np
import pandas as pd

from rtau.results import NO_FACE
from rtau.view.timeline import NO_ROW, FaceRows, Mask

EVENT_KEYS = ("face_id", "name", "onset", "offset")  # the columns of events that a plot reads
_RECORDING_KEYS = ("trial", "video")  # those that say which recording a row or an event is of


def event_masks(trace: FaceRows, face_id: int, events: pd.DataFrame) -> dict[str, Mask]:
    """For each name of an event, (n,) the face's rows during one. An event between two rows takes the later."""
    own_events = events[events["face_id"].isin([face_id, NO_FACE])]
    places = np.flatnonzero(trace.rows != NO_ROW)
    keys = [key for key in _RECORDING_KEYS if key in events and key in trace.table]
    rows = trace.table[["timestamp", *keys]].iloc[trace.rows[places]].set_axis(places)
    if not keys:  # then all are of one recording
        keys = ["recording"]
        rows = rows.assign(recording=0)
        own_events = own_events.assign(recording=0)
    times_by_recording = {key: group["timestamp"] for key, group in rows.groupby(keys, observed=True)}

    masks: dict[str, Mask] = defaultdict(lambda: np.zeros(len(trace.rows), bool))
    for key, group in own_events.groupby(keys, observed=True):
        times = times_by_recording.get(key)
        if times is None:
            continue
        within = group[(group["offset"] >= times.iloc[0]) & (group["onset"] <= times.iloc[-1])]
        firsts = times.searchsorted(within["onset"])
        lasts = np.maximum(times.searchsorted(within["offset"]) - 1, firsts)
        for name, first, last in zip(within["name"], times.index[firsts], times.index[lasts], strict=True):
            masks[str(name)][first : last + 1] = True
    return dict(masks)
