"""Where each frame of a file lies, so that reading can start in the middle. Import this late, as `decoding` says."""

import math
from array import array
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

import av
import numpy as np
from numpy.typing import NDArray

RESTART_SECONDS = 1.0  # a clock that goes back by more than this has started again
SMALLEST_STEP = 0.1  # of the usual one. A packet that follows another more closely may hold a hidden picture
EMPTY_MPEG4_BYTES = 20  # Xvid marks a dropped frame with a packet of a few bytes, which gives no picture


class Landing(NamedTuple):
    """Where to decode from, in ticks of the stream's clock."""

    seek: int  # the key frame's decoding time, by which a broadcast is searched
    key: int  # its presentation time
    ticks: int  # the presentation time of the first frame that is wanted
    number: int  # that frame's


@dataclass(frozen=True)
class Index:
    """The times of a video in which each packet is one frame. It is made without decoding."""

    ticks: NDArray[np.int64]  # of each frame, in order
    keys: NDArray[np.int64]  # (key frames, 2): presentation and decoding times
    tick: Fraction  # seconds

    @classmethod
    def of(cls, packets: Iterable[av.Packet], stream: av.VideoStream, first: int, fields: bool) -> "Index | None":
        """`first` is the time of frame 1. None if only decoding can tell the frames' numbers and times.

        `fields` says that the video is interlaced, where a packet may hold half a frame.
        """
        ticks, keys, tick = array("q"), [], stream.time_base or Fraction(1)
        smallest = EMPTY_MPEG4_BYTES if stream.codec_context.name == "mpeg4" else 0
        latest, restart = -math.inf, RESTART_SECONDS / tick
        for packet in packets:
            if packet.pts is None or packet.is_corrupt or packet.size < smallest:
                return None
            if packet.dts is not None:
                if packet.dts < latest - restart:
                    return None
                latest = packet.dts
            if not packet.is_discard and packet.pts >= first:
                ticks.append(packet.pts)
            if packet.is_keyframe:
                keys.append((packet.pts, packet.pts if packet.dts is None else packet.dts))
        shown = np.sort(np.array(ticks, np.int64))
        steps = np.diff(shown)
        if not keys or len(shown) < 2 or shown[0] != first or steps.min() <= SMALLEST_STEP * np.median(steps):
            return None
        if fields and round(float(int(steps.min()) * tick * (stream.codec_context.framerate or 0)), 1) < 0.8:
            return None
        return cls(shown, np.array(sorted(keys), np.int64), tick)

    def landing(self, seconds: float) -> Landing | None:
        """For the first frame at or after `seconds`, or else the last. None if no key frame comes before it."""
        times = (self.ticks - self.ticks[0]) * self.tick.numerator / self.tick.denominator
        place = min(int(np.searchsorted(times, seconds)), len(times) - 1)
        ticks = int(self.ticks[place])
        if not (before := np.searchsorted(self.keys[:, 0], ticks, "right")):
            return None
        key, seek = self.keys[before - 1].tolist()
        return Landing(seek, key, ticks, place + 1)
