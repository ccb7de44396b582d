"""Detecting faces: where to look, and how much looking each frame can afford.

A detector sees a small picture and only upright faces. So small faces are sought in tiles, a face that fills the
picture in a window larger than it, and a face on its side in a turned window.
"""

import math
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rtau.face.detector import MARGIN, Detection, Detector
from rtau.face.picture import Picture
from rtau.face.region import Region
from rtau.results import Box

SAME_FACE_SIDES = 0.25  # regions whose `distance` is less than this hold one face
_TILE_OVERLAP = 0.25  # of neighbouring tiles, so that a face too small for the whole picture is whole in one of them
# In galleries of 16 at 720p, the tiles missed faces whose crops were 1/15 of the width. This leaves a wide margin.
_SMALL_FACE_SHARE = 1 / 6  # of the picture's longer side
_LARGE_FACE_SHARE = 1 / 2  # likewise

# Turning a face the right way up.
_TURNS_RAD = (math.pi, math.pi / 2, -math.pi / 2)
_SURELY_UPRIGHT_SCORE = 0.85  # the near detector scores a face that is upside down at 0.8 or less
_LEAST_TURNED_SCORE = 0.7
_TURNED_LEAD_SCORE = 0.05  # another turn must score this much more
_FLIPPED_SIDES = 0.4  # a mesh that is upside down takes the brows for a mouth, and lies up to this `distance` off

# Glances: cheap looks for a larger face, while all the faces asked for are tracked.
_GLANCE_EVERY_FRAMES = 30
_FORCED_GLANCE_EVERY_FRAMES = 150  # these are made even if the rest of the picture has not changed
_THUMBNAIL_SAMPLES = 32  # along a picture
_CHANGED_LEVELS = 12  # a sample has changed once it differs by more
_ARRIVAL_SHARE = 0.25  # a face that arrives changes at least this share of its own box
_UNMISSABLE_SHARE = 0.3  # the near detector does not miss a face that fills this much of its window

# Head counts: looks for anyone else at all, while all the faces asked for are tracked. Each costs about one frame.
_HEAD_COUNT_EVERY_FRAMES = 29  # about a second, and seldom the frame of a glance
_EARLY_HEAD_COUNTS = 3  # these are always made
_LATER_HEAD_COUNT_EVERY = 5  # of the later ones, only one in this many is made, unless a tracked face is small

# The routine search, while there is room for more faces, goes round a cycle of steps. The steps not named here rest.
_ROUTINE_EVERY_FRAMES = 3  # while a target is tracked and nobody is missed, only one frame in this many takes a step
_CYCLE_STEPS = 15
_MISSED_STEPS = (1, 7, 10, 13)  # a cheap look where a face is missed, or else at the whole picture
_NEAR_STEP = 4  # a cheap look at the whole picture
_WHOLE_STEP = 2
_TILE_STEP = 8
_OTHER_STEP = 12


class SearchWindow(NamedTuple):
    """A square of the picture to give to a detector."""

    region: Region
    near: bool = False  # use the cheap detector, which sees only faces that are large in the window


class SearchWindows(NamedTuple):
    """All the windows of a picture. A thorough search goes through them in order, until it has what it wants."""

    whole: tuple[SearchWindow, ...]  # the first is that of the region of interest, if there is one
    tiles: tuple[SearchWindow, ...]
    unusual: tuple[SearchWindow, ...]  # worth their cost only while there is no face at all
    small_tiles: tuple[SearchWindow, ...]  # and these only among other small faces


