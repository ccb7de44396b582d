import pytest

import rtau
from rtau.assets import SAMPLE_CLIP


@pytest.fixture(scope="session")
def calmest_picture():
    """The frame of the bundled clip in which she smiles least."""
    return next(frame.image for frame in rtau.frames(SAMPLE_CLIP, start=9.5) if frame.number == 232)
