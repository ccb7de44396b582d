"""Following faces from frame to frame, and when to spend time on looking for more."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from rtau.face.landmarks import Landmarks
from rtau.face.picture import Picture
from rtau.face.region import Region
from rtau.results import Box
from rtau.tracking.cores import Cores
from rtau.tracking.landmark_tracker import LandmarkTracker
from rtau.tracking.search import SAME_FACE, FaceSearch, Look, apart

REMEMBER_S = 2.0  # a hidden face continues its track if it returns within this time
LARGER = 1.3  # a face is plainly larger than another from this ratio
_CROSSING = 0.55  # faces whose `distance` is less than this hide part of one another
_RETURN = 1.0  # how far from where it was expected a hidden face may come back, as a `distance`
_VELOCITY_S = 0.3  # the time over which a face's velocity is averaged


class Followed(NamedTuple):
    track: int  # counted from 0, and never given out again
    mark: Landmarks


class Search(NamedTuple):
    """What to look for in the next picture."""

    bystanders: int = 0  # how many of the tracks do not count towards `max_faces`
    awaited: Sequence[Region] = ()  # where the people who are missed were last seen
    rival: float = math.inf  # the side from which a face is worth a track although there is no room
    idle: Sequence[int] = ()  # tracks to give up


@dataclass(eq=False)
class _Track:
    id: int
    region: Region  # where it was last seen ...
    seen: float  # ... and when
    clear: Region  # where it was last seen apart from other faces ...
    clear_at: float  # ... and when
    velocity: tuple[float, float] = (0.0, 0.0)  # pixels a second, at that time
    tracker: LandmarkTracker | None = None  # None while it is hidden
    mark: Landmarks | None = None

    def follow(self, picture: Picture) -> None:
        assert self.tracker
        self.mark = self.tracker.track(picture, self.region)

    def expected(self, time: float) -> Region:
        """Where it would be had it kept its course. Crossing faces pull at each other's landmarks, but not at this."""
        ahead = min(time - self.clear_at, REMEMBER_S)
        return self.clear._replace(x=self.clear.x + self.velocity[0] * ahead, y=self.clear.y + self.velocity[1] * ahead)

    def learn_course(self, time: float) -> None:
        if (step := time - self.clear_at) > 0:
            weight = step / (step + _VELOCITY_S)
            across, down = self.velocity
            moved = (self.region.x - self.clear.x) / step, (self.region.y - self.clear.y) / step
            self.velocity = across + weight * (moved[0] - across), down + weight * (moved[1] - down)
        self.clear, self.clear_at = self.region, time


