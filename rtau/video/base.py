"""The contract that every source of frames keeps."""

import threading
import weakref
from collections.abc import Generator, Iterator
from typing import Protocol, Self

from rtau.errors import InputError
from rtau.limits import MAX_FRAME_PIXELS
from rtau.notices import NoticeLog
from rtau.results import Frame

Frames = Generator[Frame, None, None]


class Feed(Protocol):
    """Where a source gets its frames."""

    def read(self) -> Frame | None:
        """The next frame, or None at the end and after `close`."""

    def close(self) -> None:
        """Let go of the file, device or socket. Any thread may call this."""


class Source:
    """Frames to iterate over, once. It closes itself when the loop ends or is abandoned."""

    def __init__(
        self,
        name: str,
        feed: Feed,
        notice_log: NoticeLog,
        *,
        count: int | None = None,
        fps: float | None = None,
        live: bool = False,
        stills: bool = False,
        offset: float = 0.0,
    ) -> None:
        self.name = name  # without any password
        self.notice_log = notice_log
        self.count = count  # the frames to expect, for a progress bar: a file's header can be wrong
        self.fps = fps  # the nominal rate
        self.live = live  # a slow reader gets the newest frame and misses the others
        self.stills = stills  # the frames are independent images
        self.offset = offset  # seconds from the start of the media, where a player counts from, to the first frame
        self._feed = feed
        self._close = weakref.finalize(self, feed.close)

    @property
    def problems(self) -> list[str]:
        """What was stepped over, a line each. Each is also logged once as a warning."""
        return self.notice_log.lines()

    def __iter__(self) -> Iterator[Frame]:
        with self:
            yield from iter(self._feed.read, None)

    def close(self) -> None:
        """Stop reading. A loop over the frames, on this thread or another, then ends."""
        self._close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class OnDemand:
    """A feed that makes each frame when it is asked for. The first is made at once, so that bad input fails early."""

    def __init__(self, frames: Frames) -> None:
        self._frames = frames
        self._first = next(frames, None)
        self._closed = False
        self._lock = threading.RLock()

    def read(self) -> Frame | None:
        with self._lock:
            frame, self._first = self._first or next(self._frames, None), None
            return None if self._closed else frame

    def close(self) -> None:
        self._closed = True
        # A signal handler may close the source in the middle of `read`, where a generator cannot be closed.
        with self._lock:
            if not getattr(self._frames, "gi_running", False):
                self._frames.close()


def too_large(name: object, size: str = "pictures") -> InputError:
    limit = f"{MAX_FRAME_PIXELS:,} pixels a frame"
    return InputError(f"{name} has {size} larger than the limit of {limit}; scale it down first")


def check_size(name: object, width: int, height: int) -> None:
    if width * height > MAX_FRAME_PIXELS:
        raise too_large(name, f"{width}x{height} pictures,")
