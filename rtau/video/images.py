"""Still images, alone or as a folder."""

import os
import time
import warnings
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
import PIL.Image
from PIL import ImageOps, TiffImagePlugin

from rtau.errors import InputError
from rtau.files import PathLike
from rtau.files.media import is_folder_image, is_video
from rtau.notices import Notice, NoticeLog
from rtau.results import Frame, Image
from rtau.video.base import Frames, OnDemandFeed, Source, check_size, too_large
from rtau.video.discovery import walk
from rtau.video.numbering import frame_numbers, numbers_in_names
from rtau.video.sizes import Size, size_of
from rtau.video.start import Start

# Naming the formats keeps Pillow from handing a file to an outside program, as it does with PostScript.
FORMATS = ("JPEG", "PNG", "BMP", "TIFF", "PPM", "WEBP", "JPEG2000", "GIF", "AVIF")
DEEP_COLOUR_FORMATS = ("PNG", "TIFF", "PPM")  # these may hold 16 bits of each colour
SENSOR_BITS = (8, 10, 12, 14, 16)  # the depths that cameras store, unscaled, in 16 bits
_WHITE_IS_ZERO = 0  # TIFF's photometric interpretation

AnyImage = PathLike | np.ndarray | PIL.Image.Image


def as_array(image: AnyImage, color: str = "bgr") -> Image:
    """A user's picture as an array. A file or a PIL image is turned upright, with its channels in `color`."""
    if isinstance(image, np.ndarray):
        return image
    if isinstance(image, str | os.PathLike):
        if is_video(Path(image)) and Path(image).suffix.lower() != ".gif":
            raise InputError(f"{image} is a video, not a picture; read it with rtau.process")
        pixels = _read_image(Path(image), NoticeLog())
    elif isinstance(image, PIL.Image.Image):
        check_size("the image", *image.size)
        pixels = _to_bgr(ImageOps.exif_transpose(image))
    else:
        found = "None (did a read() fail?)" if image is None else f"a {type(image).__name__}"
        raise TypeError(f"the image is {found}; expected a path, a NumPy array or a PIL image")
    return np.ascontiguousarray(pixels[..., ::-1]) if color == "rgb" else pixels


def open_images(path: Path, fps: float | None, start: Start, warn: bool) -> Source:
    """One image, or those under a folder. They are independent, unless `fps` makes them one sequence."""
    files = _images_under(path) if path.is_dir() else [path]
    notice_log = NoticeLog(quiet=not warn)
    return _open_sequence(path, files, fps, start, notice_log) if fps else _open_stills(path, files, notice_log)


def _open_stills(path: Path, files: list[Path], notice_log: NoticeLog) -> Source:
    folder = path if path.is_dir() else path.parent

    def frames() -> Frames:
        for file, image in _readable_images(path, files, notice_log):
            name = file.relative_to(folder).as_posix()
            yield Frame(image, time=0.0, number=1, source=name, arrived=time.perf_counter())

    return Source(str(path), OnDemandFeed(frames()), notice_log, count=len(files), stills=True)


def _open_sequence(path: Path, files: list[Path], fps: float, start: Start, notice_log: NoticeLog) -> Source:
    """An image that is missing, or cannot be read, keeps its place."""
    numbers = dict(zip(files, _sequence_numbers(path, files, notice_log), strict=True))
    wanted = [file for file, number in numbers.items() if not start.skips(number, (number - 1) / fps)]

    def frames() -> Frames:
        for file, image in _readable_images(path, wanted, notice_log):
            yield Frame(image, time=(numbers[file] - 1) / fps, number=numbers[file], arrived=time.perf_counter())

    feed = OnDemandFeed(frames())
    first_size = _first_size(path, files) if len(wanted) < len(files) else None
    return Source(str(path), feed, notice_log, count=numbers[files[-1]], fps=fps, first_size=first_size)


