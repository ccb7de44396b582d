"""Placing one face's landmarks, inside a crop that follows it."""

import math

from rtau.face.detector import MARGIN
from rtau.face.landmarks import Landmarks
from rtau.face.mesh import Mesh
from rtau.face.picture import Picture
from rtau.face.region import Region
from rtau.results import Box, Floats

_RIGHT_EYE_CORNER = 33
_LEFT_EYE_CORNER = 263
_STILL_MISFIT = 0.015  # a crop that is off by less than this stays put, so that the landmarks' noise is not fed back
_JUMPED_MISFIT = 0.1  # a crop that is off by more than this gives poor landmarks, so they are placed again
_MAX_PASSES = 3


class LandmarkTracker:
    """Runs the landmark network until its crop fits the face. It remembers no face, but serves one thread at a time."""

    def __init__(self) -> None:
        self._mesh = Mesh()

    def track(self, picture: Picture, region: Region, afresh: bool = False) -> Landmarks | None:
        """The landmarks of the face in `region`, or None if there is none.

        `afresh` says that the region is a detection rather than the face's last crop, so it must settle fully.
        """
        good_enough = _STILL_MISFIT if afresh else _JUMPED_MISFIT
        for _ in range(_MAX_PASSES):
            fit = self._mesh.fit(picture, region)
            if fit is None:
                return None
            box, fitted = fit_region(fit.landmarks)
            misfit = _misfit(region, fitted)
            if misfit > _STILL_MISFIT:
                region = fitted
            landmarks = Landmarks(fit.landmarks, box, region, fit.activations, fit.presence)
            if misfit < good_enough:
                break
        return landmarks

    def place_landmarks(self, picture: Picture, face: Landmarks) -> Landmarks:
        """The network's own landmarks and activations in the crop of a face that is known to be there."""
        fit = self._mesh.fit(picture, face.region, -math.inf)
        if fit is None:
            return face
        return Landmarks(fit.landmarks, face.box, face.region, fit.activations, fit.presence)


def fit_region(landmarks: Floats) -> tuple[Box, Region]:
    """The bounding box of (478, 3) landmarks in pixels, and the crop that the landmark network expects around them."""
    coordinate = landmarks.item  # with `argmin` and `argmax`, this costs a fraction of `min` and `max`
    leftmost, highest, _ = landmarks.argmin(axis=0).tolist()
    rightmost, lowest, _ = landmarks.argmax(axis=0).tolist()
    left = coordinate(leftmost, 0)
    top = coordinate(highest, 1)
    box = Box(left, top, coordinate(rightmost, 0) - left, coordinate(lowest, 1) - top)

    across = coordinate(_LEFT_EYE_CORNER, 0) - coordinate(_RIGHT_EYE_CORNER, 0)
    down = coordinate(_LEFT_EYE_CORNER, 1) - coordinate(_RIGHT_EYE_CORNER, 1)
    side = MARGIN * max(box.width, box.height, 1.0)
    return box, Region(left + box.width / 2, top + box.height / 2, side, math.atan2(down, across))


def _misfit(used: Region, fitted: Region) -> float:
    """About how far a crop's edge is from where it should be, as a share of its side: by shift, zoom or turn."""
    zoom = abs(math.log(used.side / fitted.side))
    turn = abs(math.remainder(used.angle - fitted.angle, math.tau))
    return max(used.distance(fitted), zoom / 2, turn / 2)
