"""Recognising the files that earlier releases made. Nothing else in `rtau.files` knows their formats.

| Release | Sidecar version | Knows a file by | Knows its input by |
|---|---|---|---|
| 0.1 | 1 | Its size and time. An annotated video's size is in its table's sidecar | The name that the user typed |
| 0.2 | 2 | Its SHA-256. Pictures, videos and pages have no sidecar, but a seal appended | Its path, and a digest |
"""

import hashlib
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from rtau.files import PathLike
from rtau.files.atomic import sha256
from rtau.files.origin import Origin, Provenance, relative_path
from rtau.files.sidecar_file import sidecar_path, stored_sidecar

_EDGE_BYTES = 2**16
_SEAL = re.compile(rb"rtau:(?P<path>[0-9a-f]{16}):(?P<input>[0-9a-f]{16}):(?P<content>[0-9a-f]{64})")
_SEAL_BYTES = 103
_COMMENT = (b"<!-- ", b" -->\n")
_AROUND_SEAL = {
    ".png": (b"", b""),
    ".jpg": (b"", b""),
    ".jpeg": (b"", b""),
    ".pdf": (b"%", b"\n"),
    ".svg": _COMMENT,
    ".html": _COMMENT,
    ".htm": _COMMENT,
    ".mp4": ((8 + _SEAL_BYTES).to_bytes(4) + b"free", b""),
}
_ANNOTATED_VIDEO = ".annotated.mp4"


def from_old_sidecar(file: Path, stored: dict[str, Any]) -> Provenance:
    """Raises `LookupError` or `TypeError` if the sidecar is damaged."""
    if stored.get("format_version") == 1:
        return _from_version_1(file, stored)
    return _from_version_2(file, stored)


def without_sidecar(file: Path) -> Provenance | None:
    """None unless `file` is a picture, a video or a page of an earlier release."""
    return _from_seal(file) or _version_1_video(file)


def _from_version_1(file: Path, stored: dict[str, Any]) -> Provenance:
    """That sidecar has no hash, but it was written after the table."""
    status = file.stat()
    has_its_size = status.st_size == stored["bytes"]
    is_older_than_sidecar = status.st_mtime_ns <= sidecar_path(file).stat().st_mtime_ns
    is_recording = "camera" in stored["source"][:6]
    is_about_folder = file.stem in ("summary", "combined") and "receipt" not in stored and not is_recording
    source = file.parent if is_about_folder else stored["source"]
    return Provenance(Origin.of(source, file), has_its_size and is_older_than_sidecar)


def _version_1_video(file: Path) -> Provenance | None:
    if not file.name.endswith(_ANNOTATED_VIDEO):
        return None
    stem = file.name.removesuffix(_ANNOTATED_VIDEO)
    for suffix in (".csv", ".jsonl", ".parquet"):
        stored = stored_sidecar(file.with_name(stem + suffix))
        if stored and stored.get("format_version") == 1:
            with suppress(LookupError, TypeError):
                size = stored["receipt"]["companions"][_ANNOTATED_VIDEO]
                return Provenance(Origin.of(stored["source"], file), size == file.stat().st_size)
    return None


class _Version2Origin(Origin):
    """Its `fingerprint` is `_version_2_digest`. In a seal, its `path` is only a digest of the path."""

    def is_same(self, source: PathLike, made: PathLike) -> bool:
        # A folder's digest changed with any file that was written into it, so there only the place can count.
        is_folder_in_place = os.path.isdir(source) and self.is_place_of(source, made)  # noqa: PTH112
        return is_folder_in_place or super().is_same(source, made)

    def is_place_of(self, source: PathLike, made: PathLike) -> bool:
        path = relative_path(source, made)
        return self.path in (path, hashlib.sha256(ascii(path).encode()).hexdigest()[:16])

    def is_held_by(self, source: PathLike) -> bool:
        return self.fingerprint == _version_2_digest(Path(source))


def _from_version_2(file: Path, stored: dict[str, Any]) -> Provenance:
    unchanged = stored["sha256"] == sha256(file)
    if stored["origin"] is None:
        return Provenance(None, unchanged)
    is_table = "format" in stored
    origin = _Version2Origin(str(stored["origin"]["path"]), str(stored["origin"]["fingerprint"]), footage=is_table)
    return Provenance(origin, unchanged)


def _from_seal(file: Path) -> Provenance | None:
    suffix = file.suffix.lower()
    if suffix not in _AROUND_SEAL:
        return None
    before, after = _AROUND_SEAL[suffix]
    content_bytes = max(file.stat().st_size - len(before) - _SEAL_BYTES - len(after), 0)
    with file.open("rb") as opened:
        opened.seek(content_bytes)
        seal = _SEAL.fullmatch(opened.read().removeprefix(before).removesuffix(after))
    if seal is None:
        return None
    origin = _Version2Origin(seal["path"].decode(), seal["input"].decode(), footage=suffix == ".mp4")
    return Provenance(origin, _sha256_of_start(file, content_bytes) == seal["content"].decode())


def _sha256_of_start(file: Path, size: int) -> str:
    digest = hashlib.sha256()
    with file.open("rb") as opened:
        while block := opened.read(min(size - opened.tell(), 2**20)):
            digest.update(block)
    return digest.hexdigest()


def _version_2_digest(source: Path) -> str:
    """A file's two ends and its size. A folder is known by the first files that it lists, and the first of those."""
    digest = hashlib.sha256()
    for folder, subfolders, names in os.walk(source):
        subfolders.sort()
        visible = sorted(name for name in names if not name.startswith("."))
        if visible:
            digest.update(ascii(visible).encode())
            source = Path(folder, visible[0])
            break
    if os.path.isfile(source):  # noqa: PTH113 (Path raises on long names)
        with suppress(OSError), source.open("rb") as file:
            digest.update(file.read(_EDGE_BYTES))
            size = file.seek(0, os.SEEK_END)
            file.seek(max(size - _EDGE_BYTES, 0))
            digest.update(file.read() + str(size).encode())
    return digest.hexdigest()[:16]
