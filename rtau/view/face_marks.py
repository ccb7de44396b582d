"""What is drawn on each face of a picture: its mesh, its gaze and a caption."""

from collections.abc import Sequence

import numpy as np

from rtau.results import SPEAKING_LEVEL, Face, Floats, Image
from rtau.view.overlay import doubt_phrases, draw_points, draw_rays, ray_colour
from rtau.view.paint import paste, render_tag
from rtau.view.rays import gaze_rays
from rtau.view.style import AMBER, INK, PAPER, bgr, face_colour, face_name, mix
from rtau.view.wireframe import Wireframe

TEXT_SIZE_PX = 14


class FaceMarks:
    """Marks faces on a picture, which may be their frame scaled or mirrored.

    Attributes:
        mesh: whether the landmarks are drawn on each face. It may be changed at any time.
        flipped: whether the picture is mirrored. It may be changed at any time.
    """

    def __init__(self, text_size_px: int = TEXT_SIZE_PX) -> None:
        self.mesh = True
        self.flipped = False
        self._text_size_px = text_size_px
        self._wireframe = Wireframe()

    def draw(self, picture: Image, faces: Sequence[Face], frame_shape: tuple[int, ...]) -> None:
        """Draw on `picture`, (h, w, 3) BGR. `frame_shape` is that of the frame in which the faces were read."""
        for face in faces:
            self._mark_face(picture, face, frame_shape, is_alone=len(faces) == 1)

    def _mark_face(self, picture: Image, face: Face, frame_shape: tuple[int, ...], is_alone: bool) -> None:
        colour = AMBER if face.doubt else bgr(face_colour(face.id))
        mesh_colour = mix(colour, INK, 0.7)
        landmarks = self._to_picture(face.landmarks, frame_shape, picture)
        if self.mesh and face.points:
            draw_points(picture, self._to_picture(face.points.pixels, frame_shape, picture), mesh_colour)
        elif self.mesh:
            self._wireframe.draw(picture, landmarks, mesh_colour)
        rays = gaze_rays(face)
        if rays is not None:
            draw_rays(picture, self._to_picture(rays, frame_shape, picture), ray_colour(face, colour))
        caption = _caption(face, is_alone)
        if caption:
            centre_x = int(landmarks[:, 0].mean())
            middle_y = int(landmarks[:, 1].min()) - self._text_size_px - 4
            paste(picture, render_tag(caption, PAPER, colour, self._text_size_px), centre_x, middle_y, "centre")

    def _to_picture(self, pixels: Floats, frame_shape: tuple[int, ...], picture: Image) -> Floats:
        """Points of the frame, (..., 2) or (..., 3) pixels, as points of the scaled and perhaps mirrored picture."""
        x_scale = picture.shape[1] / frame_shape[1]
        y_scale = picture.shape[0] / frame_shape[0]
        scales = np.array([x_scale, y_scale, x_scale])
        points = pixels * scales[: pixels.shape[-1]]
        if self.flipped:
            points[..., 0] = picture.shape[1] - points[..., 0]
        return points


def _caption(face: Face, is_alone: bool) -> str:
    """A face's name, what is wrong with it, and whether it speaks. Face 0 needs no number while it is alone."""
    phrases = doubt_phrases(face)
    if face.id or face.person or not is_alone:
        phrases.insert(0, face_name(face))
    if (face.speaking or 0) > SPEAKING_LEVEL:
        phrases.append("speaking")
    return " · ".join(phrases)
