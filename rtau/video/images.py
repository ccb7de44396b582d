"""Still images, alone or as a folder."""

import time
import warnings
from pathlib import Path
from typing import cast

import cv2
import numpy as np
import PIL.Image
from PIL import ImageOps

from rtau.errors import InputError
from rtau.notices import Notice, NoticeLog
from rtau.results import Frame, Image
from rtau.video.base import Frames, OnDemand, Source, check_size, too_large
from rtau.video.discovery import walk
from rtau.video.names import is_image, is_video

# Naming the formats keeps Pillow from handing a file to an outside program, as it does with PostScript.
FORMATS = ("JPEG", "PNG", "BMP", "TIFF", "PPM", "WEBP", "JPEG2000", "GIF", "AVIF")


def open_images(path: Path, fps: float | None, start: float, warn: bool) -> Source:
    """One image, or those under a folder. They are independent, unless `fps` makes them one sequence."""
    folder, files = (path, _images_under(path)) if path.is_dir() else (path.parent, [path])
    notice_log = NoticeLog(quiet=not warn)

    def frames() -> Frames:
        unread: list[InputError] = []
        any_read = False
        for index, file in enumerate(files):
            if fps and index / fps < start:
                continue
            try:
                image = _read(file, notice_log)
            except InputError as error:
                unread.append(error)
            else:
                any_read = True
                if fps:  # an image that cannot be read keeps its place in the sequence
                    yield Frame(image, index / fps, index + 1, arrived=time.perf_counter())
                else:
                    yield Frame(image, 0.0, 1, file.relative_to(folder).as_posix(), time.perf_counter())
            while any_read and unread:
                notice_log.add(Notice("image-unreadable", str(unread.pop(0))))
        if unread:
            raise unread[0] if len(files) == 1 else InputError(f"no image in {path} can be read: {unread[0]}")

    return Source(str(path), OnDemand(frames()), notice_log, count=len(files), fps=fps, stills=not fps)


def _images_under(folder: Path) -> list[Path]:
    files = walk(folder)
    if images := [file for file in files if is_image(file)]:
        return images
    if any(map(is_video, files)):
        raise InputError(f"{folder} holds videos but no images; give one video, or run: rtau process FOLDER")
    raise InputError(f"{folder} holds no videos or images; check the path")


def _read(path: Path, notice_log: NoticeLog) -> Image:
    PIL.Image.init()
    formats = [name for name in FORMATS if name in PIL.Image.OPEN]
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="PIL")  # about odd metadata, and sizes that are refused below
            with PIL.Image.open(path, formats=formats) as picture:
                check_size(path, *picture.size)
                # A phone's JPEG (MPO) also holds a depth map or a preview, which nobody would miss.
                if picture.format != "MPO" and getattr(picture, "is_animated", False):
                    notice_log.add(
                        Notice(
                            "image-animated",
                            f"{path} holds several pictures, and only the first is read",
                            "save it as a video",
                        )
                    )
                ImageOps.exif_transpose(picture, in_place=True)
                return _bgr(picture)
    except InputError:
        raise
    except PIL.Image.DecompressionBombError:
        raise too_large(path) from None
    except PIL.UnidentifiedImageError:
        raise InputError(f"{path} is not an image that rtau reads; save it as JPEG or PNG") from None
    except Exception as error:  # Pillow's decoders raise many kinds of error for a damaged file
        raise InputError(f"cannot read the image {path}: {getattr(error, 'strerror', None) or error}") from None


def _bgr(picture: PIL.Image.Image) -> Image:
    if picture.mode == "F":
        raise ValueError("its pixels are floating point; save it with 8 or 16 bits")
    if picture.mode.startswith("I"):  # 16-bit grey, which Pillow would clip rather than scale
        picture = PIL.Image.fromarray((np.asarray(picture).clip(0, 65535) >> 8).astype(np.uint8))
    if picture.has_transparency_data:
        picture = PIL.Image.alpha_composite(PIL.Image.new("RGBA", picture.size, "black"), picture.convert("RGBA"))
    return cast(Image, cv2.cvtColor(np.asarray(picture.convert("RGB")), cv2.COLOR_RGB2BGR))
