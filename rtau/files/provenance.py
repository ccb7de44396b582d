"""How rtau knows its own files: a stamp says what a file was made from, and what its bytes were then.

A picture, a video or a page carries its stamp at its end, where viewers pass over it. Any other file has it in
`<name>.meta.json`, which for a table is its sidecar.
"""

import hashlib
import json
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from rtau.files import PathLike
from rtau.files.atomic import sha256

_EDGE_BYTES = 2**16
_SEAL = re.compile(rb"rtau:([0-9a-f]{16}):([0-9a-f]{16}):([0-9a-f]{64})")
_SEAL_BYTES = 103
_MARKUP = (b"<!-- ", b" -->\n")
_AROUND_SEAL = {
    ".png": (b"", b""),
    ".jpg": (b"", b""),
    ".jpeg": (b"", b""),
    ".pdf": (b"%", b"\n"),
    ".svg": _MARKUP,
    ".html": _MARKUP,
    ".htm": _MARKUP,
    ".mp4": ((8 + _SEAL_BYTES).to_bytes(4) + b"free", b""),
}


class Origin(NamedTuple):
    """The input that a file was made from."""

    path: str  # from the file's folder, so that the two can move together
    fingerprint: str

    @classmethod
    def of(cls, source: PathLike | None, made: PathLike) -> "Origin | None":
        """None for a source that cannot be read again, such as a camera, a URL or a pipe. A `Path` may be absent."""
        if source is None:
            return None
        absent = isinstance(source, Path) and not os.path.exists(source)  # noqa: PTH110 (Path raises on long names)
        if not (absent or os.path.isfile(source) or os.path.isdir(source)):  # noqa: PTH112, PTH113
            return None
        path = os.path.realpath(source)
        with suppress(ValueError):  # on Windows, no relative path leads to another drive
            path = os.path.relpath(path, Path(os.path.realpath(made)).parent)
        return cls(Path(path).as_posix(), _fingerprint(Path(source)))

    def locate(self, made: PathLike) -> Path:
        return Path(os.path.normpath(Path(os.path.realpath(made)).parent / self.path))

    def is_now(self, other: "Origin", made: PathLike) -> bool:
        """Whether `other` is this input: it is in the same place, or it has moved from there."""
        if self.path in (other.path, _digest(other.path)):
            return True
        return self.fingerprint == other.fingerprint and not os.path.exists(self.locate(made))  # noqa: PTH110


class Provenance(NamedTuple):
    origin: Origin | None  # None for what cannot be made again
    unchanged: bool


def sidecar_path(file: PathLike) -> Path:
    return Path(f"{Path(file)}.meta.json")


def stored_sidecar(file: PathLike) -> dict[str, Any] | None:
    """What `<file>.meta.json` holds, if rtau wrote it."""
    with suppress(OSError, ValueError, RecursionError):
        stored = json.loads(sidecar_path(file).read_bytes())
        if isinstance(stored, dict) and "rtau_version" in stored:
            return stored
    return None


def read_provenance(file: Path) -> Provenance | None:
    """None if nothing says that rtau made `file`."""
    if (stored := stored_sidecar(file)) is None:
        return (_read_seal(file) or _version_1_video(file)) if has_room(file) else None
    try:
        if stored.get("format_version") == 1:
            return _version_1(file, stored)
        origin = stored["origin"] and Origin(str(stored["origin"]["path"]), str(stored["origin"]["fingerprint"]))
        killed = origin is None and stored["sha256"] is None  # a recording that was never closed
        return Provenance(origin, killed or stored["sha256"] == sha256(file))
    except (KeyError, TypeError, ValueError):
        return None


def has_room(file: Path) -> bool:
    """Whether `file` can carry its own stamp."""
    return file.suffix.lower() in _AROUND_SEAL


def seal(file: Path, origin: Origin) -> None:
    """Append the stamp. Such files are passed around, so it does not spell out the input's path."""
    before, after = _AROUND_SEAL[file.suffix.lower()]
    words = f"rtau:{_digest(origin.path)}:{origin.fingerprint}:{sha256(file)}"
    with file.open("ab") as opened:
        opened.write(before + words.encode() + after)


def _read_seal(file: Path) -> Provenance | None:
    before, after = _AROUND_SEAL[file.suffix.lower()]
    left = max(file.stat().st_size - len(before) - _SEAL_BYTES - len(after), 0)
    with file.open("rb") as opened:
        opened.seek(left)
        if not (match := _SEAL.fullmatch(opened.read().removeprefix(before).removesuffix(after))):
            return None
        opened.seek(0)
        digest = hashlib.sha256()
        while chunk := opened.read(min(left, 2**20)):
            digest.update(chunk)
            left -= len(chunk)
    path, fingerprint, content = (group.decode() for group in match.groups())
    return Provenance(Origin(path, fingerprint), digest.hexdigest() == content)


def _version_1(file: Path, stored: dict[str, Any]) -> Provenance:
    """That sidecar has no hash, but it was written after the table. It names its source as the user did."""
    status = file.stat()
    unchanged = status.st_size == stored["bytes"] and status.st_mtime_ns <= sidecar_path(file).stat().st_mtime_ns
    sums_up = file.stem in ("summary", "combined") and "receipt" not in stored and "camera" not in stored["source"][:6]
    return Provenance(Origin.of(file.parent if sums_up else stored["source"], file), unchanged)


def _version_1_video(file: Path) -> Provenance | None:
    """An annotated video had no stamp, but the sidecar of its table noted its size."""
    name, found, rest = file.name.rpartition(ending := ".annotated.mp4")
    for table in (file.with_name(f"{name}.{format}") for format in ("csv", "jsonl", "parquet") if found and not rest):
        with suppress(KeyError, TypeError):
            if (stored := stored_sidecar(table)) and stored["format_version"] == 1:
                size = stored["receipt"]["companions"][ending]
                return Provenance(Origin.of(stored["source"], file), size == file.stat().st_size)
    return None


def _fingerprint(source: Path) -> str:
    """Tells inputs apart without reading a long video through. A folder is known by its first file."""
    digest = hashlib.sha256()
    for folder, folders, names in os.walk(source):
        folders.sort()
        if shown := sorted(name for name in names if not name.startswith(".")):
            digest.update(ascii(shown).encode())
            source = Path(folder, shown[0])
            break
    if os.path.isfile(source):  # noqa: PTH113
        with suppress(OSError), source.open("rb") as file:  # whoever reads it next names the cause
            digest.update(file.read(_EDGE_BYTES))
            size = file.seek(0, os.SEEK_END)
            file.seek(max(size - _EDGE_BYTES, 0))
            digest.update(file.read() + str(size).encode())
    return digest.hexdigest()[:16]


def _digest(text: str) -> str:
    return hashlib.sha256(ascii(text).encode()).hexdigest()[:16]
