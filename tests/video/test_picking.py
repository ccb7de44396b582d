"""Reading only some frames of a recording."""

import cv2
import numpy as np

import rtau
from rtau.assets import SAMPLE_CLIP
from rtau.video.picking import frames_at, second_around


def test_near_and_far_frames_are_those_of_a_whole_reading():
    wanted = [400, 3, 4, 40, 300, 3, 472, 473, 9000]
    whole = {frame.number: frame for frame in rtau.frames(SAMPLE_CLIP) if frame.number in wanted}
    picked = list(frames_at(SAMPLE_CLIP, wanted))
    assert [frame.number for frame in picked] == [3, 4, 40, 300, 400, 472]
    assert all(np.array_equal(frame.image, whole[frame.number].image) for frame in picked)
    assert [frame.time for frame in picked] == [frame.time for frame in whole.values()]


def test_a_folders_images_are_counted_and_have_nothing_around_them(tmp_path):
    for grey in range(70):
        cv2.imwrite(str(tmp_path / f"{grey}.png"), np.full((8, 8), grey, np.uint8))
    assert [(frame.number, frame.image.max()) for frame in frames_at(tmp_path, [2, 70])] == [(2, 1), (70, 69)]
    assert second_around(tmp_path, [5]) == [5]
