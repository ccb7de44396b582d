"""Turning a neutral of any kind into profiles. `measure_neutral` is the one way in."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from rtau.adaptation.cache import NeutralCache
from rtau.adaptation.neutral import Neutral, NeutralAuto, NeutralSource, NeutralSpan, UnmeasuredNeutral
from rtau.adaptation.prescan import PreScan
from rtau.adaptation.rest import STRETCH_S
from rtau.adaptation.sample import NeutralFace, describe_place, sample_frames
from rtau.adaptation.video import Excerpt, ReaderSettings, Rereadable
from rtau.crops import NamedPerson
from rtau.errors import BaselineError, InputError, RtauError, SettingError
from rtau.files.media import is_image, is_video
from rtau.model.profile import Profile
from rtau.notices import Notice, NoticeLog
from rtau.results import Frame
from rtau.spans import WHOLE, Span
from rtau.tracking.identity import Identity
from rtau.tracking.matching import best_match
from rtau.tracking.single_frame import FrameInspector, is_ambiguous
from rtau.video.picking import frames_at


class NotAtRestError(BaselineError):
    """A neutral's face is covered or moving.

    Attributes:
        advice: kept apart from the `fault`, as only commands and programs can follow it.
        calmest: the seconds in which that person is calmest, if they are known.
    """

    def __init__(self, fault: str, advice: str, calmest: Span | None = None) -> None:
        super().__init__(fault, advice, calmest)
        self.fault = fault
        self.advice = advice
        self.calmest = calmest

    def __str__(self) -> str:
        return f"{self.fault}; {self.advice}"


@dataclass(frozen=True, eq=False)
class MeasuredNeutral:
    """All that can be known of a neutral before a run's first frame. It is never stored or sent.

    Attributes:
        neutral: what it came down to. A `Profile` is face 0's. Seconds or "auto" without `profiles` are still to come
            in a live video, where the `Calibrator` gathers them.
        profiles: of the people who rest in the recording itself, by `Identity.neutral_id`.
        people: the means to know those people again, for `Observer.expect`.
        are_provisional: the `profiles` were gathered live, so a calmer moment may yet show one not to be at rest.
        origin: for a neutral that names a file, where it was found: "auto 3.2-3.7 s of talk.mp4", or "rest.jpg".
    """

    neutral: Neutral | None = None
    profiles: Mapping[int, Profile] = field(default_factory=dict)
    people: Sequence[Identity] = ()
    origin: str | None = None
    are_provisional: bool = False


def measure_neutral(
    neutral: Neutral | None,
    reader: ReaderSettings,
    notices: NoticeLog,
    excerpt: Excerpt | None = None,
    cache: NeutralCache | None = None,
) -> MeasuredNeutral:
    """Read a neutral's files, and the recording that is about to be read, into profiles.

    A recording's neutral is read ahead of the run, so that it corrects the frames before it too.

    Args:
        neutral: as `parse_neutral` gives it.
        reader: how faces are seen and scored.
        notices: takes the warnings about a face that is used but may mislead.
        excerpt: what the run will read. None if a program will hand over the frames.
        cache: what earlier trials of the run have read.

    Raises:
        BaselineError: the face is covered or not at rest.
        InputError: a file cannot be read, or shows no face at that time. With an `excerpt`, any fault in another
            file is one too, and names both.
        ModelError: a profile's file is damaged.
        SettingError: seconds were asked of separate images.
    """
    if neutral is None or isinstance(neutral, Profile):
        return MeasuredNeutral(neutral)
    cache = cache or NeutralCache()
    if isinstance(neutral, NeutralSource) or _names_other_footage(neutral, reader, excerpt):
        return _from_elsewhere(neutral, reader, notices, excerpt, cache)
    if excerpt is None or excerpt.recording is None:
        return MeasuredNeutral(neutral, origin=_origin(neutral))
    if len(reader.people) > 1:
        return _of_each_person(neutral, reader, notices, excerpt, cache)
    try:
        return _RecordingNeutrals(excerpt.recording, reader, notices, cache).measure(neutral, excerpt.span.start)
    except InputError as error:
        if not (isinstance(neutral, NeutralSpan) and neutral.optional):
            raise
        notices.add(Notice("left-uncalibrated", f"the trial was left uncalibrated, as {error}"))
        return MeasuredNeutral()


def profile_of_frames(
    source: Iterable[Frame], name: str, reader: ReaderSettings, notices: NoticeLog, span: Span = WHOLE
) -> Profile:
    """The first person's profile, from frames that can be read only once and so have nothing to be compared with."""
    faces = sample_frames(source, name, reader, span)
    _accept(faces, name, span, notices)
    return faces[0].profile


