"""Compiling Numba kernels.

The first run waits for the compiler, so kernels are few and plain: they allocate nothing, call no other kernel, and
take flat arrays where they can. An unsigned index spares the check for one that counts from the end.

Kernels may reorder sums, so even a harmless edit can change their rounding, which the tracker turns into jitter.
"""

import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from rtau.call_stack import with_large_stack
from rtau.extras import needing_visual_cpp


@with_large_stack
def _import_numba() -> Any:
    import numba

    return numba


with needing_visual_cpp():
    numba = _import_numba()

    from rtau.kernel_cache import KernelCache

_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract", "nsz", "arcp"},  # sums vectorise, but NaN and infinity keep their meaning
    "_nrt": False,  # no reference counts
    "no_cfunc_wrapper": True,
    "no_rewrites": True,  # there are no array expressions to fuse
}


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Decorate a function so that Numba compiles it at its first call.

    Numba keeps the machine code beside the source or, if that is read-only, in the user's cache folder.
    """
    dispatcher: Any = numba.njit(**_OPTIONS)(function)
    with suppress(RuntimeError):  # neither can be written to, so every process compiles for itself
        dispatcher._cache = KernelCache(function)  # as `cache=True` would set Numba's own
    return dispatcher


@contextmanager
def compiling_elsewhere(warm_up: Callable[[], object], last_kernel: Any) -> Iterator[None]:
    """On the first run, let a second process fill Numba's cache during the `with` block.

    Numba compiles one kernel at a time, so this shortens the wait. If that process fails or is not started, this one
    compiles the kernels when it gets to them.

    Args:
        warm_up: a module-level function that calls the kernels.
        last_kernel: the last one that it calls.
    """
    if not (_can_start_python() and _would_gain_from_cache(last_kernel)):
        yield
        return
    call = f"from {warm_up.__module__} import {warm_up.__name__} as warm_up; warm_up()"
    program = f"import gc, os; gc.disable(); {call}; os._exit(0)"  # it need not tidy up
    with subprocess.Popen(
        [sys.executable, "-P", "-c", program],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    ):
        yield


def _can_start_python() -> bool:
    """Whether `sys.executable` is Python. In a frozen or an embedding program, it is that program itself."""
    is_frozen = getattr(sys, "frozen", False)  # PyInstaller, cx_Freeze and py2exe set it
    return not is_frozen and Path(sys.executable or "").name.startswith("python")


def _would_gain_from_cache(dispatcher: Any) -> bool:
    """Whether a kernel has yet to be compiled, and has a cache folder to be kept in."""
    is_loaded = bool(dispatcher.signatures)
    cache_folder = dispatcher.stats.cache_path
    if is_loaded or not cache_folder:
        return False
    source = Path(dispatcher.py_func.__code__.co_filename)
    python = f"py{sys.version_info.major}{sys.version_info.minor}"
    indices = Path(cache_folder).glob(f"{source.stem}.{dispatcher.__name__}-*.{python}.nbi")
    return all(index.stat().st_mtime < source.stat().st_mtime for index in indices)
