import time

import numpy as np
import pytest

from rtau.errors import InputError
from rtau.notices import NoticeLog
from rtau.results import Frame
from rtau.video.base import OnDemandFeed, Source
from rtau.video.sources import frames
from rtau.video.threads import paced, read_ahead
from tests.rig import until


def test_reading_ahead_gives_the_same_frames_and_facts(clip):
    source = read_ahead(frames(clip))
    assert (source.name, source.count, source.fps) == (str(clip), 90, 30)
    for ahead, plain in zip(source, frames(clip), strict=True):
        assert (ahead.number, ahead.time, ahead.dropped) == (plain.number, plain.time, 0)
        assert np.array_equal(ahead.image, plain.image)


@pytest.mark.parametrize(("shape", "waiting"), [((48, 64, 3), 8), ((2160, 3840, 3), 2)])
def test_few_frames_wait_and_fewer_if_they_are_large(shape, waiting):
    made = []

    def endless():
        while True:
            made.append(None)
            yield Frame(np.empty(shape, np.uint8), 0, len(made))

    reading = iter(read_ahead(Source("endless", OnDemandFeed(endless()), NoticeLog())))
    next(reading)
    until(lambda: len(made) > waiting)
    time.sleep(0.05)
    assert len(made) == 1 + waiting


@pytest.mark.parametrize("wrap", [read_ahead, paced])
def test_an_error_reaches_the_reader_after_the_frames_before_it(wrap):
    def failing():
        yield Frame(np.zeros((2, 2, 3), np.uint8), 0, 1)
        raise InputError("the disk is gone")

    reading = iter(wrap(Source("failing", OnDemandFeed(failing()), NoticeLog())))
    assert next(reading).number == 1
    with pytest.raises(InputError, match="the disk is gone"):
        next(reading)


def test_a_paced_file_starts_when_it_is_read_and_is_never_early(small):
    source = paced(frames(small))
    time.sleep(0.1)
    start = time.perf_counter()
    got = list(source)
    assert got[-1].number == 6
    assert all(frame.arrived - start >= frame.time - 0.02 for frame in got)


def test_a_slow_reader_of_a_paced_file_gets_the_newest_frame(small):
    played = []

    def noted():
        yield from frames(small)
        played.append(True)

    reading = iter(paced(Source("noted", OnDemandFeed(noted()), NoticeLog())))
    first = next(reading)
    until(lambda: played)
    assert first.number == 1
    assert [(frame.number, frame.time, frame.dropped) for frame in reading] == [(6, 5 / 30, 4)]
