"""Draw each AU at each level into rtau/assets/levels: python -m scripts.au_pictures DATA

Each picture is an average of thousands of labelled faces, so it shows nobody. AUs come together in real faces, so the
average is taken by least squares: each landmark, and each pixel of the face once it is warped to one shape, is
regressed on all the labels at once. A picture shows what one AU adds to a resting face. The faces are model-labelled.
"""

import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
from scipy.spatial import Delaunay

import rtau
from models.rows import INTENSITIES, TRAINING_FILES, read_labels
from rtau.assets import LEVEL_PICTURES
from rtau.results import Floats, Image
from rtau.tracking.observer import Observation, Observer

SIDE_PX = 200  # of one picture
LEVELS = range(6)
MAX_TURN_RAD = 0.3
RIDGE = 30.0  # holds back the AUs that few faces show
ZOOM = 1.2  # of the finished picture
BACKGROUND = 39  # grey, as behind the review page's pictures
SKIN_BGR = np.array([116, 134, 172], np.float32)  # every face is given this mean colour
MIN_GAP_PX = 6  # between the corners of triangles. Thinner ones would fold over
MESH_POINTS = 468  # the irises' landmarks move with the gaze, and are left out
TEXTURE_LEVELS = ((0, 2, 5), (0, 2, 4))  # wrinkles and teeth add less and less to the picture as a level rises
# From which height to which each AU moves the face.
BANDS_PX = {
    **dict.fromkeys(["AU01", "AU02", "AU04"], (0, 76)),
    **dict.fromkeys(["AU05", "AU07", "AU45"], (62, 86)),
    "AU06": (66, 115),
    "AU09": (76, 135),
    "AU12": (95, SIDE_PX),
}
LOWER_FACE_PX = (110, SIDE_PX)
BLEND_PX = 16
OUTLINES = [
    33, 160, 158, 133, 153, 144, 362, 385, 387, 263, 373, 380, 70, 63, 105, 66, 107, 336, 296, 334, 293, 300,
    61, 40, 37, 0, 267, 270, 291, 321, 314, 17, 84, 91, 80, 82, 312, 310, 88, 87, 317, 318,
    10, 338, 297, 332, 284, 251, 389, 356, 454, 323, 361, 288, 397, 365, 379, 378, 400, 377,
    152, 148, 176, 149, 150, 136, 172, 58, 132, 93, 234, 127, 162, 21, 54, 103, 67, 109,
]  # fmt: skip
EYE_CORNERS_PX = np.array([[0.29, 0.36], [0.71, 0.36]]) * SIDE_PX


@dataclass(frozen=True)
class LabelledFace:
    image: Image  # (SIDE_PX, SIDE_PX, 3), upright and centred
    points: Floats  # (MESH_POINTS, 2) in it
    terms: Floats  # what it is regressed on


