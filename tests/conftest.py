"""Fixtures for the whole suite."""

import os
import subprocess
from pathlib import Path

import pytest
from hypothesis import settings

from rtau.assets import SAMPLE_CLIP

pytest_plugins = ["tests.estimator_fixtures", "tests.output_fixtures", "tests.tracker_fixtures"]

DATA = Path(__file__).parents[2] / "shared" / "data"

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

# The suite runs one worker to a core, so threads inside BLAS would only fight.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    os.environ["RTAU_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def data():
    if not DATA.is_dir():
        pytest.skip("the data folder ../shared/data is missing")
    return DATA


@pytest.fixture(scope="session")
def ffmpeg():
    def run(*arguments):
        subprocess.run(["ffmpeg", "-v", "error", "-y", *map(str, arguments)], check=True, stdin=subprocess.DEVNULL)

    return run


@pytest.fixture(scope="session")
def clip(ffmpeg, tmp_path_factory):
    """90 frames at 30 fps of one clear face that breaks into a smile: frames 241-330 of the bundled clip."""
    path = tmp_path_factory.mktemp("clip") / "in.mp4"
    cut = "select='between(n,240,329)',setpts=N/30/TB"
    ffmpeg("-i", SAMPLE_CLIP, "-vf", cut, "-r", 30, "-preset", "veryfast", "-crf", 18, path)
    return path


@pytest.fixture(scope="session")
def pictures():
    """Read-only pictures from the bundled clip: shut eyes, a hand, rest, a look into the camera and a smile."""
    from rtau import frames

    wanted = {40: "frown", 150: "covered", 240: "rest", 250: "ahead", 340: "smile"}
    found = {wanted[frame.number]: frame.image for frame in frames(SAMPLE_CLIP) if frame.number in wanted}
    for image in found.values():
        image.flags.writeable = False
    return found


@pytest.fixture
def locked(monkeypatch):
    """`locked(path)` makes replacing that file fail, as it does on Windows while Excel has it open."""
    paths = set()
    replace = os.replace

    def refusing(source, target):
        if paths & {Path(source).resolve(), Path(target).resolve()}:
            raise PermissionError(13, "Access is denied")
        replace(source, target)

    monkeypatch.setattr(os, "replace", refusing)
    return lambda path: paths.add(path.resolve())


@pytest.fixture(scope="session")
def call(clip, ffmpeg, tmp_path_factory):
    """60 frames of two faces, each in 320 px: the clip on the left, and on the right the same backwards."""
    path = tmp_path_factory.mktemp("call") / "call.mkv"
    halves = "crop=ih:ih:iw-ih:0,scale=320:320,split[a][b];[b]reverse,hflip[c];[a][c]hstack"
    ffmpeg("-i", clip, "-filter_complex", halves, "-frames:v", 60, "-c:v", "ffv1", "-pix_fmt", "bgr0", path)
    return path
