"""Where a live run is watched: a window or a terminal. Neither can hold up the frame loop."""

import threading
from collections import deque
from time import perf_counter
from typing import TYPE_CHECKING

from rtau.pipeline.session import Session
from rtau.results import Frame, Result
from rtau.view.scene import Scene, list_keys
from rtau.view.window import QUIT, Window

if TYPE_CHECKING:
    from rich.live import Live

KEYS = {"c": "calibrate", "m": "mesh", "f": "flip", QUIT: "quit"}
CALIBRATING = "Calibrating: relax your face"
MAX_UNDRAWN = 600  # results
MAX_HELD_BYTES = 128 * 2**20  # of frames whose results the lag still holds back
IN_STEP_SECONDS = 0.1
REPAINT_SECONDS = 0.1  # of the terminal


class Display:
    """Shows nothing. `take` is called on the frame loop, and `refresh` on the main thread."""

    def take(self, result: Result) -> None:
        """Note a result for the next `refresh`."""

    def refresh(self, status: str) -> bool:
        """Show what has come. Returns false if the user has asked to stop."""
        return True


class WindowDisplay(Display):
    def __init__(self, window: Window, session: Session, flipped: bool) -> None:
        self._window, self._session, self._flipped = window, session, flipped
        self._undrawn: deque[Result] = deque(maxlen=MAX_UNDRAWN)
        self._held: deque[Frame] = deque()
        self._lock = threading.Lock()
        self._scene: Scene | None = None

    def take(self, result: Result) -> None:
        held = self._held
        assert self._session.frame
        with self._lock:
            self._undrawn.append(result)
            held.append(self._session.frame)
            while len(held) > 1 and (
                held[0].arrived < result.arrived or len(held) * held[0].image.nbytes > MAX_HELD_BYTES
            ):
                held.popleft()

    def refresh(self, status: str) -> bool:
        with self._lock:
            results, held = list(self._undrawn), list(self._held)
            self._undrawn.clear()
        if results:
            in_step = held[0].time - results[-1].time < IN_STEP_SECONDS
            self._draw(results, held[0] if in_step else held[-1], in_step, status)
        key, scene = self._window.key(), self._scene
        if key == "c":
            self._session.estimator.calibrate()
        elif key == "m" and scene:
            scene.mesh = not scene.mesh
        elif key == "f" and scene:
            scene.flipped = not scene.flipped
        return key != QUIT

    def _draw(self, results: list[Result], frame: Frame, in_step: bool, status: str) -> None:
        if not self._scene:
            self._scene = Scene(self._session.run.names, frame.image.shape)
            self._scene.flipped = self._flipped
        for result in results:
            self._scene.add(result)
        canvas = self._scene.draw(
            frame.image, status, CALIBRATING if self._session.estimator.calibrating else "", in_step
        )
        list_keys(canvas, KEYS)
        self._window.show(canvas)


class TerminalDisplay(Display):
    def __init__(self, live: "Live", session: Session) -> None:
        self._live, self._session = live, session
        self._result: Result | None = None
        self._due = 0.0

    def take(self, result: Result) -> None:
        self._result = result

    def refresh(self, status: str) -> bool:
        from rtau.view.terminal import text_bars  # it brings Rich, which a run with a window does not need

        if self._result and perf_counter() >= self._due:
            self._due = perf_counter() + REPAINT_SECONDS
            status = f"{CALIBRATING if self._session.estimator.calibrating else status} · Ctrl-C stops"
            bars = text_bars(self._session.run.names, self._result.faces, status, self._live.console)
            self._live.update(bars, refresh=True)
        return True
