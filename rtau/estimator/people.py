"""Who is in the picture, and all that is remembered about each of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from rtau.adaptation.rest import NeutralWindow
from rtau.estimator.smoother import Smoother
from rtau.events.detector import EventDetector
from rtau.model.predictor import Predictor
from rtau.model.profile import Profile
from rtau.notices import Notice, NoticeLog
from rtau.spans import Span
from rtau.tracking.identity import Identity
from rtau.tracking.observer import ObservedFrame

if TYPE_CHECKING:  # the stages own these types, and import this module
    from rtau.adaptation.calibration import Correction
    from rtau.adaptation.refit_buffer import Adaptation

_NEWCOMER = "the person changed at {time:.2f} s: someone else is read as face {id}, and nothing carries over"
_WAITING = Notice(
    "bystander-not-read",
    "another face is in view while the person being read is hidden, and is not read in their place",
)
_OVERSHADOWED = Notice(
    "larger-face", "a larger face came into view, but the first person is still read", "set the roi, or read more faces"
)


@dataclass(eq=False)
class Person:
    """The stages fill in the fields that they own when they first need them."""

    id: int
    profile: Profile | None = None  # their resting face
    calmest: NeutralWindow = field(default_factory=NeutralWindow)
    smoother: Smoother | None = None
    correction: "Correction | None" = None
    events: EventDetector | None = None
    adaptation: "Adaptation | None" = None
    predictor: Predictor | None = None  # the model as it was refitted to them


class Baseline(NamedTuple):
    """The resting faces in a part of a recording, and the means to know their owners. It is never stored or sent."""

    profiles: dict[int, Profile]  # by `Identity.neutral_id`
    people: Sequence[Identity]
    spans: tuple[Span, ...]


class People:
    """Gives each face id its `Person`. A profile goes to the id that it is under, or to its baseline's person."""

    def __init__(self, max_faces: int, resting: Mapping[int, Profile] | Baseline, notices: NoticeLog) -> None:
        self.known: dict[int, Person] = {}  # by id
        self._max_faces, self._notices = max_faces, notices
        self._baseline = resting.profiles if isinstance(resting, Baseline) else {}
        self._awaited = {} if isinstance(resting, Baseline) else dict(resting)  # by the ids that are yet to appear
        self._unclaimed = dict(self._baseline)

    @property
    def profiles(self) -> dict[int, Profile]:
        """By id. Any thread may ask."""
        own = {person.id: person.profile for person in list(self.known.values()) if person.profile}
        return self._awaited | own or dict(self._unclaimed)

    def match(self, observed: ObservedFrame) -> list[Person]:
        """The person whom each of the frame's observations shows."""
        if observed.fresh:
            self._start_again()
        people = []
        for face in observed.faces:
            if (person := self.known.get(face.id)) is None:
                person = self.known[face.id] = Person(face.id, self._awaited.pop(face.id, None))
                if face.id >= self._max_faces or (observed.selection.absent and face.neutral_id is None):
                    self._notices.add(Notice("person-changed", _NEWCOMER.format(id=face.id, time=observed.stamp.time)))
            if face.neutral_id in self._unclaimed:
                person.profile = self._unclaimed.pop(face.neutral_id)
            people.append(person)
        _, forgotten, waiting, overshadowed = observed.selection
        for face_id in forgotten:
            self.known.pop(face_id, None)
        if waiting or overshadowed:
            self._notices.add(_WAITING if waiting else _OVERSHADOWED)
        return people

    def finish(self) -> None:
        if self.known and self._unclaimed:
            self._notices.add(
                Notice(
                    "neutral-unused",
                    "someone who rests in the neutral was not seen again, so their calibration was not used",
                )
            )

    def _start_again(self) -> None:
        """Ids begin again with another video or image. Face 0's profile stays, as that is what `neutral` describes."""
        if (first := self.known.get(0)) and first.profile and not self._baseline:
            self._awaited[0] = first.profile
        self.known, self._unclaimed = {}, dict(self._baseline)