def _names_other_footage(neutral: NeutralSpan | NeutralAuto, reader: ReaderSettings, excerpt: Excerpt | None) -> bool:
    if neutral.path is None:
        return False
    is_other_part = neutral.crop is not None and all(neutral.crop != crop for _, crop in reader.people)
    return excerpt is None or Path(neutral.path) != Path(str(excerpt.source)) or is_other_part


def _of_each_person(
    neutral: NeutralSpan | NeutralAuto,
    reader: ReaderSettings,
    notices: NoticeLog,
    excerpt: Excerpt,
    cache: NeutralCache,
) -> MeasuredNeutral:
    """Each named person is measured in their own crop. The neutral ids are as `PeopleObserver` expects them."""
    profiles = {}
    identities = []
    for place, person in enumerate(reader.people):
        try:
            own = measure_neutral(neutral, replace(reader, people=(person,)), notices, excerpt, cache)
        except (BaselineError, InputError) as error:
            error_type = BaselineError if isinstance(error, BaselineError) else InputError
            raise error_type(f"{person.name} cannot be calibrated: {error}") from error
        for identity in own.people:
            assert identity.neutral_id is not None
            profile = own.profiles[identity.neutral_id]
            identity.neutral_id = place + len(reader.people) * identity.neutral_id
            profiles[identity.neutral_id] = profile
            identities.append(identity)
    return MeasuredNeutral(neutral, profiles, identities, _origin(neutral))


def _origin(neutral: UnmeasuredNeutral) -> str | None:
    if neutral.path is None:
        return None
    if isinstance(neutral, NeutralSource):
        return neutral.path.name
    return f"{neutral} s of {neutral.path.name}"


def _from_elsewhere(
    neutral: UnmeasuredNeutral, reader: ReaderSettings, notices: NoticeLog, excerpt: Excerpt | None, cache: NeutralCache
) -> MeasuredNeutral:
    """People cannot be known again in another file, so only its first person is read, and they calibrate face 0."""
    reader = replace(reader, max_faces=1)
    try:
        if isinstance(neutral, NeutralSource):
            return MeasuredNeutral(_profile_of_source(neutral, reader, notices, cache), origin=_origin(neutral))
        assert neutral.path is not None
        reader = replace(reader, people=(NamedPerson("", neutral.crop),) if neutral.crop else ())
        recording = Rereadable(neutral.path, excerpt.fps, excerpt.video_track) if excerpt else Rereadable(neutral.path)
        measured = _RecordingNeutrals(recording, reader, notices, cache).measure(neutral, start_s=0.0)
        return MeasuredNeutral(measured.profiles[0], origin=measured.origin)
    except RtauError as error:
        if excerpt is None:
            raise
        raise InputError(f"{excerpt.name} cannot be calibrated: {error}") from error


def _profile_of_source(
    neutral: NeutralSource, reader: ReaderSettings, notices: NoticeLog, cache: NeutralCache
) -> Profile:
    if isinstance(neutral.source, np.ndarray):
        photograph = [Frame(neutral.source, 0.0, 1)]
        return profile_of_frames(photograph, str(neutral), _uncropped_if_alone(reader, photograph), notices)
    path = Path(neutral.source)
    if not is_image(path) and not is_video(path):
        return Profile.load(neutral.source)
    reader = _uncropped_if_alone(replace(reader, color="bgr"), frames_at(path, [1]))
    faces = cache.sample_file(path, reader)
    _accept(faces, str(path), WHOLE, notices)
    return faces[0].profile


def _uncropped_if_alone(reader: ReaderSettings, first_frame: Iterable[Frame]) -> ReaderSettings:
    """A named person's neutral may be a portrait of them, or else a picture of the same call."""
    if not reader.people:
        return reader
    with FrameInspector(reader.color) as inspector:
        shows_others = any(is_ambiguous(inspector.faces(frame)) for frame in first_frame)
    return reader if shows_others else replace(reader, people=())


