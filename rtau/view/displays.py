"""Where a live run is watched, such as a terminal. No display can hold up the frame loop."""

from time import perf_counter
from typing import TYPE_CHECKING, Protocol

from rtau.results import Frame, Result

if TYPE_CHECKING:
    from rich.live import Live

CALIBRATING = "Calibrating: relax your face"
TERMINAL_REPAINT_S = 0.1


class CanCalibrate(Protocol):
    """What a display needs of the estimator."""

    @property
    def calibrating(self) -> bool:
        """Whether a resting face is being taken."""

    def calibrate(self) -> None:
        """Begin to take one."""


class Display:
    """Shows nothing, and is the base of those that do."""

    def add(self, result: Result, newest_frame: Frame) -> None:
        """On the frame loop: note a result for the next `refresh`. With a lag, the frame is ahead of the result."""

    def refresh(self, status: str) -> bool:
        """On the main thread: show what has come. Returns false if the user has asked to stop."""
        return True


class TerminalDisplay(Display):
    """Bars of text for the outputs called `names`, in a live region of Rich."""

    def __init__(self, live: "Live", names: tuple[str, ...], estimator: CanCalibrate) -> None:
        self._live = live
        self._names = names
        self._estimator = estimator
        self._result: Result | None = None
        self._next_repaint = 0.0  # by `perf_counter`

    def add(self, result: Result, newest_frame: Frame) -> None:
        self._result = result

    def refresh(self, status: str) -> bool:
        from rtau.view.terminal import text_bars  # it brings Rich, which a run with a window does not need

        if self._result is None or perf_counter() < self._next_repaint:
            return True
        self._next_repaint = perf_counter() + TERMINAL_REPAINT_S
        if self._estimator.calibrating:
            status = CALIBRATING
        bars = text_bars(self._names, self._result.faces, f"{status} · Ctrl-C stops", self._live.console)
        self._live.update(bars, refresh=True)
        return True
