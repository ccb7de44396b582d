"""Recordings, which have an end and give every frame. Import this module late."""

import errno
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path

import av
from av.container import InputContainer

from rtau.errors import InputError
from rtau.files.fingerprint import fingerprint
from rtau.notices import Notice, NoticeLog
from rtau.video.base import Frames, OnDemandFeed, Source
from rtau.video.containers import OPEN_OPTIONS
from rtau.video.decoding import Decoder
from rtau.video.seeking import PacketIndex, SeekPoint
from rtau.video.start import BEGINNING, Start

PLAYLIST_SUFFIXES = {".m3u", ".m3u8", ".mpd", ".sdp"}
# Whatever a file refers to, only other files may be opened; and a % in a name is not a pattern.
FILE_OPTIONS = {"protocol_whitelist": "file", "pattern_type": "none"}
SLACK_SECONDS = 0.25  # a whole file may end this long, and one frame, before the duration that it states


class Recording(Source):
    """A source that shows the decoder which makes its frames."""

    decoder: Decoder


class _SeekMissedError(Exception):
    """Seeking did not lead to the frame that the index promised."""


def open_file(path: Path, fps: float | None, video_track: int | None, start: Start, warn: bool) -> Source:
    """A video file from `start` on, with the numbers and times that the frames have in the whole video."""
    if path.suffix.lower() in PLAYLIST_SUFFIXES:
        raise InputError(f"{path} is a playlist, not a video; give the video itself, or the stream's URL")
    open_from_start = partial(open_recording, name=str(path), fps=fps, video_track=video_track, start=start, warn=warn)
    seek_point = find_seek_point(path, video_track, start)
    if seek_point:
        with suppress(_SeekMissedError):  # then decode from the beginning
            return open_from_start(open_container(path), seek_point=seek_point)
    return open_from_start(open_container(path))


def open_recording(
    container: InputContainer,
    name: str,
    fps: float | None,
    video_track: int | None,
    *,
    start: Start = BEGINNING,
    warn: bool = True,
    seek_point: SeekPoint | None = None,
) -> Source:
    """Every frame that `container` decodes from `start` on. The source takes over the closing of it."""
    notice_log = NoticeLog(quiet=not warn)
    try:
        decoder = Decoder(container, name, notice_log, fps, video_track)
    except InputError:
        container.close()
        raise

    def read_to_end() -> Frames:
        frames_read = 0
        with container:
            if seek_point:
                decoded = _frames_from(seek_point, decoder)
            else:
                decoder.start = start
                decoded = decoder.frames()
            for frame in decoded:
                # The seek point of a start past the end is the last frame.
                if not start.skips(frame.number, frame.time):
                    frames_read += 1
                    yield frame
        if not decoder.last_number:
            raise InputError(f"{name} has no frame that can be decoded; check that it plays")
        notice = _damage_notice(decoder, name, frames_read)
        if notice:
            notice_log.add(notice)

    feed = OnDemandFeed(read_to_end())  # this decodes a frame, after which the offset and the size are known
    header = decoder.header
    recording = Recording(
        name,
        feed,
        notice_log,
        count=header.frame_count,
        fps=header.fps,
        offset=decoder.offset,
        first_size=decoder.first_size,
    )
    recording.decoder = decoder
    return recording


def open_container(path: Path) -> InputContainer:
    try:
        return av.open(f"file:{path}", options=FILE_OPTIONS | OPEN_OPTIONS, metadata_errors="replace")
    except av.FFmpegError as error:
        if error.errno == errno.EACCES:
            raise InputError(f"cannot read {path}: {error.strerror}") from None
        cause = f"{path} is not a video, or is too damaged to open ({error.strerror})"
        raise InputError(f"{cause}; check that it plays") from None


def find_seek_point(path: Path, video_track: int | None, start: Start) -> SeekPoint | None:
    """Where to seek to for this start. None if the file is to be decoded from its beginning."""
    if start == BEGINNING or not path.is_file():  # a pipe can be read only once
        return None
    index = _cached_index(path, video_track, version=fingerprint(path))
    return index.seek_point(start) if index else None


@lru_cache(maxsize=8)
def _cached_index(path: Path, video_track: int | None, version: str) -> PacketIndex | None:
    """A file's index, which the trials of one recording share. `version` changes when the file does."""
    with open_container(path) as container:
        return Decoder(container, str(path), NoticeLog(quiet=True), video_track=video_track).build_index()


def _frames_from(seek_point: SeekPoint, decoder: Decoder) -> Frames:
    decoder.seek(seek_point)
    frames = decoder.frames()
    first = next(frames, None)
    if first is None or first.time != seek_point.seconds:
        raise _SeekMissedError
    yield first
    yield from frames


def _damage_notice(decoder: Decoder, name: str, frames_read: int) -> Notice | None:
    """The worst that is wrong with a recording that has been read to its end, if anything is."""
    header = decoder.header
    if decoder.failure:
        return Notice("video-unreadable", f"{name} cannot be read past frame {decoder.last_number} ({decoder.failure})")
    slack_seconds = SLACK_SECONDS + 1 / (header.fps or 1)
    if decoder.reached_seconds < header.duration_seconds - slack_seconds:
        reached = f"{decoder.reached_seconds:.1f} s of {header.duration_seconds:.1f} s"
        return Notice("video-cut-off", f"{name} is cut off after frame {decoder.last_number}, at {reached}")
    if decoder.is_damaged:
        outcome = f"{frames_read} frames were read, and others may be missing or smeared"
        return Notice("video-damaged", f"{name} is damaged: {outcome}")
    return None
