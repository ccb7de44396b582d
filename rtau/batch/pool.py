"""Jobs on spawned processes. The standard library's pools give up all their work when one process dies."""

import multiprocessing
import signal
import sys
import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from multiprocessing import resource_tracker
from multiprocessing.connection import wait

from rtau.batch.jobs import BatchProgress, Outcome, Outcomes, TableJob
from rtau.batch.worker import serve
from rtau.errors import RtauError
from rtau.video.threads import POLL_SECONDS

GRACE_S = 10.0  # for a worker to delete its temporary files, before it is killed
MAX_WINDOWS_WORKERS = 61  # Windows waits on no more pipes at once


def on_workers(count: int, jobs: Sequence[TableJob], progress: BatchProgress) -> Outcomes:
    """The executor with up to `count` workers. One that dies fails its job, and is replaced."""
    if sys.platform == "win32":
        count = min(count, MAX_WINDOWS_WORKERS)
    with closing(_Pool(count, jobs)) as pool:
        while pool.hand_out_jobs():
            yield from pool.collect(progress)


class _Worker:
    """A spawned process, with a pipe for orders and one for reports."""

    def __init__(self, jobs: Sequence[TableJob]) -> None:
        context = multiprocessing.get_context("spawn")  # threads and native libraries do not survive a fork
        their_orders, self.orders = context.Pipe(duplex=False)
        self.reports, their_reports = context.Pipe(duplex=False)
        self.process = context.Process(target=serve, args=(their_orders, their_reports), daemon=True)
        with their_orders, their_reports, _ctrl_c_held_back():
            self.process.start()
        self.job_index: int | None = None  # None while it is idle
        self._unsent_jobs: Sequence[TableJob] | None = jobs

    def give(self, index: int) -> None:
        """The jobs share a model, so they are sent together and only once. Sending it costs more than a short trial."""
        self.job_index = index
        with suppress(OSError):  # a worker that has died is noticed when its reports end
            if self._unsent_jobs:
                self.orders.send(self._unsent_jobs)
                self._unsent_jobs = None
            self.orders.send(index)

    def dismiss(self) -> None:
        """Tell it to end, without waiting for that."""
        self.orders.close()

    def end(self, deadline: float) -> None:
        """Wait for it to end until `deadline`, a reading of `time.monotonic`, and then kill it."""
        self.dismiss()
        self.process.join(max(deadline - time.monotonic(), 0))
        self.process.kill()
        self.process.join()
        self.reports.close()


class _Pool:
    """Up to `size` workers, which are started as the jobs need them."""

    def __init__(self, size: int, jobs: Sequence[TableJob]) -> None:
        self._size = size
        self._jobs = jobs
        self._waiting = deque(range(len(jobs)))
        self._workers: list[_Worker] = []

    def hand_out_jobs(self) -> bool:
        """Give each idle worker a job, or dismiss it if none is left. Returns whether any is now at work."""
        idle_count = sum(worker.job_index is None for worker in self._workers)
        for _ in range(min(self._size - len(self._workers), len(self._waiting) - idle_count)):
            self._workers.append(_Worker(self._jobs))
        for worker in self._workers:
            if worker.job_index is None and self._waiting:
                worker.give(self._waiting.popleft())
            elif worker.job_index is None:
                worker.dismiss()
        return any(worker.job_index is not None for worker in self._workers)

    def collect(self, progress: BatchProgress) -> Outcomes:
        """Wait a moment for reports. Pass progress on, and yield the outcomes."""
        busy = {worker: worker.job_index for worker in self._workers if worker.job_index is not None}
        ready = wait([worker.reports for worker in busy], POLL_SECONDS)
        for worker, index in busy.items():
            if worker.reports not in ready:
                continue
            report = self._receive(worker, self._jobs[index])
            if isinstance(report, Outcome):
                worker.job_index = None
                yield index, report
            else:
                progress(index, *report)

    def close(self) -> None:
        for worker in self._workers:
            worker.dismiss()
        deadline = time.monotonic() + GRACE_S
        for worker in self._workers:
            worker.end(deadline)

    def _receive(self, worker: _Worker, job: TableJob) -> Outcome | tuple[int, int | None]:
        try:
            return worker.reports.recv()
        except (EOFError, OSError):
            worker.end(time.monotonic() + GRACE_S)
            self._workers.remove(worker)
            return Outcome(error=_death_error(job, worker.process.exitcode or 0))


@contextmanager
def _ctrl_c_held_back() -> Iterator[None]:
    """A process that is started in this block never hears Ctrl-C, which would print a traceback while it loads."""
    if sys.platform == "win32":
        yield
        return
    resource_tracker.ensure_running()  # starting it with the first worker would let the signal through again
    earlier_mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, earlier_mask)


def _death_error(job: TableJob, exit_code: int) -> RtauError:
    how = f"signal {-exit_code}" if exit_code < 0 else f"exit status {exit_code}"
    advice = "it crashed, was killed or ran out of memory; run again to retry"
    return RtauError(f"the worker that was reading {job.source} died ({how}): {advice}")
