"""The `.npz` container of models and neutral profiles: a JSON header and arrays of finite numbers."""

import io
import json
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.npyio import NpzFile

from rtau.errors import ModelError
from rtau.face.feature_sets import FEATURE_SETS
from rtau.files import PathLike
from rtau.files.output_lock import OutputLock
from rtau.limits import MAX_MODEL_BYTES
from rtau.model.unread import UnreadArray, stays_unread
from rtau.results import Floats

Header = dict[str, Any]

FEATURE_SET_KEY = "recipe"  # under which a header names a feature set

_HEADER_MEMBER = "header"
_MAX_HEADER_BYTES = 2**22
_MAX_VALUE = 1e12  # keeps every float32 sum finite
_MAX_CAUSE_CHARACTERS = 200  # of a library's message, when ours quotes it


@dataclass(frozen=True)
class ArchiveFormat:
    """One kind of archive."""

    kind: str  # as the header and messages name it
    version: int  # the one that is written, and the newest that is read


def pack(file_format: ArchiveFormat, feature_set: str, header: Header, arrays: Mapping[str, Floats]) -> bytes:
    """The bytes of an archive. The same content always gives the same bytes."""
    if sum(array.nbytes for array in arrays.values()) > MAX_MODEL_BYTES - _MAX_HEADER_BYTES:
        raise ModelError(
            f"the {file_format.kind} would be larger than the limit of {MAX_MODEL_BYTES >> 20} MB; use fewer outputs"
        )
    preamble = {"kind": file_format.kind, "format_version": file_format.version, FEATURE_SET_KEY: feature_set}
    text = json.dumps(preamble | header, allow_nan=False)
    members: dict[str, Any] = {_HEADER_MEMBER: np.frombuffer(text.encode(), np.uint8), **arrays}
    buffer = io.BytesIO()
    np.savez_compressed(buffer, **members)
    return buffer.getvalue()


def save(path: PathLike, content: bytes, overwrite: bool) -> None:
    """Write an archive. A file that already holds `content` is left as it is; any other needs `overwrite`."""
    if _already_holds(Path(path), content):
        return
    with OutputLock(path, overwrite=overwrite) as lock:
        lock.write(content)


@contextmanager
def unpack(path: PathLike, file_format: ArchiveFormat) -> Iterator[tuple[Header, dict[str, Floats]]]:
    """Yield the header and the arrays. Any error in the `with` block is reported as damage to the file."""
    kind = file_format.kind
    try:
        yield _read(path, file_format)
    except ModelError:
        raise
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise ModelError(f"cannot read the {kind} {path}: {error.strerror}") from None
    except Exception as error:  # zipfile, zlib, NumPy and json each have several errors for damage
        raise ModelError(f"{path} is a damaged {kind} ({_cause(error)}); copy or make it again") from error


def _already_holds(path: Path, content: bytes) -> bool:
    try:
        return path.stat().st_size == len(content) and path.read_bytes() == content
    except OSError:
        return False


def _read(path: PathLike, file_format: ArchiveFormat) -> tuple[Header, dict[str, Floats]]:
    kind = file_format.kind
    with Path(path).open("rb") as file:
        if not zipfile.is_zipfile(file):
            raise ModelError(f"{path} is not an rtau {kind}, or was cut short; copy or make it again")
        file.seek(0)
        with np.load(file, allow_pickle=False) as stored:
            if sum(member.file_size for member in stored.zip.infolist()) > MAX_MODEL_BYTES:
                raise ModelError(f"{path} is larger than the limit of {MAX_MODEL_BYTES >> 20} MB for a {kind}")
            header = _read_header(stored, path, file_format)
            arrays: dict[str, Any] = {}
            for name in stored.files:
                if stays_unread(path, name):
                    arrays[name] = UnreadArray.of(stored, name)
                elif name != _HEADER_MEMBER:
                    arrays[name] = _read_numbers(stored, name)
    return header, arrays


def _read_header(stored: NpzFile, path: PathLike, file_format: ArchiveFormat) -> Header:
    """The header, if it is of the kind that was asked for, and not too new."""
    if _HEADER_MEMBER not in stored.files:
        raise ModelError(f"{path} is not an rtau {file_format.kind}: it has no header")
    text = stored[_HEADER_MEMBER]
    if text.nbytes > _MAX_HEADER_BYTES:
        raise ValueError("its header is too long")
    header = json.loads(text.tobytes())
    if header["kind"] != file_format.kind:
        raise ModelError(f"{path} is a {header['kind']!r}, not a {file_format.kind}")
    version = header["format_version"]
    if version > file_format.version:
        raise ModelError(
            f"{path} has format version {version}, newer than the {file_format.version} read here; upgrade rtau"
        )
    feature_set = header[FEATURE_SET_KEY]
    if feature_set not in FEATURE_SETS:
        raise ModelError(f"{path} needs the features {feature_set!r}, which are newer than this rtau; upgrade it")
    return header


def _read_numbers(stored: NpzFile, name: str) -> Floats:
    """One array as float32, if it holds ordinary numbers."""
    array = stored[name]
    if array.dtype.kind != "f":
        raise ValueError(f"{name} holds {array.dtype}, not real numbers")
    is_ordinary = array.min(initial=0) > -_MAX_VALUE and array.max(initial=0) < _MAX_VALUE  # NaN fails both
    if not is_ordinary:
        raise ValueError(f"{name} holds NaN, infinity or an absurd number")
    return np.ascontiguousarray(array, np.float32)


def _cause(error: Exception) -> str:
    """What was wrong, in part of a line."""
    if isinstance(error, KeyError):
        return f"it lacks {error}"[:_MAX_CAUSE_CHARACTERS]
    return " ".join(str(error).split())[:_MAX_CAUSE_CHARACTERS]
