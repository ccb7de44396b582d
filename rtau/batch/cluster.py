"""Jobs on a Dask cluster. Only paths and settings travel: workers read and write a file system that all share."""

import logging
import queue
import secrets
from collections import deque
from collections.abc import Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from pathlib import Path
from typing import Any

from rtau.adaptation.prescan import forget_prescan
from rtau.batch.jobs import Outcome, Outcomes, TableJob, Ticks
from rtau.batch.work import attempt
from rtau.errors import InputError, RtauError, SettingError, SetupError
from rtau.extras import require
from rtau.version import __version__
from rtau.video.names import without_password
from rtau.video.threads import POLL_SECONDS

log = logging.getLogger(__name__)


class _Abandoned(BaseException):
    """Ends a job that nobody waits for any more. `attempt` lets it through."""


def on_cluster(address: str, jobs: Sequence[TableJob], ticks: Ticks) -> Outcomes:
    """The executor whose workers belong to the scheduler at `address`. Dask gives a dead worker's job to another."""
    distributed, dask = (require(module, "cluster", "--scheduler") for module in ("distributed", "dask"))
    name = without_password(address)
    try:
        distributed.comm.get_address_host_port(address)  # a client that is refused its address hangs as it closes
    except ValueError:
        raise SettingError(f"{name!r} is not a scheduler's address; give one such as tcp://head:8786") from None
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)  # its tracebacks repeat the errors below
    try:
        client = distributed.Client(address, set_as_default=False)
    except (OSError, RuntimeError):
        raise InputError(f"no Dask scheduler answers at {name}; start one with: dask scheduler") from None
    try:
        # Each task carries the model, so that none depends on a worker that may die.
        with client, dask.config.set({"distributed.admin.large-graph-warning-threshold": "1GB"}):
            try:
                yield from _feed(client, jobs, ticks)
            finally:  # the workers outlive the run, and what tells people apart must not
                if client.status == "running":
                    client.run(forget_prescan, on_error="ignore")
    except (OSError, CancelledError, distributed.client.ClosedClientError):
        raise InputError(f"lost the Dask scheduler at {name}; finished tables are kept, so run again") from None


def _feed(client: Any, jobs: Sequence[TableJob], ticks: Ticks) -> Outcomes:
    topic, versions = f"rtau-{secrets.token_hex(8)}", _versions()
    news: queue.SimpleQueue[list[Any]] = queue.SimpleQueue()  # ticks, and the indices of jobs that have ended
    client.subscribe_topic(topic, lambda event: news.put(event[1]))
    waiting = deque(enumerate(jobs))
    running: dict[int, Any] = {}
    if not client.nthreads():
        log.warning("the scheduler has no workers yet; waiting for one")
    while waiting or running:
        # No job waits on a worker: Dask would blame it, too, each time that a bad file killed that worker.
        room = max(sum(client.nthreads().values()), 1) if waiting else 0
        while waiting and len(running) < room:
            index, job = waiting.popleft()
            running[index] = client.submit(_task, _portable(job), index, topic, versions, key=f"{topic}-{index}")
            running[index].add_done_callback(lambda _, index=index: news.put([index]))
        with suppress(queue.Empty):
            for index, *tick in [news.get(timeout=POLL_SECONDS), *(news.get() for _ in range(news.qsize()))]:
                if not tick:
                    yield index, _outcome(running.pop(index), jobs[index])
                elif index in running:
                    ticks(index, *tick)


def _portable(job: TableJob) -> TableJob:
    """For a worker in another folder, or on another system, which could not unpickle this one's kind of `Path`."""
    return job.with_paths(lambda path: path.absolute().as_posix())


def _outcome(future: Any, job: TableJob) -> Outcome:
    from distributed import KilledWorker

    try:
        outcome: Outcome = future.result()
    except KilledWorker:
        return Outcome(error=RtauError(f"every worker that read {job.source} died: it crashed or ran out of memory"))
    finally:
        future.release()  # or Dask would do the job again if the worker that holds its outcome died
    if not outcome.error and not job.table.exists():
        log.warning("a worker wrote %s, which cannot be seen from here; put the output on a shared path", job.table)
    return outcome


def _versions() -> str:
    return f"rtau {__version__}"


def _task(job: TableJob, index: int, topic: str, versions: str) -> Outcome:
    from distributed import Status, get_worker

    worker = get_worker()
    if _versions() != versions:
        raise SetupError(f"the worker {worker.address} has {_versions()}; install {versions} there, as it is here")

    def tick(done: int, total: int | None) -> None:
        # Dask cannot stop a task that is running. It only marks it, once its client has left.
        cancelled = worker.state.tasks[worker.get_current_task()].state == "cancelled"
        if cancelled or worker.status in (Status.closing, Status.closed):
            raise _Abandoned
        worker.log_event(topic, [index, done, total])

    try:
        return attempt(job.with_paths(Path), tick)
    except _Abandoned:
        return Outcome(error=RtauError(f"{job.source} was abandoned"))
