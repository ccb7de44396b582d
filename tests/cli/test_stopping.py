"""Commands end when they are told to, whatever they are waiting for."""

import os
import select
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from click.testing import CliRunner

from rtau.cli import main
from rtau.tables.reader import read_table
from tests.rig import PATIENCE_S, running, sends_signals, until

pytestmark = [pytest.mark.slow, sends_signals]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def broadcast(ffmpeg, tmp_path_factory):
    """The bytes of ten seconds of MPEG-TS, at three frames a second. They fit in a pipe."""
    path = tmp_path_factory.mktemp("broadcast") / "b.ts"
    ffmpeg("-f", "lavfi", "-i", "color=s=64x48:r=3:d=10", path)
    return path.read_bytes()


@pytest.fixture
def pipe():
    """The descriptor of the pipe `in.ts`, which stays open."""
    os.mkfifo("in.ts")
    descriptor = os.open("in.ts", os.O_RDWR)
    yield descriptor
    os.close(descriptor)


def stop(process, number):
    """What it says on standard error."""
    process.send_signal(number)
    process.wait(PATIENCE_S)
    return process.stderr.read()


def test_sigterm_ends_the_wait_for_a_pipes_first_frame(pipe):
    os.write(pipe, b"G")
    with running("process", "in.ts", "-o", "t.csv") as process:
        until(lambda: not select.select([pipe], [], [], 0)[0])
        said = stop(process, signal.SIGTERM)
    assert (process.returncode, len(said.splitlines())) == (143, 1)


def test_ctrl_c_ends_the_wait_for_a_pipes_next_frame(pipe, broadcast):
    os.write(pipe, broadcast)
    with running("process", "in.ts", "--smooth", 0, "-o", "-") as process:
        for _ in range(20):
            assert process.stdout.readline()
        said = stop(process, signal.SIGINT)
    assert (process.returncode, len(said.splitlines())) == (130, 1)


def test_ctrl_c_ends_the_wait_for_a_server():
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(PATIENCE_S)
        url = f"tcp://127.0.0.1:{server.getsockname()[1]}"
        code = "from rtau.video import streams; streams.OPEN_SECONDS = 1000; from rtau.__main__ import run; run()"
        command = [sys.executable, "-c", code, "calibrate", url, "-o", "me.npz"]
        with subprocess.Popen(command) as process, server.accept()[0]:
            process.send_signal(signal.SIGINT)
            assert process.wait(PATIENCE_S) == 130
    assert not list(Path().iterdir())


def test_ctrl_c_ends_the_wait_for_a_reader_of_standard_output(broadcast):
    Path("b.ts").write_bytes(broadcast)
    reading, writing = os.pipe()
    os.set_blocking(writing, False)
    with suppress(BlockingIOError):
        while True:
            os.write(writing, b"x")
    os.set_blocking(writing, True)
    with running("process", "b.ts", "-o", "-", stdout=writing, env=os.environ | {"PYTHONUNBUFFERED": ""}) as process:
        watched = psutil.Process(process.pid)
        until(lambda: any(file.path.endswith("b.ts") for file in watched.open_files()))
        until(lambda: watched.cpu_percent(0.5) == 0)
        stop(process, signal.SIGINT)
    os.close(reading)
    os.close(writing)
    assert process.returncode == 130


def test_a_duration_ends_a_run_whose_source_has_stalled(broadcast):
    with socket.create_server(("127.0.0.1", 0)) as server, ThreadPoolExecutor() as pool:

        def send_a_little():
            connection, _ = server.accept()
            connection.sendall(broadcast[: len(broadcast) // 6])
            return connection

        sending = pool.submit(send_a_little)
        url = f"tcp://127.0.0.1:{server.getsockname()[1]}"
        result = CliRunner().invoke(main, ["live", url, "--no-window", "--duration", "2", "-o", "t.csv"])
        sending.result().close()
    assert result.exit_code == 0
    assert read_table("t.csv").attrs["finished"]
    assert read_table("t.csv")["timestamp"].max() < 1.5


@pytest.mark.parametrize("flags", ["--refit", "--neutral auto", "--video"])
def test_what_would_read_a_pipe_twice_is_refused(pipe, broadcast, flags):
    os.write(pipe, broadcast)
    result = CliRunner().invoke(main, ["process", "in.ts", "-o", "t.csv", *flags.split()])
    assert result.exit_code == 2
    assert "in.ts" in result.stderr


STUCK_IN_TIDYING = """
import signal, threading
from rtau.cli import signals

signals.TIDYING_S = 0
with signals.StopRequest():
    signal.raise_signal(signal.SIGTERM)
    threading.Event().wait()
"""


def test_a_command_that_cannot_tidy_up_still_ends():
    assert subprocess.run([sys.executable, "-c", STUCK_IN_TIDYING], timeout=PATIENCE_S).returncode == 143


INTERRUPTED_IMPORT = """
import signal, sys, time

class Finaliser:
    def __del__(self):
        signal.raise_signal(signal.SIGINT)

def wrapped():
    try:
        signal.raise_signal(signal.SIGINT)
    except KeyboardInterrupt as error:
        raise ImportError("initialization failed") from error

def lost():
    Finaliser()
    while True:
        time.sleep(0.01)

def hook(event, arguments):
    if event == "import" and arguments[0] == "{module}":
        {interrupt}

sys.addaudithook(hook)
from rtau.__main__ import run
run()
"""


@pytest.mark.parametrize(
    ("module", "interrupt", "status"),
    [
        pytest.param("click", "signal.raise_signal(signal.SIGINT)", -signal.SIGINT, id="before any command"),
        pytest.param("numpy", "wrapped()", 130, id="wrapped by a native library"),
        pytest.param("numpy", "lost()", 130, id="in a finaliser"),
    ],
)
def test_an_early_ctrl_c_prints_no_traceback(module, interrupt, status):
    code = INTERRUPTED_IMPORT.format(module=module, interrupt=interrupt)
    ended = subprocess.run([sys.executable, "-c", code, "live"], capture_output=True, text=True, timeout=PATIENCE_S)
    assert ended.returncode == status
    assert len(ended.stderr.splitlines()) <= 1


STOPPED_WITHIN_AN_IMPORT = """
import multiprocessing, signal, sys
from rtau.batch.worker import serve

class LikeNumPy:
    def find_spec(self, name, *_):
        try:
            signal.raise_signal(signal.SIGTERM)
        except BaseException:
            raise ImportError("the C-extensions failed")

ends = multiprocessing.Pipe()
sys.meta_path.insert(0, LikeNumPy())
serve(ends[0], ends[0])
"""


def test_a_worker_that_is_stopped_within_a_librarys_import_leaves_quietly():
    ended = subprocess.run([sys.executable, "-c", STOPPED_WITHIN_AN_IMPORT], capture_output=True, timeout=PATIENCE_S)
    assert (ended.returncode, ended.stderr) == (143, b"")


def test_ctrl_c_while_a_worker_loads_prints_no_traceback(broadcast):
    for name in ("a.ts", "b.ts"):
        Path(name).write_bytes(broadcast)
    with running("process", "a.ts", "b.ts", "-o", "out", "--jobs", 2, start_new_session=True) as process:
        parent = psutil.Process(process.pid)
        until(
            lambda: any("spawn_main" in str(child.cmdline()) and child.cpu_times().user for child in parent.children())
        )
        os.killpg(process.pid, signal.SIGINT)
        said = process.communicate(timeout=PATIENCE_S)[1]
    assert (process.returncode, len(said.splitlines())) == (130, 1)
