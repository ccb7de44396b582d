"""Turning a container that PyAV has opened into upright, timed frames.

Import this module late: with some Linux wheels, importing `av` before the first `cv2.imshow` freezes the window.
"""

import math
import struct
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from itertools import chain, dropwhile
from typing import cast

import av
import cv2
import numpy as np
from av.container import InputContainer
from av.video.reformatter import VideoReformatter

from rtau.errors import InputError
from rtau.limits import MAX_FRAME_PIXELS
from rtau.notices import Notice, NoticeLog
from rtau.results import Frame, Image
from rtau.video.base import Frames, check_size
from rtau.video.colours import to_bgr
from rtau.video.seeking import Index, Landing
from rtau.video.timing import Timing

# FFmpeg counts padding too, so its guard against huge allocations sits above the limit that `check_size` keeps.
DECODER_OPTIONS = {"max_pixels": str(2 * MAX_FRAME_PIXELS)}
# Without this, MPEG-TS video that moves to another packet ID part-way ends there, and nothing says so.
OPEN_OPTIONS = DECODER_OPTIONS | {"merge_pmt_versions": "1"}
TEXT_CODECS = {"ansi", "bintext", "idf", "xbin"}  # FFmpeg offers to draw text files as video
FULL_HD = 1920 * 1088
THREADS_ABOVE_FULL_HD = 4  # fixed, because the repair of a damaged picture depends on the number of threads
ONE_FIELD = 0.75  # frames, with slack: an interlaced video's last packet is half a frame after its last picture
SKIPPING_CODECS = {"h264", "hevc"}  # these can be told, packet by packet, to pass over what no other frame needs


@dataclass(frozen=True)
class Orientation:
    """How stored pixels are shown: stretched to `width` by `height`, then transposed, then flipped."""

    width: int
    height: int
    transpose: bool
    flip: int | None  # as cv2.flip takes it

    @classmethod
    def of(cls, picture: av.VideoFrame, pixel_aspect: float) -> "Orientation":
        """The display matrix sends the pixel (p, q) to (a p + c q, b p + d q)."""
        matrix = picture.side_data.get("DISPLAYMATRIX")
        a, b, c, d = struct.unpack_from("2i4x2i", bytes(matrix)) if matrix else (1, 0, 0, 1)
        transpose = abs(b) > abs(a)
        x, y = (c, b) if transpose else (a, d)
        flip = {(True, False): 1, (False, True): 0, (True, True): -1}.get((x < 0, y < 0))
        width, height = picture.width * max(pixel_aspect, 1), picture.height / min(pixel_aspect, 1)
        return cls(round(width), round(height), transpose, flip)

    def show(self, picture: av.VideoFrame, converter: VideoReformatter) -> Image:
        image = to_bgr(picture, self.width, self.height, converter)
        if self.transpose:
            image = cv2.transpose(image)
        if self.flip is not None:
            image = cv2.flip(image, self.flip)
        return cast(Image, np.ascontiguousarray(image))