class FaceTracker:
    """Follows up to `max_faces` faces whose centres lie in `roi`, and begins with the largest."""

    def __init__(self, max_faces: int = 1, roi: Box | None = None) -> None:
        self._max_faces = max_faces
        self._roi = roi
        self._finder, self.cores = FaceSearch(roi), Cores()
        self._spare = [LandmarkTracker()]
        self._tracks: list[_Track] = []
        self.reset()

    def reset(self) -> None:
        for track in self._tracks:
            self._hide(track)
        self._tracks = []
        self._shape: tuple[int, ...] | None = None
        self._next_id = 0
        self._finder.reset()

    def follow(self, picture: Picture, time: float, search: Search = Search()) -> list[Followed]:  # noqa: B008
        """The faces in the next picture of a sequence, in order of track. `time` is in seconds and must not fall."""
        thorough = self._rescale(picture.pixels.shape[:2])
        for track in [track for track in self._tracks if track.id in search.idle]:
            self._hide(track)
            self._tracks.remove(track)
        self.cores.map(lambda track: track.follow(picture), visible := self._visible())
        for track in visible:
            if track.mark is not None and track.mark.region.within(self._roi):
                track.region, track.seen = track.mark.region, time
            else:
                self._hide(track)
                thorough = True
        self._untangle(time)
        self._tracks = [track for track in self._tracks if time - track.seen <= REMEMBER_S]
        self._search(picture, time, thorough, search)
        return [Followed(track.id, track.mark) for track in self._tracks if track.mark is not None]

    def refind(self, picture: Picture, number: int) -> Landmarks | None:
        """A better mark for a track whose picture was cut, if there is one: the mesh may have settled askew."""
        (track,) = (track for track in self._tracks if track.id == number)
        assert track.tracker and track.mark
        place, others = track.region, [each.region for each in self._visible() if each is not track]
        found = self._finder.find(picture, (Look(place._replace(side=2 * place.side), near=True),))
        nearest = min([each for each in found if each.distance(place) < _CROSSING] or [place], key=place.distance)
        mark = track.tracker.track(picture, nearest, afresh=True)
        if not (
            mark
            and mark.presence > track.mark.presence
            and apart(mark.region, others)
            and mark.region.within(self._roi)
        ):
            return None
        track.mark, track.region = mark, mark.region
        return mark

    def close(self) -> None:
        """Let go of the networks, for the next follower."""
        self.reset()
        self._spare = []
        self._finder.close()
        self.cores.close()

    def _visible(self) -> list[_Track]:
        return [track for track in self._tracks if track.tracker is not None]

    def _hide(self, track: _Track) -> None:
        if track.tracker is not None:
            self._spare.append(track.tracker)
        track.tracker = track.mark = None

    def _rescale(self, shape: tuple[int, ...]) -> bool:
        """Carry the tracks over to a new frame size. True on the first frame and whenever the size changes."""
        old, self._shape = self._shape, shape
        if old is not None and old != shape:
            down, across = shape[0] / old[0], shape[1] / old[1]
            for track in self._tracks:
                x, y, side, angle = track.region
                track.region = track.clear = Region(x * across, y * down, side * min(across, down), angle)
                track.velocity = (0.0, 0.0)
        return old != shape

    def _untangle(self, time: float) -> None:
        """Where two trackers have ended up on one face, it belongs to the one whose course led there."""
        for track in sorted(self._visible(), key=lambda track: -track.region.distance(track.expected(time))):
            others = [other for other in self._tracks if other is not track]
            if any(other.tracker and track.region.distance(other.region) < SAME_FACE / 2 for other in others):
                self._hide(track)
            elif all(track.region.distance(other.expected(time)) > _CROSSING for other in others):
                track.learn_course(time)

    def _search(self, picture: Picture, time: float, thorough: bool, search: Search) -> None:
        """Look everywhere only at the start or after a loss."""
        finder, room = self._finder, self._max_faces + search.bystanders
        if thorough:
            whole, tiles, unusual = finder.thorough(picture)
            rounds = [(whole, math.inf), (tiles, room), (unusual, 1)]
        elif (tracked := len(self._visible())) < room:
            missed = [each.expected(time) for each in self._tracks if not each.tracker] or [*search.awaited]
            rounds = [(finder.routine(picture, max(tracked - search.bystanders, 0), missed), math.inf)]
        elif search.rival < math.inf:
            rounds = [(finder.glance(picture, [each.region for each in self._visible()], search.rival), math.inf)]
        else:
            return
        for looks, enough in rounds:
            if looks and len(self._visible()) < enough:
                for region in filter(lambda region: region.within(self._roi), finder.find(picture, looks)):
                    self._admit(picture, region, time, 0.0 if len(self._visible()) < room else search.rival)

    def _admit(self, picture: Picture, region: Region, time: float, least: float) -> None:
        """Start to track a face that the finder saw, if it is new and its side is `least` or more."""
        taken = [track.region for track in self._visible()]
        if not apart(region, taken) or region.side * LARGER < least:
            return
        self._spare = self._spare or [LandmarkTracker()]
        mark = self._spare[-1].track(picture, region, afresh=True)
        if righted := self._finder.righted(picture, mark.region if mark else region):
            mark = self._spare[-1].track(picture, righted, afresh=True) or mark
        if (
            mark is None
            or not apart(mark.region, taken)
            or mark.region.side < least
            or not mark.region.within(self._roi)
        ):
            return
        track = self._returning(mark.region, time) or self._new_track(mark.region, time)
        track.tracker, track.mark, track.region, track.seen = self._spare.pop(), mark, mark.region, time

    def _returning(self, region: Region, time: float) -> _Track | None:
        def remoteness(track: _Track) -> float:
            return min(region.distance(track.expected(time)), region.distance(track.region) + SAME_FACE)

        hidden = [track for track in self._tracks if track.tracker is None and remoteness(track) < _RETURN]
        return min(hidden, key=remoteness, default=None)

    def _new_track(self, region: Region, time: float) -> _Track:
        self._tracks.append(_Track(self._next_id, region, time, region, time))
        self._next_id += 1
        return self._tracks[-1]
