"""Timing fresh processes, and making the long videos that they read. Both need Linux, and the videos ffmpeg."""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from rtau.assets import SAMPLE_CLIP

# As after `pip install`, Python keeps each module's bytecode.
ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}


@dataclass(frozen=True)
class Cost:
    """What one process took, with its workers."""

    seconds: float  # on the clock
    cpu_s: float
    megabytes: float  # the peak, resident, of the largest of them
    printed: str


def python(*arguments: object, pinned: bool = False) -> Cost:
    """Run a fresh Python with these arguments; if `pinned`, on one core. Its warnings are shown only if it fails."""
    one_core = {min(os.sched_getaffinity(0))}
    began = time.perf_counter()
    with (
        tempfile.TemporaryFile("w+") as warnings,
        subprocess.Popen(
            [sys.executable, *map(str, arguments)],
            stdout=subprocess.PIPE,
            stderr=warnings,
            text=True,
            env={"OPENBLAS_NUM_THREADS": "1", **ENVIRONMENT},
            preexec_fn=(lambda: os.sched_setaffinity(0, one_core)) if pinned else None,
        ) as child,
    ):
        assert child.stdout
        printed = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
        if status:
            warnings.seek(0)
            sys.exit(f"{warnings.read()}this failed: {child.args!r}")
    return Cost(time.perf_counter() - began, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, printed)


def looped(path: Path, frames: int, video: Path = SAMPLE_CLIP) -> Path:
    """Write `video` to `path` without its sound, repeated until it has this many frames."""
    path.parent.mkdir(exist_ok=True)
    arguments = ["-v", "error", "-stream_loop", -1, "-i", video, "-an", "-c", "copy", "-frames:v", frames, path]
    subprocess.run(["ffmpeg", *map(str, arguments)], check=True, stdin=subprocess.DEVNULL)
    return path
