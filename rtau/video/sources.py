"""Files, images, cameras and streams as timed frames. Other packages import from this module."""

import math
import os
import stat
from numbers import Integral, Real
from pathlib import Path

from rtau.errors import InputError, SettingError
from rtau.files import PathLike
from rtau.limits import MAX_FRAME_PIXELS
from rtau.video.base import Source
from rtau.video.cameras import list_cameras, open_camera
from rtau.video.discovery import Entry, discover
from rtau.video.names import camera_number, is_image, is_url
from rtau.video.threads import paced, read_ahead

__all__ = ["Entry", "Source", "discover", "frames", "list_cameras", "paced", "read_ahead"]


def frames(
    source: PathLike | int,
    *,
    size: tuple[int, int] | None = None,
    fps: float | None = None,
    start: float = 0.0,
    warn: bool = True,
) -> Source:
    """Open a video file, an image, a folder of images, a camera number or a stream's URL.

    `size` is the (width, height) to ask of a camera. `fps` is the rate to ask of a camera, the rate at which images
    form one sequence, or the rate of a raw video that has no clock. Other sources keep their own size and clock.
    A recording begins at `start` seconds, with the numbers and times that its frames have in the whole.
    Without `warn`, as for a second reading, a file's problems are not logged.
    Raises `InputError` at once if there is no frame to be had.
    """
    _check(size, fps)
    if not (isinstance(start, Real) and 0 <= start < math.inf):
        raise SettingError(f"start is {start!r}, but it must be a number of seconds from 0 up")
    if (number := camera_number(source)) is not None:
        return open_camera(number, size, fps)
    if not isinstance(source, str | os.PathLike):
        raise TypeError(f"a source is a path, a URL or a camera number, not {type(source).__name__}")
    # The readers are imported late: see `decoding` for why `av` must be.
    if is_url(source):
        from rtau.video.streams import open_url

        return open_url(str(source), fps, start)
    path = _existing(source)
    if path.is_dir() or is_image(path):
        from rtau.video.images import open_images

        return open_images(path, fps, start, warn)
    from rtau.video.recordings import open_file

    return open_file(path, fps, start, warn)


def _check(size: tuple[int, int] | None, fps: float | None) -> None:
    if fps is not None and not (isinstance(fps, Real) and 0 < fps < math.inf):
        raise SettingError(f"fps is {fps!r}, but it must be a number above 0")
    if size is None:
        return
    if not (isinstance(size, tuple | list) and len(size) == 2 and all(isinstance(n, Integral) and n > 0 for n in size)):
        raise SettingError(f"size is {size!r}, but it must be a width and a height in pixels, such as (1280, 720)")
    if size[0] * size[1] > MAX_FRAME_PIXELS:
        raise SettingError(f"size is {size[0]}x{size[1]}, but the limit is {MAX_FRAME_PIXELS:,} pixels a frame")


def _existing(source: PathLike) -> Path:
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
