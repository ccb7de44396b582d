"""Lab Streaming Layer. Its tests, here and in test_output_contract.py, run only in a network of their own."""

import json
import os
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from rtau.streams.lsl import QUIET

pytestmark = pytest.mark.slow

ISOLATED = ["unshare", "--map-root-user", "--net", "sh", "-ec"]
LOOPBACK_ONLY = "ip link set lo up multicast on; ip route add 224.0.0.0/4 dev lo"


def test_the_streams_pass_their_tests_in_a_network_namespace():
    if not shutil.which("unshare") or subprocess.run([*ISOLATED, LOOPBACK_ONLY], capture_output=True).returncode:
        pytest.skip("this system gives no network namespace")
    tests = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", "-k", "lsl and not namespace"]
    files = [__file__, Path(__file__).parents[1] / "test_output_contract.py"]
    command = [*ISOLATED, f'{LOOPBACK_ONLY}; exec "$@"', "sh", *tests, *files]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
    assert "skipped" not in done.stdout


# By default, a recorder built on liblsl 1.17.7 or older asks for streams only at the discovery port, as this does.
PROGRAM = r"""
import contextlib, json, re, socket, sys
from rtau.streams.lsl import LslOutput
from rtau.results import AUS, Run
output = LslOutput(**json.loads(sys.argv[1]))
output.open(Run(AUS, ""))
found = set()
with socket.socket(type=socket.SOCK_DGRAM) as asker, contextlib.suppress(TimeoutError):
    asker.bind(("127.0.0.1", 0))
    asker.settimeout(1)
    query = f"LSL:shortinfo\r\nsession_id='{sys.argv[2]}'\r\n{asker.getsockname()[1]} 1\r\n"
    asker.sendto(query.encode(), ("224.0.0.183", 16571))
    while len(found) < 2:
        found.add(re.search("<name>(.*?)<", asker.recv(65536).decode())[1])
print(*sorted(found))
"""
BOTH = ["rtau", "rtau-events"]


@pytest.mark.parametrize(
    ("options", "session", "found", "audience"),
    [
        ({}, "default", BOTH, "local network"),
        ({}, "pilot", BOTH, "lsl_api.cfg"),
        ({"network": False}, "default", [], "this machine only"),
    ],
)
def test_lsl_says_who_can_receive_and_a_recorder_finds_both_streams(tmp_path, options, session, found, audience):
    if session != "default":
        (tmp_path / "lsl_api.cfg").write_text(f"[lab]\nSessionID={session}\n")
    environment = {**os.environ, "LSLAPICFG": "", "HOME": str(tmp_path)}
    command = [sys.executable, "-c", PROGRAM, json.dumps(options), session]
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.stdout.split() == found
    [warning] = done.stderr.splitlines()
    assert audience in warning
    assert "every network interface" in warning


SENDER = """
import pickle, psutil, sys, threading
from rtau.streams.lsl import LslOutput
run, result = pickle.load(sys.stdin.buffer)
output = LslOutput()
output.open(run)
cue = threading.Thread(target=sys.stdin.buffer.read)
cue.start()
while cue.is_alive():
    output.write(result)
    cue.join(0.02)
for count in (8000, 12000):  # the first round fills every buffer
    before = psutil.Process().memory_info().rss
    for _ in range(count):
        output.write(result)
print(psutil.Process().memory_info().rss - before)
"""


def test_the_lsl_receiver_prints_the_smile_and_costs_no_memory_when_it_freezes(stack, run, results, tmp_path):
    (tmp_path / "own.cfg").write_text(QUIET)
    environment = {**os.environ, "LSLAPICFG": str(tmp_path / "own.cfg")}

    def start(*arguments):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        process = stack.enter_context(subprocess.Popen([sys.executable, *arguments], env=environment, **pipes))
        stack.callback(process.kill)
        return process

    sender = start("-c", SENDER)
    receiver = start(Path(__file__).parents[2] / "demos" / "receivers" / "lsl_receiver.py")
    pickle.dump((run, results[2]), sender.stdin)
    sender.stdin.flush()
    smiles = {f"{face.aus['AU12']:.3f}" for face in results[2].faces}
    assert {receiver.stdout.readline().decode().split()[1] for _ in smiles} == smiles
    psutil.Process(receiver.pid).suspend()
    sender.stdin.close()
    assert int(sender.stdout.readline()) < 3_000_000  # of the 10 MB that were written
