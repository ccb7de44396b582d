"""A session's frame loop on a thread of its own."""

import logging
import threading
from collections.abc import Callable
from pathlib import Path
from time import monotonic

from rtau.files import PathLike
from rtau.pipeline.handover import Call, TakenOverError
from rtau.pipeline.session import Session
from rtau.results import Result
from rtau.video.names import camera_number
from rtau.video.threads import POLL_SECONDS

log = logging.getLogger(__name__)

STUCK_AFTER_S = 2.0  # once the run is stopped, a callback or an output that takes this long is left behind


class Background:
    """Runs `session`, which reads `source`. On its thread it calls `on_result` with every result, and last `on_end`.

    An error ends the run, and is kept for `raise_error`.

    Attributes:
        latest: the newest result, or None before the first.
        running: false once the session is closed.
    """

    def __init__(
        self,
        session: Session,
        source: PathLike | int,
        on_result: Callable[[Result], None],
        on_end: Callable[[], None] = lambda: None,
    ) -> None:
        self.latest: Result | None = None
        self.running = True
        self._session = session
        self._on_result = on_result
        self._on_end = on_end
        self._is_recording = _is_recording(session, source)
        self._error: BaseException | None = None
        self._changed = threading.Condition()
        self._thread = threading.Thread(target=self._run, name="rtau-runner", daemon=True)

    @property
    def is_current_thread(self) -> bool:
        """Whether the caller is the frame loop itself, as a callback is."""
        return self._thread is threading.current_thread()

    def start(self) -> None:
        self._thread.start()

    def newer_than(self, seen: Result | None, timeout_s: float = POLL_SECONDS) -> Result | None:
        """The newest result if it is not `seen`. None if no other comes within the timeout, or before the end."""
        with self._changed:
            self._changed.wait_for(lambda: self.latest is not seen or not self.running, timeout_s)
            return None if self.latest is seen else self.latest

    def wait(self, timeout_s: float) -> None:
        """Wait for the end. From a callback this returns at once, since the end comes after the callback."""
        if self.is_current_thread:
            return
        deadline = monotonic() + timeout_s
        while self.running and (remaining_s := deadline - monotonic()) > 0:
            self._thread.join(min(remaining_s, POLL_SECONDS))

    def stop(self, on_purpose: bool) -> None:
        """End the run, and wait for that.

        A camera has no other end, so a run that its user stops on purpose is finished. A file that is stopped, or a
        run without any frame, is not.
        """
        if self.running:
            is_finished = on_purpose and not self._is_recording and self.latest is not None
            self._session.stop(finished=is_finished)
        while self.running and not self.is_current_thread:
            call = self._session.handover.call
            self.wait(STUCK_AFTER_S)
            if call is not None:
                self._finish_if_stuck_in(call)

    def raise_error(self) -> None:
        """Raise the error that ended the run, once."""
        error = self._error
        if not self.running and error is not None:
            self._error = None
            raise error

    def _run(self) -> None:
        try:
            with self._session:
                self._read_all()
        except TakenOverError:
            pass
        except BaseException as error:  # also sys.exit() in a callback
            self._error = error
        finally:
            self._announce_end()

    def _finish_if_stuck_in(self, call: Call) -> None:
        with self._session.handover.taking_over(call) as is_stuck:
            if not is_stuck:
                return
            try:
                self._session.finish_without(call.callee)
            finally:
                self._announce_end()
        log.warning("a callback or an output is blocked, as on a full queue, so the run was closed without it")

    def _announce_end(self) -> None:
        with self._changed:
            self.running = False
            self._changed.notify_all()

    def _read_all(self) -> None:
        try:
            for result in self._session:
                with self._changed:
                    self.latest = result
                    self._changed.notify_all()
                with self._session.handover.calling(self._on_result):
                    self._on_result(result)
        finally:
            with self._session.handover.calling(self._on_end):
                self._on_end()


def _is_recording(session: Session, source: PathLike | int) -> bool:
    """Whether the source has an end of its own, even though it is played as if it were live."""
    if session.source.count:
        return True
    return camera_number(source) is None and Path(session.source.name).exists()
