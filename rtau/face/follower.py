"""Following faces from frame to frame: who is who, and when to spend time on looking for more."""

from dataclasses import dataclass
from typing import NamedTuple

from rtau.face.finder import SAME_FACE, Finder
from rtau.face.picture import Picture
from rtau.face.region import Region
from rtau.face.tracker import Mark, Tracker
from rtau.results import Box

REMEMBER_S = 2.0  # a hidden face gets its id back if it returns within this time
_GLANCE_EVERY = 30  # frames between cheap looks for a larger face, when all the faces asked for are tracked
_LOOK_EVERY = 150  # and between full looks
_SEEK_EVERY = 4  # frames between looks while there is room for more faces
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
        self._finder = Finder()
        self._spare = [Tracker()]
        self._tracks: list[_Track] = []
        self.reset()

    def reset(self) -> None:
        for track in self._tracks:
            self._hide(track)
        self._tracks = []
        self._shape: tuple[int, ...] | None = None
        self._frames = self._looks = self._next_id = 0

    def follow(self, picture: Picture, time: float) -> list[Followed]:
        """The faces in the next picture of a sequence, in order of id. `time` is in seconds and must not fall."""
        thorough = self._rescale(picture.pixels.shape[:2])
        self._frames += 1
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
        for region in sorted(self._search(picture, time, thorough), key=lambda region: -region.side):
            self._admit(picture, region, time)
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

    def _search(self, picture: Picture, time: float, thorough: bool) -> list[Region]:
        """Look through as many windows as this frame can afford: all of them only at the start or after a loss."""
        visible = len(self._visible())
        hidden = [track for track in self._tracks if track.tracker is None]
        if visible == self._max_faces and not thorough and self._frames % _GLANCE_EVERY:
            return []
        windows = self._finder.windows(picture)
        if self._roi is not None:
            x, y, width, height = self._roi
            windows = (Region(x + width / 2, y + height / 2, 1.25 * max(width, height)), *windows)
        if thorough:
            found: list[Region] = []
            for window in windows:
                found += [region for region in self._look(picture, window) if _apart(region, found)]
                if len(found) >= self._max_faces and window is windows[0]:
                    break
            return found
        if visible == self._max_faces:
            return self._look(picture, windows[0], near=bool(self._frames % _LOOK_EVERY))
        if visible and not hidden and self._frames % _SEEK_EVERY:
            return []
        # Of three looks, one is a full look at the whole. The others are cheap ones at the likeliest place, and one of
        # them also takes the smaller windows in turn.
        self._looks += 1
        turn, kind = divmod(self._looks, 3)
        if kind == 0:
            return self._look(picture, windows[0])
        place = hidden[self._looks % len(hidden)].expected(time) if hidden else None
        found = self._look(picture, Region(place.x, place.y, 2.5 * place.side) if place else windows[0], near=True)
        return found + self._look(picture, windows[1 + turn % (len(windows) - 1)]) if kind == 1 else found

    def _look(self, picture: Picture, window: Region, near: bool = False) -> list[Region]:
        return [region for region in self._finder.find(picture, window, near) if self._wanted(region)]

    def _admit(self, picture: Picture, region: Region, time: float) -> None:
        """Start to track a face that the finder saw, if it is new and there is room or a smaller face to give up."""
        visible = self._visible()
        taken = [track.region for track in visible]
        smallest = min(visible, key=lambda track: track.region.side) if len(visible) == self._max_faces else None
        least = _LARGER * smallest.region.side if smallest else 0.0
        if not _apart(region, taken) or region.side * _LARGER < least:
            return
        self._spare = self._spare or [Tracker()]
        mark = self._spare[-1].track(picture, region, afresh=True)
        if mark is None or not _apart(mark.region, taken) or mark.region.side < least or not self._wanted(mark.region):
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


def _apart(region: Region, others: list[Region]) -> bool:
    return all(region.distance(other) > SAME_FACE for other in others)
