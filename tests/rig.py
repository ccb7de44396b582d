"""What many tests share: waiting, made-up faces, a stand-in for a camera's driver, and a virtual screen."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import replace

import cv2
import numpy as np

import rtau
from rtau.events.detector import EventDetector
from rtau.events.tracker import events_of
from rtau.results import AUS, Box, Face, Pose, Result


def face(face_id=0, doubt=None, landmarks=None, names=AUS, **levels):
    aus = {name: levels.get(name, 0.0) for name in names}
    active = frozenset(name for name in aus if aus[name] >= 1)
    quality = 0.2 if doubt else 0.9
    return Face(face_id, aus, {}, active, quality, doubt, Pose(0, 0, 0), Box(0, 0, 1, 1), landmarks, np.zeros(1))


def acted(faces, fps=30, *triggers):
    """The results of these made-up faces, one to a frame or None, with the events that the estimator finds."""
    from rtau.estimator.events import event_rules
    from rtau.estimator.settings import Settings

    rules = event_rules(Settings.of(triggers=triggers))
    first_face = next(shown for shown in faces if shown is not None)
    detector = EventDetector(first_face.id)
    results = []
    for index, shown in enumerate(faces):
        seconds = index / fps
        if shown is None:
            episodes = detector.lose(seconds)
            found = ()
        else:
            episodes = detector.update(seconds, shown, rules)
            found = (replace(shown, active=detector.active, blinks=detector.blinks),)
        results.append(Result(index + 1, seconds, found, events_of(episodes), episodes=tuple(episodes)))
    return results


def read_picture(image, **settings):
    """The one face in a picture."""
    with rtau.Estimator(**settings) as estimator:
        (found,) = estimator.update(image, 0).faces
    return found


def read_photographs(paths, include):
    with rtau.Estimator(include=include) as estimator:
        for path in paths:
            estimator.reset()
            yield from estimator.update(cv2.imread(path), 0).faces


def pasted(image, x=320, y=240, scale=0.5):
    """The face of one of the `pictures`, with its middle at this pixel of a 640x480 frame."""
    middle = read_picture(image).landmarks[6]
    moved = np.array([[scale, 0, x - scale * middle[0]], [0, scale, y - scale * middle[1]]])
    return cv2.warpAffine(cv2.GaussianBlur(image, None, 0.3 / scale), moved, (640, 480), borderValue=(40, 40, 40))


def turner(image):
    """Turns the head in a picture, by the depth of its own landmarks."""
    points = read_picture(image).landmarks
    depth, weight = np.zeros((2, *image.shape[:2]), np.float32)
    places = tuple(points[:, 1::-1].round().astype(int).clip(0, np.subtract(depth.shape, 1)).T)
    depth[places], weight[places] = points[:, 2].max() - points[:, 2], 1
    depth, weight = (cv2.GaussianBlur(each, (0, 0), 12) for each in (depth, weight))
    depth /= weight + 1e-5
    grid = np.indices(depth.shape, np.float32)

    def turn(axis, degrees):
        source = grid.copy()
        for _ in range(3):
            source[axis] = grid[axis] - cv2.remap(depth, *source[::-1], cv2.INTER_LINEAR) * np.sin(np.radians(degrees))
        return cv2.remap(image, *source[::-1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)

    return turn


def until(condition):
    deadline = time.monotonic() + 200
    while not (found := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)
    return found


class Camera:
    """Shows `image` 20 times a second as every camera, until it is unplugged."""

    def __init__(self, monkeypatch, image):
        self.image, self.plugged, self.released = image, True, False
        monkeypatch.setattr(cv2, "VideoCapture", lambda number: self)

    def isOpened(self):
        return self.plugged

    def get(self, _):
        return 0

    def read(self):
        time.sleep(0.05)
        return self.plugged, self.image

    def release(self):
        self.released = True


@contextmanager
def running(*arguments, **how):
    """rtau as a real process."""
    how = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, **how}
    with subprocess.Popen([sys.executable, "-m", "rtau", *map(str, arguments)], **how) as process:
        try:
            yield process
        finally:
            process.kill()


class Screen:
    """An X server of the test's own."""

    def __init__(self, folder, *options):
        self._folder, self._options = folder, options

    def __enter__(self):
        command = ["Xvfb", *self._options, "-displayfd", "1", "-noreset", "-nolisten", "tcp"]
        command += ["-screen", "0", "1280x720x24"]
        self._server = subprocess.Popen([*command, "-fbdir", self._folder], stdout=-1, stderr=subprocess.DEVNULL)
        self.env = {**os.environ, "DISPLAY": f":{int(self._server.stdout.readline())}"}
        return self

    def __exit__(self, *_):
        self._server.terminate()
        self._server.communicate()

    def picture(self):
        """BGR. The frame buffer's file is a header and then the pixels."""
        pixels = np.fromfile(self._folder / "Xvfb_screen0", np.uint8)[-1280 * 720 * 4 :]
        picture = pixels.reshape(720, 1280, 4)[..., :3]
        if not picture.any():
            # Without a window manager, OpenCV's Qt can miss its first exposure and never paint. Give it another.
            again = ["xdotool", "search", "--onlyvisible", "--name", "^rtau", "windowunmap", "windowmap"]
            subprocess.run(again, env=self.env, timeout=60, capture_output=True)
            time.sleep(1)
        return picture

    def press(self, key):
        command = ["xdotool", "search", "--onlyvisible", "--name", "^rtau", "windowfocus", "--sync", "key", key]
        subprocess.run(command, env=self.env, check=True, timeout=60)


def coloured(canvas, colour):
    """The mask of the pixels that have just this colour."""
    return cv2.inRange(np.ascontiguousarray(canvas), colour, colour) > 0
