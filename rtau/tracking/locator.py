"""Where the faces are: following each track into the next picture, and starting tracks from detections.

Nothing here knows who anyone is.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rtau.face.landmarks import Landmarks
from rtau.face.picture import Picture
from rtau.face.region import Region
from rtau.limits import MAX_FACES
from rtau.results import Box, Floats
from rtau.tracking.assignment import assign
from rtau.tracking.cores import Cores, ToolPool
from rtau.tracking.identity import LARGER
from rtau.tracking.landmark_tracker import LandmarkTracker, fit_region
from rtau.tracking.orientation import is_upside_down, likelier, turned_over
from rtau.tracking.search import SAME_FACE_SIDES, FaceSearch, SearchWindow, is_apart, is_small
from rtau.tracking.track import MAX_HIDDEN_S, Track

# Each is a `Region.distance`.
_CROSSING_SIDES = 0.55  # faces that are nearer than this hide part of one another
_REAPPEAR_SIDES = 1.0  # how far from where it was expected a hidden face may come back
_GIVEN_STEP_SIDES = 0.5  # how far the caller's own landmarks may move and continue a track


@dataclass(frozen=True)
class SearchPlan:
    """What to look for in the next picture."""

    bystanders: int = 0  # how many of the tracks do not count towards `max_faces`
    missed: Sequence[Region] = ()  # where the people who are missed were last seen
    rival_px: float = math.inf  # the side from which a face is worth a track although there is no room
    unwanted: Sequence[Track] = ()  # tracks to give up


class FaceLocator:
    """Keeps tracks on up to `max_faces` faces whose centres lie in `roi`, and begins with the largest.

    Attributes:
        tracks: visible and hidden, the oldest first.
        has_seen_others: whether more than `max_faces` faces have been in view at once.
    """

    def __init__(self, max_faces: int, roi: Box | None, cores: Cores) -> None:
        self.tracks: list[Track] = []
        self.has_seen_others = False
        self._max_faces = max_faces
        self._roi = roi
        self._cores = cores
        self._search = FaceSearch(roi)
        self._landmark_trackers = ToolPool(LandmarkTracker)
        self._shape: tuple[int, ...] | None = None  # of the last picture

    def locate(self, picture: Picture, time: float, plan: SearchPlan) -> list[Track]:
        """The visible tracks in the next picture of a sequence. `time` is in seconds and must not fall."""
        is_new_size = self._begin_frame(picture)
        if plan.unwanted:
            self.tracks = [track for track in self.tracks if track not in plan.unwanted]

        followed = self._visible()
        self._cores.for_each(lambda track: self._follow(picture, time, track), followed)
        has_lost_a_face = len(self._visible()) < len(followed)
        self._untangle(time)
        self._drop_stale(time)

        if is_new_size or has_lost_a_face:
            self._search_everywhere(picture, time, plan)
        else:
            self._search_a_little(picture, time, plan)
        return self._count_in_view()

    def adopt(self, picture: Picture, time: float, faces: list[Floats], plan: SearchPlan) -> list[Track]:
        """As `locate`, but from the caller's own landmarks, which are (478, 3) pixels for each face."""
        self._begin_frame(picture)
        self._drop_stale(time)
        self._hide_all()

        given = self._largest_in_roi(faces)
        distances = [[face.region.distance(track.region) for track in self.tracks] for face in given]
        continued = assign(np.array(distances) - _GIVEN_STEP_SIDES)
        for row, face in enumerate(given):
            if row in continued:
                track = self.tracks[continued[row]]
                track.move_to(face, time)
            else:
                track = Track(face, time)
                self.tracks.append(track)
            track.given_points = face.points
            track.motion.update(face.region, time)

        visible = self._count_in_view()
        wanted = [track for track in visible if track not in plan.unwanted]
        self._cores.for_each(lambda track: self.place_landmarks(picture, track), wanted)
        return visible

    def place_landmarks(self, picture: Picture, track: Track) -> None:
        """Place our own landmarks where the caller's are, as the features need the network's activations."""
        landmark_tracker = self._landmark_trackers.take()
        track.landmarks = landmark_tracker.place_landmarks(picture, track.landmarks)
        self._landmark_trackers.put_back(landmark_tracker)

    def relocate(self, picture: Picture, track: Track) -> bool:
        """Look afresh at a track whose picture was cut, as its landmarks may have settled askew. True if they moved."""
        region = track.region
        window = SearchWindow(region._replace(side=2 * region.side), near=True)
        nearby = [found for found in self._search.find(picture, [window]) if found.distance(region) < _CROSSING_SIDES]
        nearest = min(nearby, key=region.distance, default=region)
        landmarks = self._fit(picture, nearest, afresh=True)
        if landmarks is None or landmarks.presence <= track.landmarks.presence:
            return False
        if not self._is_free(landmarks.region, ignoring=track):
            return False
        track.landmarks = landmarks
        return True

    def lose_faces(self) -> None:
        """Follow nothing into the next picture, but search it as if it were the first."""
        self._hide_all()
        self._shape = None

    def reset(self) -> None:
        """The next picture begins another sequence."""
        self.tracks = []
        self.has_seen_others = False
        self._shape = None
        self._search.reset()

    def close(self) -> None:
        """Let go of the networks, for the next locator."""
        self.reset()
        self._landmark_trackers.clear()
        self._search.close()

    def _visible(self) -> list[Track]:
        return [track for track in self.tracks if track.is_visible]

    def _hide_all(self) -> None:
        for track in self.tracks:
            track.is_visible = False

    def _count_in_view(self) -> list[Track]:
        """The visible tracks, noting if there are more than may be read."""
        visible = self._visible()
        if len(visible) > self._max_faces:
            self.has_seen_others = True
        return visible

    def _begin_frame(self, picture: Picture) -> bool:
        """Carry the tracks over to the next picture. True if it is the first, or its size differs from the last."""
        for track in self.tracks:
            track.was_hidden = not track.is_visible
            track.given_points = None

        old_shape = self._shape
        self._shape = height, width = picture.pixels.shape[:2]
        if old_shape is not None and old_shape != self._shape:
            for track in self.tracks:
                track.rescale(across=width / old_shape[1], down=height / old_shape[0])
        return old_shape != self._shape

    def _fit(self, picture: Picture, region: Region, afresh: bool = False) -> Landmarks | None:
        landmark_tracker = self._landmark_trackers.take()
        landmarks = landmark_tracker.track(picture, region, afresh)
        self._landmark_trackers.put_back(landmark_tracker)
        return landmarks

    def _follow(self, picture: Picture, time: float, track: Track) -> None:
        landmarks = self._fit(picture, track.region)
        if landmarks is not None and landmarks.region.within(self._roi):
            track.move_to(landmarks, time)
        else:
            track.is_visible = False

    def _untangle(self, time: float) -> None:
        """Update each track's course. Of two tracks that have ended up on one face, keep the one that led there."""

        def off_course(track: Track) -> float:
            return track.region.distance(track.motion.predict(time))

        for track in sorted(self._visible(), key=off_course, reverse=True):
            region = track.region
            others = [other for other in self.tracks if other is not track]
            if any(other.is_visible and region.distance(other.region) < SAME_FACE_SIDES / 2 for other in others):
                track.is_visible = False
            elif all(region.distance(other.motion.predict(time)) > _CROSSING_SIDES for other in others):
                track.motion.update(region, time)

    def _drop_stale(self, time: float) -> None:
        self.tracks = [track for track in self.tracks if time - track.last_seen <= MAX_HIDDEN_S]

    def _search_everywhere(self, picture: Picture, time: float, plan: SearchPlan) -> None:
        """The costly search, for the first picture and after a loss."""
        windows = self._search.all_windows(picture)
        self._follow_up(picture, time, self._search.survey(picture, wants_one=self._max_faces == 1), plan)
        if self._has_room(plan):
            self._detect(picture, time, windows.tiles, plan)
        if not self._visible():
            self._detect(picture, time, windows.unusual, plan)
        if self._has_room(plan) and self._is_crowd(picture):
            self._detect(picture, time, windows.small_tiles, plan)

    def _search_a_little(self, picture: Picture, time: float, plan: SearchPlan) -> None:
        """This frame's share of the search that goes on all the time. Often that is nothing."""
        if self._has_room(plan):
            self._search_for_more(picture, time, plan)
            return
        tracked = [track.region for track in self._visible()]
        if plan.rival_px < math.inf:
            self._detect(picture, time, self._search.glance(picture, tracked, plan.rival_px), plan)
        if not self.has_seen_others:
            for detection in self._search.find(picture, self._search.head_count(picture, tracked)):
                self._pass_over(picture, detection)

    def _search_for_more(self, picture: Picture, time: float, plan: SearchPlan) -> None:
        """The routine search. A small face that it finds sets off a full one, as a whole gallery may have opened."""
        count = len(self._visible())
        expected = [track.motion.predict(time) for track in self.tracks if not track.is_visible]
        windows = self._search.routine(picture, has_target=count > plan.bystanders, missed=expected or plan.missed)
        if count > 1 and self._is_crowd(picture):
            windows += self._search.sweep(picture)
        self._detect(picture, time, windows, plan)

        has_found_a_face = len(self._visible()) > count
        if has_found_a_face and self._has_room(plan) and self._is_crowd(picture):
            self._search_everywhere(picture, time, plan)

    def _is_crowd(self, picture: Picture) -> bool:
        """Whether several faces are wanted and one in view is small, so that others like it are easily missed."""
        return self._max_faces > 1 and any(is_small(track.region, picture) for track in self._visible())

    def _has_room(self, plan: SearchPlan) -> bool:
        return len(self._visible()) < self._max_faces + plan.bystanders

    def _detect(self, picture: Picture, time: float, windows: Sequence[SearchWindow], plan: SearchPlan) -> None:
        self._follow_up(picture, time, self._search.find(picture, windows), plan)

    def _follow_up(self, picture: Picture, time: float, detections: list[Region], plan: SearchPlan) -> None:
        """Put a track on each new face, if there is room for it or it is large enough to be a rival."""
        for detection in detections:
            least_side_px = 0.0 if self._has_room(plan) else plan.rival_px
            if detection.side * LARGER < least_side_px:
                self._pass_over(picture, detection)
                continue
            if not self._is_free(detection):
                continue
            landmarks = self._fit_upright(picture, detection)
            if landmarks is not None and landmarks.region.side >= least_side_px and self._is_free(landmarks.region):
                self._resume_or_start(landmarks, time)

    def _pass_over(self, picture: Picture, detection: Region) -> None:
        """Note a face that there is no room for. The detector alone is too easily fooled, so the mesh must agree."""
        if self.has_seen_others or not self._is_free(detection):
            return
        landmarks = self._fit(picture, detection, afresh=True)
        self.has_seen_others = landmarks is not None and self._is_free(landmarks.region)

    def _is_free(self, region: Region, ignoring: Track | None = None) -> bool:
        """Whether a face there is in the region of interest and has no track yet."""
        taken = [track.region for track in self._visible() if track is not ignoring]
        return region.within(self._roi) and is_apart(region, taken)

    def _fit_upright(self, picture: Picture, detection: Region) -> Landmarks | None:
        """The landmarks of a detected face, whichever way up the detector had it."""
        landmarks = self._fit(picture, detection, afresh=True)
        better_crop = self._search.turn_upright(picture, detection if landmarks is None else landmarks.region)
        if better_crop is not None:
            landmarks = likelier(landmarks, turned=self._fit(picture, better_crop, afresh=True))
        if landmarks is not None and is_upside_down(landmarks):
            landmarks = likelier(self._fit(picture, turned_over(landmarks), afresh=True), turned=landmarks)
        return landmarks

    def _resume_or_start(self, landmarks: Landmarks, time: float) -> None:
        """Give a new face to the nearest hidden track, or else to a new one."""
        region = landmarks.region

        def remoteness(track: Track) -> float:
            return min(region.distance(track.motion.predict(time)), region.distance(track.region) + SAME_FACE_SIDES)

        hidden = [track for track in self.tracks if not track.is_visible and remoteness(track) < _REAPPEAR_SIDES]
        if hidden:
            min(hidden, key=remoteness).move_to(landmarks, time)
        else:
            self.tracks.append(Track(landmarks, time))

    def _largest_in_roi(self, faces: list[Floats]) -> list[Landmarks]:
        """The caller's faces that may be tracked, the largest first. They have no activations yet."""
        inside = []
        for points in faces:
            box, region = fit_region(points)
            if region.within(self._roi):
                inside.append(Landmarks(points, box, region, activations=np.zeros(0, np.float32), presence=math.inf))
        inside.sort(key=lambda face: -face.region.side)
        return inside[:MAX_FACES]
