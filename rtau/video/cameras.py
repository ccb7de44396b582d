"""Cameras, through OpenCV."""

import logging
import os
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any, cast

import cv2

from rtau.errors import InputError
from rtau.notices import Notice, NoticeLog
from rtau.results import Frame, Image
from rtau.video.base import Frames, Source, check_size
from rtau.video.threads import Newest

log = logging.getLogger(__name__)

LISTED = 10  # `list_cameras` tries the numbers below this
NUMBERS = range(100)  # OpenCV reads the hundreds as the name of a back end, and a negative number as "any camera"
FIRST_FRAME_SECONDS = 3.0  # some cameras fail a few reads while they wake
LOST_SECONDS = 1.0
RETRY_SECONDS = 0.02
SILENT = 0  # OpenCV's LOG_LEVEL_SILENT
PERMISSION_SECONDS, ASK_AGAIN_SECONDS = 60.0, 0.5
# What OpenCV prints on macOS when the camera is denied, restricted, absent or not among those that are there.
MACOS_REFUSALS = ("access has been denied", "(status 1)", "didn't find any", "out device of bound")
_OVERHEARING = threading.Lock()


def open_camera(number: int, size: tuple[int, int] | None, fps: float | None) -> Source:
    name = f"camera {number}"
    if number not in NUMBERS:
        raise InputError(f"cannot open {name}: cameras are numbered 0-{NUMBERS[-1]}; for a file, write ./{number}")
    notice_log = NoticeLog()
    with _hushed():
        capture = _open_when_allowed(number)
        if not capture.isOpened():
            raise InputError(f"cannot open {name}: {_why_not(number)}")
        for setting, value in _settings(size, fps):
            capture.set(setting, value)
        width, height = round(capture.get(cv2.CAP_PROP_FRAME_WIDTH)), round(capture.get(cv2.CAP_PROP_FRAME_HEIGHT))
        rate = max(capture.get(cv2.CAP_PROP_FPS), 0) or None
    feed = Newest(lambda stop: _watch(capture, name, stop))
    if size and (width, height) != tuple(size):
        notice_log.add(Notice("camera-size", f"{name} does not offer {size[0]}x{size[1]}; it gives {width}x{height}"))
    if fps and rate and abs(rate - fps) > 1:
        notice_log.add(
            Notice("camera-rate", f"{name} does not offer {fps:g} frames a second at this size; it gives {rate:g}")
        )
    return Source(name, feed, notice_log, fps=rate, live=True)


def list_cameras() -> list[int]:
    """The numbers of the cameras that can be opened now. Each is opened for a moment, and no picture is taken."""
    numbers = []
    with _hushed():
        for number in range(LISTED):
            capture, _ = _open(number)
            if capture.isOpened():
                numbers.append(number)
            capture.release()
    return numbers


def _open(number: int) -> tuple[cv2.VideoCapture, str]:
    """The capture, which may have failed, and what OpenCV printed meanwhile on macOS, where it cannot be hushed."""
    if sys.platform == "win32":  # the default, Media Foundation, can take seconds to open, and again for each setting
        capture = cv2.VideoCapture(number, cv2.CAP_DSHOW)
        return (capture if capture.isOpened() else cv2.VideoCapture(number)), ""
    if sys.platform != "darwin":
        return cv2.VideoCapture(number), ""
    with _OVERHEARING, tempfile.TemporaryFile() as printed:
        standard_error = os.dup(2)
        try:
            os.dup2(printed.fileno(), 2)
            capture = cv2.VideoCapture(number)
        finally:
            os.dup2(standard_error, 2)
            os.close(standard_error)
        printed.seek(0)
        return capture, printed.read().decode(errors="replace")


def _open_when_allowed(number: int) -> cv2.VideoCapture:
    """On its first use macOS asks the user, and OpenCV fails without waiting for the answer."""
    deadline = time.monotonic() + PERMISSION_SECONDS
    for attempt in count():
        capture, printed = _open(number)
        hopeless = sys.platform != "darwin" or any(words in printed for words in MACOS_REFUSALS)
        if capture.isOpened() or hopeless or time.monotonic() > deadline:
            break
        if not attempt:
            log.warning("waiting for macOS to allow the camera; answer its question")
        time.sleep(ASK_AGAIN_SECONDS)
    return capture


def _settings(size: tuple[int, int] | None, fps: float | None) -> list[tuple[int, float]]:
    """Over USB, most cameras reach their larger sizes and rates only when they compress.

    DirectShow forgets the compression at each change of size or rate, so there it is asked for last.
    """
    compressed = [(cv2.CAP_PROP_FOURCC, float(cv2.VideoWriter.fourcc(*"MJPG")))] if size or fps else []
    sized = [(cv2.CAP_PROP_FRAME_WIDTH, float(size[0])), (cv2.CAP_PROP_FRAME_HEIGHT, float(size[1]))] if size else []
    rate = [(cv2.CAP_PROP_FPS, fps)] if fps else []
    return rate + sized + compressed if sys.platform == "win32" else compressed + sized + rate


def _watch(capture: cv2.VideoCapture, name: str, stop: threading.Event) -> Frames:
    """Every frame as it comes. Drivers' own clocks are often missing or wrong, so the time is that of arrival."""
    number, failing_since = 0, None
    try:
        while not stop.is_set():
            with _hushed():
                image = _grab(capture)
            now = time.perf_counter()
            if image is not None:
                check_size(name, image.shape[1], image.shape[0])
                number, failing_since = number + 1, None
                yield Frame(image, now, number, arrived=now)
                continue
            failing_since = failing_since or now
            if number and now - failing_since > LOST_SECONDS:
                raise InputError(f"{name} stopped giving frames; check that it is still plugged in")
            if now - failing_since > FIRST_FRAME_SECONDS:
                raise InputError(f"{name} opens but gives no frames; close any other program that is using it")
            stop.wait(RETRY_SECONDS)
    finally:
        with _hushed():
            capture.release()


def _grab(capture: cv2.VideoCapture) -> Image | None:
    try:
        read, image = capture.read()
    except cv2.error:  # a torn MJPG frame
        return None
    return cast(Image, image) if read and image is not None and image.size else None


def _why_not(number: int) -> str:
    device = Path(f"/dev/video{number}")
    if sys.platform != "linux":
        return "check that it is plugged in, that no other program has it, and that the privacy settings allow it"
    if not device.exists():
        return "there is no such camera; plug one in, or give a video file. `rtau info` lists the cameras"
    if not os.access(device, os.R_OK | os.W_OK):
        return f"you may not use {device}; add your user to the group `video`"
    return "it is busy or does not capture video; close any other program that is using it, or try another number"


@contextmanager
def _hushed() -> Iterator[None]:
    """Hide what OpenCV's back ends print while they try a camera."""
    logs: Any = getattr(cv2.utils, "logging", cv2)  # older releases keep these functions at the top
    level = logs.setLogLevel(SILENT)
    try:
        yield
    finally:
        if level != SILENT:  # otherwise another camera's thread has hushed it, and will restore it
            logs.setLogLevel(level)
