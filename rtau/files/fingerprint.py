"""The one way to tell whether a file, or a folder of images, has changed.

A fingerprint depends on content alone, so it survives copying and moving.

| What | Is read | Its fingerprint |
|---|---|---|
| A video | 1 MB, spread evenly | `video:SIZE:FIRST_HALF:SECOND_HALF` |
| A folder | 12 kB of each image | `folder:COUNT:ALL_IMAGES:SOME,OF,THEM` |
| Any other file | Whole | Its SHA-256 |

The parts are there for `still_holds`, which tells an input that has grown from one that was replaced.
"""

import hashlib
import os
import time
from functools import lru_cache
from pathlib import Path
from typing import BinaryIO

from rtau.files import PathLike
from rtau.files.atomic import sha256
from rtau.files.media import is_image, is_video, visible_files

UNREADABLE = ""  # the fingerprint of what is missing, locked away, or can be read only once, such as a pipe

# Two recordings differ nearly everywhere, so a few blocks tell them apart. These sizes only bound the cost.
BLOCKS_PER_HALF_VIDEO = 16
VIDEO_BLOCK_BYTES = 2**15
BLOCKS_PER_IMAGE = 3
IMAGE_BLOCK_BYTES = 2**12
LISTED_IMAGES = 32  # how many of a folder's images `still_holds` looks for
LISTED_DIGITS = 8
SETTLED_AFTER_S = 3.0  # FAT keeps a file's time to 2 s, so a change that follows another sooner may leave no trace


def fingerprint(path: PathLike) -> str:
    """A short text that changes when the content of `path` does, or `UNREADABLE`."""
    path = Path(path)
    try:
        if path.is_dir():
            return _folder_fingerprint(path)
        if not path.is_file():
            return UNREADABLE
        return _video_fingerprint(path) if is_video(path) else sha256(path)
    except OSError:  # whoever reads it next names the cause
        return UNREADABLE


def still_holds(path: PathLike, earlier: str) -> bool:
    """Whether `path` holds all that it held when its fingerprint was `earlier`.

    That is so if it is unchanged, if it is a video that has grown, or if it is a folder that has only gained images.
    """
    path = Path(path)
    now = fingerprint(path)
    if now == UNREADABLE:
        return False
    if now == earlier:
        return True
    match earlier.split(":"):
        case ["video", size, _, second_half] if size.isdecimal() and now.startswith("video:"):
            return _video_has_grown(path, int(size), second_half)
        case ["folder", count, _, listed] if count.isdecimal() and now.startswith("folder:"):
            images = [digest[:LISTED_DIGITS] for digest in _image_digests(path).values()]
            return len(images) >= int(count) and set(listed.split(",")) <= set(images)
    return False


def _video_fingerprint(video: Path) -> str:
    """Each trial asks for its video's several times, which was half of a rerun's checks. So it is remembered."""
    status = video.stat()
    is_settled = time.time() - max(status.st_mtime, status.st_ctime) > SETTLED_AFTER_S
    if not is_settled:
        return _read_video_fingerprint(video)
    version = (status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    return _remembered_video_fingerprint(video.absolute(), version)


@lru_cache(maxsize=1024)
def _remembered_video_fingerprint(video: Path, version: object) -> str:
    return _read_video_fingerprint(video)


def _read_video_fingerprint(video: Path) -> str:
    size = video.stat().st_size
    with video.open("rb") as file:
        return f"video:{size}:{_video_digest(file, 0, size // 2)}:{_video_digest(file, size // 2, size)}"


def _video_has_grown(video: Path, earlier_size: int, second_half: str) -> bool:
    """The first half is not compared, since a recorder rewrites the header when it closes the file."""
    if video.stat().st_size <= earlier_size:
        return False
    with video.open("rb") as file:
        return _video_digest(file, earlier_size // 2, earlier_size) == second_half


def _video_digest(file: BinaryIO, start: int, end: int) -> str:
    return _digest(_sample(file, start, end, BLOCKS_PER_HALF_VIDEO, VIDEO_BLOCK_BYTES))


def _folder_fingerprint(folder: Path) -> str:
    images = _image_digests(folder)
    everything = _digest(ascii(sorted(images.items())).encode())
    listed = sorted({digest[:LISTED_DIGITS] for digest in images.values()})[:LISTED_IMAGES]
    return f"folder:{len(images)}:{everything}:{','.join(listed)}"


def _image_digests(folder: Path) -> dict[str, str]:
    """A digest of each image, by its path inside `folder`. A folder without images is known by its other files.

    A picture with a sidecar is left out: it is a plot that rtau wrote there.
    """
    files = list(visible_files(folder))
    paths = set(map(os.fspath, files))
    images = [file for file in files if is_image(file) and f"{file}.meta.json" not in paths]
    return {file.relative_to(folder).as_posix(): _image_digest(file) for file in images or files}


def _image_digest(image: Path) -> str:
    try:
        size = image.stat().st_size
        if size == 0:  # which a pipe has too, and opening that would wait for a writer
            return _digest(b"")
        with image.open("rb") as file:
            return _digest(b"%d:" % size + _sample(file, 0, size, BLOCKS_PER_IMAGE, IMAGE_BLOCK_BYTES))
    except OSError:  # one image that cannot be read does not hide the others
        return _digest(b"")


def _sample(file: BinaryIO, start: int, end: int, blocks: int, block_bytes: int) -> bytes:
    """Evenly spaced blocks of the bytes from `start` to `end`, both ends included; all of them if that is no more."""
    if end - start <= blocks * block_bytes:
        file.seek(start)
        return file.read(end - start)
    sample = b""
    for block in range(blocks):
        file.seek(start + (end - start - block_bytes) * block // (blocks - 1))
        sample += file.read(block_bytes)
    return sample


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
