import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import dask
import psutil
import pytest
from distributed import LocalCluster

from rtau.batch import cluster as module
from rtau.batch.jobs import BatchOptions
from rtau.batch.plan import plan_inputs
from rtau.batch.run import run
from rtau.estimator.settings import Settings
from tests.rig import until


def scheduler():
    """On loopback. Dask always opens a port for its dashboard, so that one is shut again."""
    quiet = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    local = LocalCluster(n_workers=0, host="127.0.0.1", scheduler_kwargs=quiet)
    local.loop.add_callback(local.scheduler.http_server.stop)
    return local


@pytest.fixture
def cluster(tmp_path_factory):
    """A scheduler and two workers on loopback. The workers have another working folder, as on a real cluster."""
    with scheduler() as local:
        options = "--no-nanny --no-dashboard --dashboard-address 127.0.0.1:0 --host 127.0.0.1 --nthreads 1"
        command = [sys.executable, "-m", "distributed.cli.dask_worker", local.scheduler_address, *options.split()]
        folder = tmp_path_factory.mktemp("workers")
        workers = [psutil.Popen(command, cwd=folder, stderr=subprocess.DEVNULL) for _ in range(2)]
        try:
            until(lambda: len(local.scheduler.workers) == 2)
            yield local.scheduler_address, workers
        finally:
            for worker in workers:
                if worker.poll() is None:
                    worker.kill()
                worker.wait()


def test_a_cluster_outlives_a_worker_and_stops_when_its_client_does(
    process, put, cluster, brief, endless, ffmpeg, monkeypatch
):
    address, workers = cluster
    put("in/b.mp4")
    Path("in/empty.mp4").touch()
    ffmpeg("-stream_loop", 24, "-i", brief, "-c", "copy", "in/long.mp4")
    ffmpeg("-f", "lavfi", "-i", "color=black:s=160x120:d=0.1", "in/black.mp4")

    def reading(worker):
        paths = [file.path for file in worker.open_files()]
        return any(path.endswith("long.mp4") for path in paths) and any(".rtau-" in path for path in paths)

    with ThreadPoolExecutor(1) as thread:
        killing = thread.submit(lambda: until(lambda: next(filter(reading, workers), None)).kill())
        result = process("in", "-o", "out", "--scheduler", address, status=1)
        killing.result()
    assert sum(worker.poll() is None for worker in workers) == 1
    assert "3 processed, 0 up to date, 1 failed" in result.stdout
    assert (result.output.count("empty.mp4"), result.output.count("no face was found")) == (1, 1)
    process("in", "-o", "here", status=1)
    for name in ("b.csv", "black.csv", "long.csv"):
        assert Path("out", name).read_bytes() == Path("here", name).read_bytes()
    assert "0 processed, 3 up to date" in process("in", "-o", "out", status=1).stdout

    def interrupt(stage, done, total):
        if done:
            assert list(Path("stopped").iterdir())
            raise KeyboardInterrupt

    plan = plan_inputs([str(endless)], "stopped", BatchOptions(Settings.of()), None)
    with pytest.raises(KeyboardInterrupt):
        run(plan, partial(module.on_cluster, address), print, interrupt)
    until(lambda: not list(Path("stopped").iterdir()))

    monkeypatch.setattr(module, "__version__", "0.0.1")
    assert "install rtau 0.0.1" in process("in/b.mp4", "-o", "b.csv", "--scheduler", address, status=1).stderr


def test_a_scheduler_that_is_lost_is_one_line(process, tiny):
    patience = dask.config.set({"distributed.comm.timeouts.connect": "5s"})
    with patience, scheduler() as local, ThreadPoolExecutor(1) as thread:
        closing = thread.submit(lambda: until(lambda: local.scheduler.tasks) and local.sync(local.scheduler.close))
        result = process(tiny, "-o", "out", "--scheduler", local.scheduler_address, status=1)
        closing.result()
    waiting, lost = result.output.splitlines()
    assert "no workers yet" in waiting
    assert lost.startswith("Error: lost the Dask scheduler")


def test_a_scheduler_that_is_not_there_is_one_line(process, tiny):
    with socket.socket() as unused, dask.config.set({"distributed.comm.timeouts.connect": "0.1s"}):
        unused.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        result = process(tiny, "-o", "out", "--scheduler", address, status=1)
    assert result.output == f"Error: no Dask scheduler answers at {address}; start one with: dask scheduler\n"
