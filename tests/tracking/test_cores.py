import threading
from contextlib import closing
from itertools import islice

import numpy as np
import pytest

import rtau
from rtau.assets import SAMPLE_CLIP
from rtau.tracking import cores
from rtau.tracking.cores import Cores, ToolPool


@pytest.fixture(scope="module")
def four_faces():
    return [np.tile(frame.image, (2, 2, 1)) for frame in islice(rtau.frames(SAMPLE_CLIP, start=10), 8)]


def read_aus(images):
    with rtau.Estimator(max_faces=4) as estimator:
        results = [estimator.update(image, frame / 30) for frame, image in enumerate(images)]
    return [face.aus for result in results for face in result.faces]


def test_an_error_on_any_thread_reaches_the_caller():
    with closing(Cores()) as threads, pytest.raises(ZeroDivisionError):
        threads.for_each(lambda number: 1 / number, [1, 2, 0, 4])


def test_the_callers_thread_does_all_the_work_once_the_others_have_ended():
    threads = Cores()
    threads.close()
    done = []
    threads.for_each(done.append, [1, 2, 3])
    assert done == [1, 2, 3]


def test_a_tool_is_lent_again_only_after_it_is_put_back():
    pool = ToolPool(object)
    first = pool.take()
    assert pool.take() is not first
    pool.put_back(first)
    assert pool.take() is first


@pytest.mark.slow
def test_faces_read_the_same_on_threads_as_in_turn(four_faces, monkeypatch):
    monkeypatch.setattr(cores, "_usable_cores", lambda: 4)
    on_threads = read_aus(four_faces)
    monkeypatch.setattr(cores, "_usable_cores", lambda: 1)
    assert len(on_threads) == 4 * len(four_faces)
    assert read_aus(four_faces) == on_threads


def test_no_thread_outlives_the_estimator(four_faces):
    before = set(threading.enumerate())
    read_aus(four_faces[:2])
    assert set(threading.enumerate()) <= before
