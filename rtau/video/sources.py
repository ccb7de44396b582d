"""`rtau.frames`, which picks the reader for a source by its name."""

import math
import os
import stat
from numbers import Integral, Real
from pathlib import Path

from rtau.errors import InputError, SettingError
from rtau.files import PathLike
from rtau.files.media import is_image
from rtau.limits import MAX_FRAME_PIXELS
from rtau.video.base import Source
from rtau.video.cameras import open_camera
from rtau.video.names import camera_number, is_pipe, is_url
from rtau.video.sizes import Size
from rtau.video.start import Start
from rtau.video.threads import interruptible


def frames(
    source: PathLike | int,
    *,
    size: tuple[int, int] | None = None,
    fps: float | None = None,
    video_track: int | None = None,
    start: float = 0.0,
    start_frame: int = 1,
    warn: bool = True,
) -> Source:
    """Open a video file, an image, a folder of images, a camera or a stream, to loop over its frames.

    Args:
        source: a path; a camera's number, such as 0, "0" or "/dev/video0"; or a stream's URL.
        size: the (width, height) in pixels to ask of a camera. Other sources keep their own size.
        fps: the frames a second to ask of a camera, the rate at which a folder's images form one sequence, or the rate
            of a raw video that has no clock. Other sources keep their own clock.
        video_track: which video track of a file or a stream to read, from 1. By default the one that a player shows.
        start: the seconds at which a recording or a sequence begins. A table's `timestamp` gives that row's frame.
            Frames keep the numbers and times that they have in the whole.
        start_frame: in place of `start`, the frame at which it begins, from 1, as in a table's column `frame`.
        warn: whether to log a file's problems. Turn it off for a second reading; `problems` lists them either way.

    Returns:
        A `Source`, to be iterated over once. Each `Frame` has an `image`, (h, w, 3) BGR and upright, a `number` from 1
        and a `time` in seconds. A camera or a stream gives a slow reader its newest frame, and drops the others.

    Raises:
        InputError: there is no frame to be had. This is raised at the call, and names the source and the cause.
        SettingError: an argument is out of range, or both `start` and `start_frame` are given.
        TypeError: `source` is not a path, a URL or a number.

    Examples:
        >>> with rtau.frames("talk.mp4", start=2.0) as source:
        ...     for frame in source:
        ...         print(frame.number, frame.time, frame.image.shape)
        >>> print(source.problems)
    """
    _check_fps(fps)
    _check_camera_size(size)
    _check_start(start, start_frame)
    if video_track is not None:
        _check_count("video_track", video_track)
        video_track = int(video_track)
    opened = _open(source, size, fps, video_track, Start(float(start), int(start_frame)), warn)
    if start_frame > 1 and (opened.live or opened.stills):
        opened.close()
        raise SettingError(f"{opened.name} is not a recording or a sequence, so it cannot begin at frame {start_frame}")
    return opened


def _open(
    source: PathLike | int, size: Size | None, fps: float | None, video_track: int | None, start: Start, warn: bool
) -> Source:
    camera = camera_number(source)
    if camera is not None:
        return open_camera(camera, size, fps)
    if not isinstance(source, str | os.PathLike):
        raise TypeError(f"a source is a path, a URL or a camera number, not {type(source).__name__}")
    # The readers are imported late: see `decoding` for why `av` must be.
    if is_url(source):
        from rtau.video.streams import open_url

        return interruptible(lambda: open_url(str(source), fps, video_track, start))
    path = _existing_path(source)
    if path.is_dir() or is_image(path):
        from rtau.video.images import open_images

        return open_images(path, fps, start, warn)
    from rtau.video.recordings import open_file

    if is_pipe(path):
        return interruptible(lambda: open_file(path, fps, video_track, start, warn))
    return open_file(path, fps, video_track, start, warn)


def _check_fps(fps: float | None) -> None:
    if fps is None:
        return
    if not (isinstance(fps, Real) and 0 < fps < math.inf):
        raise SettingError(f"fps is {fps!r}, but it must be a number above 0")


def _check_camera_size(size: tuple[int, int] | None) -> None:
    if size is None:
        return
    is_pair = isinstance(size, tuple | list) and len(size) == 2
    if not is_pair or not all(isinstance(side, Integral) and side > 0 for side in size):
        raise SettingError(f"size is {size!r}, but it must be a width and a height in pixels, such as (1280, 720)")
    width, height = size
    if width * height > MAX_FRAME_PIXELS:
        raise SettingError(f"size is {width}x{height}, but the limit is {MAX_FRAME_PIXELS:,} pixels a frame")


def _check_start(start: float, start_frame: int) -> None:
    if not (isinstance(start, Real) and 0 <= start < math.inf):
        raise SettingError(f"start is {start!r}, but it must be a number of seconds from 0 up")
    _check_count("start_frame", start_frame)
    if start > 0 and start_frame > 1:
        raise SettingError("give either start or start_frame, not both")


def _check_count(name: str, value: object) -> None:
    """A row of a table holds its frame as a float, such as 91.0, so that passes."""
    if not (isinstance(value, Real) and float(value) >= 1 and float(value).is_integer()):
        raise SettingError(f"{name} is {value!r}, but it must be a whole number from 1 up")


def _existing_path(source: PathLike) -> Path:
    """The path of a folder, or of a file that is not empty."""
    if not os.fspath(source):  # Path would read it as the current folder
        raise InputError("the source is an empty name; give a video, an image, a folder, a camera number or a URL")
    path = Path(source)
    try:
        status = path.stat()
    except FileNotFoundError:
        raise InputError(f"{path} does not exist; check the path") from None
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    if stat.S_ISREG(status.st_mode) and not status.st_size:
        raise InputError(f"{path} is empty (0 bytes); copy or record it again")
    return path
