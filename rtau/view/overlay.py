"""What the optional channels add to a face in the picture: rays, points and a few words."""

import cv2
import numpy as np

from rtau.results import PARTS, Face, Floats, Image
from rtau.view.paint import SUBPIXEL_BITS, subpixels
from rtau.view.style import INK, PAPER, Colour

POINT_RADIUS_PX = 2
RING_RADIUS_PX = 5
EYE_CONTACT_LEVEL = 0.5  # from here up, the rays take the face's colour
MAX_LISTED_SHAPES = 4
MIN_LISTED_WEIGHT = 0.15  # of a blend shape, 0-1


def draw_points(canvas: Image, points: Floats, colour: Colour) -> None:
    """A dot at each of `points`: (n, 2) pixels."""
    for point in subpixels(points).tolist():
        cv2.circle(canvas, point, POINT_RADIUS_PX << SUBPIXEL_BITS, colour, cv2.FILLED, cv2.LINE_AA, SUBPIXEL_BITS)


def draw_rays(canvas: Image, rays: Floats, colour: Colour) -> None:
    """The rays that `gaze_rays` gives. Each ends in a ring, so that one that points at the viewer still shows."""
    _stroke_rays(canvas, rays, PAPER, thickness=3)  # a dark edge
    _stroke_rays(canvas, rays, colour, thickness=1)


def _stroke_rays(canvas: Image, rays: Floats, colour: Colour, thickness: int) -> None:
    for pupil, end in subpixels(rays).tolist():
        cv2.line(canvas, pupil, end, colour, thickness + 1, cv2.LINE_AA, SUBPIXEL_BITS)
        cv2.circle(canvas, end, RING_RADIUS_PX << SUBPIXEL_BITS, colour, thickness, cv2.LINE_AA, SUBPIXEL_BITS)


def ray_colour(face: Face, own_colour: Colour) -> Colour:
    """The face's own colour while it looks at the camera, and otherwise that of text."""
    has_eye_contact = face.gaze is not None and face.gaze.contact >= EYE_CONTACT_LEVEL
    return own_colour if has_eye_contact else INK


def doubt_phrases(face: Face) -> list[str]:
    """Why a face is doubtful, and what is hidden of it. Empty for a clear face."""
    phrases = []
    if face.doubt:
        phrases.append(f"doubtful: {face.doubt}")
    hidden_parts = [part for part in PARTS if part in face.hidden]
    if hidden_parts:
        phrases.append(f"{' and '.join(hidden_parts)} hidden")
    return phrases


def readout(face: Face) -> list[str]:
    """A short line for each optional channel that the face has, and for each of its strongest blend shapes."""
    lines = []
    if face.gaze:
        right, down = np.degrees(face.gaze.angles)
        lines.append(f"eye contact {face.gaze.contact:.2f}")
        lines.append(f"gaze {right:+.0f}, {down:+.0f} degrees")
    if face.speaking is not None:
        lines.append(f"speaking {face.speaking:.2f}")
    if face.pointer:
        lines.append(f"pointer {face.pointer.x:+.2f}, {face.pointer.y:+.2f}")
    if face.position:
        lines.append(f"{face.position.z / 10:.0f} cm away")
    weights = face.shapes or {}
    strongest_first = sorted(weights, key=lambda name: -weights[name])
    for name in strongest_first[:MAX_LISTED_SHAPES]:
        if weights[name] >= MIN_LISTED_WEIGHT:
            lines.append(f"{name} {weights[name]:.2f}")
    return lines
