"""Building short videos out of photographs, and playing them to an estimator."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from rtau.face.landmarks import Landmarks
from rtau.face.region import Region
from rtau.results import Box
from rtau.tracking.track import Track

FPS = 25
TILE_PX = 288
WALL_GREY = 90
EMPTY_TILE = np.full((TILE_PX, TILE_PX, 3), WALL_GREY, np.uint8)
LONDON = Path(__file__).parents[1] / "data" / "london"


@dataclass
class Sitter:
    """Two square BGR photographs of one person."""

    neutral: np.ndarray
    smiling: np.ndarray


def load_sitters() -> list[Sitter]:
    """Six people in one studio, all in the same place and at the same size."""

    def tile(name):
        middle = cv2.imread(str(LONDON / name))[56:456, 56:456]
        return cv2.resize(middle, (TILE_PX, TILE_PX), interpolation=cv2.INTER_AREA)

    numbers = sorted({path.name[:3] for path in LONDON.glob("*.jpg")})
    return [Sitter(tile(f"{number}_neutral.jpg"), tile(f"{number}_smiling.jpg")) for number in numbers]


def room(*placed, size=(TILE_PX, 900)):
    """A picture of that height and width, with each (image, left edge, scale) in front of those before it."""
    canvas = np.full((*size, 3), WALL_GREY, np.uint8)
    for image, left, scale in placed:
        scaled = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        canvas[: len(scaled), left : left + scaled.shape[1]] = scaled
    return canvas


def swaying(tile, frames):
    """A take in which the face moves from side to side, as no poster does."""
    return [np.roll(tile, round(16 * np.sin(frame / 3)), axis=1) for frame in range(frames)]


def half_covered(tile):
    return cv2.rectangle(tile.copy(), (70, 70), (140, 240), (130, 150, 190), -1)


def play(estimator, *scenes):
    """The results of each scene, which is a list of images. A number between two is the seconds that pass."""
    now = 0.0
    played = []
    for scene in scenes:
        if isinstance(scene, int):
            now += scene
        else:
            played.append([estimator.update(image, now + frame / FPS) for frame, image in enumerate(scene)])
            now += len(scene) / FPS
    return played


def ids(results):
    """Everyone who was read in any of the results."""
    return {face.id for result in results for face in result.faces}


def notice_codes(estimator):
    return {notice.code for notice in estimator.notice_log}


def write_video(path, images):
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter_fourcc(*"MJPG"), FPS, images[0].shape[1::-1])
    for image in images:
        writer.write(image)
    writer.release()
    return path


def track_at(x, side=100, time=0.0):
    """A track that has a place and nothing else."""
    landmarks = Landmarks(np.zeros((478, 3)), Box(0, 0, 0, 0), Region(x, 0, side), np.zeros(0), presence=0.0)
    return Track(landmarks, time)
