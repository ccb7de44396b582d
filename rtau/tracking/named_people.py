"""Observing named people, each in their own part of the picture."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Self

from rtau.crops import NamedPerson
from rtau.errors import SettingError
from rtau.face.picture import as_picture
from rtau.results import Box, Frame
from rtau.tracking.identity import Identity
from rtau.tracking.observer import Observation, ObservedFrame, Observer
from rtau.tracking.selection import SelectionStatus


class PeopleObserver:
    """Stands in for an `Observer`, and has one of those for each person, which sees nothing but their crop.

    Of n people, the one at place p in the list gets the id p. If someone else takes their seat, that is id p + n, and
    so on. So an id's remainder tells whose crop it is in, and the same holds for `Identity.neutral_id`.
    """

    def __init__(self, people: Sequence[NamedPerson], make_observer: Callable[[], Observer]) -> None:
        self._people = people
        self._observers = [make_observer() for _ in people]

    @property
    def identities(self) -> list[Identity]:
        """As `Observer.identities`. Their ids are those within their crop."""
        return [identity for observer in self._observers for identity in observer.identities]

    def expect(self, identities: Sequence[Identity]) -> None:
        for place, observer in enumerate(self._observers):
            observer.expect([one for one in identities if (one.neutral_id or 0) % len(self._people) == place])

    def observe(self, frame: Frame, landmarks: object = None, is_timed: bool = True) -> ObservedFrame:
        """As `Observer.observe`. Each face's pixels are those of its crop, which its `picture` locates."""
        if landmarks is not None:
            raise SettingError("named people are tracked by rtau; leave out either people or landmarks")
        height, width = as_picture(frame.image).pixels.shape[:2]
        seen = []
        faces: list[Observation] = []
        for place, ((name, crop), observer) in enumerate(zip(self._people, self._observers, strict=True)):
            left, top, right, bottom = crop.edges(width, height)
            picture = Box(left, top, right - left, bottom - top)
            observed = observer.observe(replace(frame, image=crop.cut(frame.image)), None, is_timed)
            seen.append(observed)
            for face in observed.faces:
                [face_id] = self._ids(place, [face.id])
                faces.append(face._replace(id=face_id, person=name, picture=picture))
        return seen[0]._replace(
            starts_afresh=any(observed.starts_afresh for observed in seen),
            faces=sorted(faces, key=lambda face: face.id),
            size=(width, height),
            selection=self._selection(seen),
        )

    def reset(self) -> None:
        for observer in self._observers:
            observer.reset()

    def close(self) -> None:
        for observer in self._observers:
            observer.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _selection(self, seen: list[ObservedFrame]) -> SelectionStatus:
        """Someone who has not appeared yet is absent too, so that every frame has a row for every person."""
        absent = []
        forgotten = []
        for place, observed in enumerate(seen):
            if not observed.faces:
                absent += self._ids(place, observed.selection.absent or [0])
            forgotten += self._ids(place, observed.selection.forgotten)
        return SelectionStatus(
            absent=tuple(sorted(absent)),
            forgotten=tuple(forgotten),
            bystander_not_read=any(observed.selection.bystander_not_read for observed in seen),
            larger_face_seen=any(observed.selection.larger_face_seen for observed in seen),
            others_seen=any(observed.selection.others_seen for observed in seen),
        )

    def _ids(self, place: int, ids_in_crop: Iterable[int]) -> list[int]:
        return [place + len(self._people) * id_in_crop for id_in_crop in ids_in_crop]
