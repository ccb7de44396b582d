"""Reading only some frames of a recording."""

import threading
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import replace

from rtau.files import PathLike
from rtau.results import Frame
from rtau.video.base import Frames
from rtau.video.sources import frames
from rtau.video.threads import ThreadedFeed

AROUND_S = 0.5  # on either side of a frame: ten time constants of the smoother
USUAL_FPS = 30  # for a video that states no rate
MAX_SKIPPED_FRAMES = 60  # to get further than this, seeking is quicker than decoding what lies between


def frames_at(source: PathLike, numbers: Iterable[int]) -> Iterator[Frame]:
    """Those of these frames that the recording has, in order. Separate images are numbered as they come, from 1."""
    wanted = deque(sorted(set(numbers)))
    start_frame = 1  # separate images cannot begin anywhere else
    while wanted:
        with frames(source, start_frame=start_frame, warn=False) as opened:
            for position, frame in enumerate(opened, 1):
                number = position if opened.stills else frame.number
                while wanted and wanted[0] <= number:
                    if wanted.popleft() == number:
                        yield replace(frame, number=number)
                is_far = bool(wanted) and not opened.stills and wanted[0] - number > MAX_SKIPPED_FRAMES
                if is_far or not wanted:
                    break
            else:
                return
        start_frame = wanted[0] if wanted else 1


def frames_at_ahead(source: PathLike, numbers: Iterable[int]) -> Iterator[Frame]:
    """As `frames_at`, but decoded on another thread while the reader works."""

    def decode(_stop: threading.Event) -> Frames:
        yield from frames_at(source, numbers)

    with closing(ThreadedFeed(decode, newest_only=False)) as feed:
        while frame := feed.read():
            yield frame


def second_around(source: PathLike, centres: Iterable[int]) -> list[int]:
    """The numbers of the frames within `AROUND_S` of each of these. A separate image has none around it."""
    with frames(source, warn=False) as opened:
        reach = 0 if opened.stills else round(AROUND_S * (opened.fps or USUAL_FPS))
    return [number for centre in centres for number in range(max(centre - reach, 1), centre + reach + 1)]


def count_frames(source: PathLike) -> int:
    """By the header, which can be wrong. If that does not say, they are counted."""
    with frames(source, warn=False) as opened:
        return opened.count or sum(1 for _ in opened)
