"""The drawing of the live window and of the annotated video."""

from collections.abc import Mapping, Sequence

import cv2

from rtau.results import Face, Image, Result
from rtau.view.bars import Bars
from rtau.view.face_marks import FaceMarks
from rtau.view.overlay import readout
from rtau.view.paint import Area, blank, fill, paste, render_counter, render_tag, render_text
from rtau.view.style import AMBER, FAINT, INK, PAPER, RULE, WELL, bgr, face_colour, face_name
from rtau.view.trace import ScrollingTrace

HEIGHT_PX = 720
MARGIN_PX = 16
HEADER_HEIGHT_PX = 30
HEADER_GAP_PX = 6  # of the header's height, kept free above the bars
FOOTER_HEIGHT_PX = 40
FOOTER_MIDDLE_PX = HEIGHT_PX - FOOTER_HEIGHT_PX // 2
TRACE_HEIGHT_PX = 164
MIN_PICTURE_WIDTH_PX = 280
MAX_PICTURE_WIDTH_PX = 864
PORTRAIT_PANEL_WIDTH_PX = 520  # the least width of the bars where the trace lies under them
READOUT_LINE_PX = 25
MAX_SPELLED_FACES = 4  # with more, the header's key has only their numbers


class Scene:
    """The picture with its faces, the bars, the trace and a footer. The first frame's shape decides the layout.

        landscape            portrait
        picture | header     picture | header
        picture | bars       picture | bars
        trace   | bars       picture | trace
        footer               footer

    Every result goes to `add`, and `draw` shows the last one.

    Args:
        names: the outputs, which get a bar each.
        shape: that of the frames, starting with their height and width.
        hides_picture: draw a plain ground in place of each frame.

    Attributes:
        marks: what is drawn on the faces. The picture is mirrored if they are.
    """

    def __init__(self, names: Sequence[str], shape: tuple[int, ...], hides_picture: bool = False) -> None:
        self._hides_picture = hides_picture
        self.marks = FaceMarks()
        self._trace = ScrollingTrace(names)
        self._result = Result(0, 0.0, ())

        aspect = shape[1] / shape[0]
        full_height = HEIGHT_PX - MARGIN_PX - FOOTER_HEIGHT_PX
        height_above_trace = full_height - TRACE_HEIGHT_PX - MARGIN_PX
        is_portrait = aspect < 1
        if is_portrait:
            self._picture_area = _picture_area(aspect, full_height)
            self._bars = Bars(names, height_above_trace - HEADER_HEIGHT_PX, PORTRAIT_PANEL_WIDTH_PX)
        else:
            self._picture_area = _picture_area(aspect, height_above_trace)
            self._bars = Bars(names, full_height - HEADER_HEIGHT_PX)

        panel_x = self._picture_area.width + 2 * MARGIN_PX
        panel_height, panel_width = self._bars.background.shape[:2]
        self._header_area = Area(panel_x, MARGIN_PX, panel_width, HEADER_HEIGHT_PX - HEADER_GAP_PX)
        self._bars_area = Area(panel_x, MARGIN_PX + HEADER_HEIGHT_PX, panel_width, panel_height)
        over_trace = self._bars_area if is_portrait else self._picture_area
        self._trace_area = Area(over_trace.x, height_above_trace + 2 * MARGIN_PX, over_trace.width, TRACE_HEIGHT_PX)
        self._background = blank(panel_x + panel_width + MARGIN_PX, HEIGHT_PX)
        self._bars_area.of(self._background)[:] = self._bars.background
        self._canvas = self._background.copy()  # new memory for each frame would be 5% of an annotated run

    def add(self, result: Result) -> None:
        """Take the next result, whether or not it will be drawn."""
        self._result = result
        self._trace.add(result)

    def draw(self, image: Image, status: str = "", banner: str = "", in_step: bool = True) -> Image:
        """A canvas, (720, w, 3) BGR, that shows the latest result. The next call draws over it.

        Args:
            image: (h, w, 3) BGR.
            status: text for the footer.
            banner: text to stand over the picture.
            in_step: whether `image` is the result's own frame. If not, no face is marked on it.
        """
        canvas = self._canvas
        canvas[:] = self._background
        faces = self._result.faces
        picture_area = self._picture_area.of(canvas)
        picture = self._draw_picture(picture_area, image)
        if in_step:
            self.marks.draw(picture, faces, image.shape)
        if len(faces) == 1:
            _draw_readout(picture_area, faces[0])
            _draw_face_summary(self._header_area.of(canvas), faces[0])
        else:
            _draw_colour_key(self._header_area.of(canvas), faces)
        if banner or not faces:
            _draw_banner(picture_area, banner or "No face found")
        self._bars.draw(self._bars_area.of(canvas), faces)
        self._trace.draw(self._trace_area.of(canvas))
        _draw_status(canvas, status)
        return canvas

    def _draw_picture(self, area: Image, image: Image) -> Image:
        """Draw `image` in the middle of `area`, as large as it fits, and give the part that it covers."""
        area_height, area_width = area.shape[:2]
        scale = min(area_height / image.shape[0], area_width / image.shape[1])
        height = max(round(scale * image.shape[0]), 1)
        width = max(round(scale * image.shape[1]), 1)
        picture = Area((area_width - width) // 2, (area_height - height) // 2, width, height).of(area)
        if self._hides_picture:
            fill(picture, 0, 0, width, height, WELL)
            return picture
        cv2.resize(image, (width, height), dst=picture)
        if self.marks.flipped:
            cv2.flip(picture, 1, dst=picture)
        return picture


def list_keys(canvas: Image, keys: Mapping[str, str]) -> None:
    """Write what each key does in the footer of a scene."""
    x = MARGIN_PX
    for key, action in keys.items():
        x = paste(canvas, render_tag(key.upper(), INK, RULE, size=12), x, FOOTER_MIDDLE_PX)
        x = paste(canvas, render_text(action, FAINT, size=13), x + 6, FOOTER_MIDDLE_PX) + MARGIN_PX


def _picture_area(aspect: float, height: int) -> Area:
    even_width = 2 * round(height * aspect / 2)  # as H.264 demands
    width = min(max(even_width, MIN_PICTURE_WIDTH_PX), MAX_PICTURE_WIDTH_PX)
    return Area(MARGIN_PX, MARGIN_PX, width, height)


def _draw_readout(picture_area: Image, face: Face) -> None:
    for row, line in enumerate(readout(face)):
        paste(picture_area, render_tag(line, INK, PAPER, size=13), x=8, middle_y=18 + READOUT_LINE_PX * row)


def _draw_banner(picture_area: Image, text: str) -> None:
    centre_x = picture_area.shape[1] // 2
    paste(picture_area, render_tag(text, INK, PAPER, size=18), centre_x, middle_y=28, align="centre")


def _draw_face_summary(header: Image, face: Face) -> None:
    """The confidence and the blinks of a face that is alone."""
    middle_y = header.shape[0] // 2
    confidence = f"confidence {face.quality:.2f}"
    if face.doubt:
        confidence += f" · {face.doubt}"
    paste(header, render_text(confidence, AMBER if face.doubt else INK), 0, middle_y)
    paste(header, render_text(f"blinks {face.blinks}", FAINT), header.shape[1], middle_y, "right")


def _draw_colour_key(header: Image, faces: Sequence[Face]) -> None:
    """Each face's number on its colour, as far as they fit."""
    height, width = header.shape[:2]
    x = 0
    for face in faces:
        name = face_name(face) if len(faces) <= MAX_SPELLED_FACES else str(face.id)
        tag = render_tag(name, PAPER, bgr(face_colour(face.id)), size=12)
        if x + tag.shape[1] <= width:
            x = paste(header, tag, x, height // 2) + 4


def _draw_status(canvas: Image, status: str) -> None:
    right = canvas.shape[1] - MARGIN_PX
    text = render_counter(status, FAINT, size=13, max_width=right - MARGIN_PX)
    paste(canvas, text, right, FOOTER_MIDDLE_PX, "right")
