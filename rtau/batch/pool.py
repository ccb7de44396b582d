"""Jobs on spawned processes. The standard library's pools give up all their work when one process dies."""

import multiprocessing
import sys
import time
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from multiprocessing.connection import wait

from rtau.batch.jobs import Outcome, Outcomes, TableJob, Ticks
from rtau.batch.worker import serve
from rtau.errors import RtauError
from rtau.video.threads import POLL_SECONDS

GRACE_SECONDS = 10.0  # for a worker to drop its drafts, before it is killed
WINDOWS_WORKERS = 61  # Windows waits on no more pipes at once


class _Worker:
    def __init__(self) -> None:
        context = multiprocessing.get_context("spawn")  # threads and native libraries do not survive a fork
        their_orders, self.orders = context.Pipe(duplex=False)
        self.reports, their_reports = context.Pipe(duplex=False)
        self.process = context.Process(target=serve, args=(their_orders, their_reports), daemon=True)
        with their_orders, their_reports:
            self.process.start()
        self.index: int | None = None  # of the job in hand

    def give(self, index: int, job: TableJob) -> None:
        self.index = index
        with suppress(OSError):  # a worker that has died is noticed when its reports end
            self.orders.send(job)

    def bury(self, deadline: float) -> None:
        self.orders.close()
        self.process.join(max(deadline - time.monotonic(), 0))
        self.process.kill()
        self.process.join()
        self.reports.close()


def on_workers(count: int, jobs: Sequence[TableJob], ticks: Ticks) -> Outcomes:
    """The executor with up to `count` workers. One that dies fails its job, and is replaced."""
    count = min(count, WINDOWS_WORKERS) if sys.platform == "win32" else count
    waiting = deque(enumerate(jobs))
    workers: list[_Worker] = []
    try:
        while True:
            idle = sum(worker.index is None for worker in workers)
            for _ in range(min(count - len(workers), len(waiting) - idle)):
                workers.append(_Worker())
            for worker in workers:
                if worker.index is None and waiting:
                    worker.give(*waiting.popleft())
                elif worker.index is None:
                    worker.orders.close()
            busy = [(worker, worker.index) for worker in workers if worker.index is not None]
            if not busy:
                return
            ready = wait([worker.reports for worker, _ in busy], POLL_SECONDS)
            for worker, index in (pair for pair in busy if pair[0].reports in ready):
                try:
                    report = worker.reports.recv()
                except (EOFError, OSError):
                    worker.bury(time.monotonic() + GRACE_SECONDS)
                    workers.remove(worker)
                    report = _died(jobs[index], worker.process.exitcode or 0)
                if isinstance(report, Outcome):
                    worker.index = None
                    yield index, report
                else:
                    ticks(index, *report)
    finally:
        for worker in workers:
            worker.orders.close()
        deadline = time.monotonic() + GRACE_SECONDS
        for worker in workers:
            worker.bury(deadline)


def _died(job: TableJob, code: int) -> Outcome:
    how = f"signal {-code}" if code < 0 else f"exit status {code}"
    advice = "it crashed, was killed or ran out of memory; run again to retry"
    return Outcome(error=RtauError(f"the worker that was reading {job.source} died ({how}): {advice}"))