class Warp:
    """Moves faces onto one shape, triangle by triangle."""

    def __init__(self, shape: Floats, triangles: np.ndarray) -> None:
        owners = np.full((SIDE_PX, SIDE_PX), -1, np.int32)
        for index, corners in enumerate(shape[triangles]):
            cv2.fillConvexPoly(owners, np.rint(corners).astype(np.int32), index)
        self.inside = owners >= 0
        self._corners = triangles[owners]
        pixels = np.dstack([*np.mgrid[:SIDE_PX, :SIDE_PX][::-1], np.ones(owners.shape)])
        to_weights = np.linalg.pinv(np.dstack([shape[triangles], np.ones(triangles.shape)]))
        self._weights = np.einsum("yxi,yxij->yxj", pixels, to_weights[owners])

    def apply(self, image: np.ndarray, points: Floats) -> np.ndarray:
        sources = np.einsum("yxj,yxjk->yxk", self._weights, points[self._corners]).astype(np.float32)
        return cv2.remap(image, sources, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def triangles_of(shape: Floats) -> np.ndarray:
    """(n, 3) landmarks. Those that outline the eyes, the brows and the lips are all among them."""
    corners = list(dict.fromkeys(OUTLINES))
    for point in range(MESH_POINTS):
        if np.linalg.norm(shape[corners] - shape[point], axis=1).min() > MIN_GAP_PX:
            corners.append(point)
    return np.array(corners)[Delaunay(shape[corners]).simplices]


def reach(name: str, heights_px: Floats) -> Floats:
    """How much of an AU's effect to keep at each height. Elsewhere it only tells what kind of face shows that AU."""
    top, bottom = BANDS_PX.get(name, LOWER_FACE_PX)
    return np.interp(heights_px, [top - BLEND_PX, top, bottom, bottom + BLEND_PX], [0, 1, 1, 0])


def terms_of(levels: Floats, turn: Floats = (0, 0), is_video: bool = False) -> Floats:
    return np.concatenate([[1], levels, turn, [is_video]])


def labelled_faces(data: Path) -> Iterator[LabelledFace]:
    """The fully labelled faces that look at the camera, and wear nothing."""
    labels = read_labels(data, TRAINING_FILES).dropna(subset=list(INTENSITIES))
    people = pd.read_csv(data / "fairface" / "people.csv")
    labels = labels[~labels.video.isin(people.video[people.marks.notna()])]
    with Observer() as observer:
        for video, rows in labels.groupby("video"):
            levels_by_frame = dict(zip(rows.frame, rows[list(INTENSITIES)].to_numpy(float), strict=True))
            for frame in rtau.frames(data / video):
                if frame.number not in levels_by_frame:
                    continue
                for face in observer.observe(replace(frame, source=video)).faces:
                    turn = face.head.pose[:2]
                    if np.abs(turn).max() < MAX_TURN_RAD:
                        terms = terms_of(levels_by_frame[frame.number], turn, is_video=not frame.source)
                        yield LabelledFace(*upright(frame.image, face), terms)


def upright(image: Image, face: Observation) -> tuple[Image, Floats]:
    points = face.landmarks[:MESH_POINTS, :2]
    move, _ = cv2.estimateAffinePartial2D(points[[33, 263]], EYE_CORNERS_PX.astype(np.float32))
    picture = cv2.warpAffine(image, move, (SIDE_PX, SIDE_PX), borderMode=cv2.BORDER_REPLICATE)
    return picture, cv2.transform(points[None], move)[0]


class FaceModel:
    """A face's shape and texture as linear functions of `terms_of`."""

    def __init__(self, faces: list[LabelledFace]) -> None:
        terms = np.array([face.terms for face in faces])
        penalty = RIDGE * np.diag([0, *[1] * (terms.shape[1] - 1)])
        influence = np.linalg.solve(terms.T @ terms + penalty, terms.T)  # (terms, faces)
        self._shapes = np.tensordot(influence, [face.points for face in faces], 1)

        # Textures are kept on a face whose lips are parted, so that the teeth have some pixels.
        self._template = np.tensordot(terms_of(3 * np.isin(INTENSITIES, ["AU25", "AU26"])), self._shapes, 1)
        self._triangles = triangles_of(self._template)
        warp = Warp(self._template, self._triangles)
        self._textures = np.zeros((terms.shape[1], SIDE_PX, SIDE_PX, 3), np.float32)
        for rows in np.array_split(np.arange(len(faces)), len(faces) // 200):
            textures = np.array([warp.apply(faces[row].image, faces[row].points) for row in rows], np.float32)
            textures *= (SKIN_BGR / textures[:, warp.inside].mean(axis=1))[:, None, None]
            self._textures += np.tensordot(influence[:, rows].astype(np.float32), textures, 1)

    def draw(self, name: str, level: int) -> Image:
        """One AU on a resting face. It is made symmetric, which halves what is left of any one person in it."""
        term = 1 + INTENSITIES.index(name)
        shape = self._shapes[0] + level * self._shapes[term] * reach(name, self._shapes[0][:, 1:])
        texture_level = np.interp(level, *TEXTURE_LEVELS)
        rows = np.arange(SIDE_PX)[:, None, None]
        texture = self._textures[0] + texture_level * self._textures[term] * reach(name, rows)

        middle = np.array([shape[:, 0].mean(), 0.5 * SIDE_PX])
        warp = Warp((shape - middle) * ZOOM + (SIDE_PX - 1) / 2 - [0, 0.02 * SIDE_PX], self._triangles)
        face = warp.apply(texture.astype(np.float32), self._template)
        opacity = cv2.GaussianBlur(cv2.erode(warp.inside.astype(np.float32), np.ones((5, 5))), (0, 0), 1.5)[..., None]
        picture = opacity * face + (1 - opacity) * BACKGROUND
        return ((picture + picture[:, ::-1]) / 2).clip(0, 255).astype(np.uint8)


def save_pictures(model: FaceModel) -> None:
    LEVEL_PICTURES.mkdir(exist_ok=True)
    for name in INTENSITIES:
        strip = np.hstack([model.draw(name, level) for level in LEVELS])
        cv2.imwrite(str(LEVEL_PICTURES / f"{name}.jpg"), strip, [cv2.IMWRITE_JPEG_QUALITY, 80])


if __name__ == "__main__":
    faces = list(labelled_faces(Path(sys.argv[1])))
    save_pictures(FaceModel(faces))
    print(f"Averaged {len(faces):,} faces")
