"""Where the eyes look.

A *look* is the first two components of the unit vector of gaze, on the axes of the line of sight, so it is (0, 0)
for a look into the camera. It is *level* if it is also turned with the head's tilt: along the eyes, and across them.
"""

import math

import numpy as np

from rtau.face.perspective import Head
from rtau.results import Floats, Gaze

Look = tuple[float, float]

# An iris lies this many mm off centre when a turned head looks into the camera, for each unit of the turn's sine.
_ACROSS_MM, _DOWN_MM = 8.1, 4.0
EYE_RADIUS = 9.0  # mm from the eye's pivot to the mesh's iris
_PUPILS = [468, 473]
_FURTHEST = math.sin(math.radians(75))


def level_look(iris_right: float, iris_down: float, head: Head) -> Look:
    """From the irises' places in the head, in mm towards the picture's right and down."""
    turn, nod, _ = head.rotation[2].tolist()
    return (iris_right + _ACROSS_MM * turn) / EYE_RADIUS, (iris_down + _DOWN_MM * nod) / EYE_RADIUS


def as_gaze(level: Look, contact: float, head: Head, landmarks: Floats) -> Gaze:
    """Both eyes share the look, each from its own line of sight. So they converge at the camera's distance."""
    across, down = level
    tilt = math.atan2(head.rotation[1, 0], head.rotation[0, 0])
    scale = min(_FURTHEST / max(math.hypot(across, down), 1e-9), 1.0)
    cos, sin = scale * math.cos(tilt), scale * math.sin(tilt)
    x, y = cos * across - sin * down, sin * across + cos * down
    look = np.array([x, y, -math.sqrt(1 - x * x - y * y)])
    first, second = (head.camera.sight(*pupil) @ look for pupil in landmarks[_PUPILS, :2].tolist())
    right, below, away = (first + second).tolist()
    angles = math.atan2(right, -away), math.atan2(below, -away)
    return Gaze((*first.tolist(), *second.tolist()), angles, contact, (x, y))
