"""Compiling Numba kernels.

The first run waits for the compiler, so kernels are few and plain: they allocate nothing, call no other kernel, and
take flat arrays where they can. An unsigned index spares the check for one that counts from the end.
"""

import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numba

_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract", "nsz", "arcp"},  # sums vectorise, but NaN and infinity keep their meaning
    "_nrt": False,  # no reference counts
    "no_cfunc_wrapper": True,
    "no_rewrites": True,  # there are no array expressions to fuse
}


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Numba keeps the machine code beside the source or, if that is read-only, in the user's cache folder."""
    try:
        return numba.njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:  # neither can be written to, so every process compiles for itself
        return numba.njit(**_OPTIONS)(function)


@contextmanager
def compiling_elsewhere(rehearsal: Callable[[], object], last: Any) -> Iterator[None]:
    """Numba compiles one kernel at a time, so on the first run another process calls `rehearsal` to fill the cache.

    `last` is the last kernel that it needs. If that process fails, this one compiles them when it gets to them.
    """
    if not _worth_a_process(last):
        yield
        return
    call = f"from {rehearsal.__module__} import {rehearsal.__name__} as rehearsal; rehearsal()"
    program = f"import gc, os; gc.disable(); {call}; os._exit(0)"  # it need not tidy up
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))}
    quiet = subprocess.DEVNULL
    with subprocess.Popen(
        [sys.executable, "-P", "-c", program], env=environment, stdin=quiet, stdout=quiet, stderr=quiet
    ):
        yield


def _worth_a_process(last: Any) -> bool:
    """Not if the kernel is compiled or cannot be kept, nor if Python is embedded, whose host would start again."""
    if last.signatures or not last.stats.cache_path or not Path(sys.executable or "").name.startswith("python"):
        return False
    source, (major, minor) = Path(last.py_func.__code__.co_filename), sys.version_info[:2]
    kept = Path(last.stats.cache_path).glob(f"{source.stem}.{last.__name__}-*.py{major}{minor}.nbi")
    return all(index.stat().st_mtime < source.stat().st_mtime for index in kept)
