"""Comparing two coders' label files."""

from dataclasses import replace

import numpy as np

from rtau.datasets.labels import Labels
from rtau.errors import InputError
from rtau.results import Floats


def shared_labels(first: Labels, second: Labels) -> tuple[Labels, Floats]:
    """The first's labels for the frames and AUs that both files have, and the second's values for them."""
    row_in_second = {frame: row for row, frame in enumerate(zip(second.footage, second.frames, strict=True))}
    matches = np.array([row_in_second.get(frame, -1) for frame in zip(first.footage, first.frames, strict=True)])
    shared = first.take(matches >= 0).with_outputs([name in second.names for name in first.names])
    others = second.values[matches[matches >= 0]][:, [second.names.index(name) for name in shared.names]]

    has_both = np.isfinite(shared.values) & np.isfinite(others)
    if not has_both.any():
        advice = f"code the same frames with: rtau review {first.path} -o SECOND.csv"
        raise InputError(f"{first.path} and {second.path} have no labelled frame and AU in common; {advice}")
    rows = has_both.any(axis=1)
    return replace(shared, values=np.where(has_both, shared.values, np.nan)).take(rows), others[rows]
