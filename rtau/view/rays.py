"""Where the rays of a face's gaze lie in its picture."""

import numpy as np

from rtau.results import Face, Floats

_PUPILS = [468, 473]
LENGTH = 0.8  # of the face's height


def gaze_rays(face: Face) -> Floats | None:
    """(2, 2, 2): for each eye, the pixel of its pupil and of the ray's end. A look into the camera has no length."""
    if face.gaze is None:
        return None
    pupils = face.landmarks[_PUPILS, :2]
    return np.stack([pupils, pupils + LENGTH * face.box.height * np.array(face.gaze.from_camera)], axis=1)
