"""What an opened container says about its video before any of it is decoded. Import this module late."""

from dataclasses import dataclass
from enum import Flag

import av
from av.container import InputContainer

from rtau.errors import InputError
from rtau.limits import MAX_FRAME_PIXELS

# FFmpeg counts padding too, so its guard against huge allocations sits above the limit that `check_size` keeps.
DECODER_OPTIONS = {"max_pixels": str(2 * MAX_FRAME_PIXELS)}
# Without this, MPEG-TS video that moves to another packet ID part-way ends there, and nothing says so.
OPEN_OPTIONS = DECODER_OPTIONS | {"merge_pmt_versions": "1"}
TEXT_CODECS = {"ansi", "bintext", "idf", "xbin"}  # FFmpeg offers to draw text files as video


@dataclass(frozen=True)
class VideoHeader:
    """What a container states about its video. A damaged file may not hold what it states."""

    fps: float | None
    duration_seconds: float  # 0 if unknown
    frame_count: int | None
    has_clock: bool  # raw video, such as a .h264 file, has none
    # AVI stores only the order of decoding, and the presentation times that FFmpeg guesses come out shuffled.
    is_timed_by_decoding: bool
    # A broadcast or a live stream may be joined between key frames. Any other video begins with its first packet.
    is_broadcast: bool

    @classmethod
    def read(cls, container: InputContainer, stream: av.VideoStream, raw_fps: float | None) -> "VideoHeader":
        """`raw_fps` is the rate to assume if the container has no clock."""
        has_clock = not _format_has(container, av.format.Flags.no_timestamps)
        is_avi = container.format.name == "avi"
        if not has_clock:
            rate = raw_fps or stream.guessed_rate
            seconds = 0.0
            listed_frames = 0
        elif is_avi:
            # It counts ticks, some of which hold no frame; and if it is cut off, FFmpeg shortens its duration to fit.
            rate = stream.guessed_rate
            seconds = float(stream.frames * (stream.time_base or 0))
            listed_frames = 0
        else:
            rate = stream.average_rate or stream.guessed_rate
            seconds = (container.duration or 0) / av.time_base
            listed_frames = stream.frames
        # The smaller count holds, as a trimmed MP4 also lists the frames that it hides.
        counts = [count for count in (listed_frames, round(seconds * (rate or 0))) if count]
        return cls(
            fps=float(rate) if rate else None,
            duration_seconds=seconds,
            frame_count=min(counts, default=None),
            has_clock=has_clock,
            is_timed_by_decoding=is_avi,
            is_broadcast=not container.duration or _format_has(container, av.format.Flags.ts_discont),
        )


def main_stream(container: InputContainer, name: str) -> av.VideoStream:
    """The first video stream that is marked as the default, or else the first. Cover art does not count."""
    disposition = av.stream.Disposition
    streams = [stream for stream in container.streams.video if not stream.disposition & disposition.attached_pic]
    if not streams:
        content = "sound but no video" if container.streams.audio else "no video"
        raise InputError(f"{name} holds {content}; give a video or an image")
    defaults = [stream for stream in streams if stream.disposition & disposition.default]
    stream = (defaults or streams)[0]
    if stream.codec_context is None:
        raise InputError(f"{name} uses a video codec that FFmpeg cannot decode; encode it again as H.264")
    if stream.codec_context.name in TEXT_CODECS:
        raise InputError(f"{name} is text, not a video; give a video or an image")
    return stream


def _format_has(container: InputContainer, flag: Flag) -> bool:
    return bool(container.format.flags & flag.value)
