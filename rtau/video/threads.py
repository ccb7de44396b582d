"""Reading frames on another thread: ahead of the reader, or at a live pace that does not wait for it."""

import math
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import closing
from dataclasses import dataclass, replace

from rtau.errors import InputError
from rtau.results import Frame
from rtau.video.base import Frames, Source, with_feed

AHEAD_FRAMES = 8
AHEAD_BYTES = 32 * 2**20  # passed by at most one frame, so two 4K frames wait
POLL_SECONDS = 0.2  # on Windows, Ctrl-C cannot break into an endless wait
JOIN_SECONDS = 2.0  # a thread that is stuck in a driver or a socket is left to end by itself
# A driver can block for good, and a stream can go on with its sound alone. Both times are longer than those after which
# a camera or a stream reports a fault of its own.
FIRST_LIVE_FRAME_SECONDS = 60.0
NEXT_LIVE_FRAME_SECONDS = 150.0

Producer = Callable[[threading.Event], Frames]  # makes frames, and should end once the event is set


class ThreadedFeed:
    """A feed whose frames are made on a thread of their own. Errors reach the reader after the frames before them.

    Args:
        produce: makes the frames. The event that it is given is set on closing.
        newest_only: a new frame replaces the one that is waiting. Otherwise the thread waits for the reader.
        upstream: the source that `produce` reads, to be closed with this feed.
    """

    def __init__(self, produce: Producer, *, newest_only: bool, upstream: Source | None = None) -> None:
        self._newest_only = newest_only
        self._upstream = upstream
        self._queue: deque[Frame] = deque()
        self._dropped = 0
        self._changed = threading.Condition()
        self._stop = threading.Event()
        self._has_ended = False
        self._error: Exception | None = None
        self._thread = threading.Thread(target=self._run, args=(produce(self._stop),), name="rtau-frames", daemon=True)

    def wait(self, timeout_s: float = math.inf) -> bool:
        """Start if need be, and wait for a frame or the end. False if neither came within the timeout.

        It raises the error that ended the frames.
        """
        waited_s = 0.0  # counted in polls, so that a process that was suspended does not time out as it wakes
        with self._changed:
            has_started = self._thread.ident is not None
            if not has_started and not self._stop.is_set():
                self._thread.start()
            while not self._queue and not self._stop.is_set():
                if self._error:
                    raise self._error
                if self._has_ended:
                    break
                if waited_s >= timeout_s:
                    return False
                self._changed.wait(POLL_SECONDS)
                waited_s += POLL_SECONDS
        return True

    def read(self) -> Frame | None:
        with self._changed:
            self.wait()
            self._changed.notify_all()
            return self._queue.popleft() if self._queue else None

    def close(self) -> None:
        with self._changed:
            self._stop.set()
            self._queue.clear()
            self._changed.notify_all()
        if self._upstream:
            self._upstream.close()
        if self._thread.is_alive() and self._thread is not threading.current_thread():
            self._thread.join(JOIN_SECONDS)

    def _run(self, frames: Frames) -> None:
        try:
            with closing(frames):
                for frame in frames:
                    with self._changed:
                        if self._stop.is_set():
                            return
                        self._enqueue(frame)
                        self._changed.wait_for(self._has_room)
        except Exception as error:
            self._error = error
        finally:
            with self._changed:
                self._has_ended = True
                self._changed.notify_all()

    def _enqueue(self, frame: Frame) -> None:
        if self._newest_only and self._queue:
            self._queue.clear()
            self._dropped += 1
        self._queue.append(replace(frame, dropped=self._dropped))
        self._changed.notify_all()

    def _has_room(self) -> bool:
        if self._newest_only:
            return True
        queued_bytes = sum(frame.image.nbytes for frame in self._queue)
        return len(self._queue) < AHEAD_FRAMES and queued_bytes < AHEAD_BYTES


@dataclass(frozen=True)
class _CountsAtFirstRead:
    """The number, time and drops of the first frame that a reader took from a live feed."""

    number: int
    time: float
    dropped: int


class LiveFeed(ThreadedFeed):
    """A camera or a stream. Numbers, times and drops count from the first frame that is read, however late that is."""

    def __init__(self, produce: Producer, name: str) -> None:
        super().__init__(produce, newest_only=True)
        self._name = name
        self._first: _CountsAtFirstRead | None = None
        self._await_frame(FIRST_LIVE_FRAME_SECONDS)  # so that a source without frames fails at once

    def read(self) -> Frame | None:
        self._await_frame(NEXT_LIVE_FRAME_SECONDS)
        frame = super().read()
        if frame is None:
            return None
        if self._first is None:
            self._first = _CountsAtFirstRead(frame.number, frame.time, frame.dropped)
        return replace(
            frame,
            number=frame.number - self._first.number + 1,
            time=frame.time - self._first.time,
            dropped=frame.dropped - self._first.dropped,
        )

    def _await_frame(self, timeout_s: float) -> None:
        if not self.wait(timeout_s):
            self.close()
            raise InputError(f"{self._name} has given no picture for {timeout_s:g} s; check that it is running")


def interruptible(open_source: Callable[[], Source]) -> Source:
    """Open and read a source on other threads, as FFmpeg waits for a pipe or a server without heeding Ctrl-C."""
    opening: Future[Source] = Future()

    def run() -> None:
        try:
            opening.set_result(open_source())
        except Exception as error:
            opening.set_exception(error)

    threading.Thread(target=run, name="rtau-opening", daemon=True).start()
    while not opening.done():
        wait([opening], POLL_SECONDS)
    return read_ahead(opening.result())


def paced(source: Source) -> Source:
    """Play a recording at its own pace, as a camera would show it, from the moment that it is first read.

    Live sources, and independent images, which have no pace, are returned as they are.
    """
    if source.live or source.stills:
        return source

    def play(stop: threading.Event) -> Frames:
        time_zero = None  # by time.perf_counter
        for frame in source:
            if time_zero is None:
                time_zero = time.perf_counter() - frame.time
            seconds_until_due = time_zero + frame.time - time.perf_counter()
            if stop.wait(seconds_until_due):
                return
            yield replace(frame, arrived=time.perf_counter())

    return with_feed(source, ThreadedFeed(play, newest_only=True, upstream=source), live=True)


def read_ahead(source: Source) -> Source:
    """The same frames, decoded on another thread while the reader works. A live source is returned as it is."""
    if source.live:
        return source

    def decode(_stop: threading.Event) -> Frames:
        yield from source

    return with_feed(source, ThreadedFeed(decode, newest_only=False, upstream=source), live=False)
