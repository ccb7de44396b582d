"""A face's landmarks in one picture."""

from typing import NamedTuple

from rtau.face.region import Region
from rtau.results import Box, Floats


class Landmarks(NamedTuple):
    """A face's landmarks in one picture, with all else that the landmark network says of it."""

    points: Floats  # (478, 3) pixels
    box: Box  # the points' bounding box
    region: Region  # the crop in which to look for the face next
    activations: Floats  # (ACTIVATIONS,) from the network's inner layers
    presence: float  # the log odds that the crop held a face
