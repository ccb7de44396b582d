"""A face's landmarks in one picture."""

from typing import NamedTuple

from rtau.face.region import Region
from rtau.results import Box, Floats


class Landmarks(NamedTuple):
    """A face's landmarks in one picture."""

    landmarks: Floats  # (478, 3) pixels
    box: Box
    region: Region  # where to look for it next
    activations: Floats  # as `Fit`'s ...
    presence: float  # ... and so is this
