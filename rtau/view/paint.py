"""Rectangles and text on a canvas, which is an (h, w, 3) BGR image. All lengths are in pixels.

Text is rendered once by Pillow, and then only copied.
"""

import re
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby
from math import ceil
from typing import Literal

import cv2
import numpy as np
import PIL.Image
from PIL import ImageDraw, ImageFont

from rtau.results import Image
from rtau.text import drawable
from rtau.view.fonts import font_for
from rtau.view.style import INK, PAPER, Colour

SUBPIXEL_BITS = 4  # OpenCV takes fractions of a pixel as fixed-point numbers
LINE_SPACING = 1.3  # the height of a line of text, over the size of its font
TAG_PADDING_X_PX = 7
TAG_PADDING_Y_PX = 3

Align = Literal["left", "centre", "right"]
_SHARE_LEFT_OF_X = {"left": 0, "centre": 0.5, "right": 1}


@dataclass(frozen=True)
class Area:
    """A rectangle of a canvas."""

    x: int
    y: int
    width: int
    height: int

    def of(self, canvas: Image) -> Image:
        """That part of `canvas`. It is a view, so that drawing on it is clipped to the area."""
        return canvas[self.y : self.y + self.height, self.x : self.x + self.width]


def blank(width: int, height: int, colour: Colour = PAPER) -> Image:
    """A new canvas of one colour."""
    canvas = np.empty((height, width, 3), np.uint8)
    fill(canvas, 0, 0, width, height, colour)
    return canvas


def fill(canvas: Image, x: int, y: int, width: int, height: int, colour: Colour) -> None:
    """Paint a rectangle, which may be empty or reach past the canvas."""
    if width > 0 and height > 0:
        cv2.rectangle(canvas, (x, y, width, height), colour, cv2.FILLED)


def subpixels(points: np.ndarray) -> np.ndarray:
    """Pixel coordinates, of any shape, as OpenCV takes them with `shift=SUBPIXEL_BITS`."""
    return np.ascontiguousarray(points * 2**SUBPIXEL_BITS, np.int32)


@lru_cache(maxsize=2048)
def render_text(
    text: str, colour: Colour = INK, background: Colour = PAPER, size: int = 14, max_width: int = 2000
) -> Image:
    """A picture of one line of text, which ends in an ellipsis if it would be too wide. It is shared, so read-only."""
    text = drawable(text)
    while len(text) > 1 and _text_width(text, size) > max_width:
        text = text[:-2] + "…"
    width = ceil(_text_width(text, size)) + 1
    picture = PIL.Image.new("RGB", (width, round(size * LINE_SPACING)), background)
    pen = ImageDraw.Draw(picture)
    x = 0.0
    for font, letters in _split_by_font(text, size):
        pen.text((x, size), letters, colour, font, anchor="ls")
        x += font.getlength(letters)
    return np.asarray(picture)


def render_counter(text: str, colour: Colour, size: int, max_width: int) -> Image:
    """As `render_text`, for a line whose numbers change in every frame.

    It is put together from pieces that were rendered before, which saves 5% of an annotated run.
    """
    pieces = [render_text(piece, colour, size=size)[:, :-1] for piece in re.findall(r"[0-9]|[^0-9]+", text)]
    fits = 0 < sum(piece.shape[1] for piece in pieces) <= max_width
    return np.hstack(pieces) if fits else render_text(text, colour, size=size, max_width=max_width)


def render_tag(text: str, colour: Colour, background: Colour, size: int = 14) -> Image:
    """Text with a margin, to stand on a picture."""
    padded: np.ndarray = cv2.copyMakeBorder(
        render_text(text, colour, background, size),
        top=TAG_PADDING_Y_PX,
        bottom=TAG_PADDING_Y_PX,
        left=TAG_PADDING_X_PX,
        right=TAG_PADDING_X_PX,
        borderType=cv2.BORDER_CONSTANT,
        value=background,
    )
    return padded


def paste(canvas: Image, piece: Image, x: int, middle_y: int, align: Align = "left") -> int:
    """Copy `piece` onto `canvas`, with its left edge, its centre or its right edge at `x`.

    It is moved as far as it must be to lie on the canvas. Returns the x of its right edge.
    """
    canvas_height, canvas_width = canvas.shape[:2]
    piece = piece[:canvas_height, :canvas_width]
    height, width = piece.shape[:2]
    wanted_left = x - round(_SHARE_LEFT_OF_X[align] * width)
    wanted_top = middle_y - height // 2
    left = min(max(wanted_left, 0), canvas_width - width)
    top = min(max(wanted_top, 0), canvas_height - height)
    canvas[top : top + height, left : left + width] = piece
    return left + width


def _text_width(text: str, size: int) -> float:
    return sum(font.getlength(letters) for font, letters in _split_by_font(text, size))


def _split_by_font(text: str, size: int) -> list[tuple[ImageFont.FreeTypeFont, str]]:
    """Each run of letters that one font can draw, with that font."""
    return [(_load_font(font_file, size), "".join(letters)) for font_file, letters in groupby(text, font_for)]


@lru_cache(maxsize=64)
def _load_font(font_file: str, size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(font_file, size)
