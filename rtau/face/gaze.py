"""Where the eyes look.

A *look* is the first two components of the unit vector of gaze, on the axes of the line of sight, so it is (0, 0)
for a look into the camera. It is *level* if it is also turned with the head's tilt: along the eyes, and across them.
"""

import math

import numpy as np

from rtau.face.perspective import Head
from rtau.results import Floats, Gaze

Look = tuple[float, float]

# These were fitted on everyday photographs. When a turned head looks into the camera, the iris lies this many mm off
# centre for each unit of the turn's sine. That is the scale of the irises' look, and through it of the model's cues.
_ACROSS_MM, _DOWN_MM = 8.1, 4.0
_CUE_LOOK = 0.65  # the look for a cue of 1
_CUE_SHARES = 0.5, 0.7  # against the irises, whose height the lids hide
_CONTACT_ODDS = 0.9, 0.72, -4.0  # a constant, and the weights of the model's log odds and of the irises' look
_CONTACT_PULL = 0.5  # certain eye contact halves the look: what is left of it then is mostly noise
_PUPILS = [468, 473]
_FURTHEST = math.sin(math.radians(75))


def iris_look(iris_right: float, iris_down: float, head: Head) -> Look:
    """The level look, from the irises' places in the head, in mm towards the picture's right and down."""
    turn, nod, _ = head.rotation[2].tolist()
    return iris_right / _ACROSS_MM + turn, iris_down / _DOWN_MM + nod


def combined_look(across: float, down: float, right_cue: float, down_cue: float, odds: float) -> tuple[Look, float]:
    """The level look and the chance of eye contact, from an `iris_look` and the model's three cues.

    The cues were learnt from directions, so they are steady but level off. The irises are noisy, but in proportion.
    """
    constant, of_odds, of_look = _CONTACT_ODDS
    contact = (1 + math.tanh((constant + of_odds * odds + of_look * math.hypot(across, down / 2)) / 2)) / 2
    across += _CUE_SHARES[0] * (_CUE_LOOK * right_cue - across)
    down += _CUE_SHARES[1] * (_CUE_LOOK * down_cue - down)
    kept = 1 - _CONTACT_PULL * contact
    return (kept * across, kept * down), contact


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
