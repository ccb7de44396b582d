"""Recordings, which have an end and give every frame. Import this module late, as `decoding` explains."""

import errno
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import av
from av.container import InputContainer

from rtau.errors import InputError
from rtau.files.atomic import signature
from rtau.notices import Notice, NoticeLog
from rtau.video.base import Frames, OnDemand, Source
from rtau.video.decoding import OPEN_OPTIONS, Decoder
from rtau.video.seeking import Index, Landing

PLAYLIST_SUFFIXES = {".m3u", ".m3u8", ".mpd", ".sdp"}
# Whatever a file refers to, only other files may be opened; and a % in a name is not a pattern.
FILE_OPTIONS = {"protocol_whitelist": "file", "pattern_type": "none"}
SLACK_SECONDS = 0.25  # a whole file may end this long, and one frame, before the duration that it states


def open_file(path: Path, fps: float | None, start: float, warn: bool) -> Source:
    """From `start` seconds on, with the numbers and times that the frames have in the whole video."""
    if path.suffix.lower() in PLAYLIST_SUFFIXES:
        raise InputError(f"{path} is a playlist, not a video; give the video itself, or the stream's URL")
    index = _index(path, signature(path)) if start > 0 and path.is_file() else None
    if index and (landing := index.landing(start)):
        with suppress(_MissedError):
            return recording(_open(path), str(path), fps, start, warn, (index, landing))
    return recording(_open(path), str(path), fps, start, warn)


def _open(path: Path) -> InputContainer:
    try:
        return av.open(f"file:{path}", options=FILE_OPTIONS | OPEN_OPTIONS, metadata_errors="replace")
    except av.FFmpegError as error:
        if error.errno == errno.EACCES:
            raise InputError(f"cannot read {path}: {error.strerror}") from None
        cause = f"{path} is not a video, or is too damaged to open ({error.strerror})"
        raise InputError(f"{cause}; check that it plays") from None


@lru_cache(maxsize=8)
def _index(path: Path, version: object) -> Index | None:
    """Kept, so that the trials of one recording share it. `version` changes when the file does."""
    with _open(path) as container:
        return Decoder(container, str(path), NoticeLog(quiet=True)).index()


class _MissedError(Exception):
    """Seeking did not lead to the frame that the index promised."""


def recording(
    container: InputContainer,
    name: str,
    fps: float | None,
    start: float = 0.0,
    warn: bool = True,
    jump: tuple[Index, Landing] | None = None,
) -> Source:
    """Every frame that `container` decodes from `start` seconds on. The source takes over the closing of it."""
    notice_log = NoticeLog(quiet=not warn)
    try:
        decoder = Decoder(container, name, notice_log, fps)
    except InputError:
        container.close()
        raise

    def frames() -> Frames:
        count = 0
        with container:
            for frame in _after_jump(decoder, *jump) if jump else decoder.frames(start):
                if frame.time >= start:
                    count += 1
                    yield frame
        if not (number := decoder.number):
            raise InputError(f"{name} has no frame that can be decoded; check that it plays")
        slack = SLACK_SECONDS + 1 / (decoder.fps or 1)
        if decoder.failure:
            notice_log.add(Notice("video-unreadable", f"{name} cannot be read past frame {number} ({decoder.failure})"))
        elif decoder.reached < decoder.seconds - slack:
            notice_log.add(
                Notice(
                    "video-cut-off",
                    f"{name} is cut off after frame {number}, at {decoder.reached:.1f} s of {decoder.seconds:.1f} s",
                )
            )
        elif decoder.damaged:
            notice_log.add(
                Notice(
                    "video-damaged",
                    f"{name} is damaged: {count} frames were read, and others may be missing or smeared",
                )
            )

    feed = OnDemand(frames())
    return Source(name, feed, notice_log, count=decoder.count, fps=decoder.fps, offset=decoder.offset)


def _after_jump(decoder: Decoder, index: Index, landing: Landing) -> Frames:
    decoder.seek(index, landing)
    frames = decoder.frames()
    first = next(frames, None)
    if first is None or first.time != float((landing.ticks - int(index.ticks[0])) * index.tick):
        raise _MissedError
    yield first
    yield from frames
