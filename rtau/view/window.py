"""A window on the screen. Use it on the main thread only, as macOS demands."""

import ctypes
import os
import sys
from contextlib import suppress
from typing import Self

import cv2

from rtau.errors import SetupError
from rtau.results import Image
from rtau.view.paint import blank, put, text
from rtau.view.style import FAINT

QUIT, ESCAPE = "q", 27
SPLASH = 640, 360


def has_screen() -> bool:
    if sys.platform in ("win32", "darwin"):
        return "SSH_CONNECTION" not in os.environ
    return bool(os.environ.get("DISPLAY")) and _display_answers()


def _display_answers() -> bool:
    """OpenCV's Qt aborts the process if DISPLAY is stale, as it often is in tmux."""
    try:
        xcb = ctypes.CDLL("libxcb.so.1")
    except OSError:
        return False
    xcb.xcb_connect.restype = ctypes.c_void_p
    connection = ctypes.c_void_p(xcb.xcb_connect(None, None))
    failed = xcb.xcb_connection_has_error(connection)
    xcb.xcb_disconnect(connection)
    return not failed


class Window:
    """Open it before any video: with some Linux wheels, a first window that comes after `import av` freezes."""

    def __init__(self, title: str) -> None:
        self._title, self._shape = title, (0, 0)
        try:
            cv2.namedWindow(title, cv2.WINDOW_NORMAL | cv2.WINDOW_GUI_NORMAL)
        except cv2.error as error:
            raise SetupError(
                "this OpenCV cannot open a window; add --no-window, or replace the headless OpenCV with opencv-python"
            ) from error
        splash = blank(*SPLASH)
        put(splash, text("Starting…", FAINT, size=18), SPLASH[0] // 2, SPLASH[1] // 2, 0.5)
        self.show(splash)
        cv2.waitKey(1)

    def show(self, canvas: Image) -> None:
        """It appears at the next call of `key`."""
        cv2.imshow(self._title, canvas)
        if canvas.shape[:2] != self._shape:
            self._shape = canvas.shape[:2]
            cv2.resizeWindow(self._title, *self._shape[::-1])

    def key(self, seconds: float = 0) -> str:
        """Wait for a key, and give it in lower case, or "". Escape and closing the window give QUIT."""
        code = cv2.waitKey(max(round(1000 * seconds), 1))
        try:
            closed = cv2.getWindowProperty(self._title, cv2.WND_PROP_AUTOSIZE) < 0
        except cv2.error:
            closed = True
        return QUIT if closed or code == ESCAPE else chr(code).lower() if code > 0 else ""

    def close(self) -> None:
        with suppress(cv2.error):  # the user may have closed it
            cv2.destroyWindow(self._title)
            cv2.waitKey(1)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
