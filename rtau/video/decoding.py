"""Turning a container that PyAV has opened into upright, timed frames.

A *packet* is compressed data, usually of one frame. A *picture* is what the codec makes of packets, and a *frame* is a
picture with its number and time, as users get it. *Ticks* are units of the stream's own clock. Each packet has a
presentation time (`pts`) and a decoding time (`dts`), whose orders differ where there are B-frames.

Import this module late: with some Linux wheels, importing `av` before the first `cv2.imshow` freezes the window.
"""

import math
import time
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import chain, dropwhile

import av
from av.container import InputContainer
from av.video.reformatter import VideoReformatter

from rtau.errors import InputError
from rtau.notices import Notice, NoticeLog
from rtau.results import Frame, Image
from rtau.video.base import Frames, check_size
from rtau.video.containers import DECODER_OPTIONS, VideoHeader, chosen_stream, other_tracks_notice
from rtau.video.joins import with_joins_unmarked
from rtau.video.pixels import Orientation
from rtau.video.seeking import PacketIndex, SeekPoint
from rtau.video.sizes import Size
from rtau.video.start import BEGINNING
from rtau.video.timing import FALLBACK_FPS, FrameClock

FULL_HD_PIXELS = 1920 * 1088
THREADS_ABOVE_FULL_HD = 4  # fixed, because the repair of a damaged picture depends on the number of threads
# Half a frame, with slack: an interlaced video's last packet is that long after its last picture.
LAST_FIELD_FRAMES = 0.75
SKIPPING_CODECS = {"h264", "hevc"}  # these can be told, packet by packet, to pass over what no other frame needs


