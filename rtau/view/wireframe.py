"""The light mesh over a face: a net of triangles between a few landmarks, and the outlines of its features."""

from itertools import combinations

import cv2
import numpy as np

from rtau.results import Floats, Image
from rtau.view.paint import SUBPIXEL_BITS, subpixels
from rtau.view.style import Colour

NET_OPACITY = 0.5
OUTLINE_OPACITY = 0.9


def _numbers(text: str) -> np.ndarray:
    return np.array(text.split(), int)


# All of these are numbers of MediaPipe's landmarks.
_OUTLINES = [
    _numbers("33 246 161 160 159 158 157 173 133 155 154 153 145 144 163 7 33"),  # the eyes
    _numbers("263 466 388 387 386 385 384 398 362 382 381 380 374 373 390 249 263"),
    _numbers("70 63 105 66 107"),  # the brows
    _numbers("300 293 334 296 336"),
    _numbers("61 185 40 39 37 0 267 269 270 409 291 375 321 405 314 17 84 181 91 146 61"),  # the lips
    _numbers("78 191 80 81 82 13 312 311 310 415 308 324 318 402 317 14 87 178 88 95 78"),
]
_RIM = _numbers("10 297 284 389 454 361 397 379 400 152 176 150 172 132 234 162 54 67")
_SKIN = _numbers("151 9 168 195 4 2 200 70 105 107 300 334 336 117 346 100 329 129 358 205 425 214 434 194 418")
# The eyes and the mouth, which no line of the net crosses.
_OPENINGS = ({33, 159, 133, 145}, {263, 386, 362, 374}, {61, 39, 0, 269, 291, 405, 17, 181})
_VERTICES = np.array(sorted({*_RIM, *_SKIN}.union(*_OPENINGS)))
_EYE_TO_EYE = (33, 263)
_BROW_TO_CHIN = (10, 152)

_FRONTAL_SIZE = 1000  # the face is scaled to this before it is triangulated
_TRIANGULATED_AREA = (-5000, -5000, 11000, 11000)  # x, y, width and height, far beyond the face


class Wireframe:
    """Draws the mesh. The first face decides which landmarks the net joins, and all later ones keep that."""

    def __init__(self) -> None:
        self._edges: np.ndarray | None = None

    def draw(self, canvas: Image, landmarks: Floats, colour: Colour) -> None:
        """Draw over one face. `landmarks`: (478, 3) pixels of `canvas`."""
        if self._edges is None:
            self._edges = _net_edges(landmarks)
        points = landmarks[:, :2]
        # Only the face's own patch is blended, with a margin for the soft edges of the lines.
        left, top = np.maximum(points.min(axis=0) - 2, 0).astype(int)
        right, bottom = np.maximum(points.max(axis=0) + 3, 0).astype(int)
        patch = canvas[top:bottom, left:right]
        if not patch.size:
            return
        patch_points = subpixels(points - (left, top))
        _blend_lines(patch, list(patch_points[self._edges]), colour, NET_OPACITY)
        _blend_lines(patch, [patch_points[outline] for outline in _OUTLINES], colour, OUTLINE_OPACITY)


def _blend_lines(patch: Image, lines: list[np.ndarray], colour: Colour, opacity: float) -> None:
    opaque = cv2.polylines(patch.copy(), lines, False, colour, 1, cv2.LINE_AA, SUBPIXEL_BITS)
    cv2.addWeighted(opaque, opacity, patch, 1 - opacity, 0, dst=patch)


def _net_edges(landmarks: Floats) -> np.ndarray:
    """(edges, 2) landmark numbers that join the vertices, as they lie when the face is seen from the front."""
    triangles = _VERTICES[_delaunay(_frontal_vertices(landmarks))].tolist()
    edges: set[tuple[int, int]] = set()
    for triangle in triangles:
        is_in_opening = any(set(triangle) <= opening for opening in _OPENINGS)
        if not is_in_opening:
            edges.update(combinations(sorted(triangle), 2))
    return np.array(sorted(edges))


def _frontal_vertices(landmarks: Floats) -> Floats:
    """(vertices, 2): the vertices in the plane of the face, from 0 up to `_FRONTAL_SIZE` at most."""
    axes = np.array([landmarks[end] - landmarks[start] for start, end in (_EYE_TO_EYE, _BROW_TO_CHIN)])
    unit_axes = axes / np.linalg.norm(axes, axis=1, keepdims=True)
    points = landmarks[_VERTICES] @ unit_axes.T
    return _FRONTAL_SIZE * (points - points.min(axis=0)) / np.ptp(points)


def _delaunay(points: Floats) -> np.ndarray:
    """(triangles, 3) indices into `points`, which are (n, 2)."""
    subdivision = cv2.Subdiv2D(_TRIANGULATED_AREA)
    subdivision.insert(points.tolist())
    # OpenCV gives each corner's coordinates, so find the point that lies there.
    corners = np.reshape(subdivision.getTriangleList(), (-1, 3, 1, 2))
    return np.linalg.norm(corners - points, axis=3).argmin(axis=2)
