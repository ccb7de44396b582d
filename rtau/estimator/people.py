"""Who is in the picture: each person's smoother and events, and the notices about who comes and goes."""

from dataclasses import dataclass

import numpy as np

from rtau.estimator.smoother import Smoother
from rtau.events.detector import EventDetector
from rtau.notices import Notice, NoticeLog
from rtau.results import Floats
from rtau.tracking.observer import Observation, ObservedFrame

_BYSTANDER_NOT_READ = Notice(
    "bystander-not-read",
    "another face is in view while the person being read is hidden, and is not read in their place",
)
_LARGER_FACE = Notice(
    "larger-face", "a larger face came into view, but the first person is still read", "set the roi, or read more faces"
)
_OTHERS_IN_VIEW = Notice(
    "others-in-view",
    "other faces were in view, and were not read",
    "read more with --faces or max_faces, or choose one with --roi or roi",
)


@dataclass(eq=False)
class Person:
    """What carries over from one frame of a person to the next, apart from their calibration and refit."""

    id: int
    smoother: Smoother
    events: EventDetector


class People:
    """Gives each face id its `Person`. Call `smooth_with` before the first frame.

    Attributes:
        known: everyone who may still come back, by id.
    """

    def __init__(self, max_faces: int, notices: NoticeLog) -> None:
        self.known: dict[int, Person] = {}
        self._max_faces = max_faces
        self._time_constants_s: Floats = np.zeros(0)
        self._notices = notices

    def smooth_with(self, time_constants_s: Floats) -> None:
        """Give everyone a new smoother, which has a time constant for each value. They keep their events."""
        self._time_constants_s = time_constants_s
        for person in self.known.values():
            person.smoother = Smoother(time_constants_s)

    def match(self, frame: ObservedFrame) -> list[Person]:
        """The person whom each of the frame's observations shows."""
        if frame.starts_afresh:  # ids begin again with another video or image
            self.known = {}
        people = []
        for observation in frame.faces:
            if observation.id not in self.known:
                self._welcome(observation, frame)
            people.append(self.known[observation.id])

        selection = frame.selection
        for face_id in selection.forgotten:
            self.known.pop(face_id, None)
        if selection.bystander_not_read:
            self._notices.add(_BYSTANDER_NOT_READ)
        elif selection.larger_face_seen:
            self._notices.add(_LARGER_FACE)
        elif selection.others_seen:
            self._notices.add(_OTHERS_IN_VIEW)
        return people

    def _welcome(self, observation: Observation, frame: ObservedFrame) -> None:
        face_id = observation.id
        events = EventDetector(face_id, observation.person)
        self.known[face_id] = Person(face_id, Smoother(self._time_constants_s), events)
        is_one_too_many = face_id >= self._max_faces
        may_replace_another = bool(frame.selection.absent) and not observation.person  # a named one has their own place
        is_unexpected = may_replace_another and observation.neutral_id is None
        if is_one_too_many or is_unexpected:
            place = f" in the region of {observation.person}" if observation.person else ""
            change = f"the person{place} changed at {frame.empty_result.time:.2f} s"
            text = f"{change}: someone else is read as face {face_id}, and nothing carries over"
            self._notices.add(Notice("person-changed", text))
