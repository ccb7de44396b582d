"""Reading stretches of a recording, such as its trials, with one decoder."""

from collections import deque
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Self, cast

from rtau.files import PathLike
from rtau.files.fingerprint import fingerprint
from rtau.notices import Notice
from rtau.results import Frame
from rtau.spans import WHOLE, Span
from rtau.video.base import Frames, OnDemandFeed, Source, with_feed
from rtau.video.sizes import Size
from rtau.video.sources import frames
from rtau.video.start import Start

if TYPE_CHECKING:  # it imports `av`, which must come late, as `decoding` explains
    from rtau.video.recordings import Recording

# The next stretch may begin with this one's last frame, or with the frame that was decoded after it.
# The frame before those two is kept as well, to show that the next stretch begins no earlier.
_KEPT_FRAMES = 3


class StretchReader:
    """Opens one stretch after another, and gives the very frames that seeking to each would.

    Where the next stretch lies a little further on in the same file, it goes on decoding. A seek would go back to a key
    frame, which is over a third of the cost of a short trial. So the last file stays open until `close`.
    """

    def __init__(self) -> None:
        self._playhead: _Playhead | None = None
        self._opened_as: object = None

    def open(
        self,
        source: PathLike | int,
        span: Span,
        *,
        size: Size | None = None,
        fps: float | None = None,
        video_track: int | None = None,
        warn: bool = True,
    ) -> Source:
        """The frames from the start of `span`. The other arguments are as for `frames`.

        A video file gives only one frame past the end of `span`. Close each source before opening the next.
        """
        opened_as = (source, fps, video_track, warn)
        if self._playhead and opened_as == self._opened_as and self._playhead.can_go_on_to(span):
            return self._playhead.read(span)
        self.close()
        opened = frames(source, size=size, fps=fps, video_track=video_track, start=span.start, warn=warn)
        is_video_file = hasattr(opened, "decoder")
        if span == WHOLE or not is_video_file:
            return opened
        self._playhead = _Playhead(cast("Recording", opened), video_track)
        self._opened_as = opened_as
        return self._playhead.read(span)

    def close(self) -> None:
        if self._playhead:
            self._playhead.recording.close()
        self._playhead = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class _Playhead:
    """An open video file, and how far it has been read."""

    def __init__(self, recording: "Recording", video_track: int | None) -> None:
        self.recording = recording
        self._path = Path(recording.name)
        self._video_track = video_track
        self._fingerprint = fingerprint(self._path)
        self._opening_problems = recording.problems
        self._coming = iter(recording)
        self._latest: deque[Frame] = deque(maxlen=_KEPT_FRAMES)
        self._is_paused = False  # it has read a stretch to its end, and the video goes on

    def can_go_on_to(self, span: Span) -> bool:
        """Whether going on is quicker than seeking, and carries no problem over from another stretch."""
        from rtau.video.recordings import find_seek_point

        if not self._is_paused:
            return False
        decoder = self.recording.decoder
        is_ahead = span.start >= decoder.start.seconds and span.starts_after(self._latest[0].time)
        has_had_problems = decoder.is_damaged or self.recording.problems != self._opening_problems
        if not is_ahead or has_had_problems:
            return False
        file_has_changed = fingerprint(self._path) != self._fingerprint
        if file_has_changed:
            return False
        seek_point = find_seek_point(self._path, self._video_track, Start(span.start))
        return seek_point is None or seek_point.key_number <= self._latest[-1].number + 1

    def read(self, span: Span) -> Source:
        return with_feed(self.recording, OnDemandFeed(self._frames_of(span)), live=False)

    def _frames_of(self, span: Span) -> Frames:
        self._is_paused = False
        self.recording.decoder.start = Start(span.start)
        decoded = [frame for frame in self._latest if not span.starts_after(frame.time)]
        is_damaged = False
        previous = None
        for frame in chain(decoded, self._decode()):
            if span.ends_before(frame.time):
                break
            follows_lost_frames = previous is not None and frame.number > previous.number + 1
            is_damaged = is_damaged or follows_lost_frames or self.recording.decoder.is_smeared
            previous = frame
            yield frame
        else:  # the video has ended, and so has told of its own damage
            return
        if is_damaged:
            text = f"{self.recording.name} is damaged in the range {span} s: frames may be missing or smeared"
            self.recording.notice_log.add(Notice("video-damaged", text))
        self._is_paused = True
        yield frame

    def _decode(self) -> Frames:
        for frame in self._coming:
            self._latest.append(frame)
            yield frame
