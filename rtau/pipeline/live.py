"""The loop of a live run: frames on one thread, and on the main thread the display and the wish to stop."""

from collections import deque
from collections.abc import Callable
from statistics import median
from time import perf_counter

from rtau.files import PathLike
from rtau.pipeline.background import Background
from rtau.pipeline.displays import Display
from rtau.pipeline.session import Session
from rtau.results import Result

RECENT = 30  # results, over which the rate and the delay are taken
IDLE_SECONDS = 0.05  # a window answers its keys this often when no frame comes


class Throughput:
    """How a run is keeping up."""

    def __init__(self) -> None:
        self.frames = self.dropped = 0
        self.seconds = 0.0
        self._recent: deque[tuple[float, float]] = deque(maxlen=RECENT)  # when a frame arrived, and its result's delay

    def take(self, result: Result) -> None:
        self.frames, self.dropped, self.seconds = self.frames + 1, result.dropped, result.time
        self._recent.append((result.arrived, perf_counter() - result.arrived))

    def status(self) -> str:
        recent = self._recent.copy()
        if len(recent) < 2 or (span := recent[-1][0] - recent[0][0]) <= 0:
            return ""
        words = f"{(len(recent) - 1) / span:.0f} fps · delay {1000 * median(delay for _, delay in recent):.0f} ms"
        return f"{words} · {self.dropped:,} dropped" if self.dropped else words


def watch(
    session: Session, source: PathLike | int, display: Display, throughput: Throughput, stopping: Callable[[], object]
) -> None:
    """Run `session`, which reads `source`, until it ends, the display is closed or `stopping()` is true."""

    def each(result: Result) -> None:
        throughput.take(result)
        display.take(result)

    background, seen, willingly = Background(session, source, each), None, False
    background.start()
    try:
        while background.running and not stopping() and display.refresh(throughput.status()):
            seen = background.newer_than(seen, IDLE_SECONDS) or seen
        willingly = True
    finally:
        background.stop(willingly)
    background.raise_error()
