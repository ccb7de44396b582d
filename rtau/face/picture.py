"""A caller's array, checked, with the colour conversions that its layout needs."""

from typing import Literal, NamedTuple

import cv2
import numpy as np

from rtau.errors import InputError, SettingError
from rtau.limits import MAX_FRAME_PIXELS
from rtau.results import Image

Color = Literal["bgr", "rgb"]  # the order of an array's channels

_CONVERSIONS = {  # (colour order, channels): to RGB, to grey
    ("bgr", 1): (cv2.COLOR_GRAY2RGB, None),
    ("rgb", 1): (cv2.COLOR_GRAY2RGB, None),
    ("bgr", 3): (cv2.COLOR_BGR2RGB, cv2.COLOR_BGR2GRAY),
    ("rgb", 3): (None, cv2.COLOR_RGB2GRAY),
    ("bgr", 4): (cv2.COLOR_BGRA2RGB, cv2.COLOR_BGRA2GRAY),
    ("rgb", 4): (cv2.COLOR_RGBA2RGB, cv2.COLOR_RGBA2GRAY),
}
_EXPECTED = "a uint8 NumPy array of shape (height, width), (height, width, 3) or (height, width, 4)"


class Picture(NamedTuple):
    """An image as the caller gave it, and how to convert a part of it."""

    pixels: Image  # (h, w), or (h, w, channels)
    to_rgb: int | None  # a cv2 conversion code; None where there is nothing to convert
    to_grey: int | None


def check_color(color: str) -> None:
    """Refuse what is not a `Color`."""
    if color not in ("bgr", "rgb"):
        raise SettingError(f'color is {color!r}, but it must be "bgr" or "rgb"')


def as_picture(image: object, color: str = "bgr") -> Picture:
    """Check `image` without copying or converting it: only the crops around faces are ever converted."""
    if not isinstance(image, np.ndarray):
        found = "None (did a read() fail?)" if image is None else f"a {type(image).__name__}"
        raise TypeError(f"the image is {found}; expected {_EXPECTED}")
    if image.dtype != np.uint8:
        raise TypeError(f"the image holds {image.dtype}; expected {_EXPECTED}, with values 0-255")
    conversions = _CONVERSIONS.get((color, _channel_count(image)))
    if conversions is None or image.size == 0:
        raise InputError(f"the image has shape {image.shape}; expected {_EXPECTED}, not empty")
    height, width = image.shape[:2]
    if height * width > MAX_FRAME_PIXELS:
        raise InputError(f"the image is {width}x{height}, past the limit of {MAX_FRAME_PIXELS:,} pixels")
    return Picture(image, *conversions)


def _channel_count(image: Image) -> int:
    """0 if the array has too few or too many axes to be an image."""
    if image.ndim == 2:
        return 1
    return image.shape[2] if image.ndim == 3 else 0
