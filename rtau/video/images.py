"""Still images, alone or as a folder."""

import time
import warnings
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
import PIL.Image
from PIL import ImageOps

from rtau.errors import InputError
from rtau.files.media import is_image, is_video
from rtau.notices import Notice, NoticeLog
from rtau.results import Frame, Image
from rtau.video.base import Frames, OnDemandFeed, Source, check_size, too_large
from rtau.video.discovery import walk

# Naming the formats keeps Pillow from handing a file to an outside program, as it does with PostScript.
FORMATS = ("JPEG", "PNG", "BMP", "TIFF", "PPM", "WEBP", "JPEG2000", "GIF", "AVIF")


def open_images(path: Path, fps: float | None, start: float, warn: bool) -> Source:
    """One image, or those under a folder. They are independent, unless `fps` makes them one sequence."""
    folder = path if path.is_dir() else path.parent
    files = _images_under(path) if path.is_dir() else [path]
    notice_log = NoticeLog(quiet=not warn)
    first_position = sum(position / fps < start for position in range(len(files))) if fps else 0

    def frames() -> Frames:
        for position, image in _readable_images(path, files, first_position, notice_log):
            arrived = time.perf_counter()
            if fps:  # an image that cannot be read keeps its place in the sequence
                yield Frame(image, time=position / fps, number=position + 1, arrived=arrived)
            else:
                name = files[position].relative_to(folder).as_posix()
                yield Frame(image, time=0.0, number=1, source=name, arrived=arrived)

    return Source(str(path), OnDemandFeed(frames()), notice_log, count=len(files), fps=fps, stills=not fps)


def _images_under(folder: Path) -> list[Path]:
    files = walk(folder)
    images = [file for file in files if is_image(file)]
    if images:
        return images
    if any(is_video(file) for file in files):
        raise InputError(f"{folder} holds videos but no images; give one video, or run: rtau process FOLDER")
    raise InputError(f"{folder} holds no videos or images; check the path")


def _readable_images(
    path: Path, files: list[Path], first_position: int, notice_log: NoticeLog
) -> Iterator[tuple[int, Image]]:
    """Each image that can be read, with its position in `files`. Each of the others gets a notice.

    If none can be read, one error stands for them all, so notices are held back until one has been.
    """
    held_back: list[str] = []  # not the errors themselves, whose tracebacks hold half-decoded pictures
    any_was_read = False
    for position in range(first_position, len(files)):
        try:
            image = _read_image(files[position], notice_log)
        except InputError as error:
            held_back.append(str(error))
        else:
            any_was_read = True
            yield position, image
        if any_was_read:
            for message in held_back:
                notice_log.add(Notice("image-unreadable", message))
            held_back.clear()
    if held_back:
        raise InputError(held_back[0] if len(files) == 1 else f"no image in {path} can be read: {held_back[0]}")


def _read_image(path: Path, notice_log: NoticeLog) -> Image:
    """The upright picture, (h, w, 3) BGR. Whatever is wrong with the file becomes an `InputError` that names it."""
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="PIL")  # about odd metadata, and sizes that are refused anyway
            return _decode(path, notice_log)
    except InputError:
        raise
    except PIL.Image.DecompressionBombError:
        raise too_large(path) from None
    except PIL.UnidentifiedImageError:
        raise InputError(f"{path} is not an image that rtau reads; save it as JPEG or PNG") from None
    except Exception as error:  # Pillow's decoders raise many kinds of error for a damaged file
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"cannot read the image {path}: {cause}") from None


def _decode(path: Path, notice_log: NoticeLog) -> Image:
    PIL.Image.init()
    installed_formats = [name for name in FORMATS if name in PIL.Image.OPEN]
    with PIL.Image.open(path, formats=installed_formats) as picture:
        check_size(path, *picture.size)
        if _has_more_pages(picture):
            text = f"{path} holds several pictures, and only the first is read"
            notice_log.add(Notice("image-animated", text, advice="save it as a video"))
        ImageOps.exif_transpose(picture, in_place=True)
        return _to_bgr(picture)


def _has_more_pages(picture: PIL.Image.Image) -> bool:
    """A phone's JPEG (MPO) does not count: it also holds a depth map or a preview, which nobody would miss."""
    return picture.format != "MPO" and getattr(picture, "is_animated", False)


def _to_bgr(picture: PIL.Image.Image) -> Image:
    if picture.mode == "F":
        raise ValueError("its pixels are floating point; save it with 8 or 16 bits")
    if picture.mode.startswith("I"):  # 16-bit grey, which Pillow would clip rather than scale
        high_bytes = np.asarray(picture).clip(0, 65535) >> 8
        picture = PIL.Image.fromarray(high_bytes.astype(np.uint8))
    if picture.has_transparency_data:
        black = PIL.Image.new("RGBA", picture.size, "black")
        picture = PIL.Image.alpha_composite(black, picture.convert("RGBA"))
    rgb = np.asarray(picture.convert("RGB"))
    return np.asarray(cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR))
