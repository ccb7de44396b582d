import threading
from itertools import islice

import numpy as np
import pytest

import rtau
from rtau.assets import SAMPLE_CLIP
from rtau.face.picture import as_picture
from rtau.face.region import Region
from rtau.tracking.cores import Cores
from rtau.tracking.search import FaceSearch


def test_an_error_on_any_thread_reaches_the_caller():
    cores = Cores()
    with pytest.raises(ZeroDivisionError):
        cores.map(lambda number: 1 / number, [1, 2, 0, 4])
    cores.close()
    assert cores.map(abs, [-1, 2, -3]) == [1, 2, 3]


def test_faces_read_the_same_on_threads_as_in_turn_and_on_networks_that_were_used_before(monkeypatch):
    images = [np.tile(frame.image, (2, 2, 1)) for frame in islice(rtau.frames(SAMPLE_CLIP, start=10), 8)]

    def read():
        with rtau.Estimator(max_faces=4) as estimator:
            return [[face.aus for face in estimator.update(image, at / 30).faces] for at, image in enumerate(images)]

    before, threaded = set(threading.enumerate()), read()
    assert len(threaded[-1]) == 4
    assert set(threading.enumerate()) <= before
    monkeypatch.setattr(Cores, "map", lambda self, work, items: [*map(work, items)])
    assert read() == threaded


@pytest.mark.parametrize(("changing", "glances"), [(np.s_[100:200, 100:200], 1), (np.s_[100:300, 400:600], 4)])
def test_only_a_change_beside_the_tracked_face_is_worth_a_glance(changing, glances):
    finder, image, looks = FaceSearch(), np.zeros((480, 640, 3), np.uint8), []
    for frame in range(120):
        image[changing] = 2 * frame
        looks += finder.glance(as_picture(image), [Region(150, 150, 180)], 240)
    assert len(looks) == glances