def _sequence_numbers(path: Path, files: list[Path], notice_log: NoticeLog) -> list[int]:
    """Each file's frame, from 1. It follows the numbers in the names, where that is possible."""
    one_by_one = list(range(1, len(files) + 1))
    named = numbers_in_names(files)
    if named is None:
        return one_by_one
    numbers = frame_numbers(list(named.values()))
    if numbers is None:
        text = f"the numbers in the names under {path} rise unevenly, so each image is taken as the next frame"
        notice_log.add(Notice("sequence-numbers", text))
        return one_by_one
    if numbers != one_by_one:
        missing = f"{numbers[-1] - len(files):,} of its {numbers[-1]:,} images"
        text = f"{path} lacks {missing}, by the numbers in their names; each gap shows in the timestamps"
        notice_log.add(Notice("sequence-numbers", text))
    return numbers


def _first_size(path: Path, files: list[Path]) -> Size:
    _, image = next(_readable_images(path, files, NoticeLog(quiet=True)))
    return size_of(image)


def _images_under(folder: Path) -> list[Path]:
    files = walk(folder)
    images = [file for file in files if is_folder_image(file)]
    if images:
        numbers = numbers_in_names(images)  # natural order would put t_0.1 before t_0.05
        return sorted(images, key=numbers.__getitem__) if numbers else images
    if any(is_video(file) for file in files):
        raise InputError(f"{folder} holds videos but no images; give one video, or run: rtau process FOLDER")
    raise InputError(f"{folder} holds no videos or images; check the path")


def _readable_images(path: Path, files: list[Path], notice_log: NoticeLog) -> Iterator[tuple[Path, Image]]:
    """Each of the files that can be read, with its image. Each of the others gets a notice.

    If none can be read, one error stands for them all, so notices are held back until one has been.
    """
    held_back: list[str] = []  # not the errors themselves, whose tracebacks hold half-decoded pictures
    any_was_read = False
    for file in files:
        try:
            image = _read_image(file, notice_log)
        except InputError as error:
            held_back.append(str(error))
        else:
            any_was_read = True
            yield file, image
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
        image = _to_bgr(picture)
        may_be_unscaled = picture.format in DEEP_COLOUR_FORMATS and picture.mode == "RGB" and image.max() < 64
        return _with_low_bytes(path, image) if may_be_unscaled else image


def _with_low_bytes(path: Path, image: Image) -> Image:
    """Pillow keeps only the high byte of 16-bit colour, in which 14 bits or fewer stay below 64. OpenCV keeps both."""
    deep = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_ANYDEPTH | cv2.IMREAD_COLOR)
    is_deep = deep is not None and deep.dtype == np.uint16 and deep.shape == image.shape
    return _to_8_bits(np.asarray(deep)) if is_deep else image


def _to_8_bits(values: np.ndarray) -> Image:
    """Scale 16-bit values by the least depth that holds them all."""
    used_bits = int(values.max()).bit_length()
    depth = next(bits for bits in SENSOR_BITS if bits >= used_bits)
    return (values >> (depth - 8)).astype(np.uint8)


def _deep_grey(picture: PIL.Image.Image) -> Image:
    """(h, w). At 16 bits, Pillow would clip the values, and would show a TIFF whose white is zero as a negative."""
    grey = _to_8_bits(np.asarray(picture).clip(0, 65535))
    tags = picture.tag_v2 if isinstance(picture, TiffImagePlugin.TiffImageFile) else {}
    is_negative = tags.get(TiffImagePlugin.PHOTOMETRIC_INTERPRETATION) == _WHITE_IS_ZERO
    return 255 - grey if is_negative else grey


def _has_more_pages(picture: PIL.Image.Image) -> bool:
    """A phone's JPEG (MPO) does not count: it also holds a depth map or a preview, which nobody would miss."""
    return picture.format != "MPO" and getattr(picture, "is_animated", False)


def _to_bgr(picture: PIL.Image.Image) -> Image:
    if picture.mode == "F":
        raise ValueError("its pixels are floating point; save it with 8 or 16 bits")
    if picture.mode.startswith("I"):
        picture = PIL.Image.fromarray(_deep_grey(picture))
    if picture.has_transparency_data:
        black = PIL.Image.new("RGBA", picture.size, "black")
        picture = PIL.Image.alpha_composite(black, picture.convert("RGBA"))
    if picture.mode != "RGB":  # Pillow would copy it, which is a tenth of reading a large photograph
        picture = picture.convert("RGB")
    return np.asarray(cv2.cvtColor(np.asarray(picture), cv2.COLOR_RGB2BGR))
