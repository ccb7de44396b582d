"""Watching a live run in a window."""

import threading
from collections import deque

from rtau.results import Frame, Result
from rtau.view.displays import CALIBRATING, CanCalibrate, Display
from rtau.view.scene import Scene, list_keys
from rtau.view.window import QUIT, Window

KEYS = {"c": "calibrate", "m": "mesh", "f": "flip", QUIT: "quit"}
MAX_UNDRAWN_RESULTS = 600
MAX_HELD_BYTES = 128 * 2**20  # of frames whose results the lag still holds back
IN_STEP_S = 0.1  # a frame that is further ahead of the newest result does not show that result's face


class WindowDisplay(Display):
    """The picture with its faces, and the bars and traces of the outputs called `names`. It answers `KEYS`."""

    def __init__(self, window: Window, names: tuple[str, ...], estimator: CanCalibrate, flipped: bool) -> None:
        self._window = window
        self._names = names
        self._estimator = estimator
        self._starts_flipped = flipped
        self._scene: Scene | None = None  # made once a frame's size is known
        self._lock = threading.Lock()
        self._undrawn: deque[Result] = deque(maxlen=MAX_UNDRAWN_RESULTS)
        self._frames: deque[Frame] = deque()  # from that of the newest result to the newest

    def add(self, result: Result, newest_frame: Frame) -> None:
        with self._lock:
            self._undrawn.append(result)
            self._frames.append(newest_frame)
            self._drop_old_frames(result)

    def refresh(self, status: str) -> bool:
        with self._lock:
            results = list(self._undrawn)
            frames = list(self._frames)
            self._undrawn.clear()
        if results:
            self._draw(results, frames, status)
        key = self._window.key()
        self._answer(key)
        return key != QUIT

    def _drop_old_frames(self, result: Result) -> None:
        while len(self._frames) > 1:
            oldest = self._frames[0]
            is_past = oldest.arrived < result.arrived
            is_too_much = len(self._frames) * oldest.image.nbytes > MAX_HELD_BYTES
            if not (is_past or is_too_much):
                return
            self._frames.popleft()

    def _draw(self, results: list[Result], frames: list[Frame], status: str) -> None:
        """Show the newest result on its own frame or, if that could not be held, show the newest frame."""
        is_in_step = frames[0].time - results[-1].time < IN_STEP_S
        frame = frames[0] if is_in_step else frames[-1]
        if self._scene is None:
            self._scene = Scene(self._names, frame.image.shape)
            self._scene.marks.flipped = self._starts_flipped
        for result in results:
            self._scene.add(result)
        prompt = CALIBRATING if self._estimator.calibrating else ""
        canvas = self._scene.draw(frame.image, status, prompt, is_in_step)
        list_keys(canvas, KEYS)
        self._window.show(canvas)

    def _answer(self, key: str) -> None:
        if key == "c":
            self._estimator.calibrate()
        elif key == "m" and self._scene is not None:
            self._scene.marks.mesh = not self._scene.marks.mesh
        elif key == "f" and self._scene is not None:
            self._scene.marks.flipped = not self._scene.marks.flipped
