"""The tracker: from each picture of a video to the people who are read in it."""

from collections.abc import Iterable

from rtau.face.features import FeatureExtractor, aligned_crop
from rtau.face.picture import Picture
from rtau.results import Box, Floats
from rtau.tracking.assignment import load_solver
from rtau.tracking.cooccurrence import SnapshotHistory
from rtau.tracking.cores import Cores, ToolPool
from rtau.tracking.embedding import default_embedder, head_picture
from rtau.tracking.gallery import Gallery
from rtau.tracking.identity import Identity
from rtau.tracking.locator import FaceLocator, SearchPlan
from rtau.tracking.matching import Query, match
from rtau.tracking.selection import SelectionStatus, TargetSelector
from rtau.tracking.track import Track


class FaceTracker:
    """Tracks the faces of one video, tells its people apart, and selects whom to read.

    Args:
        max_faces: how many people are read at once, at most.
        roi: only faces whose centres lie in this box count.
    """

    def __init__(self, max_faces: int = 1, roi: Box | None = None) -> None:
        self._max_faces = max_faces
        self._cores = Cores()
        self._extractors = ToolPool(FeatureExtractor)
        self._locator = FaceLocator(max_faces, roi, self._cores)
        if max_faces > 1:  # several tracks may then compete for one person
            load_solver()
        self.reset()

    def reset(self, expected: Iterable[Identity] = ()) -> None:
        """Begin another video, in which the `expected` people are known already."""
        self._locator.reset()
        self._forget_people(expected)

    @property
    def status(self) -> SelectionStatus:
        """What there is to say of those who are not read in the newest picture."""
        status = self.selector.status
        return status._replace(others_seen=True) if self._locator.has_seen_others else status

    def update(self, picture: Picture, time: float, given: list[Floats] | None = None) -> dict[Identity, Track]:
        """The targets in the next picture, in order of id, each with their track.

        Args:
            picture: the next of the video.
            time: in seconds. It must rise.
            given: the caller's own landmarks, (478, 3) pixels for each face, in place of detecting and following.
        """
        tracks = self._locate(picture, time, given, self.selector.plan)
        self._cores.for_each(lambda track: self._measure(picture, track), tracks)
        self._relocate_after_cuts(picture, tracks)
        return self._identify_and_select(picture, time, tracks)

    def update_after_jump(
        self, picture: Picture, time: float, given: list[Floats] | None = None
    ) -> tuple[dict[Identity, Track], bool]:
        """As `update`, for a picture that may be unrelated to the last. Its faces are found as if it came first.

        Returns:
            The targets, and whether everyone before was forgotten. They are, if the picture shows only strangers, or
            if one of its faces would otherwise be passed over for someone in an earlier picture.
        """
        known = set(self.gallery.identities)
        self._locator.lose_faces()
        tracks = self._locate_largest(picture, time, given)
        targets = self._identify_and_select(picture, time, tracks)

        shows_only_strangers = bool(targets) and known.isdisjoint(targets)
        is_unrelated = shows_only_strangers or len(targets) < len(tracks)
        if is_unrelated:
            self._forget_people()
            targets = self._identify_and_select(picture, time, tracks)
        return targets, is_unrelated

    def find_faces(self, picture: Picture, given: list[Floats] | None = None) -> list[Track]:
        """The faces of a picture that stands alone, the largest first. It has nobody to tell them from."""
        self._locator.reset()
        return self._locate_largest(picture, 0.0, given)

    def close(self) -> None:
        """Forget everyone, and let go of the networks and the threads."""
        self.reset()
        self._locator.close()
        self._extractors.clear()
        self._cores.close()

    def _forget_people(self, expected: Iterable[Identity] = ()) -> None:
        self.gallery = Gallery(expected)
        self.selector = TargetSelector(self._max_faces, self.gallery)
        self._snapshots = SnapshotHistory()
        for track in self._locator.tracks:
            track.forget_identity()

    def _locate(self, picture: Picture, time: float, given: list[Floats] | None, plan: SearchPlan) -> list[Track]:
        if given is None:
            return self._locator.locate(picture, time, plan)
        return self._locator.adopt(picture, time, given, plan)

    def _locate_largest(self, picture: Picture, time: float, given: list[Floats] | None) -> list[Track]:
        """The measured faces that there is room for, whoever they are."""
        found = self._locate(picture, time, given, SearchPlan())
        tracks = sorted(found, key=lambda track: -track.region.side)[: self._max_faces]
        self._cores.for_each(lambda track: self._measure(picture, track), tracks)
        return tracks

    def _identify_and_select(self, picture: Picture, time: float, tracks: list[Track]) -> dict[Identity, Track]:
        queries = self._check_for_id_switches(picture, time, tracks)
        if queries:
            self._look_up_cooccurrence(picture, queries, tracks)
            self._reidentify(time, queries, tracks)
            self._tidy_gallery(tracks)

        in_view = self._note_who_is_in_view(time, tracks)
        return self._select_targets(picture, time, in_view)

    def _measure(self, picture: Picture, track: Track) -> None:
        """Take the track's features, and compare them with those of its last frame."""
        if track.switch_check is None:
            self._extract_features(picture, track)
            return
        before = track.face_features.features
        self._extract_features(picture, track)
        track.switch_check.see_frame(before, track.face_features.features, track.region, track.was_hidden)

    def _extract_features(self, picture: Picture, track: Track) -> None:
        points = track.landmarks.points
        track.crop = aligned_crop(picture, points)
        extractor = self._extractors.take()
        track.face_features = extractor.describe(track.crop, points)
        self._extractors.put_back(extractor)

    def _relocate_after_cuts(self, picture: Picture, tracks: list[Track]) -> None:
        """Landmarks that were followed through a cut began from the last face, and may have settled askew."""
        for track in tracks:
            was_followed = not track.was_hidden and track.given_points is None
            if was_followed and track.is_broken and self._locator.relocate(picture, track):
                self._extract_features(picture, track)

    def _check_for_id_switches(self, picture: Picture, time: float, tracks: list[Track]) -> list[Query]:
        """Take the embeddings that are due, and verify each against its track's person."""
        has_arrival = any(track.was_hidden for track in tracks)  # who may be the one whom another track has slipped off
        queries = []
        for track in tracks:
            check = track.switch_check
            if check is None or has_arrival or check.is_due(time):
                head = head_picture(picture, track.landmarks.points)
                face = track.face_features
                track.embedding = default_embedder().embed(face.features, face.conditions, head)
                is_confirmed = check is not None and check.verify(track.embedding, track.region, time)
                queries.append(Query(track, is_confirmed))
        return queries

    def _look_up_cooccurrence(self, picture: Picture, queries: list[Query], tracks: list[Track]) -> None:
        """For each face that may be new in its place, find out whether it was in view before, and with whom."""
        for query in queries:
            if not query.is_confirmed and not query.track.seems_to_continue():
                others = [track.region for track in tracks if track is not query.track]
                query.cooccurrence = self._snapshots.look_up(picture, query.track.region, others)

    def _reidentify(self, time: float, queries: list[Query], tracks: list[Track]) -> None:
        """Match the queries with the gallery. A track in doubt that matches nobody shows someone new."""
        in_doubt = [query.track for query in queries if not query.is_confirmed]
        taken = {track.identity for track in tracks if track not in in_doubt}
        candidates = [identity for identity in self.gallery.identities if identity not in taken]

        for query, matched in zip(queries, match(queries, candidates), strict=True):
            track = query.track
            if not query.is_confirmed:
                identity = matched or self.gallery.add(track.embedding, track.region, time)
                self.gallery.note_seen_with(identity, query.cooccurrence.seen_with)
            elif matched is not None and track.identity is not None:
                identity = self.gallery.merge(newcomer=track.identity, earlier=matched)
            else:
                continue
            if identity is not track.identity:
                track.identify(identity)

    def _tidy_gallery(self, tracks: list[Track]) -> None:
        """Bound the gallery, and take from hidden tracks the people who are now elsewhere or forgotten."""
        present = {track.identity for track in tracks if track.identity is not None}
        for identity in present:
            self.gallery.note_seen_with(identity, present - {identity})
        self.gallery.trim(present)
        for track in self._locator.tracks:
            if not track.is_visible and (track.identity in present or track.identity not in self.gallery.identities):
                track.forget_identity()

    def _note_who_is_in_view(self, time: float, tracks: list[Track]) -> dict[Identity, Track]:
        in_view = {track.identity: track for track in tracks if track.identity is not None}
        for identity, track in in_view.items():
            identity.region = track.region
            identity.last_seen = time
            track.note_movement()
        return in_view

    def _select_targets(self, picture: Picture, time: float, in_view: dict[Identity, Track]) -> dict[Identity, Track]:
        self.selector.update(in_view, time)
        self._snapshots.record(picture, time, self.selector.targets, self.selector.last_loss)
        targets = {identity: in_view[identity] for identity in self.selector.targets}
        for track in targets.values():
            if track.landmarks.activations.size == 0:  # the caller's landmarks of one who was a bystander until now
                self._locator.place_landmarks(picture, track)
                self._extract_features(picture, track)
        return targets
