"""The drawing of the live window and of the annotated video."""

from collections.abc import Mapping, Sequence

import cv2
import numpy as np

from rtau.results import Face, Floats, Image, Result
from rtau.view.bars import Bars
from rtau.view.overlay import doubt_words, draw_points, draw_rays, ray_colour, readout
from rtau.view.paint import Area, blank, put, tag, text
from rtau.view.rays import gaze_rays
from rtau.view.style import AMBER, FAINT, INK, PAPER, RULE, bgr, face_colour, mix
from rtau.view.trace import Trace
from rtau.view.wireframe import Wireframe

HEIGHT, MARGIN, FOOTER, HEADER, LINE = 720, 16, 40, 30, 25  # pixels
WIDEST, NARROWEST, TRACE_HEIGHT = 864, 280, 164  # the first two are of the picture
UPRIGHT_SIDE = 520


class Scene:
    """The picture with its faces, the bars, the trace and a footer. The first frame's shape decides the layout.

    Every result goes to `add`, and `draw` shows the last one. `mesh` and `flipped` may be changed at any time.
    """

    def __init__(self, names: Sequence[str], shape: tuple[int, ...]) -> None:
        self.mesh, self.flipped = True, False
        self._net, self._trace, self._result = Wireframe(), Trace(names), Result(0, 0.0, ())
        aspect, inner = shape[1] / shape[0], HEIGHT - MARGIN - FOOTER
        above = inner - TRACE_HEIGHT - MARGIN
        upright = aspect < 1  # then the picture takes the full height, and the trace goes under the bars
        height = inner if upright else above
        width = min(max(2 * round(height * aspect / 2), NARROWEST), WIDEST)  # even, as H.264 demands
        self._bars = Bars(names, (above if upright else inner) - HEADER, UPRIGHT_SIDE if upright else 0)
        side = self._bars.width
        x = width + 2 * MARGIN
        self._picture_area = Area(MARGIN, MARGIN, width, height)
        self._header_area = Area(x, MARGIN, side, HEADER - 6)
        self._bars_area = Area(x, MARGIN + HEADER, side, self._bars.empty.shape[0])
        self._trace_area = Area(x if upright else MARGIN, above + 2 * MARGIN, side if upright else width, TRACE_HEIGHT)
        self._empty = blank(x + side + MARGIN, HEIGHT)
        self._bars_area.of(self._empty)[:] = self._bars.empty

    def add(self, result: Result) -> None:
        self._result = result
        self._trace.add(result)

    def draw(self, image: Image, status: str = "", banner: str = "", in_step: bool = True) -> Image:
        """`image`: (h, w, 3) BGR. Unless it is `in_step`, it is not the result's own frame, and gets no marks."""
        canvas, faces = self._empty.copy(), self._result.faces
        picture = self._fit(image, self._picture_area.of(canvas))
        for face in faces if in_step else ():
            self._mark(picture, face, picture.shape[1] / image.shape[1], picture.shape[0] / image.shape[0])
        for line, words in enumerate(readout(faces[0]) if len(faces) == 1 else ()):
            put(self._picture_area.of(canvas), tag(words, INK, PAPER, 13), 8, 18 + LINE * line)
        if banner or not faces:
            notice = tag(banner or "No face found", INK, PAPER, 18)
            put(self._picture_area.of(canvas), notice, self._picture_area.width // 2, 28, 0.5)
        _summarise(self._header_area.of(canvas), faces)
        self._bars.draw(self._bars_area.of(canvas), faces)
        self._trace.draw(self._trace_area.of(canvas))
        right = canvas.shape[1] - MARGIN
        put(canvas, text(status, FAINT, size=13, room=right - MARGIN), right, HEIGHT - FOOTER // 2, 1)
        return canvas

    def _fit(self, image: Image, room: Image) -> Image:
        """Draw `image` in the middle of `room`, as large as it fits, and give the part that it covers."""
        scale = min(room.shape[0] / image.shape[0], room.shape[1] / image.shape[1])
        height, width = (max(round(scale * length), 1) for length in image.shape[:2])
        picture = Area((room.shape[1] - width) // 2, (room.shape[0] - height) // 2, width, height).of(room)
        cv2.resize(image, (width, height), dst=picture)
        if self.flipped:
            cv2.flip(picture, 1, dst=picture)
        return picture

    def _mark(self, picture: Image, face: Face, across: float, down: float) -> None:
        def placed(pixels: Floats) -> Floats:
            points = pixels * np.array([across, down, across])[: pixels.shape[-1]]
            if self.flipped:
                points[..., 0] = picture.shape[1] - points[..., 0]
            return points

        points, colour = placed(face.landmarks), AMBER if face.doubt else bgr(face_colour(face.id))
        if self.mesh and face.points:
            draw_points(picture, placed(face.points.pixels), mix(colour, INK, 0.7))
        elif self.mesh:
            self._net.draw(picture, points, mix(colour, INK, 0.7))
        if (rays := gaze_rays(face)) is not None:
            draw_rays(picture, placed(rays), ray_colour(face, colour))
        words = [f"face {face.id}"] if face.id or len(self._result.faces) > 1 else []
        if words := words + doubt_words(face):
            centre, top = int(points[:, 0].mean()), int(points[:, 1].min())
            put(picture, tag(" · ".join(words), PAPER, colour), centre, top - 18, 0.5)


def list_keys(canvas: Image, keys: Mapping[str, str]) -> None:
    """Write what each key does in the footer of a scene."""
    x, middle = MARGIN, HEIGHT - FOOTER // 2
    for key, action in keys.items():
        x = put(canvas, tag(key.upper(), INK, RULE, 12), x, middle)
        x = put(canvas, text(action, FAINT, size=13), x + 6, middle) + MARGIN


def _summarise(header: Image, faces: Sequence[Face]) -> None:
    """One face's confidence and blinks, or the key to several faces' colours."""
    middle, x = header.shape[0] // 2, 0
    if len(faces) == 1:
        face = faces[0]
        words = f"confidence {face.quality:.2f}" + (f" · {face.doubt}" if face.doubt else "")
        put(header, text(words, AMBER if face.doubt else INK), 0, middle)
        put(header, text(f"blinks {face.blinks}", FAINT), header.shape[1], middle, 1)
        return
    for face in faces:
        chip = tag(f"face {face.id}" if len(faces) <= 4 else str(face.id), PAPER, bgr(face_colour(face.id)), 12)
        if x + chip.shape[1] <= header.shape[1]:
            x = put(header, chip, x, middle) + 4
