"""Decoding the pictures that the page's camera sends."""

import io

import numpy as np
from PIL.JpegImagePlugin import JpegImageFile

from rtau.errors import InputError
from rtau.results import Image

MAX_CAMERA_PIXELS = 1920 * 1080


def decode_jpeg(data: bytes) -> Image:
    """The picture as (h, w, 3) RGB. One that is too large is refused by its header, before any pixel is read."""
    try:
        picture = JpegImageFile(io.BytesIO(data))
        if picture.width * picture.height <= MAX_CAMERA_PIXELS:
            return np.asarray(picture.convert("RGB"))
    except Exception:  # Pillow's decoders raise many kinds of error for a damaged file
        raise InputError("the page sent a frame that is not a whole JPEG; reload the page") from None
    raise InputError(f"a frame is {picture.width}x{picture.height}, past the limit of {MAX_CAMERA_PIXELS:,} pixels")
