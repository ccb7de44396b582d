"""Where a file's sidecar is on disk, and how the two are replaced together.

Two files cannot be renamed at once. So the new sidecar is first written under a hidden name, as the *pending* sidecar.
It holds the fingerprint of the new file, and counts from the moment that the file has that fingerprint. One rename thus
replaces both, and a run that is killed at any step leaves either the old pair or the new one.
"""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from rtau.files import PathLike
from rtau.files.fingerprint import fingerprint

FORMAT_VERSION = 3  # of a sidecar, and of the table that it describes
PENDING_NAME = re.compile(r"\.(.+)\.meta\.new", re.DOTALL)


def sidecar_path(file: PathLike) -> Path:
    return Path(f"{Path(file)}.meta.json")


def pending_path(file: PathLike) -> Path:
    """No longer than `sidecar_path`, so that any name that can have the one can have the other."""
    path = Path(file)
    return path.parent / f".{path.name}.meta.new"


def sidecar_bytes(file: PathLike) -> bytes:
    """The content of the sidecar that describes `file`. Raises `FileNotFoundError` if there is none."""
    return _pending_in_force(file) or sidecar_path(file).read_bytes()


def stored_sidecar(file: PathLike) -> dict[str, Any] | None:
    """What the sidecar of `file` holds, if rtau wrote it."""
    with suppress(OSError, ValueError, RecursionError):
        stored = json.loads(sidecar_bytes(file))
        if isinstance(stored, dict) and "rtau_version" in stored:
            return stored
    return None


def encode_sidecar(stored: Mapping[str, object]) -> bytes:
    return json.dumps(stored, indent=2, allow_nan=False).encode() + b"\n"


def settle_pending(file: Path) -> None:
    """Give a pending sidecar its name if it describes `file`, and else delete it. The caller holds the file's lock."""
    if _pending_in_force(file):
        pending_path(file).replace(sidecar_path(file))
    else:
        pending_path(file).unlink(missing_ok=True)


def _pending_in_force(file: PathLike) -> bytes | None:
    with suppress(OSError, ValueError, LookupError, TypeError, RecursionError):  # there is none, or it was cut off
        pending = pending_path(file).read_bytes()
        if json.loads(pending)["fingerprint"] == fingerprint(file):
            return pending
    return None
