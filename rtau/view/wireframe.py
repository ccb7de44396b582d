"""The light mesh over a face."""

import cv2
import numpy as np

from rtau.results import Floats, Image
from rtau.view.paint import SUBPIXEL_BITS, subpixels
from rtau.view.style import Colour

_OUTLINES = [  # of MediaPipe's landmarks: the eyes, the brows and the lips
    np.array(line.split(), int)
    for line in (
        "33 246 161 160 159 158 157 173 133 155 154 153 145 144 163 7 33",
        "263 466 388 387 386 385 384 398 362 382 381 380 374 373 390 249 263",
        "70 63 105 66 107",
        "300 293 334 296 336",
        "61 185 40 39 37 0 267 269 270 409 291 375 321 405 314 17 84 181 91 146 61",
        "78 191 80 81 82 13 312 311 310 415 308 324 318 402 317 14 87 178 88 95 78",
    )
]
_RIM = "10 297 284 389 454 361 397 379 400 152 176 150 172 132 234 162 54 67"
_SKIN = "151 9 168 195 4 2 200 70 105 107 300 334 336 117 346 100 329 129 358 205 425 214 434 194 418"
_OPENINGS = ({33, 159, 133, 145}, {263, 386, 362, 374}, {61, 39, 0, 269, 291, 405, 17, 181})  # no line crosses these
_KNOTS = np.array(sorted(set(map(int, f"{_RIM} {_SKIN}".split())).union(*_OPENINGS)))
_ACROSS, _DOWN = (33, 263), (10, 152)
NET_STRENGTH, OUTLINE_STRENGTH = 0.5, 0.9


class Wireframe:
    def __init__(self) -> None:
        self._edges: np.ndarray | None = None

    def draw(self, canvas: Image, landmarks: Floats, colour: Colour) -> None:
        """`landmarks`: (478, 3) pixels of `canvas`."""
        if self._edges is None:
            self._edges = _triangulate(landmarks)
        points = landmarks[:, :2]
        left, top = np.maximum(points.min(axis=0) - 2, 0).astype(int)
        right, bottom = np.maximum(points.max(axis=0) + 3, 0).astype(int)
        patch = canvas[top:bottom, left:right]
        if not patch.size:
            return
        fine = subpixels(points - (left, top))
        outlines = [fine[line] for line in _OUTLINES]
        for lines, strength in ((list(fine[self._edges]), NET_STRENGTH), (outlines, OUTLINE_STRENGTH)):
            drawn = cv2.polylines(patch.copy(), lines, False, colour, 1, cv2.LINE_AA, SUBPIXEL_BITS)
            cv2.addWeighted(drawn, strength, patch, 1 - strength, 0, dst=patch)


def _triangulate(landmarks: Floats) -> np.ndarray:
    """(edges, 2) landmark numbers that join the knots, as they lie when the face is seen from the front."""
    axes = np.array([landmarks[end] - landmarks[start] for start, end in (_ACROSS, _DOWN)])
    flat = landmarks[_KNOTS] @ (axes / np.linalg.norm(axes, axis=1, keepdims=True)).T
    flat = 1000 * (flat - flat.min(axis=0)) / np.ptp(flat)
    plane = cv2.Subdiv2D((-5000, -5000, 11000, 11000))
    plane.insert(flat.tolist())
    corners = np.reshape(plane.getTriangleList(), (-1, 3, 1, 2))
    triangles = _KNOTS[np.linalg.norm(corners - flat, axis=3).argmin(axis=2)].tolist()
    edges = {
        (min(pair), max(pair))
        for a, b, c in triangles
        if not any({a, b, c} <= opening for opening in _OPENINGS)
        for pair in ((a, b), (b, c), (c, a))
    }
    return np.array(sorted(edges))
