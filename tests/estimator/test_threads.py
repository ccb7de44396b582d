"""Estimators that several threads use, and calls that come from within a frame."""

import logging
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import islice

import numpy as np
import pytest

import rtau

BLACK = np.zeros((90, 90), np.uint8)
TIMEOUT_S = 60


@contextmanager
def on_warning(callback):
    """Calls back from within the frame that gives rise to a warning."""

    class Handler(logging.Handler):
        def emit(self, record):
            callback()

    handler = Handler()
    logging.getLogger("rtau").addHandler(handler)
    try:
        yield
    finally:
        logging.getLogger("rtau").removeHandler(handler)


@pytest.fixture
def about_to_warn():
    """An estimator whose frame at 1 s will warn that nobody was seen while calibrating."""
    with rtau.Estimator() as estimator:
        estimator.calibrate(0.1)
        estimator.update(BLACK, 0)
        yield estimator


@contextmanager
def frame_in_hand(estimator, image):
    """Another thread is in the middle of a frame until the block ends. Gives the future of its result."""
    entered = threading.Event()
    may_go_on = threading.Event()

    def hold():
        entered.set()
        assert may_go_on.wait(TIMEOUT_S)

    with on_warning(hold), ThreadPoolExecutor(1) as pool:
        result = pool.submit(estimator.update, image, 1)
        assert entered.wait(TIMEOUT_S)
        try:
            yield result
        finally:
            may_go_on.set()


def test_two_threads_take_turns_with_one_estimator(estimator, pictures):
    with ThreadPoolExecutor(2) as pool:
        results = list(pool.map(estimator.update, [pictures["smile"]] * 60))
    results.sort(key=lambda result: result.frame)
    assert [result.frame for result in results] == list(range(1, 61))
    assert np.all(np.diff([result.time for result in results]) > 0)
    assert all(result.faces[0].aus["AU12"] > 2.5 for result in results)


def test_two_estimators_in_two_threads_are_independent(clip, intensities):
    def read(frames):
        with rtau.Estimator() as estimator:
            return intensities([estimator.update(frame.image, frame.time) for frame in frames])

    frames = list(islice(rtau.frames(clip), 30))
    videos = [frames[:15], frames[15:]]
    with ThreadPoolExecutor(2) as pool:
        together = list(pool.map(read, videos))
    for video, readings in zip(videos, together, strict=True):
        assert np.array_equal(readings, read(video))


def test_calibrate_and_set_triggers_do_not_wait_for_a_frame(about_to_warn, pictures):
    with frame_in_hand(about_to_warn, pictures["smile"]) as result:
        about_to_warn.calibrate()
        about_to_warn.set_triggers("grin: AU12 > 2")
        assert not result.done()
    assert about_to_warn.calibrating
    assert about_to_warn.triggers == ("grin: AU12 > 2",)


def test_a_calibration_that_is_asked_for_from_within_a_frame_is_not_lost(about_to_warn, pictures):
    with on_warning(lambda: about_to_warn.calibrate(0.1)):
        about_to_warn.update(BLACK, 1)
    for step in range(4):
        about_to_warn.update(pictures["rest"], 2 + step / 10)
    assert about_to_warn.neutral is not None


def test_closing_from_another_thread_lets_the_frame_finish(about_to_warn, pictures):
    closer = threading.Thread(target=about_to_warn.close)
    with frame_in_hand(about_to_warn, pictures["smile"]) as result:
        closer.start()
        closer.join(0.05)
        assert closer.is_alive()
    closer.join(TIMEOUT_S)
    assert result.result().frame == 2
    with pytest.raises(rtau.SettingError, match="closed"):
        about_to_warn.update(BLACK, 2)


def test_closing_from_within_a_frame_lets_it_finish(about_to_warn, pictures):
    with on_warning(about_to_warn.close):
        assert about_to_warn.update(pictures["smile"], 1).frame == 2
    with pytest.raises(rtau.SettingError, match="closed"):
        about_to_warn.update(BLACK, 2)
