"""Numba's cache of machine code, made safe: whatever is wrong with it costs a recompile, and never the run.

Numba itself lets errors in reading or writing its cache through, never repairs a damaged index, and runs whatever code
it finds. It has no public way to change that, so this builds on `numba.core.caching`.
"""

import hashlib
import pickle
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.serialize import dumps


class KernelCache(FunctionCache):
    """The cache of one kernel. Making it raises a `RuntimeError` if Numba finds no folder that it can write to."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file: Any = _CheckedFiles(self._cache_file)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """Numba would first import its whole compiler, and SciPy, which is 40% of the time to a first result.

        Kernels allocate nothing, so their machine code needs none of that.
        """
        return self._load_overload(sig, target_context)

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):  # such as a full disk
            super().save_overload(sig, data)


class _CheckedFiles:
    """A kernel's index and code files, in which each entry carries its key and a checksum.

    A key is a signature and a processor. Two processes that save at once can leave one's code under the other's key.
    """

    def __init__(self, files: IndexDataCacheFile) -> None:
        self._files = files

    def load(self, key: object) -> object | None:
        """What was saved under this key, or None if that is missing or damaged."""
        try:
            saved_key, checksum, content = self._files.load(key)
            is_intact = saved_key == key and checksum == hashlib.sha256(content).digest()
        except Exception:  # unpickling damaged bytes can raise anything
            return None
        return pickle.loads(content) if is_intact else None

    def save(self, key: object, code: object) -> None:
        content = dumps(code)
        entry = (key, hashlib.sha256(content).digest(), content)
        try:
            self._files.save(key, entry)
        except Exception:  # the index, which is read first, is damaged
            self.flush()
            self._files.save(key, entry)

    def flush(self) -> None:
        """Write an empty index."""
        self._files.flush()
