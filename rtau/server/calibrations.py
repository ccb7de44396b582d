"""The calibrations of the people at a tab's camera, and the file in which the page keeps them.

With each profile, the file holds the embeddings by which its owner is recognised. So in a later session, even on
another server, a calibration goes to its owner, and not to whoever is seen first.
"""

import math
from collections.abc import Hashable
from pathlib import Path

import numpy as np

from rtau.adaptation.profiles import MeasuredNeutral
from rtau.errors import BaselineError
from rtau.estimator.estimator import Estimator
from rtau.face.feature_sets import CURRENT_FEATURES
from rtau.face.region import Region
from rtau.model import archive
from rtau.model.profile import Profile
from rtau.results import Result
from rtau.server.protocol import Reply
from rtau.server.resting import refuse_smile
from rtau.tracking.identity import Identity

CALIBRATION_S = 2.0  # the default of `Estimator.calibrate`
_FORMAT = archive.ArchiveFormat("page's calibrations", version=1)  # no file of it outlasts its page

_Calibrated = list[tuple[Identity, Profile]]


class CameraCalibrations:
    """Calibrates the people whom one estimator sees, and gives the page their file whenever that has changed.

    Attributes:
        face_id: of whoever was seen last, or None before anyone was.
    """

    def __init__(self, estimator: Estimator) -> None:
        self.face_id: int | None = None
        self._estimator = estimator
        self._before: dict[int, Profile] | None = None  # the profiles by face id, while new ones are gathered
        self._sent = _version(self._calibrated())

    @property
    def profile(self) -> Profile | None:
        """That of whoever was seen last."""
        return None if self.face_id is None else self._estimator.calibrator.profile_of(self.face_id)

    def begin(self) -> None:
        """Take the next `CALIBRATION_S` as the resting face."""
        self._before = self._profiles_by_id()
        self._estimator.calibrate(CALIBRATION_S)

    def remove(self, reply: Reply) -> None:
        """Remove that of whoever was seen last."""
        if self.face_id is not None:
            self._estimator.calibrator.remove(self.face_id)
        self._offer_if_changed(reply)

    def follow(self, result: Result, reply: Reply) -> None:
        """Take the estimator's next result."""
        if result.faces:
            self.face_id = result.faces[0].id
        if self._before is not None and not self._estimator.calibrating:
            self._judge_new_profiles(self._before, reply)
            self._before = None
        self._offer_if_changed(reply)

    def _judge_new_profiles(self, before: dict[int, Profile], reply: Reply) -> None:
        """The estimator's own notice tells of a face that it has refused."""
        for face_id, profile in self._profiles_by_id().items():
            if profile is before.get(face_id):
                continue
            try:
                refuse_smile(self._estimator.settings.model, profile)
            except BaselineError as error:
                self._estimator.calibrator.take_back(face_id)
                reply.add_note(f"Not calibrated: {error}. Relax, and press Calibrate.", "warning")
            else:
                reply.add_note("Calibrated to your resting face.")

    def _calibrated(self) -> _Calibrated:
        """Everyone who is remembered and has a profile, in view or not."""
        calibrator = self._estimator.calibrator
        pairs = [(identity, calibrator.kept_for(identity)) for identity in self._estimator.identities]
        return [(identity, profile) for identity, profile in pairs if profile is not None]

    def _profiles_by_id(self) -> dict[int, Profile]:
        return {identity.id: profile for identity, profile in self._calibrated() if identity.id is not None}

    def _offer_if_changed(self, reply: Reply) -> None:
        calibrated = self._calibrated()
        version = _version(calibrated)
        if version != self._sent:
            self._sent = version
            reply.files["calibrations"] = _pack(calibrated) if calibrated else b""


def read_calibrations(path: Path) -> MeasuredNeutral:
    """The people in a page's file, as those whom a new estimator is to expect. They keep their ids.

    Raises:
        ModelError: the file is damaged, or from a newer release.
    """
    profiles = {}
    people = []
    with archive.unpack(path, _FORMAT) as (header, arrays):
        for place, stored in enumerate(header["people"]):
            profiles[place] = Profile(arrays[f"features{place}"], header[archive.FEATURE_SET_KEY])
            identity = Identity(Region(*stored["region"]), last_seen=0, first_seen=0, id=stored["id"], neutral_id=place)
            identity.first_seen_clearly = 0 if stored["was_seen_clearly"] else math.inf
            identity.embeddings = list(arrays[f"embeddings{place}"])
            people.append(identity)
    return MeasuredNeutral(profiles=profiles, people=people, are_provisional=True)


def _pack(calibrated: _Calibrated) -> bytes:
    people = []
    arrays = {}
    for place, (identity, profile) in enumerate(calibrated):
        region = [float(number) for number in identity.region]
        people.append({"id": identity.id, "region": region, "was_seen_clearly": identity.was_seen_clearly})
        arrays[f"features{place}"] = profile.features
        arrays[f"embeddings{place}"] = np.array(identity.embeddings)
    return archive.pack(_FORMAT, CURRENT_FEATURES.name, {"people": people}, arrays)


def _version(calibrated: _Calibrated) -> Hashable:
    """It changes with any profile, and when more has been learnt of what its owner looks like."""
    return tuple((profile, len(identity.embeddings)) for identity, profile in calibrated)
