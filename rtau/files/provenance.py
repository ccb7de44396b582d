"""How rtau knows its own files, and the one rule for replacing a file.

A file's sidecar, `<name>.meta.json`, holds the file's fingerprint and its origin. rtau replaces only what it made
itself, from the same input, and what nobody has changed since. So a file without an input that can be read again, such
as a live recording or a profile, is never replaced.
"""

import os
from collections.abc import Mapping
from dataclasses import asdict
from enum import StrEnum
from pathlib import Path

from rtau.files import PathLike, migrations
from rtau.files.fingerprint import fingerprint
from rtau.files.media import is_video
from rtau.files.origin import Origin, Provenance, can_be_read_again
from rtau.files.sidecar_file import FORMAT_VERSION, sidecar_path, stored_sidecar
from rtau.version import __version__


class Objection(StrEnum):
    """Why a file may not be replaced. Each value follows the file's name in a message."""

    NOT_OURS = "exists already"
    FOREIGN_SIDECAR = "exists, and rtau did not make it"
    IRREPLACEABLE = "holds a live recording, or the results of an input that is gone"
    EDITED = "was changed after rtau made it"
    OTHER_INPUT = "was made from another input"
    RECORDED_OVER = "was made from another input of the same name (a video was recorded over, or images are gone)"


def with_provenance(entries: Mapping[str, object], origin: Origin | None, content: Path | None) -> dict[str, object]:
    """A sidecar: `entries`, and what lets a later run recognise the file whose bytes are now in `content`.

    `content` is None for a recording that is still growing, which has no fingerprint yet.
    """
    content_fingerprint = fingerprint(content) if content else None
    return {
        "format_version": FORMAT_VERSION,
        "rtau_version": __version__,
        **entries,
        "origin": asdict(origin) if origin else None,
        "fingerprint": content_fingerprint,
        "sha256": None if content and is_video(content) else content_fingerprint,  # for users' own checks
    }


def read_provenance(file: Path) -> Provenance | None:
    """What is known of `file`, which must exist. None if nothing says that rtau made it."""
    stored = stored_sidecar(file)
    if stored is None:
        return migrations.without_sidecar(file)
    try:
        if stored.get("format_version", 0) < FORMAT_VERSION:
            return migrations.from_old_sidecar(file, stored)
        return Provenance(_stored_origin(stored["origin"]), stored["fingerprint"] == fingerprint(file))
    except (LookupError, TypeError, ValueError):  # a damaged sidecar proves nothing
        return None


def provenance_of(file: Path) -> Provenance | None:
    """None unless `file` is there, and rtau made it."""
    return read_provenance(file) if holds_something(file) else None


def origin_of(file: Path) -> Origin | None:
    """The input from which rtau made `file`, if it did and that can be read again."""
    provenance = provenance_of(file)
    return provenance.origin if provenance else None


def is_untouched(file: Path) -> bool:
    """Whether rtau made `file`, and nobody has changed it since."""
    provenance = provenance_of(file)
    return provenance is not None and provenance.unchanged


def _stored_origin(stored: Mapping[str, object] | None) -> Origin | None:
    if stored is None:
        return None
    return Origin(str(stored["path"]), str(stored["fingerprint"]), bool(stored["footage"]))


def objection_to_replacing(file: Path, source: PathLike | None) -> Objection | None:
    """Why something made from `source` may not replace `file`, which must exist. None if it may."""
    provenance = read_provenance(file)
    if provenance is None:
        return Objection.NOT_OURS
    if provenance.origin is None:
        return Objection.IRREPLACEABLE
    if not provenance.unchanged:
        return Objection.EDITED
    if source is None or not can_be_read_again(source):
        return Objection.OTHER_INPUT
    if provenance.origin.is_same(source, file):
        return None
    return Objection.RECORDED_OVER if provenance.origin.is_place_of(source, file) else Objection.OTHER_INPUT


def is_own(file: Path, source: PathLike) -> bool:
    """Whether `file` is there, rtau made it from `source`, and nobody has changed it since."""
    return holds_something(file) and objection_to_replacing(file, source) is None


def has_foreign_sidecar(file: PathLike) -> bool:
    """Whether something that rtau did not write has the name of the sidecar of `file`."""
    return holds_something(sidecar_path(file)) and stored_sidecar(file) is None


def holds_something(path: PathLike) -> bool:
    """Whether `path` is a file that is not empty. An empty one holds nothing to lose."""
    return os.path.isfile(path) and Path(path).stat().st_size > 0  # noqa: PTH113 (Path raises on a long name)
