"""A recording's sound, on the clock of its frames. Import this module late."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import av
import numpy as np

from rtau.results import Floats
from rtau.video.recordings import open_container

RATE_HZ = 48_000
CHANNELS = 2
MAX_DRIFT_S = 0.04  # the sound may stray this far from its own times before it is padded or cut
RESTART_S = 1.0  # times that go back by more belong to another recording, which was joined on


class SoundTrack:
    """The main sound track as stereo samples without a gap, to be taken in order. What is missing is silence.

    Args:
        path: a video file.
        offset_s: as `Source.offset`.
        start_s: where to begin, on the frames' clock.

    Attributes:
        exists: whether the file has sound.
        failure: why it could not be read to its end, or "".
    """

    def __init__(self, path: Path, offset_s: float, start_s: float) -> None:
        self._container = open_container(path)
        self.exists = bool(self._container.streams.audio)
        self.failure = ""
        self._zero_s = offset_s + (self._container.start_time or 0) / av.time_base  # frame 1, in the file's own time
        self._start_s = start_s
        self._pieces = self._placed_pieces()
        self._waiting: tuple[int, Floats] | None = None  # a piece that reaches beyond what has been taken

    def samples(self, first: int, end: int) -> Floats:
        """(CHANNELS, end - first) float32. Sample 0 sounds with frame 1."""
        taken = np.zeros((CHANNELS, end - first), np.float32)
        while piece := self._waiting or next(self._pieces, None):
            start, values = piece
            stop = start + values.shape[1]
            low = max(start, first)
            high = min(stop, end)
            if low < high:
                taken[:, low - first : high - first] = values[:, low - start : high - start]
            self._waiting = piece if stop > end else None
            if self._waiting:
                break
        return taken

    def close(self) -> None:
        self._container.close()

    def _placed_pieces(self) -> Iterator[tuple[int, Floats]]:
        """Each decoded piece after the number of its first sample. It follows the last, unless its time says not."""
        position = None
        shift = 0  # of the times, from the joins so far
        for seconds, values in self._decoded():
            stated = None if seconds is None else round((seconds - self._zero_s) * RATE_HZ) + shift
            if position is None:
                position = stated or 0
            elif stated is not None and position - stated > RESTART_S * RATE_HZ:
                shift += position - stated
            elif stated is not None and abs(stated - position) > MAX_DRIFT_S * RATE_HZ:
                position = stated
            yield position, values
            position += values.shape[1]

    def _decoded(self) -> Iterator[tuple[float | None, Floats]]:
        """The seconds, in the file's own time, and the samples. A damaged packet leaves a gap."""
        stream: Any = self._container.streams.best("audio")
        resampler: Any = av.AudioResampler("fltp", "stereo", RATE_HZ)
        try:
            if self._start_s > RESTART_S:
                self._container.seek(round((self._zero_s + self._start_s - RESTART_S) * av.time_base))
            for packet in self._container.demux(stream):
                with suppress(av.InvalidDataError):
                    for frame in packet.decode():
                        yield from ((piece.time, piece.to_ndarray()) for piece in resampler.resample(frame))
        except (av.FFmpegError, ValueError) as error:  # the second, if the sound changes its format
            self.failure = str(error)
