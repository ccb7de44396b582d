"""`Source`, which every kind of input becomes, and the feeds that supply its frames."""

import threading
import weakref
from collections.abc import Generator, Iterator
from dataclasses import replace
from typing import Protocol, Self

from rtau.errors import InputError
from rtau.limits import MAX_FRAME_PIXELS
from rtau.notices import Notice, NoticeLog
from rtau.results import Frame
from rtau.video.sizes import Size, letterboxed, size_of

Frames = Generator[Frame, None, None]


class Feed(Protocol):
    """Where a source gets its frames."""

    def read(self) -> Frame | None:
        """The next frame, or None at the end and after `close`."""

    def close(self) -> None:
        """Let go of the file, device or socket. Any thread may call this."""


class Source:
    """An open video, folder of images, camera or stream, as `rtau.frames` returns it.

    Iterate over it, once, to get its frames. It closes itself when the loop ends or is abandoned, and at the end of a
    `with` block.

    Attributes:
        name: the path, "camera 0", or the URL without any password.
        count: the number of frames to expect, or None if unknown. It is meant for a progress bar, as a file's header
            can be wrong, and a sequence's missing images are counted too.
        fps: the nominal frames a second, or None if there is no rate.
        live: whether frames come at their own pace, so that a slow reader gets the newest and misses the others.
        stills: whether the frames are independent images, each of which is frame 1 at time 0.
        offset: the seconds from the start of the media, where a player counts from, to the first frame.
        notice_log: the warnings so far, each with its code. Its `counts()` includes those that were not kept.

    Examples:
        >>> with rtau.frames("talk.mp4") as source:
        ...     times = [frame.time for frame in source]
        >>> print(source.fps, source.problems)
    """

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
        first_size: Size | None = None,
    ) -> None:
        self.name = name
        self.notice_log = notice_log
        self.count = count
        self.fps = fps
        self.live = live
        self.stills = stills
        self.offset = offset
        self._first_size = first_size  # of frame 1, which is not read if the source begins in the middle
        self._feed = feed
        self._close_feed = weakref.finalize(self, feed.close)

    @property
    def problems(self) -> list[str]:
        """What has gone wrong without stopping the frames, such as a damaged packet, as one line of text each.

        Each is also logged once as a warning. Only the first 100 of a kind are listed. Damage to a recording is
        reported when the loop has reached its end.
        """
        return self.notice_log.lines()

    def __iter__(self) -> Iterator[Frame]:
        """The frames in order. Each has an image of its own: (h, w, 3) BGR, upright, with square pixels.

        All have the size of frame 1, unless they are independent images.

        Raises:
            InputError: a camera was unplugged, a stream stayed away, or a video went on with pictures that are too
                large or cannot be converted.
        """
        with self:
            for frame in iter(self._feed.read, None):
                yield frame if self.stills else self._at_first_size(frame)

    def close(self) -> None:
        """Stop reading, and let go of the file or device. A loop over the frames, on any thread, then ends."""
        self._close_feed()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _at_first_size(self, frame: Frame) -> Frame:
        if self._first_size is None:
            self._first_size = size_of(frame.image)
        if size_of(frame.image) == self._first_size:
            return frame
        width, height = self._first_size
        text = f"{self.name} changes size; every frame is scaled to fit the first, which is {width}x{height}"
        self.notice_log.add(Notice("video-resized", text))
        return replace(frame, image=letterboxed(frame.image, self._first_size))


class OnDemandFeed:
    """A feed that makes each frame when it is asked for. The first is made at once, so that bad input fails early."""

    def __init__(self, frames: Frames) -> None:
        self._frames = frames
        self._first = next(frames, None)
        self._closed = False
        self._lock = threading.Lock()

    def read(self) -> Frame | None:
        with self._lock:
            frame = self._first or next(self._frames, None)
            self._first = None
        if self._closed:
            self.close()
            return None
        return frame

    def close(self) -> None:
        """A read that is under way may be stuck in a pipe, so it is not waited for. It closes the feed when it ends."""
        self._closed = True
        if self._lock.acquire(blocking=False):
            try:
                self._frames.close()
            finally:
                self._lock.release()


def with_feed(source: Source, feed: Feed, live: bool) -> Source:
    """A source that is described as `source` is, and shares its notices, but takes its frames from `feed`."""
    return Source(
        source.name,
        feed,
        source.notice_log,
        count=source.count,
        fps=source.fps,
        live=live,
        stills=source.stills,
        offset=source.offset,
    )


def too_large(name: object, pictures: str = "pictures") -> InputError:
    """The error for an input whose frames are past the size limit. `pictures` may state their size."""
    limit = f"{MAX_FRAME_PIXELS:,} pixels a frame"
    return InputError(f"{name} has {pictures} larger than the limit of {limit}; scale it down first")


def check_size(name: object, width: int, height: int) -> None:
    """Refuse the input `name` if frames of this many pixels are past the size limit."""
    if width * height > MAX_FRAME_PIXELS:
        raise too_large(name, f"{width}x{height} pictures,")
