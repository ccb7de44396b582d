"""Finding the faces of a frame on its own."""

import cv2
import numpy as np
import pytest

from rtau.assets import SAMPLE_CLIP
from rtau.results import Frame
from rtau.tracking.single_frame import FrameInspector, QuickInspector, is_ambiguous
from rtau.video.picking import frames_at


def with_faces(*heights):
    [frame] = frames_at(SAMPLE_CLIP, [300])
    height, width = frame.image.shape[:2]
    square = frame.image[:, (width - height) // 2 : (width + height) // 2]
    picture = np.full((720, 1280, 3), 90, np.uint8)
    for left, side in zip((0, 740), heights, strict=False):
        picture[-side:, left : left + side] = cv2.resize(square, (side, side), interpolation=cv2.INTER_AREA)
    return Frame(picture, 1, 0.0)


@pytest.mark.parametrize("inspector", [FrameInspector, QuickInspector])
def test_a_second_face_is_a_rival_from_half_the_width(inspector):
    with inspector() as inspecting:
        for larger in (200, 305, 450, 700):
            assert is_ambiguous(inspecting.faces(with_faces(larger, round(0.56 * larger))))
            assert not is_ambiguous(inspecting.faces(with_faces(larger, round(0.4 * larger))))
            assert len(inspecting.faces(with_faces(larger))) == 1
        assert inspecting.faces(with_faces()) == []
