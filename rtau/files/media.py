"""Which files are images and which are videos, by their names, and the files under a folder."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path, PurePath

from rtau.files import PathLike

IMAGE_SUFFIXES = "avif bmp heic heif jfif jp2 jpe jpeg jpg pbm pgm png pnm ppm tif tiff webp"
VIDEO_SUFFIXES = (
    "3g2 3gp asf avi dv f4v flv gif h264 h265 hevc m2t m2ts m2v m4v mjpeg mjpg mkv mov mp4 mpeg mpg mts mxf nut ogv qt"
    " ts vob webm wmv y4m"
)
ANNOTATED_PICTURE = ".annotated.png"  # how the names of rtau's own pictures end


def is_image(path: PurePath) -> bool:
    return path.suffix[1:].lower() in IMAGE_SUFFIXES.split()


def is_folder_image(path: PurePath) -> bool:
    """Whether it counts among a folder's images. Those that rtau drew on do not."""
    return is_image(path) and not path.name.endswith(ANNOTATED_PICTURE)


def is_video(path: PurePath) -> bool:
    return path.suffix[1:].lower() in VIDEO_SUFFIXES.split()


def visible_files(
    folder: Path, exclude: PathLike | None = None, on_error: Callable[[OSError], None] | None = None
) -> Iterator[Path]:
    """The files under `folder`, in no fixed order, but for hidden ones and those under `exclude`.

    Links are followed, each folder once. `on_error` is told of each folder that cannot be listed.
    """
    visited = {os.path.realpath(folder), os.path.realpath(exclude or folder)}
    for parent, subfolders, names in os.walk(folder, onerror=on_error, followlinks=True):
        candidates = sorted(name for name in subfolders if not name.startswith("."))
        subfolders.clear()
        for name in candidates:
            real_path = os.path.realpath(Path(parent, name))
            if real_path not in visited:
                visited.add(real_path)
                subfolders.append(name)
        yield from (Path(parent, name) for name in names if not name.startswith("."))
