"""What the benchmarks share: real frames, the program that rtau is compared with, and how a figure is printed."""

import os
import platform
import warnings
from collections.abc import Callable, Iterator
from itertools import cycle, islice
from pathlib import Path

import cv2
import numpy as np

import rtau
from rtau.assets import SAMPLE_CLIP

FPS = 30  # of the video that the benchmarks play
FIRST_CLEAR_FRAME = 240  # from this index on, nothing covers the face in the bundled clip

Step = Callable[[np.ndarray, float], object]  # a program's work on one frame: (h, w, 3) BGR, and its time in seconds


def clear_frames(count: int = 120) -> list[np.ndarray]:
    """Consecutive frames of the bundled clip in which nothing covers the face, each (360, 640, 3) BGR."""
    frames = islice(rtau.frames(SAMPLE_CLIP), FIRST_CLEAR_FRAME, FIRST_CLEAR_FRAME + count)
    return [frame.image for frame in frames]


def read_photograph(path: Path) -> np.ndarray:
    """A picture file as (h, w, 3) BGR."""
    image = cv2.imread(str(path))
    if image is None:
        raise OSError(f"{path} is missing, or is not a picture")
    return image


def there_and_back(images: list[np.ndarray]) -> Iterator[np.ndarray]:
    """An endless video without a cut: the images forwards, then backwards, and so on."""
    return cycle(images + images[-2:0:-1])


def stock_face_mesh() -> Step:
    """The usual MediaPipe loop: convert to RGB, track, and read the landmarks into an array.

    It needs Python 3.11 or 3.12.
    """
    import mediapipe as mp

    warnings.simplefilter("ignore")  # protobuf warns inside the loop
    mesh = mp.solutions.face_mesh.FaceMesh(refine_landmarks=True)
    mesh.process(np.zeros((64, 64, 3), np.uint8))

    def step(image: np.ndarray, time: float) -> np.ndarray | None:
        faces = mesh.process(cv2.cvtColor(image, cv2.COLOR_BGR2RGB)).multi_face_landmarks
        if not faces:
            return None
        return np.array([(point.x, point.y, point.z) for point in faces[0].landmark])

    return step


def machine() -> str:
    """One line on the computer, to print above its timings."""
    return f"{_processor_name()}, {os.cpu_count()} cores, {platform.system()}, Python {platform.python_version()}"


def _processor_name() -> str:
    if platform.system() == "Linux":  # where `platform.processor` gives no more than the architecture
        for line in Path("/proc/cpuinfo").read_text().splitlines():
            if line.startswith("model name"):
                return line.split(": ")[1]
    return platform.processor()


def show(name: str, figure: float, *, at_least: float | None = None, at_most: float | None = None) -> None:
    """Print one figure and, if it has a target, whether it meets it."""
    line = f"{name:66}{figure:8.3f}"
    if at_least is not None:
        line += _target(f">= {at_least:<5g}", is_met=figure >= at_least)
    if at_most is not None:
        line += _target(f"<= {at_most:<5g}", is_met=figure <= at_most)
    print(line)


def _target(limit: str, is_met: bool) -> str:
    return f"   target {limit} {'met' if is_met else 'MISSED'}"
