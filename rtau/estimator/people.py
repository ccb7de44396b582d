"""Who is in the picture, and all that is remembered about each of them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from rtau.estimator.smoother import Smoother
from rtau.face.follower import REMEMBER_S
from rtau.face.observer import Observed
from rtau.model.predictor import Predictor
from rtau.model.profile import Profile

if TYPE_CHECKING:  # the stages own these types, and import this module
    from rtau.estimator.calibration import Correction
    from rtau.estimator.events import EventFinder


@dataclass(eq=False)
class Person:
    """The stages fill in the fields that they own when they first need them."""

    id: int
    profile: Profile | None = None  # their resting face
    seen: float = 0.0  # when last, as `Observed.now`
    smoother: Smoother | None = None
    correction: "Correction | None" = None
    events: "EventFinder | None" = None
    predictor: Predictor | None = None  # the model as it was refitted to them


class People:
    """Matches tracks to people. `profiles` are the resting faces of the ids that are yet to appear."""

    def __init__(self, max_faces: int, profiles: Mapping[int, Profile]) -> None:
        self.known: dict[int, Person] = {}  # by id
        self._awaited = dict(profiles)
        self._one_face = max_faces == 1

    @property
    def profiles(self) -> dict[int, Profile]:
        """By id. Any thread may ask."""
        return self._awaited | {person.id: person.profile for person in list(self.known.values()) if person.profile}

    def calibrate(self, face_id: int, profile: Profile) -> None:
        if person := self.known.get(face_id):
            person.profile = profile
        else:
            self._awaited[face_id] = profile

    def match(self, observed: Observed) -> list[Person]:
        """The person whom each of the frame's observations shows."""
        if observed.fresh or not self._one_face:
            self._forget(observed)
        people = []
        for face in observed.faces:
            if (person := self.known.get(face.track)) is None:
                person = self.known[face.track] = Person(face.track, self._awaited.pop(face.track, None))
            person.seen = observed.now
            people.append(person)
        return people

    def _forget(self, observed: Observed) -> None:
        """Face 0's profile stays, because that id is given out again."""
        for person in list(self.known.values()):
            if observed.fresh or observed.now - person.seen > 2 * REMEMBER_S:
                del self.known[person.id]
                if person.id == 0 and person.profile:
                    self._awaited[0] = person.profile