class Decoder:
    """Reads one video track of a container, once. `fps` and `video_track` are as for `frames`.

    Attributes:
        header: what the container states.
        first_size: the size of frame 1 as it is shown, or None until that is known.
        last_number: the number of the latest frame, or 0 before the first.
        reached_seconds: where the latest packet of any stream ends.
        start: the frames before it are decoded, but not given. It may be moved on between two frames.
        is_damaged: whether a packet or a picture was bad.
        is_smeared: whether that was since the last key frame, so that the latest frame may show it.
        failure: why reading stopped before the end, or "" if it did not.
    """

    def __init__(
        self,
        container: InputContainer,
        name: str,
        notice_log: NoticeLog,
        fps: float | None = None,
        video_track: int | None = None,
    ) -> None:
        self._container = container
        self._name = name
        self._stream = chosen_stream(container, name, video_track)
        self._media_start = container.start_time  # microseconds; read now, as `offset` may outlive the container
        self.header = VideoHeader.read(container, self._stream, fps)
        self.first_size: Size | None = None
        self.last_number = 0
        self.reached_seconds = 0.0
        self.start = BEGINNING
        self.is_damaged = False
        self.is_smeared = False
        self.failure = ""

        clock_jump = Notice("clock-jump", f"{name}: its clock jumps back; timestamps carry on from before the jump")
        self._clock = FrameClock(
            tick_seconds=self._stream.time_base or Fraction(0),
            fps=self.header.fps,
            is_broadcast=self.header.is_broadcast,
            on_restart=lambda: notice_log.add(clock_jump),
        )
        self._seek_point: SeekPoint | None = None
        self._converter = VideoReformatter()
        self._orientation: Orientation | None = None
        self._oriented_shape = (0, 0, 0)  # the width, height and rotation for which `_orientation` holds
        self._configure_codec()
        other_tracks = other_tracks_notice(container, name, self._stream)
        if other_tracks and video_track is None:
            notice_log.add(other_tracks)

    @property
    def offset(self) -> float:
        """Seconds from the start of the media, which may be that of its sound, to frame 1. Known after one frame."""
        origin = self._clock.origin_seconds
        if self.header.is_timed_by_decoding or origin is None or self._media_start is None:
            return 0.0
        return max(round(float(origin) - self._media_start / av.time_base, 6), 0.0)

    def frames(self) -> Frames:
        """The frames from `start` on."""
        for picture in self._pictures():
            ticks = self._ticks_of(picture) if self.header.has_clock else None
            self.last_number, seconds = self._clock.picture_shown(ticks, picture.interlaced_frame)
            orientation = self._orientation_of(picture)
            self.first_size = self.first_size or orientation.shown_size
            if not self.start.skips(self.last_number, seconds):
                image = self._to_image(picture, orientation)
                yield Frame(image, seconds, self.last_number, arrived=time.perf_counter())

    def build_index(self) -> PacketIndex | None:
        """Read the packets through, which uses the decoder up. None for a video that must be read from its start."""
        packets = self._packets()
        opening, first_picture = self._decode_first_picture(packets)
        if first_picture is None or first_picture.pts is None or not self.header.has_clock:
            return None
        if self._has_lost_opening(opening, first_picture.pts) or self._has_guessed_times(first_picture):
            return None
        index = PacketIndex.of(
            chain(opening, packets),
            self._stream,
            first_ticks=first_picture.pts,
            first_size=self._orientation_of(first_picture).shown_size,
            is_interlaced=first_picture.interlaced_frame,
        )
        return None if self.failure else index

    def seek(self, point: SeekPoint) -> None:
        """Make `frames` begin at `point`. Whether the seek has worked shows in the time of the first frame."""
        self._seek_point = point
        self.first_size = point.first_size
        self._clock.resume(point.origin_ticks, point.number, point.seconds)
        target = point.key_dts if self.header.is_broadcast else point.key_pts
        with suppress(av.FFmpegError):
            self._container.seek(target, stream=self._stream)

    def _configure_codec(self) -> None:
        codec = self._stream.codec_context
        check_size(self._name, codec.width, codec.height)
        codec.options = dict(DECODER_OPTIONS)
        codec.thread_type = "FRAME"
        codec.thread_count = THREADS_ABOVE_FULL_HD if codec.width * codec.height > FULL_HD_PIXELS else 1

    def _ticks_of(self, timed: av.Packet | av.VideoFrame) -> int | None:
        return timed.dts if self.header.is_timed_by_decoding else timed.pts

    # From the container to packets

    def _packets(self) -> Iterator[av.Packet]:
        """The video's packets, with a mark on those that are corrupt."""
        if self._container.format.name != "mpegts":
            return self._demux()
        frame_ticks = 1 / (self.header.fps or FALLBACK_FPS) / (self._stream.time_base or 1)
        return with_joins_unmarked(self._demux(), frame_ticks)

    def _demux(self) -> Iterator[av.Packet]:
        """The video's packets as FFmpeg gives them. An error of the container ends them, and is kept in `failure`."""
        start_seconds = min(self._container.start_time or 0, 0) / av.time_base
        try:
            for packet in self._container.demux():
                self._note_progress(packet, start_seconds)
                if packet.size and packet.stream is self._stream:
                    yield packet
        except av.FFmpegError as error:
            self.failure = error.strerror or "unknown error"
        except IndexError:  # after the last packet, PyAV may trip over a stream that began part-way through
            pass

    def _note_progress(self, packet: av.Packet, start_seconds: float) -> None:
        ticks = packet.dts if packet.pts is None else packet.pts
        if ticks is not None:
            end_seconds = (ticks + (packet.duration or 0)) * float(packet.time_base)
            self.reached_seconds = max(self.reached_seconds, end_seconds - start_seconds)

    # From packets to pictures

    def _pictures(self) -> Iterator[av.VideoFrame]:
        """The pictures in the order of showing, from the seek point if there is one. Damage is stepped over."""
        packets = self._packets()
        point = self._seek_point
        if point:
            packets = dropwhile(lambda packet: packet.pts != point.key_pts, packets)
        latest_sent = -math.inf  # presentation times, in ticks
        latest_decoded = -math.inf
        for packet in chain(packets, [None]):  # None makes the codec give up the pictures that it holds
            if packet is not None and not packet.is_discard:
                self._announce(packet)
                if packet.pts is not None:
                    latest_sent = max(latest_sent, packet.pts)
            for picture in self._decode(packet):
                latest_decoded = max(latest_decoded, picture.pts or 0)
                if picture.key_frame:
                    self.is_smeared = False
                if self._is_before_seek_point(picture):
                    continue
                if picture.is_corrupt:
                    self._note_damage()
                yield picture
        self._check_for_hidden_error(latest_sent - latest_decoded)

    def _announce(self, packet: av.Packet) -> None:
        """Prepare the codec and the clock for the packet that is about to be decoded."""
        codec = self._stream.codec_context
        has_sought = self._seek_point is not None
        is_early = self._is_before_seek_point(packet)
        if has_sought and codec.name in SKIPPING_CODECS:
            codec.skip_frame = "NONREF" if is_early else "DEFAULT"
        if not is_early:
            can_begin_video = packet.is_keyframe or has_sought or not self.header.is_broadcast
            self._clock.packet_sent(self._ticks_of(packet), can_begin_video)
        if packet.is_corrupt:
            self._note_damage()

    def _decode(self, packet: av.Packet | None) -> list[av.VideoFrame]:
        try:
            return self._stream.codec_context.decode(packet)
        except av.FFmpegError:
            self._note_damage()
            return []

    def _is_before_seek_point(self, timed: av.Packet | av.VideoFrame) -> bool:
        return self._seek_point is not None and (timed.pts or 0) < self._seek_point.ticks

    def _note_damage(self) -> None:
        self.is_damaged = True
        self.is_smeared = True
        self._clock.damage_seen()

    def _check_for_hidden_error(self, undecoded_ticks: float) -> None:
        """PyAV hides an error that comes while it empties a codec's threads, and drops the pictures behind it."""
        is_threaded = self._stream.codec_context.thread_count > 1
        undecoded_frames = undecoded_ticks * (self._stream.time_base or 0) * (self.header.fps or 0)
        if is_threaded and undecoded_frames > LAST_FIELD_FRAMES:
            self.is_damaged = True

    # From pictures to images

    def _orientation_of(self, picture: av.VideoFrame) -> Orientation:
        """Reading side data ties a picture into a reference cycle, so it is done only when something has changed."""
        shape = (picture.width, picture.height, picture.rotation)
        if self._orientation is None or shape != self._oriented_shape:
            # The container's pixel shape holds at the start. After a change of size, only the codec knows.
            authority = self._stream if self._orientation is None else self._stream.codec_context
            self._orientation = Orientation.of(picture, pixel_aspect=float(authority.sample_aspect_ratio or 1))
            self._oriented_shape = shape
            check_size(self._name, self._orientation.width, self._orientation.height)
        return self._orientation

    def _to_image(self, picture: av.VideoFrame, orientation: Orientation) -> Image:
        try:
            return orientation.apply(picture, self._converter)
        except av.FFmpegError as error:
            pixels = f"{picture.format.name} pixels that cannot be converted ({error.strerror})"
            raise InputError(f"{self._name} has {pixels}; encode it again as H.264") from None

    # Whether the packets can stand for the frames in an index

    def _decode_first_picture(self, packets: Iterator[av.Packet]) -> tuple[list[av.Packet], av.VideoFrame | None]:
        """The packets that were used up, and the picture that they gave, if any."""
        used = []
        with suppress(av.FFmpegError):
            for packet in packets:
                used.append(packet)
                pictures = self._stream.codec_context.decode(packet)
                if pictures:
                    return used, pictures[0]
        return used, None

    def _has_lost_opening(self, opening: list[av.Packet], first_ticks: int) -> bool:
        """Whether frames before the first picture failed to decode. They keep their numbers, except in a broadcast."""
        if self.header.is_broadcast:
            return False
        return any((packet.pts or 0) < first_ticks for packet in opening if not packet.is_discard)

    def _has_guessed_times(self, first_picture: av.VideoFrame) -> bool:
        """Whether this is an AVI with reordered frames, whose presentation times cannot be trusted."""
        is_reordered = self._stream.codec_context.has_b_frames or first_picture.pts != first_picture.dts
        return self.header.is_timed_by_decoding and is_reordered