class FaceSearch:
    """The two detectors, and the schedule that says which windows each frame looks in."""

    def __init__(self, roi: Box | None = None) -> None:
        self._roi = roi
        self._detectors = {near: Detector(near) for near in (False, True)}
        self.reset()

    def reset(self) -> None:
        """Begin the schedule again."""
        self._frames = 0
        self._routine_steps = 0
        self._full_frames = 0  # those in which there was no room
        self._last_thumbnail: NDArray[np.int16] = np.zeros(0, np.int16)  # of the picture at the last glance

    def close(self) -> None:
        """Let go of the networks."""
        self._detectors = {}

    def find(self, picture: Picture, windows: Iterable[SearchWindow], known: Iterable[Region] = ()) -> list[Region]:
        """The `known` crops, and one for each other face that is detected in the windows, the largest first."""
        found = list(known)
        for window in windows:
            detections = self._detectors[window.near].detect(picture, window.region)
            found += [detection.region for detection in detections if is_apart(detection.region, found)]
        return sorted(found, key=lambda region: -region.side)

    def survey(self, picture: Picture, wants_one: bool) -> list[Region]:
        """As `find`, in the windows that hold the whole picture.

        The last of those is for a face that fills the picture. Beside a large face there is no room for one, so if one
        face is all that is wanted, that window is left out. It is 8% of the time of a photograph.
        """
        *first, wide = self.all_windows(picture).whole
        found = self.find(picture, first)
        has_large_face = bool(found) and found[0].side > _LARGE_FACE_SHARE * max(picture.pixels.shape[:2])
        if wants_one and has_large_face:
            return found
        return self.find(picture, [wide], known=found)

    def turn_upright(self, picture: Picture, region: Region) -> Region | None:
        """A better crop for the face in `region` if that has it the wrong way up, which the mesh does not notice."""
        score = self._detect_turned(picture, region, 0).score
        if score >= _SURELY_UPRIGHT_SCORE:
            return None
        turned = [self._detect_turned(picture, region, turn) for turn in _TURNS_RAD]
        best = max(turned, key=lambda detection: detection.score)
        return best.region if best.score > max(score + _TURNED_LEAD_SCORE, _LEAST_TURNED_SCORE) else None

    def all_windows(self, picture: Picture) -> SearchWindows:
        """The windows of a thorough search."""
        height, width = picture.pixels.shape[:2]
        return _all_windows(width, height, self._roi)

    def routine(self, picture: Picture, has_target: bool, missed: Sequence[Region]) -> list[SearchWindow]:
        """This frame's share of a search that is spread over many. `missed` is where hidden faces are expected."""
        self._frames += 1
        if has_target and not missed and self._frames % _ROUTINE_EVERY_FRAMES:
            return []
        self._routine_steps += 1
        cycle, step = divmod(self._routine_steps, _CYCLE_STEPS)
        whole, tiles, unusual, _ = self.all_windows(picture)

        if step in _MISSED_STEPS and missed:
            place = missed[self._routine_steps // 3 % len(missed)]  # those steps are three apart
            return [SearchWindow(place._replace(side=2.5 * place.side), near=True)]
        if step in _MISSED_STEPS or step == _NEAR_STEP:
            return [whole[0]._replace(near=True)]
        if step == _WHOLE_STEP:
            return [whole[0]]
        if step == _TILE_STEP:
            return [tiles[cycle % len(tiles)]]
        if step == _OTHER_STEP:
            others = whole[1:] if has_target else whole[1:] + unusual
            return [others[cycle % len(others)]]
        return []

    def sweep(self, picture: Picture) -> list[SearchWindow]:
        """To add to `routine` among small faces: now and then, the next of the small tiles."""
        step, rest = divmod(self._frames, _ROUTINE_EVERY_FRAMES)
        if rest:
            return []
        tiles = self.all_windows(picture).small_tiles
        return [tiles[step % len(tiles)]]

    def head_count(self, picture: Picture, tracked: list[Region]) -> list[SearchWindow]:
        """For when there is no room: now and then, a window in which to look for anyone else.

        It is the whole picture. If a tracked face is small, it is one of the tiles every other time.
        """
        self._full_frames += 1
        step, rest = divmod(self._full_frames, _HEAD_COUNT_EVERY_FRAMES)
        if rest:
            return []
        has_small_face = any(is_small(region, picture) for region in tracked)
        is_due = has_small_face or step <= _EARLY_HEAD_COUNTS or step % _LATER_HEAD_COUNT_EVERY == 0
        if not is_due:
            return []
        windows = self.all_windows(picture)
        is_tiles_turn = has_small_face and step % 2 == 0
        if is_tiles_turn:
            return [windows.tiles[step // 2 % len(windows.tiles)]]
        return [windows.whole[0]]

    def glance(self, picture: Picture, tracked: list[Region], side_px: float) -> list[SearchWindow]:
        """For when there is no room: now and then, a window in which to look for a face of that side or more."""
        self._frames += 1
        if self._frames % _GLANCE_EVERY_FRAMES:
            return []
        is_forced = self._frames % _FORCED_GLANCE_EVERY_FRAMES == 0
        step_px = math.ceil(max(picture.pixels.shape[:2]) / _THUMBNAIL_SAMPLES)
        thumbnail = np.atleast_3d(picture.pixels)[step_px // 2 :: step_px, step_px // 2 :: step_px, :3].astype(np.int16)
        if not is_forced and not self._may_have_arrived(thumbnail, step_px, tracked, side_px):
            return []
        self._last_thumbnail = thumbnail

        window = self.all_windows(picture).whole[0]
        is_unmissable = side_px / MARGIN > _UNMISSABLE_SHARE * window.region.side
        return [window._replace(near=is_unmissable or not is_forced)]

    def _may_have_arrived(
        self, thumbnail: NDArray[np.int16], step_px: int, tracked: list[Region], side_px: float
    ) -> bool:
        """Whether enough has changed beside the tracked faces, since the last glance, for a face of that side."""
        if self._last_thumbnail.shape != thumbnail.shape:
            return True
        changed = np.abs(thumbnail - self._last_thumbnail) > _CHANGED_LEVELS
        for face in tracked:
            reach_px = face.side / MARGIN / 2
            changed[_samples(face.y, reach_px, step_px), _samples(face.x, reach_px, step_px)] = False
        changed_samples = np.count_nonzero(changed) / changed.shape[2]
        return bool(changed_samples >= _ARRIVAL_SHARE * (side_px / MARGIN / step_px) ** 2)

    def _detect_turned(self, picture: Picture, region: Region, turn_rad: float) -> Detection:
        """The face in `region` as the detector sees it in a turned window. Its score is 0 if it sees none."""
        window = region._replace(side=1.3 * region.side, angle=math.remainder(region.angle + turn_rad, math.tau))
        for detection in self._detectors[True].detect(picture, window):
            if detection.region.distance(region) < _FLIPPED_SIDES:
                return detection
        return Detection(region, 0)


def is_apart(region: Region, others: list[Region]) -> bool:
    """Whether it holds another face than each of the others."""
    return all(region.distance(other) > SAME_FACE_SIDES for other in others)


def is_small(region: Region, picture: Picture) -> bool:
    """Whether a face of this size is easily missed in the whole picture."""
    return region.side < _SMALL_FACE_SHARE * max(picture.pixels.shape[:2])


def _samples(centre_px: float, reach_px: float, step_px: int) -> slice:
    """The rows or columns of a thumbnail that lie within reach of a centre."""
    first = round((centre_px - reach_px) / step_px)
    last = round((centre_px + reach_px) / step_px)
    return slice(max(first, 0), max(last, 0))


@lru_cache(maxsize=8)
def _all_windows(width: int, height: int, roi: Box | None) -> SearchWindows:
    picture = Region(width / 2, height / 2, max(width, height))
    wide = picture._replace(side=1.5 * picture.side)
    wider = picture._replace(side=3 * picture.side)

    whole = [SearchWindow(picture), SearchWindow(wide, near=True)]
    if roi is not None:
        around_roi = Region(roi.x + roi.width / 2, roi.y + roi.height / 2, 1.25 * max(roi.width, roi.height))
        whole.insert(0, SearchWindow(around_roi))

    unusual = [SearchWindow(wider, near=True)]
    unusual += [SearchWindow(wide._replace(angle=turn), near=True) for turn in _TURNS_RAD]
    unusual += [SearchWindow(picture._replace(angle=turn)) for turn in _TURNS_RAD]

    tiles = _tiles(width, height, picture.side / 2)
    small_tiles = _tiles(width, height, picture.side / 4)
    return SearchWindows(tuple(whole), tiles, tuple(unusual), small_tiles)


def _tiles(width: int, height: int, tile_px: float) -> tuple[SearchWindow, ...]:
    tiles = []
    for y in _tile_centres(height, tile_px):
        for x in _tile_centres(width, tile_px):
            tiles.append(SearchWindow(Region(x, y, tile_px)))
    return tuple(tiles)


def _tile_centres(length_px: int, tile_px: float) -> list[float]:
    if length_px <= tile_px:
        return [length_px / 2]
    count = math.ceil((length_px - tile_px) / (tile_px * (1 - _TILE_OVERLAP))) + 1
    return np.linspace(tile_px / 2, length_px - tile_px / 2, count).tolist()
