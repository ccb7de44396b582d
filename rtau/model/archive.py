"""The `.npz` container of models and neutral profiles: a JSON header and arrays of finite numbers."""

import io
import json
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np

from rtau.errors import ModelError
from rtau.face.feature_sets import FEATURE_SETS
from rtau.files import PathLike
from rtau.files.output_lock import OutputLock
from rtau.limits import MAX_MODEL_BYTES
from rtau.results import Floats

FORMAT_VERSION = 2

_HEADER = "header"
_MAX_HEADER_BYTES = 2**22
_MAX_VALUE = 1e12  # keeps every float32 sum finite


def pack(kind: str, feature_set: str, header: Mapping[str, Any], arrays: Mapping[str, Floats]) -> bytes:
    """The same content always gives the same bytes."""
    if sum(array.nbytes for array in arrays.values()) > MAX_MODEL_BYTES - _MAX_HEADER_BYTES:
        raise ModelError(f"the {kind} would be larger than the limit of {MAX_MODEL_BYTES >> 20} MB; use fewer outputs")
    text = json.dumps(
        {"kind": kind, "format_version": FORMAT_VERSION, "recipe": feature_set, **header}, allow_nan=False
    )
    members: dict[str, Any] = {_HEADER: np.frombuffer(text.encode(), np.uint8), **arrays}
    buffer = io.BytesIO()
    np.savez_compressed(buffer, **members)
    return buffer.getvalue()


def save(path: PathLike, content: bytes, overwrite: bool) -> None:
    """A file that already holds `content` is left as it is. Any other is refused, unless `overwrite` is true."""
    with suppress(OSError):
        if Path(path).stat().st_size == len(content) and Path(path).read_bytes() == content:
            return
    with OutputLock(path, overwrite=overwrite) as claim:
        claim.write(content)


@contextmanager
def unpack(path: PathLike, kind: str) -> Iterator[tuple[dict[str, Any], dict[str, Floats]]]:
    """The header and the arrays. Whatever the block finds wrong with them is reported as damage to the file."""
    try:
        with Path(path).open("rb") as file:
            if not zipfile.is_zipfile(file):
                raise ModelError(f"{path} is not an rtau {kind}, or was cut short; copy or make it again")
            file.seek(0)
            with np.load(file, allow_pickle=False) as stored:
                if sum(member.file_size for member in stored.zip.infolist()) > MAX_MODEL_BYTES:
                    raise ModelError(f"{path} is larger than the limit of {MAX_MODEL_BYTES >> 20} MB for a {kind}")
                header = _header(stored, path, kind)
                arrays = {name: _numbers(stored[name], name) for name in stored.files if name != _HEADER}
        yield header, arrays
    except ModelError:
        raise
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise ModelError(f"cannot read the {kind} {path}: {error.strerror}") from None
    except Exception as error:  # zipfile, zlib, NumPy and json each have several errors for damage
        cause = f"it lacks {error}" if isinstance(error, KeyError) else " ".join(str(error).split())
        cause = "it holds pickled objects" if "pickle" in cause else cause[:200]
        raise ModelError(f"{path} is a damaged {kind} ({cause}); copy or make it again") from error


def _header(stored: Any, path: PathLike, kind: str) -> dict[str, Any]:
    if _HEADER not in stored.files:
        raise ModelError(f"{path} is not an rtau {kind}: it has no header")
    if (text := stored[_HEADER]).nbytes > _MAX_HEADER_BYTES:
        raise ValueError("its header is too long")
    header = json.loads(text.tobytes())
    if (version := header["format_version"]) > FORMAT_VERSION:
        raise ModelError(
            f"{path} has format version {version}, newer than the {FORMAT_VERSION} read here; upgrade rtau"
        )
    if header["kind"] != kind:
        raise ModelError(f"{path} is a {header['kind']!r}, not a {kind}")
    if header["recipe"] not in FEATURE_SETS:
        raise ModelError(f"{path} needs the features {header['recipe']!r}, which are newer than this rtau; upgrade it")
    return header


def _numbers(array: Floats, name: str) -> Floats:
    if array.dtype.kind != "f":
        raise ValueError(f"{name} holds {array.dtype}, not real numbers")
    if not (np.abs(array) < _MAX_VALUE).all():
        raise ValueError(f"{name} holds NaN, infinity or an absurd number")
    return np.ascontiguousarray(array, np.float32)
