"""`draw`: a picture with what was read from it."""

import math
from collections.abc import Iterable
from typing import overload

import cv2
import numpy as np
import PIL.Image

from rtau.face.picture import Color, as_picture, check_color
from rtau.files import PathLike
from rtau.results import Face, Image, Result
from rtau.video.images import AnyImage, as_array
from rtau.view.face_marks import FaceMarks
from rtau.view.paint import paste, render_tag
from rtau.view.style import INK, PAPER, label

MAX_LISTED = 5  # of one face's active outputs
MIN_TEXT_SIZE_PX = 10
TEXT_SIZE_SHARE = 1 / 36  # of the picture's mean side, so that it can be read when the picture is shrunk to a page

Readings = Result | Face | Iterable[Face]


@overload
def draw(image: np.ndarray, result: Readings, *, color: Color = "bgr", mesh: bool = True) -> Image: ...
@overload
def draw(
    image: PathLike | PIL.Image.Image, result: Readings, *, color: Color = "bgr", mesh: bool = True
) -> PIL.Image.Image: ...


def draw(image: AnyImage, result: Readings, *, color: Color = "bgr", mesh: bool = True) -> Image | PIL.Image.Image:
    """Make a copy of a picture that has a mesh on each face, and its strongest active AUs below it.

    Args:
        image: the picture that was read: its file, a PIL image or an array. It is not changed.
        result: what `rtau.read` or `Estimator.update` gave for it, or some of those faces.
        color: the order of an array's channels, "bgr" or "rgb".
        mesh: whether to draw the landmarks.

    Returns:
        For an array, an array of the same size with three channels in the same order. Otherwise a PIL image, which a
        notebook shows.

    Raises:
        InputError: the picture cannot be read.
        SettingError: `color` is neither of the two.
        TypeError: `image` or `result` is of another kind.

    Examples:
        >>> rtau.draw("photo.jpg", rtau.read("photo.jpg")).save("annotated.png")
    """
    check_color(color)
    faces = _faces_of(result)
    picture = as_picture(as_array(image, color), color)
    rgb = picture.pixels if picture.to_rgb is None else cv2.cvtColor(picture.pixels, picture.to_rgb)
    canvas = _swapped(rgb)

    text_size_px = max(round(TEXT_SIZE_SHARE * math.sqrt(canvas.shape[0] * canvas.shape[1])), MIN_TEXT_SIZE_PX)
    marks = FaceMarks(text_size_px)
    marks.mesh = mesh
    marks.draw(canvas, faces, canvas.shape)
    for face in faces:
        _list_outputs(canvas, face, text_size_px, is_alone=len(faces) == 1)

    if not isinstance(image, np.ndarray):
        return PIL.Image.fromarray(_swapped(canvas))
    return canvas if color == "bgr" else _swapped(canvas)


def _swapped(image: np.ndarray) -> Image:
    """A copy in the other order of colours. NumPy's own would be half the time of `draw`."""
    return np.asarray(cv2.cvtColor(image, cv2.COLOR_RGB2BGR), np.uint8)


def _faces_of(result: Readings) -> list[Face]:
    if isinstance(result, Result):
        return list(result.faces)
    faces = list(result) if isinstance(result, Iterable) else [result]
    if not all(isinstance(face, Face) for face in faces):
        raise TypeError(f"the result is a {type(result).__name__}; expected a Result, a Face or a list of faces")
    return faces


def _list_outputs(canvas: Image, face: Face, text_size_px: int, is_alone: bool) -> None:
    """Under the chin, or as near to that as the picture has room. In a group there is no room for the AUs' names."""
    active = [name for name in face.aus if name in face.active and face.is_trusted(name)]
    strongest = sorted(active, key=lambda name: -face.aus[name])[:MAX_LISTED]
    lines = [f"{label(name) if is_alone else name} {face.aus[name]:.1f}" for name in strongest]
    tags = [render_tag(line, INK, PAPER, text_size_px) for line in lines]
    lowest_top = canvas.shape[0] - sum(len(tag) for tag in tags)
    top = min(round(face.box.y + face.box.height) + text_size_px // 2, lowest_top)
    for tag in tags:
        paste(canvas, tag, round(face.box.x + face.box.width / 2), top + len(tag) // 2, "centre")
        top += len(tag)
