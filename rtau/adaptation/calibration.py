"""Calibration while the frames arrive: who has which profile, and gathering new ones."""

from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np

from rtau.adaptation.correction import Correction
from rtau.adaptation.neutral import NeutralAuto, NeutralSpan
from rtau.adaptation.profiles import MeasuredNeutral
from rtau.adaptation.rest import CalmStretch, NeutralWindow, judge_rest
from rtau.adaptation.sample import NeutralFace, NeutralSample, warn_of_hidden_parts
from rtau.adaptation.scoring import ScoredFace
from rtau.adaptation.visible import hidden_in
from rtau.face.feature_sets import CURRENT_FEATURES
from rtau.model.predictor import Predictor
from rtau.model.profile import Profile
from rtau.notices import Notice, NoticeLog
from rtau.results import Floats
from rtau.spans import Span
from rtau.tracking.identity import Identity
from rtau.tracking.observer import ObservedFrame

_CALMER_BY_LEVEL = 0.5  # "auto" moves on to a stretch whose sum of intensities is lower by this much
_PATIENCE_S = 10  # and takes one that looks like an expression only if nothing calmer follows for this long

_NO_FACE = Notice("calibration-no-face", "no face was seen while calibrating, so nothing has changed")
_UNUSED = Notice(
    "neutral-unused", "someone who rests in the neutral was not seen again, so their calibration was not used"
)


@dataclass(eq=False)
class _PersonCalibration:
    """What is known of one person's resting face."""

    face_id: int
    profile: Profile | None = None
    correction: Correction | None = None  # made from `profile` when it is first needed
    window: NeutralWindow = field(default_factory=NeutralWindow)
    auto_stretch: CalmStretch | None = None  # the one that "auto" took
    is_provisional: bool = False  # `profile` was gathered live, and may turn out not to have been at rest ...
    replaced: Profile | None = None  # ... in which case this one comes back
    gatherings: int = 0  # how many faces have been gathered and taken

    def correction_for(self, predictor: Predictor) -> Correction:
        assert self.profile is not None
        if self.correction is None or self.correction.predictor is not predictor:
            self.correction = Correction(predictor, self.profile)
        return self.correction


