"""Writing an MP4 file: H.264 pictures and, in step with them, the source's sound."""

from contextlib import suppress
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import cv2

from rtau.results import Image
from rtau.version import __version__
from rtau.video.sound import RATE_HZ, SoundTrack

TICK_S = Fraction(1, 90_000)  # the unit of the video's times
BT_601 = 6  # FFmpeg's number for the matrix that OpenCV converts with
# The next slower preset adds a fifth to an annotated run, and aiming at a constant quality (crf) adds a tenth.
ENCODING = {"preset": "ultrafast", "qp": "27"}
SOUND_BITS_PER_S = 128_000


class Mp4Writer:
    """Encodes pictures of one size, each at its own time. `fps` is their nominal rate."""

    def __init__(self, path: Path, fps: float, sound: SoundTrack | None = None) -> None:
        self._container = av.open(f"file:{path}", "w", format="mp4")
        self._container.metadata["comment"] = f"Annotated by rtau {__version__}"
        self._frame_ticks = round(1 / fps / TICK_S) or 1
        self._last_ticks = -self._frame_ticks
        self._sound = sound
        self._next_sample = 0
        self._planes: Any = None  # used for every picture, as the encoder takes a copy

    def add(self, picture: Image, time_s: float | None) -> None:
        """`picture` is (h, w, 3) BGR, with even sides. Without a time, it follows the last at the nominal rate."""
        self._planes = cv2.cvtColor(picture, cv2.COLOR_BGR2YUV_I420, self._planes)
        frame = av.VideoFrame.from_numpy_buffer(self._planes, "yuv420p")
        if time_s is None:
            self._last_ticks += self._frame_ticks
        else:  # MP4 cannot hold two frames with one time, so the second goes a tick later
            self._last_ticks = max(round(time_s / TICK_S), self._last_ticks + 1)
        frame.pts = self._last_ticks
        frame.time_base = TICK_S
        if not self._container.streams.video:
            self._add_streams(frame.width, frame.height)
        self._encode(frame)
        if self._sound:
            self._add_sound(self._sound, until_ticks=self._last_ticks + self._frame_ticks)

    def finish(self) -> None:
        self._encode(None)  # which flushes the encoder
        if self._sound:
            self._container.mux(self._container.streams.audio[0].encode(None))
        self._container.close()

    def abandon(self) -> None:
        with suppress(OSError):  # a draft that is dropped may be on a full disk
            self._container.close()

    def _add_streams(self, width: int, height: int) -> None:
        rate = (1 / (self._frame_ticks * TICK_S)).limit_denominator(1001) or 1
        stream = self._container.add_stream("libx264", rate, ENCODING, width=width, height=height, time_base=TICK_S)
        codec = stream.codec_context
        codec.time_base = TICK_S
        codec.colorspace = BT_601
        codec.max_b_frames = 0  # reordered frames would shift the times around a gap
        codec.thread_count = 1  # a second adds 5% to the processor time
        if self._sound:
            self._container.add_stream("aac", RATE_HZ, layout="stereo", bit_rate=SOUND_BITS_PER_S)
            self._next_sample = _sample_at(self._last_ticks)

    def _encode(self, frame: Any) -> None:
        for packet in self._container.streams.video[0].encode(frame):
            packet.duration = self._frame_ticks  # without one, players leave the last frame out
            self._container.mux(packet)

    def _add_sound(self, sound: SoundTrack, until_ticks: int) -> None:
        """A second at a time at most, as the pictures may have a long gap."""
        while self._next_sample < _sample_at(until_ticks):
            end = min(_sample_at(until_ticks), self._next_sample + RATE_HZ)
            samples: Any = sound.samples(self._next_sample, end)
            frame = av.AudioFrame.from_ndarray(samples, "fltp", "stereo")
            frame.sample_rate = RATE_HZ
            frame.time_base = Fraction(1, RATE_HZ)
            frame.pts = self._next_sample
            self._container.mux(self._container.streams.audio[0].encode(frame))
            self._next_sample = end


def _sample_at(ticks: int) -> int:
    return round(ticks * TICK_S * RATE_HZ)
