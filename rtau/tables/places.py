"""Where each face of a table is in the picture, for its sidecar and for people who must tell the ids apart."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from rtau.results import Box, Floats, Result

PLACES_KEY = "face_boxes"  # in the sidecar
MAX_PLACES = 64  # a live run may meet any number of people


class MeanBoxes:
    """Each face id's mean box over the results so far."""

    def __init__(self) -> None:
        self._sums: dict[int, Floats] = {}  # by face id: of x, y, width, height and 1

    def add(self, result: Result) -> None:
        for face in result.faces:
            if face.id < MAX_PLACES:
                self._sums[face.id] = self._sums.get(face.id, 0) + np.array([*face.box, 1])

    def stored(self) -> dict[str, list[int]]:
        """As the sidecar holds them."""
        return {str(face_id): [round(value / sums[-1]) for value in sums[:-1]] for face_id, sums in self._sums.items()}


def describe_places(sidecar_extra: Mapping[str, Any]) -> dict[int, str]:
    """By face id, such as "left, at 160,240". Empty unless the sidecar has the boxes of several faces."""
    try:
        boxes = {int(face_id): Box(*map(float, box)) for face_id, box in sidecar_extra.get(PLACES_KEY, {}).items()}
    except (AttributeError, TypeError, ValueError):  # a sidecar is JSON from a file, so it may hold anything
        return {}
    if len(boxes) < 2:
        return {}
    centres = {face_id: (box.x + box.width / 2, box.y + box.height / 2) for face_id, box in boxes.items()}
    spreads = np.ptp(list(centres.values()), axis=0)
    axis = int(spreads.argmax())
    first, last = [("left", "right"), ("top", "bottom")][axis]
    places = {}
    for rank, face_id in enumerate(sorted(centres, key=lambda face_id: centres[face_id][axis])):
        side = {0: first, len(centres) - 1: last}.get(rank, f"number {rank + 1} from the {first}")
        x, y = centres[face_id]
        places[face_id] = f"{side}, at {x:.0f},{y:.0f}"
    return places
