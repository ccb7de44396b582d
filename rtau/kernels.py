"""Compiling Numba kernels.

The first run waits for the compiler, so kernels are few and plain: they allocate nothing, call no other kernel, and
take flat arrays where they can. An unsigned index spares the check for one that counts from the end.
"""

from collections.abc import Callable
from typing import Any

import numba

_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract", "nsz", "arcp"},  # sums vectorise, but NaN and infinity keep their meaning
    "_nrt": False,  # no reference counts
    "no_cfunc_wrapper": True,
}


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Numba keeps the machine code beside the source or, if that is read-only, in the user's cache folder."""
    try:
        return numba.njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:  # neither can be written to, so every process compiles for itself
        return numba.njit(**_OPTIONS)(function)
