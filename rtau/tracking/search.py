"""Finding faces: where to look, and how much looking each frame can afford.

A detector sees a small picture and only upright faces. So small faces are sought in tiles, a face that fills the
picture in a window larger than it, and a face on its side in a turned window.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from rtau.face.detector import MARGIN, Detection, Detector
from rtau.face.picture import Picture
from rtau.face.region import Region
from rtau.results import Box

SAME_FACE = 0.25  # regions whose `distance` is less than this hold one face
_OVERLAP = 0.25  # of neighbouring tiles, so that a face too small for the whole picture is whole in one of them
_TURNS = (math.pi, math.pi / 2, -math.pi / 2)
_SURELY_UPRIGHT = 0.85  # the near detector scores a face that is upside down at 0.8 or less
_FLIPPED = 0.4  # a mesh that is upside down takes the brows for a mouth, and lies up to this `distance` off
_UPRIGHT_LEAD = 0.05  # another turn must score this much more
_GLANCE_EVERY = 30  # frames between cheap looks for a larger face, when all the faces asked for are tracked
_LOOK_EVERY = 150  # and between those that are made even if the rest of the picture has not changed
_THUMBNAIL, _CHANGE = 32, 12  # samples along a picture, and the levels by which one changes
_ARRIVAL = 0.25  # a face that arrives changes at least this share of its own box
_PLAIN = 0.3  # the near detector does not miss a face that fills this much of its window
_SEEK_EVERY = 3  # while a face is tracked and there is room for more, only one frame in this many looks


class Look(NamedTuple):
    window: Region
    near: bool = False  # the cheap detector, which sees only faces that are large in the window


class Looks(NamedTuple):
    """A thorough search goes through these in order, and stops once it has what it wants."""

    whole: tuple[Look, ...]
    tiles: tuple[Look, ...]
    unusual: tuple[Look, ...]  # worth their cost only while there is no face at all


class FaceSearch:
    def __init__(self, roi: Box | None = None) -> None:
        self._roi = roi
        self._detectors = {near: Detector(near) for near in (False, True)}
        self.reset()

    def close(self) -> None:
        self._detectors = {}

    def reset(self) -> None:
        self._frames = self._seeks = 0
        self._glanced = np.zeros(0, np.int16)  # the picture at the last glance

    def thorough(self, picture: Picture) -> Looks:
        return _looks(picture.pixels.shape[1], picture.pixels.shape[0], self._roi)

    def glance(self, picture: Picture, tracked: list[Region], side: float) -> tuple[Look, ...]:
        """For when there is no room: now and then, a look for a face of that `side` or more."""
        self._frames += 1
        if self._frames % _GLANCE_EVERY:
            return ()
        look, regular = self.thorough(picture).whole[0], not self._frames % _LOOK_EVERY
        step = math.ceil(max(picture.pixels.shape[:2]) / _THUMBNAIL)
        thumbnail = np.atleast_3d(picture.pixels)[step // 2 :: step, step // 2 :: step, :3].astype(np.int16)
        if not regular and self._glanced.shape == thumbnail.shape:
            changed = np.abs(thumbnail - self._glanced) > _CHANGE
            for x, y, own, _ in tracked:
                reach = own / MARGIN / 2
                changed[_cells(y, reach, step), _cells(x, reach, step)] = False
            if np.count_nonzero(changed) / changed.shape[2] < _ARRIVAL * (side / MARGIN / step) ** 2:
                return ()
        self._glanced = thumbnail
        return (look._replace(near=not regular or side / MARGIN > _PLAIN * look.window.side),)

    def routine(self, picture: Picture, tracked: int, missed: list[Region]) -> tuple[Look, ...]:
        """This frame's share of a search that is spread over many. `missed` is where hidden faces are expected."""
        self._frames += 1
        if tracked and not missed and self._frames % _SEEK_EVERY:
            return ()
        whole, tiles, unusual = self.thorough(picture)
        self._seeks += 1
        turn, step = divmod(self._seeks, 15)
        if step % 3 == 1:  # a cheap look at the likeliest place
            place = missed[self._seeks // 3 % len(missed)] if missed and step != 4 else None
            return (Look(place._replace(side=2.5 * place.side) if place else whole[0].window, near=True),)
        if step == 2:
            return whole[:1]
        if step == 8:
            return (tiles[turn % len(tiles)],)
        rest = whole[1:] if tracked else whole[1:] + unusual
        return (rest[turn % len(rest)],) if step == 12 else ()

    def find(self, picture: Picture, looks: tuple[Look, ...]) -> list[Region]:
        """The crop for each face, the largest first."""
        found: list[Region] = []
        for window, near in looks:
            detections = self._detectors[near].detect(picture, window)
            found += [region for region, _ in detections if apart(region, found)]
        return sorted(found, key=lambda region: -region.side)

    def righted(self, picture: Picture, region: Region) -> Region | None:
        """A better crop for the face in `region` if that has it the wrong way up, which the mesh does not notice."""

        def look(turn: float) -> Detection:
            window = region._replace(side=1.3 * region.side, angle=math.remainder(region.angle + turn, math.tau))
            found = self._detectors[True].detect(picture, window)
            return next((each for each in found if each.region.distance(region) < _FLIPPED), Detection(region, 0))

        if (score := look(0).score) >= _SURELY_UPRIGHT:
            return None
        best = max(map(look, _TURNS), key=lambda each: each.score)
        return best.region if best.score > max(score + _UPRIGHT_LEAD, 0.7) else None


def apart(region: Region, others: list[Region]) -> bool:
    return all(region.distance(other) > SAME_FACE for other in others)


def _cells(centre: float, reach: float, step: int) -> slice:
    return slice(max(round((centre - reach) / step), 0), max(round((centre + reach) / step), 0))


@lru_cache(maxsize=8)
def _looks(width: int, height: int, roi: Box | None) -> Looks:
    picture = Region(width / 2, height / 2, max(width, height))
    wide, side = picture._replace(side=1.5 * picture.side), picture.side / 2
    chosen = [Look(Region(roi.x + roi.width / 2, roi.y + roi.height / 2, 1.25 * max(roi[2:])))] if roi else []
    tiles = [Look(Region(x, y, side)) for y in _centres(height, side) for x in _centres(width, side)]
    turned = [Look(window._replace(angle=turn), window is wide) for window in (wide, picture) for turn in _TURNS]
    wider = Look(picture._replace(side=3 * picture.side), near=True)
    return Looks((*chosen, Look(picture), Look(wide, near=True)), tuple(tiles), (wider, *turned))


def _centres(length: int, side: float) -> list[float]:
    if length <= side:
        return [length / 2]
    count = math.ceil((length - side) / (side * (1 - _OVERLAP))) + 1
    return np.linspace(side / 2, length - side / 2, count).tolist()
