"""Network streams. Import this module late, as `decoding` explains."""

import threading
import time
from dataclasses import replace

import av
from av.container import InputContainer

from rtau.errors import InputError
from rtau.notices import Notice, NoticeLog
from rtau.video.base import Frames, Source
from rtau.video.decoding import OPEN_OPTIONS, Decoder
from rtau.video.names import without_password
from rtau.video.recordings import recording
from rtau.video.threads import Newest

SCHEMES = ("http", "https", "rtmp", "rtmps", "rtp", "rtsp", "rtsps", "tcp", "udp")
OPTIONS = {
    # Whatever a server refers to, it cannot make rtau open a local file.
    "protocol_whitelist": ",".join((*SCHEMES, "crypto", "httpproxy", "tls")),
    "rtsp_flags": "prefer_tcp",  # lost UDP packets smear the picture
    "analyzeduration": "500000",  # microseconds; the default holds the first frame back for five seconds
}
OPEN_SECONDS = 10.0
SILENCE_SECONDS = 5.0  # a stream that sends nothing for this long has dropped
RETRY_SECONDS = 0.5
GIVE_UP_SECONDS = 120.0  # long enough for a network camera to restart


def open_url(url: str, fps: float | None, start: float = 0.0) -> Source:
    """A live stream, or a recording if the server states a duration."""
    name = without_password(url)
    scheme, _, rest = url.partition("://")
    if scheme.lower() not in SCHEMES:
        raise InputError(f"cannot open {name}: rtau reads URLs that start with {', '.join(SCHEMES)}")
    url = f"{scheme.lower()}://{rest}"
    container = _connect(url, name)
    if container.duration:
        return recording(container, name, fps, start)
    notice_log = NoticeLog()
    video = container.streams.video
    rate = float(video[0].average_rate or 0) if video else 0
    feed = Newest(lambda stop: _follow(container, url, name, notice_log, stop))
    return Source(name, feed, notice_log, fps=rate or None, live=True)


def _connect(url: str, name: str) -> InputContainer:
    timeout = (OPEN_SECONDS, SILENCE_SECONDS)
    try:
        return av.open(url, options=OPTIONS | OPEN_OPTIONS, timeout=timeout, metadata_errors="replace")
    except av.FFmpegError as error:
        cause = "no answer" if isinstance(error, av.ExitError) else error.strerror
        # Not chained, because PyAV's error holds the URL with its password.
        raise InputError(f"cannot open {name}: {cause}; check the address, and that the stream is running") from None


def _follow(
    container: InputContainer | None, url: str, name: str, notice_log: NoticeLog, stop: threading.Event
) -> Frames:
    """Frames across connections. Each connection keeps the stream's clock, and this machine's measures the gaps."""
    number, seconds, heard = 0, 0.0, 0.0
    while container:
        with container:
            decoder = Decoder(container, name, notice_log)
            resumed = None
            for frame in decoder.frames():
                since = frame.arrived - heard if number else 0.0
                resumed = seconds + since if resumed is None else resumed
                seconds = resumed + frame.time if decoder.has_clock else seconds + since
                number, heard = number + 1, frame.arrived
                yield replace(frame, number=number, time=seconds)
        if not number:
            raise InputError(f"{name} sent no frame that can be decoded; check that it plays")
        if not stop.is_set():
            notice_log.add(Notice("stream-dropped", f"{name} dropped; reconnecting. Each gap shows in the timestamps"))
        container = _reconnect(url, name, heard + GIVE_UP_SECONDS, stop)


def _reconnect(url: str, name: str, deadline: float, stop: threading.Event) -> InputContainer | None:
    while not stop.wait(RETRY_SECONDS):
        if time.perf_counter() > deadline:
            raise InputError(f"{name} has sent nothing for {GIVE_UP_SECONDS:g} s; check the camera and the network")
        try:
            container = _connect(url, name)
        except InputError:
            continue
        if container.streams.video:
            return container
        container.close()
    return None
