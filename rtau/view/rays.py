"""Where the rays of a face's gaze lie in its picture."""

import numpy as np

from rtau.results import Face, Floats

RAY_FACE_HEIGHTS = 0.8  # how long a ray is, in heights of the face
_PUPIL_LANDMARKS = [468, 473]


def gaze_rays(face: Face) -> Floats | None:
    """(2, 2, 2): for each eye, the pixel of its pupil and of the ray's end. None for a face without gaze.

    A look into the camera has no length.
    """
    if face.gaze is None:
        return None
    pupils = face.landmarks[_PUPIL_LANDMARKS, :2]
    ends = pupils + RAY_FACE_HEIGHTS * face.box.height * np.array(face.gaze.from_camera)
    return np.stack([pupils, ends], axis=1)
