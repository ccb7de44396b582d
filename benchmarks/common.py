"""What the benchmarks share: real frames, the programs that rtau is compared with, and how a ratio is printed."""

import os
import platform
from collections.abc import Callable
from itertools import cycle, islice
from pathlib import Path

import cv2
import numpy as np

import rtau
from rtau.assets import SAMPLE_CLIP

SIZES = {"480p": (854, 480), "1080p": (1920, 1080)}
Step = Callable[[np.ndarray, float], object]  # takes a BGR frame and its time


def clear_frames(count: int = 120) -> list[np.ndarray]:
    """Frames of the bundled clip in which nothing covers the face."""
    return [frame.image for frame in islice(rtau.frames(SAMPLE_CLIP), 240, 240 + count)]


def there_and_back(images: list[np.ndarray]) -> cycle:
    """An endless video without a cut."""
    return cycle(images + images[-2:0:-1])


def stock_face_mesh() -> Step:
    """The usual loop: convert to RGB, track, and read the landmarks into an array. Needs Python 3.11 or 3.12."""
    import mediapipe as mp

    mesh = mp.solutions.face_mesh.FaceMesh(refine_landmarks=True)
    mesh.process(np.zeros((64, 64, 3), np.uint8))

    def step(image: np.ndarray, time: float) -> object:
        faces = mesh.process(cv2.cvtColor(image, cv2.COLOR_BGR2RGB)).multi_face_landmarks
        return faces and np.array([(point.x, point.y, point.z) for point in faces[0].landmark])

    return step


def machine() -> str:
    details = Path("/proc/cpuinfo").read_text().splitlines() if platform.system() == "Linux" else []
    name = next((line.split(": ")[1] for line in details if line.startswith("model name")), platform.processor())
    return f"{name}, {os.cpu_count()} cores, {platform.system()}, Python {platform.python_version()}"


def against(name: str, figure: float, limit: float, least: bool = False) -> None:
    met = figure >= limit if least else figure <= limit
    print(f"{name:66}{figure:8.3f}   target {'>=' if least else '<='} {limit:<5g} {'met' if met else 'MISSED'}")


def show(name: str, figure: float) -> None:
    print(f"{name:66}{figure:8.2f}")
