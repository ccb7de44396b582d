"""Where each frame of a file lies, so that reading can start in the middle. Import this module late."""

import math
from array import array
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction

import av
import numpy as np
from numpy.typing import NDArray

from rtau.video.sizes import Size
from rtau.video.start import Start
from rtau.video.timing import RESTART_SECONDS

SMALLEST_STEP_SHARE = 0.1  # of the usual step. A packet that follows another more closely may hold a hidden picture
SMALLEST_WHOLE_FRAME = 0.8  # frames. In interlaced video, packets that are closer than this hold one field each
EMPTY_MPEG4_BYTES = 20  # Xvid marks a dropped frame with a packet of a few bytes, which gives no picture


@dataclass(frozen=True)
class SeekPoint:
    """A frame in the middle of a video, and the key frame from which to decode up to it."""

    number: int
    seconds: float  # from frame 1
    ticks: int  # its presentation time
    origin_ticks: int  # the presentation time of frame 1
    key_number: int
    key_pts: int  # the key frame's presentation time
    key_dts: int  # its decoding time, by which a broadcast is searched
    first_size: Size  # of frame 1


@dataclass(frozen=True)
class PacketIndex:
    """The times of a video in which each packet is one frame. It is made without decoding."""

    frame_ticks: NDArray[np.int64]  # (frames,) presentation times, in order
    key_ticks: NDArray[np.int64]  # (key frames, 2) presentation and decoding times, in order
    tick_seconds: Fraction
    first_size: Size  # of frame 1

    @classmethod
    def of(
        cls,
        packets: Iterable[av.Packet],
        stream: av.VideoStream,
        first_ticks: int,
        first_size: Size,
        is_interlaced: bool,
    ) -> "PacketIndex | None":
        """The index of a video whose frame 1 is at `first_ticks`. None if only decoding can tell the frames."""
        tick_seconds = stream.time_base or Fraction(1)
        restart_ticks = RESTART_SECONDS / tick_seconds
        smallest_bytes = EMPTY_MPEG4_BYTES if stream.codec_context.name == "mpeg4" else 0
        frame_ticks = array("q")
        key_ticks = []
        previous_dts = -math.inf
        for packet in packets:
            if packet.pts is None or packet.is_corrupt or packet.size < smallest_bytes:
                return None
            if packet.dts is not None:
                has_restarted = packet.dts < previous_dts - restart_ticks
                if has_restarted:
                    return None
                previous_dts = packet.dts
            if not packet.is_discard and packet.pts >= first_ticks:
                frame_ticks.append(packet.pts)
            if packet.is_keyframe:
                key_ticks.append((packet.pts, packet.pts if packet.dts is None else packet.dts))

        if not key_ticks or len(frame_ticks) < 2 or min(frame_ticks) != first_ticks:
            return None
        index = cls(
            np.sort(np.array(frame_ticks, np.int64)), np.array(sorted(key_ticks), np.int64), tick_seconds, first_size
        )
        if index._may_hide_pictures():
            return None
        if is_interlaced and index._has_packets_of_fields(stream.codec_context.framerate):
            return None
        return index

    def seek_point(self, start: Start) -> SeekPoint | None:
        """The first frame that `start` does not skip, or else the last. None if no key frame comes before it."""
        origin_ticks = int(self.frame_ticks[0])
        times = (self.frame_ticks - origin_ticks) * self.tick_seconds.numerator / self.tick_seconds.denominator
        skipped = max(int(np.searchsorted(times, start.earliest_seconds)), start.number - 1)
        position = min(skipped, len(times) - 1)
        ticks = int(self.frame_ticks[position])
        keys_so_far = np.searchsorted(self.key_ticks[:, 0], ticks, "right")
        if not keys_so_far:
            return None
        key_pts, key_dts = self.key_ticks[keys_so_far - 1].tolist()
        return SeekPoint(
            number=position + 1,
            seconds=float((ticks - origin_ticks) * self.tick_seconds),
            ticks=ticks,
            origin_ticks=origin_ticks,
            key_number=int(np.searchsorted(self.frame_ticks, key_pts)) + 1,
            key_pts=key_pts,
            key_dts=key_dts,
            first_size=self.first_size,
        )

    def _may_hide_pictures(self) -> bool:
        steps = np.diff(self.frame_ticks)
        return bool(steps.min() <= SMALLEST_STEP_SHARE * np.median(steps))

    def _has_packets_of_fields(self, fps: Fraction | None) -> bool:
        shortest_step_seconds = int(np.diff(self.frame_ticks).min()) * self.tick_seconds
        shortest_step_frames = round(float(shortest_step_seconds * (fps or 0)), 1)
        return shortest_step_frames < SMALLEST_WHOLE_FRAME
