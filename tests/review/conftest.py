"""Reviews of real video."""

import shutil
from pathlib import Path

import pytest

from rtau.assets import SAMPLE_CLIP
from rtau.model.frozen import default_model
from rtau.results import silent
from rtau.review.start import ReviewRequest, open_review


@pytest.fixture(scope="session")
def reviewing():
    def start(inputs, output, aus=(), frames=6, check=2, root=None, **more):
        request = ReviewRequest(list(map(str, inputs)), Path(output), root, aus, frames, check, **more)
        return open_review(request, default_model(), silent)

    return start


@pytest.fixture(scope="session")
def begun(reviewing, tmp_path_factory):
    folder = tmp_path_factory.mktemp("begun")
    shutil.copy(SAMPLE_CLIP, folder / "talk.mp4")
    with reviewing([folder / "talk.mp4"], folder / "labels.csv", aus=["4,au12"]):
        return folder


@pytest.fixture
def folder(begun, tmp_path):
    """It holds talk.mp4, and labels.csv, in which none of 8 frames is coded yet for AU04 and AU12."""
    return shutil.copytree(begun, tmp_path / "study")
