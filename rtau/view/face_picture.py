"""A face, cut out of its frame for people to look at."""

import math

import cv2
import numpy as np

from rtau.results import Box, Image
from rtau.view.style import WELL

MARGIN = 1.35  # the picture's side, over the longer side of the face's box


def face_picture(image: Image, box: Box | None, side_px: int) -> Image:
    """A square picture around the face in `box`, or without one, of the whole frame."""
    height, width = image.shape[:2]
    x, y, box_width, box_height = box or (0, 0, width, height)
    scale = side_px / (max(box_width, box_height, 1) * (MARGIN if box else 1))
    if scale < 1:  # a warp alone would alias
        size = (math.ceil(width * scale), math.ceil(height * scale))
        image = np.asarray(cv2.resize(image, size, interpolation=cv2.INTER_AREA))
    left = side_px / 2 - (x + box_width / 2) * scale
    top = side_px / 2 - (y + box_height / 2) * scale
    zoom = max(scale, 1)
    move = np.array([[zoom, 0, left], [0, zoom, top]])
    return np.asarray(cv2.warpAffine(image, move, (side_px, side_px), flags=cv2.INTER_CUBIC, borderValue=WELL))
