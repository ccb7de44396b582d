"""One job on a Dask worker. The worker is not rtau's, so nothing stays on it for long."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from rtau.batch.jobs import Outcome, TableJob
from rtau.batch.work import attempt
from rtau.errors import SetupError
from rtau.files.locks import attempt_at
from rtau.files.output_lock import TakenOverError
from rtau.pipeline.session import Shared
from rtau.version import __version__

SHARED_IDLE_S = 2.0  # a run's next job reaches a worker well within this time


class _Abandoned(BaseException):
    """Ends a job that this worker should no longer do. `attempt` lets it through."""


def run_task(job: TableJob, index: int, run_id: str, client_version: str) -> Outcome | None:
    """Do a job whose paths are text, and report its progress under the topic `run_id`.

    Returns None if the job was not this worker's to finish, which says nothing about its video.
    """
    from distributed import Status, get_worker

    worker = get_worker()
    if __version__ != client_version:
        found = f"the worker {worker.address} has rtau {__version__}"
        raise SetupError(f"{found}; install rtau {client_version} there, as it is here")

    def report_progress(done: int, expected: int | None) -> None:
        # Dask cannot stop a task that is running. It only marks it, once its client has left.
        task = worker.state.tasks.get(worker.get_current_task())
        is_unwanted = task is None or task.state == "cancelled"
        if is_unwanted or worker.status in (Status.closing, Status.closed):
            raise _Abandoned
        worker.log_event(run_id, [index, done, expected])

    try:
        # A worker that has stalled or retired may still hold this job's locks.
        with attempt_at(f"{job.table} {job.key}"), _shares.borrow(run_id) as shared:
            outcome = attempt(job.with_paths(Path), report_progress, shared)
    except _Abandoned:
        return None
    return None if isinstance(outcome.error, TakenOverError) else outcome


class _IdleShares:
    """What each run's jobs share, between two of them. It is dropped soon after the last, even if the client died."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._idle: dict[str, tuple[Shared, threading.Timer]] = {}  # by the run's id

    @contextmanager
    def borrow(self, run_id: str) -> Iterator[Shared]:
        shared = self._take(run_id) or Shared()
        try:
            yield shared
        finally:
            self._drop(run_id)  # what another thread's job may have put back meanwhile
            timer = threading.Timer(SHARED_IDLE_S, self._drop, [run_id])
            timer.daemon = True
            with self._lock:
                self._idle[run_id] = (shared, timer)
            timer.start()

    def _drop(self, run_id: str) -> None:
        shared = self._take(run_id)
        if shared:
            shared.close()

    def _take(self, run_id: str) -> Shared | None:
        with self._lock:
            if run_id not in self._idle:
                return None
            shared, timer = self._idle.pop(run_id)
        timer.cancel()
        return shared


_shares = _IdleShares()
