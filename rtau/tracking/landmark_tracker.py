"""Tracking one face inside a crop that follows it."""

import math

from rtau.face.detector import MARGIN
from rtau.face.landmarks import Landmarks
from rtau.face.mesh import Mesh
from rtau.face.picture import Picture
from rtau.face.region import Region
from rtau.results import Box, Floats

_RIGHT_EYE_CORNER, _LEFT_EYE_CORNER = 33, 263
_STILL = 0.015  # a crop that is off by less than this stays put, so that the landmarks' noise is not fed back
_JUMPED = 0.1  # a crop that is off by more than this gives poor landmarks, so they are placed again
_MAX_PASSES = 3


class LandmarkTracker:
    def __init__(self) -> None:
        self._mesh = Mesh()

    def track(self, picture: Picture, region: Region, afresh: bool = False) -> Landmarks | None:
        """The face in `region`. `afresh` says that the region comes from the finder, not from this face's last mark."""
        for _ in range(_MAX_PASSES):
            if (fit := self._mesh.fit(picture, region)) is None:
                return None
            box, fitted = fit_region(fit.landmarks)
            error = _misfit(region, fitted)
            if error > _STILL:
                region = fitted
            mark = Landmarks(fit.landmarks, box, region, fit.activations, fit.presence)
            if error < (_STILL if afresh else _JUMPED):
                break
        return mark


def fit_region(landmarks: Floats) -> tuple[Box, Region]:
    """The landmarks' bounding box, and the crop that the landmark model expects around them."""
    at = landmarks.item  # these calls cost a fraction of `min` and `max`
    (leftmost, highest, _), (rightmost, lowest, _) = (
        landmarks.argmin(axis=0).tolist(),
        landmarks.argmax(axis=0).tolist(),
    )
    left, top = at(leftmost, 0), at(highest, 1)
    box = Box(left, top, at(rightmost, 0) - left, at(lowest, 1) - top)
    across, down = (
        at(_LEFT_EYE_CORNER, 0) - at(_RIGHT_EYE_CORNER, 0),
        at(_LEFT_EYE_CORNER, 1) - at(_RIGHT_EYE_CORNER, 1),
    )
    side = MARGIN * max(box.width, box.height, 1.0)
    return box, Region(left + box.width / 2, top + box.height / 2, side, math.atan2(down, across))


def _misfit(used: Region, fitted: Region) -> float:
    turn = abs(math.remainder(used.angle - fitted.angle, math.tau))
    return max(used.distance(fitted), abs(math.log(used.side / fitted.side)) / 2, turn / 2)
