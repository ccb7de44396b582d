"""Whether a face that has just been found was already in the picture, beside the faces that were being followed."""

import math
from collections import deque
from collections.abc import Hashable, Iterable, Mapping
from typing import Generic, NamedTuple, TypeVar

import cv2
import numpy as np
from numpy.typing import NDArray

from rtau.face.detector import MARGIN, Detector
from rtau.face.picture import Picture, as_picture
from rtau.face.region import Region
from rtau.results import Floats, Image

EVERY_S, _KEPT = 0.5, 3  # between snapshots, and their number
_SIDE = 480  # pixels along a snapshot, at most
_PATCH, _LEAST_PATCH = 24, 8  # pixels across a face when it is sought
_ALIKE = 0.8  # the correlation from which a place held that face ...
_SIMILAR = 0.5  # ... or this, for its present place, if the detector sees a face there
_TIE = 0.05  # of two correlations
_APART = 0.4  # a `distance` within which a place is a followed face's own

Who = TypeVar("Who", bound=Hashable)


class _Snapshot(NamedTuple, Generic[Who]):
    grey: Image
    shape: tuple[int, ...]  # of the picture
    places: Mapping[Who, Region]


class Company(Generic[Who]):
    """Searching every frame for other faces would cost too much, so this looks back at a few coarse snapshots."""

    def __init__(self) -> None:
        self._snapshots: deque[_Snapshot[Who]] = deque(maxlen=_KEPT)
        self._detector: Detector | None = None

    def keep(self, picture: Picture, places: Mapping[Who, Region]) -> None:
        self._snapshots.append(_Snapshot(_coarse(picture), picture.pixels.shape[:2], places))

    def of(self, picture: Picture, face: Region, others: list[Region]) -> tuple[set[Who], bool]:
        """Those beside whom the face was in view, and whether it was where it is now. `others` are not that face."""
        snapshots = [each for each in self._snapshots if each.shape == picture.pixels.shape[:2]]
        if not snapshots:
            return set(), False
        now = _coarse(picture)
        scale = now.shape[1] / picture.pixels.shape[1]
        shrink = min(_PATCH * MARGIN / (face.side * scale), 1.0)
        scale *= shrink
        side = max(round(face.side * scale / MARGIN), _LEAST_PATCH)
        patch = cv2.getRectSubPix(_shrunk(now, shrink), (side, side), (face.x * scale - 0.5, face.y * scale - 0.5))
        company, unmoved = set(), False
        for snapshot in snapshots:
            then = _shrunk(snapshot.grey, shrink)
            if min(then.shape) <= side:
                continue
            scores = cv2.matchTemplate(then, patch, cv2.TM_CCOEFF_NORMED)
            rows, columns = np.nonzero(scores > _SIMILAR)
            x, y, scores = (columns + side / 2) / scale, (rows + side / 2) / scale, scores[rows, columns]
            followed = _near(x, y, snapshot.places.values())
            free, here = ~followed & ~_near(x, y, others), _near(x, y, [face])
            # Faces are much alike at this size, so it must have been there rather than where a followed face was.
            free &= scores > scores[followed].max(initial=0) - _TIE
            alike = free & (scores > _ALIKE)
            stayed = all(face.distance(place) > _APART for place in snapshot.places.values()) and bool(
                (alike & here).any() or ((free & here).any() and self._held_a_face(snapshot, face))
            )
            if stayed or alike.any():
                company |= set(snapshot.places)
                unmoved |= stayed
        return company, unmoved

    def _held_a_face(self, snapshot: _Snapshot[Who], place: Region) -> bool:
        self._detector = self._detector or Detector(near=True)
        scale = snapshot.grey.shape[1] / snapshot.shape[1]
        place = Region(place.x * scale, place.y * scale, place.side * scale, place.angle)
        found = self._detector.detect(as_picture(snapshot.grey), place._replace(side=2 * place.side))
        return any(each.region.distance(place) < _APART / 2 for each in found)


def _near(x: Floats, y: Floats, places: Iterable[Region]) -> NDArray[np.bool_]:
    near = np.zeros(len(x), bool)
    for place in places:
        near |= np.hypot(x - place.x, y - place.y) < _APART * place.side
    return near


def _coarse(picture: Picture) -> Image:
    step = math.ceil(max(picture.pixels.shape[:2]) / _SIDE)
    pixels = picture.pixels[::step, ::step]
    return np.array(pixels if pixels.ndim == 2 else pixels[..., min(1, pixels.shape[2] - 1)])  # green is near enough


def _shrunk(grey: Image, factor: float) -> Image:
    size = max(round(grey.shape[1] * factor), 1), max(round(grey.shape[0] * factor), 1)
    return np.asarray(cv2.resize(grey, size, interpolation=cv2.INTER_AREA), np.uint8)
