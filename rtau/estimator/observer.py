"""The half of the estimator that looks at pixels, and needs no model."""

from typing import NamedTuple

import numpy as np

from rtau.face.appearance import SIZE
from rtau.face.features import Describer, Description, aligned_crop
from rtau.face.follower import Follower
from rtau.face.picture import Picture
from rtau.results import Box, Floats


class Sighting(NamedTuple):
    id: int
    changed: bool  # this may be another person than the last who had this id
    landmarks: Floats
    box: Box
    description: Description


class Observer:
    def __init__(self, max_faces: int = 1, roi: Box | None = None, mirrored: bool = False) -> None:
        self._mirrored = mirrored
        self._describer = Describer()
        self.blank = self._describer.describe(np.zeros((SIZE, SIZE), np.uint8), np.zeros((478, 3), np.float32))
        self._follower = Follower(max_faces, roi)

    def observe(self, picture: Picture, time: float, fresh: bool) -> list[Sighting]:
        """The faces in the next picture. `fresh` forgets the pictures before it."""
        if fresh:
            self._follower.reset()
        sightings = []
        for face_id, (landmarks, box, *_), changed in self._follower.follow(picture, time):
            description = self._describer.describe(aligned_crop(picture, landmarks), landmarks)
            if self._mirrored:
                description = description._replace(features=description.features[::-1].copy())
            sightings.append(Sighting(face_id, changed, landmarks, box, description))
        return sightings

    def close(self) -> None:
        self._follower.close()
