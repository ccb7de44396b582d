"""What the optional channels add to a face in the picture: rays, points and a few words."""

import cv2
import numpy as np

from rtau.results import PARTS, Face, Floats, Image
from rtau.view.paint import SUBPIXEL_BITS, subpixels
from rtau.view.style import INK, PAPER, Colour

CONTACT_LEVEL = 0.5
SHOWN_SHAPES, SHOWN_FROM = 4, 0.15
_PIXEL = 2**SUBPIXEL_BITS


def draw_points(canvas: Image, points: Floats, colour: Colour) -> None:
    for point in subpixels(points).tolist():
        cv2.circle(canvas, point, 2 * _PIXEL, colour, cv2.FILLED, cv2.LINE_AA, SUBPIXEL_BITS)


def draw_rays(canvas: Image, rays: Floats, colour: Colour) -> None:
    """`rays` as `gaze_rays` gives them. Each ends in a ring, so that one that points at the viewer still shows."""
    for ink, thickness in ((PAPER, 3), (colour, 1)):
        for pupil, end in subpixels(rays).tolist():
            cv2.line(canvas, pupil, end, ink, thickness + 1, cv2.LINE_AA, SUBPIXEL_BITS)
            cv2.circle(canvas, end, 5 * _PIXEL, ink, thickness, cv2.LINE_AA, SUBPIXEL_BITS)


def ray_colour(face: Face, colour: Colour) -> Colour:
    return colour if face.gaze and face.gaze.contact >= CONTACT_LEVEL else INK


def doubt_words(face: Face) -> list[str]:
    """Why a face is doubtful, and what is hidden of it."""
    hidden = " and ".join(part for part in PARTS if part in face.hidden)
    return [f"doubtful: {face.doubt}"] * bool(face.doubt) + [f"{hidden} hidden"] * bool(hidden)


def readout(face: Face) -> list[str]:
    """A short line for each optional channel that the face has, and for each of its strongest shapes."""
    lines = []
    if face.gaze:
        right, down = np.degrees(face.gaze.angles)
        lines += [f"eye contact {face.gaze.contact:.2f}", f"gaze {right:+.0f}, {down:+.0f} degrees"]
    if face.position:
        lines.append(f"{face.position.z / 10:.0f} cm away")
    strongest = sorted((face.shapes or {}).items(), key=lambda shape: -shape[1])[:SHOWN_SHAPES]
    return lines + [f"{name} {weight:.2f}" for name, weight in strongest if weight >= SHOWN_FROM]
