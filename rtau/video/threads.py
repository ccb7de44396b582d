"""Reading frames on another thread: ahead of the reader, or at a live pace that does not wait for it."""

import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace

from rtau.results import Frame
from rtau.video.base import Frames, Source

AHEAD_FRAMES = 8
AHEAD_BYTES = 32 * 2**20  # passed by at most one frame, so two 4K frames wait
POLL_SECONDS = 0.2  # on Windows, Ctrl-C cannot break into an endless wait
JOIN_SECONDS = 2.0  # a thread that is stuck in a driver or a socket is left to end by itself


class Relay:
    """A feed whose frames are made on a thread of their own. Errors reach the reader after the frames before them.

    `produce` is given an event that is set on closing. With `newest`, a frame replaces the one that is waiting.
    """

    def __init__(
        self, produce: Callable[[threading.Event], Frames], *, newest: bool, upstream: Source | None = None
    ) -> None:
        self._newest = newest
        self._upstream = upstream
        self._waiting: deque[Frame] = deque()
        self._dropped = 0
        self._changed = threading.Condition()
        self._stop = threading.Event()
        self._ended = False
        self._error: Exception | None = None
        self._thread = threading.Thread(target=self._run, args=(produce(self._stop),), name="rtau-frames", daemon=True)

    def wait(self) -> None:
        """Start if need be, and return when there is a frame or the end. Raise the error that ended the frames."""
        with self._changed:
            if self._thread.ident is None and not self._stop.is_set():
                self._thread.start()
            while not (self._waiting or self._ended or self._stop.is_set()):
                self._changed.wait(POLL_SECONDS)
            if self._error and not self._waiting and not self._stop.is_set():
                raise self._error

    def read(self) -> Frame | None:
        with self._changed:
            self.wait()
            self._changed.notify_all()
            return self._waiting.popleft() if self._waiting else None

    def close(self) -> None:
        with self._changed:
            self._stop.set()
            self._waiting.clear()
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
                        if self._newest and self._waiting:
                            self._waiting.clear()
                            self._dropped += 1
                        self._waiting.append(replace(frame, dropped=self._dropped))
                        self._changed.notify_all()
                        self._changed.wait_for(self._has_room)
        except Exception as error:
            self._error = error
        finally:
            with self._changed:
                self._ended = True
                self._changed.notify_all()

    def _has_room(self) -> bool:
        held = sum(frame.image.nbytes for frame in self._waiting)
        return self._newest or (len(self._waiting) < AHEAD_FRAMES and held < AHEAD_BYTES)


class Newest(Relay):
    """A camera or a stream. Numbers, times and drops count from the first frame that is read, however late that is."""

    def __init__(self, produce: Callable[[threading.Event], Frames]) -> None:
        super().__init__(produce, newest=True)
        self._origin: tuple[int, float, int] | None = None
        self.wait()

    def read(self) -> Frame | None:
        frame = super().read()
        if frame is None:
            return None
        missed, start, dropped = self._origin = self._origin or (frame.number - 1, frame.time, frame.dropped)
        return replace(frame, number=frame.number - missed, time=frame.time - start, dropped=frame.dropped - dropped)


def paced(source: Source) -> Source:
    """Play a recording at its own pace, as a camera would show it, from the moment that it is first read.

    Live sources, and independent images, which have no pace, are returned as they are.
    """
    if source.live or source.stills:
        return source

    def play(stop: threading.Event) -> Frames:
        start = None
        for frame in source:
            start = time.perf_counter() - frame.time if start is None else start
            if stop.wait(start + frame.time - time.perf_counter()):
                return
            yield replace(frame, arrived=time.perf_counter())

    feed = Relay(play, newest=True, upstream=source)
    return Source(
        source.name, feed, source.notice_log, count=source.count, fps=source.fps, live=True, offset=source.offset
    )


def read_ahead(source: Source) -> Source:
    """The same frames, decoded on another thread while the reader works. A live source is returned as it is."""
    if source.live:
        return source
    feed = Relay(lambda _: (frame for frame in source), newest=False, upstream=source)
    return Source(
        source.name,
        feed,
        source.notice_log,
        count=source.count,
        fps=source.fps,
        stills=source.stills,
        offset=source.offset,
    )