class _RecordingNeutrals:
    """Finds the resting faces within one recording."""

    def __init__(self, recording: Rereadable, reader: ReaderSettings, notices: NoticeLog, cache: NeutralCache) -> None:
        self._recording = recording
        self._reader = reader
        self._notices = notices
        self._cache = cache
        with recording.open() as source:
            self._name = source.name
            self._is_stills = source.stills

    def measure(self, neutral: NeutralSpan | NeutralAuto, start_s: float) -> MeasuredNeutral:
        """`start_s` is the second at which the run will begin to read."""
        if self._is_stills:
            advice = "give a profile or a photograph"
            raise SettingError(f"{self._name} is not a sequence, so neutral cannot be {neutral}; {advice}")
        if isinstance(neutral, NeutralSpan):
            return self._from_span(neutral, start_s)
        if neutral.seen_at_s is None or self._reader.max_faces > 1:
            return self._from_calmest(neutral, start_s)
        # One subject's calmest stretch is then read as a span, so that nobody else can be taken for the subject.
        calmest = self._from_calmest(neutral, neutral.seen_at_s)
        assert isinstance(calmest.neutral, NeutralAuto)
        measured = self._from_span(NeutralSpan(calmest.neutral.chosen[0]), start_s)
        return replace(measured, origin=calmest.origin)

    def _from_span(self, neutral: NeutralSpan, start_s: float) -> MeasuredNeutral:
        """The people of a span that comes first keep the ids that they have in it. Others get theirs as they appear."""
        faces = self._cache.sample_span(self._recording, neutral.span, self._reader)
        _accept(faces, self._name, neutral.span, self._notices, self._prescan)
        return _measured(neutral, faces, keep_ids=neutral.span.start <= start_s)

    def _from_calmest(self, neutral: NeutralAuto, seen_at_s: float) -> MeasuredNeutral:
        """The calmest stretch of each of those who are seen nearest to `seen_at_s`."""
        faces = []
        chosen = []
        for person in self._prescan().nearest(seen_at_s, self._reader.max_faces):
            candidates = self._cache.sample_span(self._recording, person.calmest.span, self._reader)
            face = _face_of(person.identity, candidates)
            if face is not None:
                faces.append(face)
                chosen.append(person.calmest.span)
        if not faces:
            problem = f"no face in {self._name} is in clear view for {STRETCH_S} s"
            raise BaselineError(f"{problem}, so there is none to calibrate on")
        _accept(faces, self._name, chosen[0], self._notices, self._prescan)
        return _measured(replace(neutral, chosen=tuple(chosen)), faces, keep_ids=False)

    def _prescan(self) -> PreScan:
        return self._cache.prescan(self._recording, self._reader)


def _face_of(identity: Identity, faces: list[NeutralFace]) -> NeutralFace | None:
    """Which of `faces` is that of someone from another pass through the recording."""
    by_identity = {face.identity: face for face in faces if face.identity is not None}
    match = best_match(identity, list(by_identity))
    return None if match is None else by_identity[match]


def _measured(neutral: NeutralSpan | NeutralAuto, faces: list[NeutralFace], keep_ids: bool) -> MeasuredNeutral:
    profiles = {}
    people = []
    for neutral_id, face in enumerate(faces):
        assert face.identity is not None
        identity = deepcopy(face.identity)  # the original is the cache's
        identity.neutral_id = neutral_id
        identity.id = neutral_id if keep_ids else None
        profiles[neutral_id] = face.profile
        people.append(identity)
    return MeasuredNeutral(neutral, profiles, people, _origin(neutral))


def _accept(
    faces: list[NeutralFace], name: str, span: Span, notices: NoticeLog, scan: Callable[[], PreScan] | None = None
) -> None:
    """Refuse the faces if one is not at rest, and warn of those that may mislead.

    `scan` looks through the rest of the recording, if there is one. That is slow, so it needs a reason.
    """
    for face in faces:
        calmest = None
        if scan is not None and face.identity is not None and face.judge().is_suspect:
            calmest = scan().calmest_of(face.identity)
        verdict = face.judge(calmest)
        if verdict.fault:
            advice = "give a bare, calm face"
            if calmest is not None:
                advice = f'the calmest stretch is {calmest.span} s: give that, or "auto"'
            fault = f"the face in {describe_place(name, span)} {verdict.fault}"
            raise NotAtRestError(fault, advice, None if calmest is None else calmest.span)
        if verdict.strong:
            output, intensity = next(iter(verdict.strong.items()))
            text = f"the face in {name} does not look at rest: {output} reads {intensity:.1f}"
            notices.add(Notice("neutral-not-at-rest", text))
    for face in faces:
        face.warn_if_doubtful(notices)
