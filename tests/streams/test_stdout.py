"""Messages on standard output, when their reader stalls or leaves."""

import json
import os
import sys
import threading
import time
from dataclasses import replace

import pytest

from rtau.streams.stdout import StdoutOutput


def test_a_closed_pipe_ends_the_run(run, results, monkeypatch):
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing, "w") as pipe:
        monkeypatch.setattr(sys, "stdout", pipe)
        output = StdoutOutput()
        output.open(run)
        with pytest.raises(BrokenPipeError):
            for _ in range(2000):
                output.write(results[0])
                time.sleep(0.01)
        output.close(False)


@pytest.mark.slow
def test_each_line_is_either_printed_whole_or_counted_as_dropped(feed, results, monkeypatch):
    reading, writing = os.pipe()
    with os.fdopen(writing, "w") as pipe, os.fdopen(reading) as client:
        monkeypatch.setattr(sys, "stdout", pipe)
        before = set(threading.enumerate())
        output = feed(StdoutOutput(), [replace(results[0], frame=frame) for frame in range(1000)])
        (stuck,) = set(threading.enumerate()) - before
        printed = [json.loads(client.readline())["frame"] for _ in range(1000 - output.dropped)]
        stuck.join(20)
        pipe.close()
        assert client.read() == ""
    assert printed == list(range(len(printed)))
    assert 0 < len(printed) < 1000
