"""A session's frame loop on a thread of its own."""

import threading
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from time import monotonic

from rtau.files import PathLike
from rtau.pipeline.session import Session
from rtau.results import Result
from rtau.video.names import camera_number
from rtau.video.threads import POLL_SECONDS


class Background:
    """Runs `session`, which reads `source`, and calls `each` with every result and `last` at the end.

    An error ends it; see `check`.
    """

    def __init__(
        self,
        session: Session,
        source: PathLike | int,
        each: Callable[[Result], None],
        last: Callable[[], None] = lambda: None,
    ) -> None:
        self.latest: Result | None = None
        self.running = True
        self._session, self._each, self._last = session, each, last
        recording = session.source.count or (camera_number(source) is None and Path(session.source.name).exists())
        self._endless = not recording
        self._error: BaseException | None = None
        self._changed = threading.Condition()
        self._thread = threading.Thread(target=self._run, name="rtau-runner", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def after(self, seen: Result | None, seconds: float = POLL_SECONDS) -> Result | None:
        """The newest result if it is not `seen`. None if no other comes within `seconds`, or before the end."""
        with self._changed:
            self._changed.wait_for(lambda: self.latest is not seen or not self.running, seconds)
            return None if self.latest is seen else self.latest

    def wait(self, seconds: float) -> None:
        """For the end. From a callback this returns at once, since the end comes after the callback."""
        deadline = monotonic() + seconds
        while self.running and self._thread is not threading.current_thread() and (left := deadline - monotonic()) > 0:
            self._thread.join(min(left, POLL_SECONDS))

    def stop(self, willingly: bool) -> None:
        """A camera has no end but the one that its user wills. A file that is stopped, or no frame, is unfinished."""
        if self.running:
            self._session.stop(finished=willingly and self._endless and self.latest is not None)
        self.wait(float("inf"))

    def check(self) -> None:
        """Raise the error that ended the loop, once."""
        if not self.running and self._error:
            error, self._error = self._error, None
            raise error

    def _run(self) -> None:
        try:
            with self._session, ExitStack() as afterwards:
                afterwards.callback(self._last)
                for result in self._session:
                    with self._changed:
                        self.latest = result
                        self._changed.notify_all()
                    self._each(result)
        except BaseException as error:  # also sys.exit() in a callback
            self._error = error
        finally:
            with self._changed:
                self.running = False
                self._changed.notify_all()
