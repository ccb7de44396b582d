import pytest

from rtau.assets import SAMPLE_CLIP


@pytest.fixture(scope="session")
def squints(ffmpeg, tmp_path_factory):
    """At ten frames a second: open eyes, shut from 0.5 s, open from 1.5 s, and shut from 2 s to the end at 2.9 s."""
    path = tmp_path_factory.mktemp("squints") / "squints.mp4"
    order = " ".join(["1"] * 5 + ["0"] * 10 + ["1"] * 5 + ["0"] * 10)
    chain = f"select='eq(n,39)+eq(n,239)',loop=14:2,shuffleframes={order},setpts=N/10/TB"
    ffmpeg("-i", SAMPLE_CLIP, "-vf", chain, "-r", 10, "-preset", "veryfast", path)
    return path
