"""Co-occurrence: whether a face that has just been found was already in the picture, beside the targets.

Searching every frame for other faces would cost too much, so this looks back at a few coarse snapshots.
"""

import math
from collections import deque
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from rtau.face.detector import MARGIN, Detector
from rtau.face.picture import Picture, as_picture
from rtau.face.region import Region
from rtau.results import Floats, Image
from rtau.tracking.identity import Identity
from rtau.tracking.track import MAX_HIDDEN_S

_INTERVAL_S = 0.5  # between snapshots
_SNAPSHOTS = 3
_SNAPSHOT_PX = 480  # along a snapshot's longer side, at most
_PATCH_PX = 24  # across a face when it is sought
_LEAST_PATCH_PX = 8
_ALIKE_CORRELATION = 0.8  # from this, a place held that face
_SIMILAR_CORRELATION = 0.5  # or from this, for its present place, if the detector sees a face there
_TIED_CORRELATION = 0.05  # two correlations that differ by less are as good as each other
_OWN_PLACE_SIDES = 0.4  # a place within this `Region.distance` of a tracked face is that face's own


@dataclass
class Cooccurrence:
    """What the snapshots say of one face."""

    seen_with: set[Identity] = field(default_factory=set)  # the targets beside whom it was in view
    has_stayed: bool = False  # it was then where it is now

    def rules_out(self, identity: Identity) -> bool:
        """Whether the face cannot be that person, as it was already in its place while they were elsewhere."""
        return self.has_stayed and identity in self.seen_with


class _Snapshot(NamedTuple):
    grey: Image
    shape: tuple[int, ...]  # height and width of the picture that it was taken from
    targets: Mapping[Identity, Region]  # in that picture's pixels


class _Patch(NamedTuple):
    """A face at the small size at which it is sought."""

    grey: Image
    shrink: float  # from a snapshot's pixels to the patch's
    scale: float  # from the picture's pixels to the patch's


class _Matches(NamedTuple):
    """The places in a snapshot that look like a patch, in the picture's pixels."""

    x: Floats
    y: Floats
    correlations: Floats

    def near(self, regions: Iterable[Region]) -> NDArray[np.bool_]:
        """Which of them belong to any of these faces."""
        is_near = np.zeros(len(self.x), bool)
        for region in regions:
            is_near |= np.hypot(self.x - region.x, self.y - region.y) < _OWN_PLACE_SIDES * region.side
        return is_near


class SnapshotHistory:
    """The last few coarse pictures of the scene, with where the targets were in each."""

    def __init__(self) -> None:
        self._snapshots: deque[_Snapshot] = deque(maxlen=_SNAPSHOTS)
        self._due_at = -math.inf
        self._detector: Detector | None = None  # loaded when first needed

    def record(self, picture: Picture, time: float, targets: Collection[Identity], last_loss: float) -> None:
        """Take a snapshot if one is due. `last_loss` is the time at which a target last left the view."""
        if time < self._due_at or not targets:
            return
        self._due_at = time + _INTERVAL_S
        if time - last_loss > MAX_HIDDEN_S:  # until then, the snapshots are to show who left
            regions = {target: target.region for target in targets}
            self._snapshots.append(_Snapshot(_coarse_grey(picture), picture.pixels.shape[:2], regions))

    def look_up(self, picture: Picture, face: Region, others: list[Region]) -> Cooccurrence:
        """Beside whom the `face` in the present picture was in view. `others` are the other faces in that picture."""
        cooccurrence = Cooccurrence()
        snapshots = [snapshot for snapshot in self._snapshots if snapshot.shape == picture.pixels.shape[:2]]
        if not snapshots:
            return cooccurrence
        patch = _cut_patch(picture, face)
        for snapshot in snapshots:
            found = self._look_in(snapshot, patch, face, others)
            cooccurrence.seen_with |= found.seen_with
            cooccurrence.has_stayed |= found.has_stayed
        return cooccurrence

    def _look_in(self, snapshot: _Snapshot, patch: _Patch, face: Region, others: list[Region]) -> Cooccurrence:
        matches = _find_matches(snapshot, patch)
        on_target = matches.near(snapshot.targets.values())
        # Faces are much alike at this size, so it must have been there rather than where a target was.
        beats_targets = matches.correlations > matches.correlations[on_target].max(initial=0) - _TIED_CORRELATION
        similar = beats_targets & ~on_target & ~matches.near(others)
        alike = similar & (matches.correlations > _ALIKE_CORRELATION)

        here = matches.near([face])
        place_was_free = all(face.distance(target) > _OWN_PLACE_SIDES for target in snapshot.targets.values())
        has_stayed = False
        if place_was_free and (similar & here).any():
            has_stayed = bool((alike & here).any()) or self._held_a_face(snapshot, face)
        if has_stayed or alike.any():
            return Cooccurrence(set(snapshot.targets), has_stayed)
        return Cooccurrence()

    def _held_a_face(self, snapshot: _Snapshot, region: Region) -> bool:
        if self._detector is None:
            self._detector = Detector(near=True)
        scale = snapshot.grey.shape[1] / snapshot.shape[1]
        place = Region(region.x * scale, region.y * scale, region.side * scale, region.angle)
        detections = self._detector.detect(as_picture(snapshot.grey), place._replace(side=2 * place.side))
        return any(detection.region.distance(place) < _OWN_PLACE_SIDES / 2 for detection in detections)


def _cut_patch(picture: Picture, face: Region) -> _Patch:
    coarse = _coarse_grey(picture)
    coarse_scale = coarse.shape[1] / picture.pixels.shape[1]
    shrink = min(_PATCH_PX * MARGIN / (face.side * coarse_scale), 1.0)
    scale = coarse_scale * shrink
    side = max(round(face.side * scale / MARGIN), _LEAST_PATCH_PX)
    centre = (face.x * scale - 0.5, face.y * scale - 0.5)
    grey = cv2.getRectSubPix(_shrunk(coarse, shrink), (side, side), centre)
    return _Patch(np.asarray(grey, np.uint8), shrink, scale)


def _find_matches(snapshot: _Snapshot, patch: _Patch) -> _Matches:
    grey = _shrunk(snapshot.grey, patch.shrink)
    side = len(patch.grey)
    if min(grey.shape) <= side:
        return _Matches(np.zeros(0), np.zeros(0), np.zeros(0))
    correlations = np.asarray(cv2.matchTemplate(grey, patch.grey, cv2.TM_CCOEFF_NORMED), np.float32)
    rows, columns = np.nonzero(correlations > _SIMILAR_CORRELATION)
    x = (columns + side / 2) / patch.scale
    y = (rows + side / 2) / patch.scale
    return _Matches(x, y, correlations[rows, columns])


def _coarse_grey(picture: Picture) -> Image:
    """A small copy of the picture. Its green channel is near enough to grey."""
    step = math.ceil(max(picture.pixels.shape[:2]) / _SNAPSHOT_PX)
    pixels = np.atleast_3d(picture.pixels[::step, ::step])
    green = min(1, pixels.shape[2] - 1)
    return np.array(pixels[..., green])


def _shrunk(grey: Image, factor: float) -> Image:
    width = max(round(grey.shape[1] * factor), 1)
    height = max(round(grey.shape[0] * factor), 1)
    return np.asarray(cv2.resize(grey, (width, height), interpolation=cv2.INTER_AREA), np.uint8)
