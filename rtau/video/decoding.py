"""Turning a container that PyAV has opened into upright, timed frames.

Import this module late: with some Linux wheels, importing `av` before the first `cv2.imshow` freezes the window.
"""

import math
import struct
import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import cast

import av
import cv2
import numpy as np
from av.container import InputContainer
from av.video.reformatter import VideoReformatter

from rtau.errors import InputError
from rtau.limits import MAX_FRAME_PIXELS
from rtau.results import Frame, Image
from rtau.video.base import Frames, Report, check_size

# FFmpeg counts padding too, so its guard against huge allocations sits above the limit that `check_size` keeps.
DECODER_OPTIONS = {"max_pixels": str(2 * MAX_FRAME_PIXELS)}
# Without this, MPEG-TS video that moves to another packet ID part-way ends there, and nothing says so.
OPEN_OPTIONS = DECODER_OPTIONS | {"merge_pmt_versions": "1"}
TEXT_CODECS = {"ansi", "bintext", "idf", "xbin"}  # FFmpeg offers to draw text files as video
FULL_HD = 1920 * 1088
THREADS_ABOVE_FULL_HD = 4  # fixed, because the repair of a damaged picture depends on the number of threads
ONE_FIELD = 0.75  # frames, with slack: an interlaced video's last packet is half a frame after its last picture
FALLBACK_FPS = 25.0
RESTART_SECONDS = 1.0  # a clock that goes back by more than this has started again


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
        image: np.ndarray = converter.reformat(picture, self.width, self.height, "bgr24", threads=1).to_ndarray()
        if self.transpose:
            image = cv2.transpose(image)
        if self.flip is not None:
            image = cv2.flip(image, self.flip)
        return cast(Image, np.ascontiguousarray(image))


class Decoder:
    """The main video stream of one container. `fps` stands in where the container has no clock."""

    def __init__(self, container: InputContainer, name: str, report: Report, fps: float | None = None) -> None:
        self._container, self._name, self._report = container, name, report
        self._stream = _main_stream(container, name)
        self.has_clock = not container.format.flags & cast(int, av.format.Flags.no_timestamps.value)
        self.fps, self.seconds, self.count = self._stated(fps)
        self.reached = 0.0  # seconds: the end of the last packet of any stream
        self.damaged = False  # a packet or a picture was bad
        self.failure = ""  # why reading stopped before the end, if it did

        codec = self._stream.codec_context
        check_size(name, codec.width, codec.height)
        codec.options = dict(DECODER_OPTIONS)
        codec.thread_type = "FRAME"
        codec.thread_count = THREADS_ABOVE_FULL_HD if codec.width * codec.height > FULL_HD else 1

    def frames(self) -> Frames:
        converter = VideoReformatter()
        shape, orientation = None, None
        for number, (seconds, picture) in enumerate(self._timed(), 1):
            # Reading side data ties a picture into a reference cycle, so do it only when something has changed.
            if orientation is None or shape != (picture.width, picture.height, picture.rotation):
                shape = (picture.width, picture.height, picture.rotation)
                orientation = Orientation.of(picture, self._pixel_aspect(first=number == 1))
                check_size(self._name, orientation.width, orientation.height)
            try:
                image = orientation.show(picture, converter)
            except av.FFmpegError as error:
                pixels = f"{picture.format.name} pixels that cannot be converted ({error.strerror})"
                raise InputError(f"{self._name} has {pixels}; encode it again as H.264") from None
            yield Frame(image, seconds, number, arrived=time.perf_counter())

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

    def _timed(self) -> Iterator[tuple[float, av.VideoFrame]]:
        """Each picture with its seconds from the first. Time never runs backwards."""
        step = 1 / (self.fps or FALLBACK_FPS)
        # AVI stores only the order of decoding, and the presentation times that FFmpeg guesses come out shuffled.
        by_decoding = self._container.format.name == "avi"
        origin, last = None, -step
        for picture in self._pictures():
            ticks = picture.dts if by_decoding else picture.pts
            if ticks is None or not self.has_clock:
                last += step
            else:
                stamp = ticks * (self._stream.time_base or 0)
                if origin is not None and stamp - origin < last - RESTART_SECONDS:
                    self._report(f"{self._name}: its clock jumps back; timestamps carry on from before the jump")
                    origin = None
                if origin is None:
                    origin = stamp - (last + step) if last >= 0 else stamp
                last = max(float(stamp - origin), last)
            yield last, picture

    def _pictures(self) -> Iterator[av.VideoFrame]:
        codec = self._stream.codec_context
        sent = shown = -math.inf  # the latest presentation times, in ticks
        for packet in self._packets():
            if packet is not None and packet.pts is not None and not packet.is_discard:
                sent = max(sent, packet.pts)
            try:
                pictures = codec.decode(packet)
            except av.FFmpegError:
                self.damaged = True
                continue
            for picture in pictures:
                self.damaged |= picture.is_corrupt
                shown = max(shown, picture.pts or 0)
                yield picture
        # PyAV hides an error that comes while it empties a decoder's threads, and drops the pictures behind it.
        if codec.thread_count > 1:
            self.damaged |= (sent - shown) * (self._stream.time_base or 0) * (self.fps or 0) > ONE_FIELD

    def _packets(self) -> Iterator[av.Packet | None]:
        """The video's packets, and then None, which makes the decoder give up the pictures that it holds."""
        start = min(self._container.start_time or 0, 0) / av.time_base
        try:
            for packet in self._container.demux():
                if (ticks := packet.dts if packet.pts is None else packet.pts) is not None:
                    self.reached = max(self.reached, float((ticks + (packet.duration or 0)) * packet.time_base) - start)
                if packet.size and packet.stream is self._stream:
                    self.damaged |= packet.is_corrupt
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
