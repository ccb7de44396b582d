"""Results to write: two faces that come and go, and a taught gesture whose name every protocol must escape."""

import socket
from contextlib import ExitStack

import numpy as np
import pandas as pd
import pytest

from rtau.results import AUS, Box, Event, Face, Pose, Result, Run, side_names
from rtau.tables.table import TableOutput

GESTURE = "=puff /é*,"
NAMES = (*AUS, GESTURE)
FACE_IDS = [(0,), (0, 3), (0, 3), (3,), (), (4,)]  # in each frame
EVENTS = {  # by frame number
    1: [Event("AU12", "onset", 0.0, 1.25, 0)],
    2: [Event(GESTURE, "onset", 1 / 30, 1.5, 3)],
    4: [Event("AU12", "apex", 1 / 30, 4.5, 0), Event("AU12", "offset", 0.1, 0.5, 0)],
    5: [Event(GESTURE, "apex", 0.1, 3.25, 3), Event(GESTURE, "offset", 0.1, 0.25, 3)],
}


def random_face(face_id, random):
    aus = dict(zip(NAMES, random.uniform(0, 3, len(NAMES)).astype(np.float32), strict=True))
    return Face(
        id=face_id,
        aus=aus,
        sides={name: random.uniform(0, 5) for name in side_names(NAMES)},
        active=frozenset(name for name, level in aus.items() if level >= 1),
        quality=random.uniform(0.5, 1),
        doubt=None,
        pose=Pose(*random.uniform(-1, 1, 3)),
        box=Box(10, 20.25, 100, 120),
        landmarks=np.zeros((478, 3)),
        codes=np.zeros(4),
    )


@pytest.fixture
def run(tmp_path_factory):
    """The `Run` that `results` belong to."""
    video = tmp_path_factory.mktemp("input") / "talk.mp4"
    video.write_bytes(b"video")
    return Run(NAMES, "ab12" * 16, source=str(video), settings={"smooth_ms": 50}, max_faces=2, fps=30.0)


@pytest.fixture
def results():
    """Six frames and eight rows. Frame 5 has no face."""
    random = np.random.default_rng(0)
    results = []
    for frame, face_ids in enumerate(FACE_IDS, 1):
        faces = tuple(random_face(face_id, random) for face_id in face_ids)
        results.append(Result(frame, (frame - 1) / 30, faces, tuple(EVENTS.get(frame, ()))))
    return results


@pytest.fixture
def feed(run, results):
    """`feed(output)` takes an output through a whole run, and returns it."""

    def feed(output, results=results, run=run, finished=True):
        output.open(run)
        for result in results:
            output.write(result)
        output.close(finished)
        return output

    return feed


@pytest.fixture
def table(feed, tmp_path):
    """What pandas alone reads from the table of `results`."""
    feed(TableOutput(tmp_path / "reference.csv", sides=True))
    return pd.read_csv(tmp_path / "reference.csv").rename(columns=lambda name: name.removeprefix("'"))


@pytest.fixture
def stack():
    """An `ExitStack` that is closed after the test."""
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def port():
    """A port that is free on loopback."""
    with socket.create_server(("127.0.0.1", 0)) as taken:
        return taken.getsockname()[1]


@pytest.fixture(autouse=True)
def lsl_in_isolation(request, tmp_path_factory, monkeypatch):
    """liblsl opens ports on every interface, so its tests run only where there is no other than loopback."""
    opens_streams = request.path.name in ("test_lsl.py", "test_output_contract.py", "test_receivers.py")
    if not opens_streams or "lsl" not in request.node.name:
        return
    import psutil  # late, since the golden tests load this file in a plain install

    if set(psutil.net_if_addrs()) != {"lo"}:
        pytest.skip("test_lsl.py runs this in a network namespace")
    empty_config = tmp_path_factory.getbasetemp() / "lsl_api.cfg"  # LSL's defaults, whatever this machine has
    empty_config.touch()
    monkeypatch.setenv("LSLAPICFG", str(empty_config))
