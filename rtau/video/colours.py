"""Stored pixels to BGR. Import this module late, as `decoding` explains."""

import av
import cv2
import numpy as np
from av.video.reformatter import VideoReformatter

# FFmpeg's numbers for colour matrices. Its converter refuses YCgCo and all those after BT.2020.
YCGCO, BT2020 = 8, 9
FULL_RANGE = 2
_FROM_YCGCO = np.array([[1, -1, -1], [1, 1, 0], [1, -1, 1]])  # rows B, G, R; columns Y, Cg, Co


def to_bgr(picture: av.VideoFrame, width: int, height: int, converter: VideoReformatter) -> np.ndarray:
    """The rarer matrices, such as BT.2020 with constant luminance, are read as BT.2020, which is close for skin."""
    matrix = picture.colorspace
    if matrix >= YCGCO:
        picture.colorspace = BT2020
    if matrix != YCGCO:
        return converter.reformat(picture, width, height, "bgr24", threads=1).to_ndarray()
    planes = converter.reformat(picture, width, height, "yuv444p", threads=1).to_ndarray()
    black, gains = (0, np.ones(3)) if picture.color_range == FULL_RANGE else (16, 255 / np.array([219, 224, 224]))
    weights = _FROM_YCGCO * gains
    return cv2.transform(cv2.merge(list(planes)), np.column_stack([weights, -weights @ (black, 128, 128)]))