class Decoder:
    """The main video stream of one container. `fps` stands in where the container has no clock."""

    def __init__(self, container: InputContainer, name: str, notice_log: NoticeLog, fps: float | None = None) -> None:
        self._container, self._name, self._notice_log = container, name, notice_log
        self._stream = _main_stream(container, name)
        self.has_clock = not container.format.flags & cast(int, av.format.Flags.no_timestamps.value)
        self.fps, self.seconds, self.count = self._stated(fps)
        self.number = 0  # of the latest frame
        self.reached = 0.0  # seconds: the end of the last packet of any stream
        self.damaged = False  # a packet or a picture was bad
        self.failure = ""  # why reading stopped before the end, if it did
        # AVI stores only the order of decoding, and the presentation times that FFmpeg guesses come out shuffled.
        self._by_decoding = container.format.name == "avi"
        # A broadcast or a live stream may be joined between key frames. Any other video begins with its first packet.
        self._joinable = not container.duration or bool(
            container.format.flags & cast(int, av.format.Flags.ts_discont.value)
        )
        self._media_start = container.start_time
        self._landing: Landing | None = None
        jumped = f"{name}: its clock jumps back; timestamps carry on from before the jump"
        self._timing = Timing(
            self._stream.time_base or Fraction(0),
            self.fps,
            self._joinable,
            lambda: notice_log.add(Notice("clock-jump", jumped)),
        )

        codec = self._stream.codec_context
        check_size(name, codec.width, codec.height)
        codec.options = dict(DECODER_OPTIONS)
        codec.thread_type = "FRAME"
        codec.thread_count = THREADS_ABOVE_FULL_HD if codec.width * codec.height > FULL_HD else 1

    @property
    def offset(self) -> float:
        """Seconds from the start of the media, which may be that of its sound, to frame 1. Known after one frame."""
        if self._by_decoding or self._timing.origin is None or self._media_start is None:
            return 0.0
        return max(round(float(self._timing.origin) - self._media_start / av.time_base, 6), 0.0)

    def index(self) -> Index | None:
        """Read the packets through, which uses the decoder up. None for a video that must be read from its start."""
        stream, first, opening = self._stream, None, []
        packets = (packet for packet in self._packets() if packet is not None)
        with suppress(av.FFmpegError):
            for packet in packets:
                opening.append(packet)
                if first := next(iter(stream.codec_context.decode(packet)), None):
                    break
        if first is None or first.pts is None or not self.has_clock:
            return None
        if not self._joinable and any(not packet.is_discard and (packet.pts or 0) < first.pts for packet in opening):
            return None
        if self._by_decoding and (stream.codec_context.has_b_frames or first.pts != first.dts):
            return None
        index = Index.of(chain(opening, packets), stream, first.pts, first.interlaced_frame)
        return None if self.failure else index

    def seek(self, index: Index, landing: Landing) -> None:
        """Call before `frames`. Whether the jump has worked shows in the time of the first frame."""
        self._landing = landing
        self._timing.resume(int(index.ticks[0]), landing.number)
        with suppress(av.FFmpegError):
            self._container.seek(landing.seek if self._joinable else landing.key, stream=self._stream)

    def frames(self, start: float = 0.0) -> Frames:
        """Those from `start` seconds on."""
        converter = VideoReformatter()
        shape, orientation = None, None
        for picture in self._pictures():
            ticks = (picture.dts if self._by_decoding else picture.pts) if self.has_clock else None
            self.number, seconds = self._timing.shown(ticks, picture.interlaced_frame)
            # Reading side data ties a picture into a reference cycle, so do it only when something has changed.
            if orientation is None or shape != (picture.width, picture.height, picture.rotation):
                shape = (picture.width, picture.height, picture.rotation)
                orientation = Orientation.of(picture, self._pixel_aspect(first=orientation is None))
                check_size(self._name, orientation.width, orientation.height)
            if seconds < start:
                continue
            try:
                image = orientation.show(picture, converter)
            except av.FFmpegError as error:
                pixels = f"{picture.format.name} pixels that cannot be converted ({error.strerror})"
                raise InputError(f"{self._name} has {pixels}; encode it again as H.264") from None
            yield Frame(image, seconds, self.number, arrived=time.perf_counter())

    def _stated(self, fps: float | None) -> tuple[float | None, float, int | None]:
        """The rate, the seconds (0 if unknown) and the count of frames, as the header has them."""
        stream = self._stream
        if not self.has_clock:
            return fps or float(stream.guessed_rate or 0) or None, 0.0, None
        rate, count = stream.average_rate or stream.guessed_rate, stream.frames
        seconds = (self._container.duration or 0) / av.time_base
        # An AVI counts ticks, some of which hold no frame; and if it is cut off, FFmpeg shortens its duration to fit.
        if self._container.format.name == "avi":
            rate, count, seconds = stream.guessed_rate, 0, float(count * (stream.time_base or 0))
        counts = (count, round(seconds * (rate or 0)))  # a trimmed MP4 also counts the frames that it hides
        return float(rate) if rate else None, seconds, min(filter(None, counts), default=None)

    def _pixel_aspect(self, first: bool) -> float:
        """The container's word holds at the start. After a change of size, only the codec knows."""
        return float((self._stream if first else self._stream.codec_context).sample_aspect_ratio or 1)

    def _pictures(self) -> Iterator[av.VideoFrame]:
        codec, packets, wanted = self._stream.codec_context, self._packets(), -math.inf
        if landing := self._landing:
            packets, wanted = dropwhile(lambda packet: packet and packet.pts != landing.key, packets), landing.ticks
        skipping = landing and codec.name in SKIPPING_CODECS
        sent = shown = -math.inf  # the latest presentation times, in ticks
        for packet in packets:
            if packet is not None and not packet.is_discard:
                sent = max(sent, -math.inf if packet.pts is None else packet.pts)
                early = (packet.pts or 0) < wanted
                if skipping:
                    codec.skip_frame = "NONREF" if early else "DEFAULT"
                if not early:
                    opens = packet.is_keyframe or not self._joinable or bool(landing)
                    self._timing.sent(packet.dts if self._by_decoding else packet.pts, opens)
                if packet.is_corrupt:
                    self._note_damage()
            try:
                pictures = codec.decode(packet)
            except av.FFmpegError:
                self._note_damage()
                continue
            for picture in pictures:
                shown = max(shown, picture.pts or 0)
                if (picture.pts or 0) >= wanted:
                    if picture.is_corrupt:
                        self._note_damage()
                    yield picture
        # PyAV hides an error that comes while it empties a decoder's threads, and drops the pictures behind it.
        if codec.thread_count > 1:
            self.damaged |= (sent - shown) * (self._stream.time_base or 0) * (self.fps or 0) > ONE_FIELD

    def _note_damage(self) -> None:
        self.damaged = True
        self._timing.damage()

    def _packets(self) -> Iterator[av.Packet | None]:
        """The video's packets, and then None, which makes the decoder give up the pictures that it holds."""
        start = min(self._container.start_time or 0, 0) / av.time_base
        try:
            for packet in self._container.demux():
                if (ticks := packet.dts if packet.pts is None else packet.pts) is not None:
                    self.reached = max(self.reached, (ticks + (packet.duration or 0)) * float(packet.time_base) - start)
                if packet.size and packet.stream is self._stream:
                    yield packet
        except av.FFmpegError as error:
            self.failure = error.strerror or "unknown error"
        except IndexError:  # after the last packet, PyAV may trip over a stream that began part-way through
            pass
        yield None


def _main_stream(container: InputContainer, name: str) -> av.VideoStream:
    """The first video stream that is marked as the default, or else the first. Cover art does not count."""
    marks = av.stream.Disposition
    streams = [stream for stream in container.streams.video if not stream.disposition & marks.attached_pic]
    if not streams:
        held = "sound but no video" if container.streams.audio else "no video"
        raise InputError(f"{name} holds {held}; give a video or an image")
    stream = max(streams, key=lambda stream: bool(stream.disposition & marks.default))
    if stream.codec_context is None:
        raise InputError(f"{name} uses a video codec that FFmpeg cannot decode; encode it again as H.264")
    if stream.codec_context.name in TEXT_CODECS:
        raise InputError(f"{name} is text, not a video; give a video or an image")
    return stream
