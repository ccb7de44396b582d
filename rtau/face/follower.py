"""Following faces from frame to frame: who is who, and when to spend time on looking for more."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from rtau.face.finder import SAME_FACE, Finder, apart
from rtau.face.picture import Picture
from rtau.face.region import Region
from rtau.face.tracker import Mark, Tracker
from rtau.results import Box

REMEMBER_S = 2.0  # a hidden face gets its id back if it returns within this time
_LARGER = 1.3  # a face takes the place of another only if it is this much larger
_CROSSING = 0.55  # faces whose `distance` is less than this hide part of one another
_RETURN = 1.0  # how far from where it was expected a hidden face may come back, as a `distance`
_VELOCITY_S = 0.3  # the time over which a face's velocity is averaged


class Followed(NamedTuple):
    id: int
    mark: Mark
    changed: bool  # this may be another person than the last who had this id


@dataclass(eq=False)
class _Track:
    id: int
    region: Region  # where it was last seen ...
    seen: float  # ... and when
    clear: Region  # where it was last seen apart from other faces ...
    clear_at: float  # ... and when
    velocity: tuple[float, float] = (0.0, 0.0)  # pixels a second, at that time
    tracker: Tracker | None = None  # None while it is hidden
    mark: Mark | None = None
    changed: bool = True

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


class Follower:
    """Keeps to the `max_faces` largest faces whose centres lie in `roi`. If that is one, its id is always 0."""

    def __init__(self, max_faces: int = 1, roi: Box | None = None) -> None:
        self._max_faces = max_faces
        self._roi = roi
        self._finder = Finder(roi)
        self._spare = [Tracker()]
        self._tracks: list[_Track] = []
        self.reset()

    def reset(self) -> None:
        for track in self._tracks:
            self._hide(track)
        self._tracks = []
        self._shape: tuple[int, ...] | None = None
        self._next_id = 0
        self._finder.reset()

    def follow(self, picture: Picture, time: float) -> list[Followed]:
        """The faces in the next picture of a sequence, in order of id. `time` is in seconds and must not fall."""
        thorough = self._rescale(picture.pixels.shape[:2])
        for track in self._visible():
            assert track.tracker is not None
            track.mark, track.changed = track.tracker.track(picture, track.region), False
            if track.mark is not None and self._wanted(track.mark.region):
                track.region, track.seen = track.mark.region, time
            else:
                self._hide(track)
                thorough = True
        self._untangle(time)
        self._tracks = [track for track in self._tracks if time - track.seen <= REMEMBER_S]
        self._search(picture, time, thorough)
        return [Followed(track.id, track.mark, track.changed) for track in self._tracks if track.mark is not None]

    def close(self) -> None:
        self.reset()

    def _visible(self) -> list[_Track]:
        return [track for track in self._tracks if track.tracker is not None]

    def _hide(self, track: _Track) -> None:
        if track.tracker is not None:
            self._spare.append(track.tracker)
        track.tracker = track.mark = None

    def _wanted(self, region: Region) -> bool:
        roi = self._roi
        return roi is None or (0 <= region.x - roi.x <= roi.width and 0 <= region.y - roi.y <= roi.height)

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

    def _search(self, picture: Picture, time: float, thorough: bool) -> None:
        """Look everywhere only at the start or after a loss."""
        finder = self._finder
        if thorough:
            whole, tiles, unusual = finder.thorough(picture)
            rounds = [(whole, math.inf), (tiles, self._max_faces), (unusual, 1)]
        else:
            tracked, missed = len(self._visible()), [each.expected(time) for each in self._tracks if not each.tracker]
            rounds = [(finder.routine(picture, tracked, tracked < self._max_faces, missed), math.inf)]
        for looks, enough in rounds:
            if looks and len(self._visible()) < enough:
                for region in filter(self._wanted, finder.find(picture, looks)):
                    self._admit(picture, region, time)

    def _admit(self, picture: Picture, region: Region, time: float) -> None:
        """Start to track a face that the finder saw, if it is new and there is room or a smaller face to give up."""
        visible = self._visible()
        taken = [track.region for track in visible]
        smallest = min(visible, key=lambda track: track.region.side) if len(visible) == self._max_faces else None
        least = _LARGER * smallest.region.side if smallest else 0.0
        if not apart(region, taken) or region.side * _LARGER < least:
            return
        self._spare = self._spare or [Tracker()]
        mark = self._spare[-1].track(picture, region, afresh=True)
        if righted := self._finder.righted(picture, mark.region if mark else region):
            mark = self._spare[-1].track(picture, righted, afresh=True) or mark
        if mark is None or not apart(mark.region, taken) or mark.region.side < least or not self._wanted(mark.region):
            return
        track = self._returning(mark.region, time)
        if track is None and self._outranked(mark.region):
            return
        tracker = self._spare.pop()
        if smallest is not None:
            self._hide(smallest)
            self._tracks.remove(smallest)
        if track is None:
            track = self._new_track(mark.region, time)
        track.tracker, track.mark, track.region, track.seen = tracker, mark, mark.region, time

    def _returning(self, region: Region, time: float) -> _Track | None:
        def remoteness(track: _Track) -> float:
            return min(region.distance(track.expected(time)), region.distance(track.region) + SAME_FACE)

        hidden = [track for track in self._tracks if track.tracker is None and remoteness(track) < _RETURN]
        return min(hidden, key=remoteness, default=None)

    def _outranked(self, region: Region) -> bool:
        """Whether the last free place is being kept for a larger face that is hidden for a moment."""
        larger = sum(track.tracker is None and track.region.side > _LARGER * region.side for track in self._tracks)
        return larger > 0 and len(self._visible()) + larger >= self._max_faces

    def _new_track(self, region: Region, time: float) -> _Track:
        if self._max_faces == 1:
            self._tracks, self._next_id = [], 0
        self._tracks.append(_Track(self._next_id, region, time, region, time))
        self._next_id += 1
        return self._tracks[-1]