class Calibrator:
    """Gives each person of one video their profile, and corrects their scores by it.

    A profile is measured before the run, gathered during seconds that were asked for, or, under "auto", taken from
    the person's calmest stretch so far. For each frame call `begin_frame`, and then `add` and `correct` for each face.
    Any thread may call `request`, and read `is_gathering` and `profiles`.
    """

    def __init__(self, measured: MeasuredNeutral, notices: NoticeLog) -> None:
        self._notices = notices
        self._people: dict[int, _PersonCalibration] = {}  # by face id
        self._changed_ids: set[int] = set()  # their next reading is the first under another profile

        neutral = measured.neutral
        self._first_profile = neutral if isinstance(neutral, Profile) else None  # waits for face 0 to appear
        self._measured_profiles = measured.profiles  # by neutral id
        self._unclaimed = dict(measured.profiles)  # of those, the ones whose owners are yet to appear
        self._are_provisional = measured.are_provisional

        is_to_come = not measured.profiles
        self._is_auto = is_to_come and isinstance(neutral, NeutralAuto)
        # A request is in seconds from the next frame. The frame loop never writes it, so none is lost.
        self._request = neutral.span if is_to_come and isinstance(neutral, NeutralSpan) else None
        self._started_request: Span | None = None
        self._span: Span | None = None  # the seconds that are being gathered, on the frames' clock
        self._samples: dict[int, NeutralSample] = defaultdict(NeutralSample)  # by face id

    @property
    def is_gathering(self) -> bool:
        return self._request is not self._started_request or self._span is not None

    @property
    def profiles(self) -> dict[int, Profile]:
        """The profiles in use, by face id. Until anyone has one, those that wait for their owners."""
        profiles = {}
        first_profile = self._first_profile
        if first_profile is not None:
            profiles[0] = first_profile
        for person in list(self._people.values()):
            profile = person.profile
            if profile is not None:
                profiles[person.face_id] = profile
        return profiles or dict(self._unclaimed)

    def profile_of(self, face_id: int) -> Profile | None:
        """The profile of someone who has been seen, and is still remembered."""
        person = self._people.get(face_id)
        return None if person is None else person.profile

    def kept_for(self, identity: Identity) -> Profile | None:
        """The profile of someone in the gallery, who may be yet to appear."""
        if identity.neutral_id in self._unclaimed:
            return self._unclaimed[identity.neutral_id]
        return None if identity.id is None else self.profile_of(identity.id)

    def gatherings_of(self, face_id: int) -> int:
        """How often a request has calibrated someone in the current frame. "auto" does not count."""
        return self._people[face_id].gatherings

    def request(self, seconds: float) -> None:
        """Take everyone's face in the next `seconds` as their resting one. This ends "auto"."""
        self._is_auto = False
        self._request = Span(0, seconds)

    def begin_frame(self, frame: ObservedFrame) -> None:
        """Hand the profiles to those who have come, and begin or end the gathering."""
        self._update_people(frame)
        request = self._request
        if request is not None and request is not self._started_request:
            self._span = Span(frame.clock_time + request.start, frame.clock_time + request.end)
            self._started_request = request
            self._samples.clear()
        if self._span is not None and self._span.ends_before(frame.clock_time):
            self._finish_gathering()

    def add(self, time: float, face: ScoredFace) -> bool:
        """Learn from one face of the frame. True if this is the person's first reading under another profile."""
        person = self._people[face.observation.id]
        if self._span is not None and not self._span.starts_after(time):
            self._samples[person.face_id].add(face)
        calmest_before = person.window.calmest
        if person.window.follow(time, face) and person.window.calmest is not None:
            self._compare_with_calmest(person, face, time, is_new=person.window.calmest is not calmest_before)
        if person.face_id not in self._changed_ids:
            return False
        self._changed_ids.remove(person.face_id)
        return True

    def correct(self, face: ScoredFace, scores: Floats) -> None:
        """Correct `scores`, a copy of the face's, in place. Without a profile they stay as they are."""
        person = self._people[face.observation.id]
        if person.profile is not None:
            person.correction_for(face.predictor).apply(scores)

    def rescore(self, predictor: Predictor) -> None:
        """From the next frame on, faces are scored by another model. Everyone keeps their profile."""
        for person in self._people.values():
            person.window.rescore(predictor)

    def remove(self, face_id: int) -> None:
        """Go on without this person's profile."""
        if face_id in self._people:
            self._people[face_id].replaced = None
            self.take_back(face_id)

    def take_back(self, face_id: int) -> None:
        """Withdraw the profile that was last gathered of someone. They get back the one before, if they had any."""
        person = self._people[face_id]
        person.is_provisional = False
        self._adopt(person, person.replaced)

    def finish(self) -> None:
        """The video has ended: complete a gathering with the frames that there are."""
        if self._span is not None:
            self._finish_gathering()
        if self._people and self._unclaimed:
            self._notices.add(_UNUSED)

    def _update_people(self, frame: ObservedFrame) -> None:
        if frame.starts_afresh:
            self._start_again()
        for observation in frame.faces:
            if observation.id not in self._people:
                self._welcome(observation.id)
            if observation.neutral_id in self._unclaimed:
                person = self._people[observation.id]
                person.profile = self._unclaimed.pop(observation.neutral_id)
                person.correction = None
                person.is_provisional = self._are_provisional
        for face_id in frame.selection.forgotten:
            self._people.pop(face_id, None)

    def _welcome(self, face_id: int) -> None:
        if face_id == 0:
            self._people[0] = _PersonCalibration(0, self._first_profile)
            self._first_profile = None
        else:
            self._people[face_id] = _PersonCalibration(face_id)

    def _start_again(self) -> None:
        """Ids begin again with another video or image. Face 0's profile stays, as that is what a neutral describes."""
        first = self._people.get(0)
        if first is not None and not self._measured_profiles:
            self._first_profile = first.profile
        self._people = {}
        self._unclaimed = dict(self._measured_profiles)

    def _finish_gathering(self) -> None:
        if not self._samples:
            self._notices.add(_NO_FACE)
        for face_id, sample in self._samples.items():
            if face_id in self._people:
                self._adopt_if_at_rest(self._people[face_id], sample.finish())
        self._span = None
        self._samples.clear()

    def _adopt_if_at_rest(self, person: _PersonCalibration, face: NeutralFace) -> None:
        fault = face.judge(person.window.calmest).fault
        if fault:
            self._refuse(person, fault)
            return
        face.warn_if_doubtful(self._notices)
        person.is_provisional = True
        person.gatherings += 1
        person.replaced = person.profile
        self._adopt(person, face.profile)

    def _compare_with_calmest(self, person: _PersonCalibration, face: ScoredFace, time: float, is_new: bool) -> None:
        """The calmest stretch may be the new choice of "auto", or show that a gathered face was not at rest."""
        calmest = person.window.calmest
        assert calmest is not None
        names = face.predictor.model.names
        if self._is_auto and calmest.is_better_than(person.auto_stretch, _CALMER_BY_LEVEL):
            if _is_fit_for_auto(names, calmest, time):
                person.auto_stretch = calmest
                profile = Profile(np.array(calmest.features), CURRENT_FEATURES.name)
                warn_of_hidden_parts(hidden_in(profile, face.predictor), self._notices)
                self._adopt(person, profile)
        elif is_new and person.is_provisional:
            fault = judge_rest(names, person.correction_for(face.predictor).visible_resting, calmest).fault
            if fault:
                self._refuse(person, fault)
                self.take_back(person.face_id)

    def _adopt(self, person: _PersonCalibration, profile: Profile | None) -> None:
        person.profile = profile
        person.correction = None
        self._changed_ids.add(person.face_id)

    def _refuse(self, person: _PersonCalibration, fault: str) -> None:
        text = f"the calibration was refused, as face {person.face_id} {fault}"
        self._notices.add(Notice("calibration-refused", text, "relax, and calibrate again"))


def _is_fit_for_auto(names: tuple[str, ...], calmest: CalmStretch, time: float) -> bool:
    has_stood_long = time - calmest.span.end > _PATIENCE_S
    return has_stood_long or not judge_rest(names, calmest.intensities).is_suspect
