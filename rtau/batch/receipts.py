"""Knowing that a table need not be made again. The proof is the `receipt` entry of its sidecar."""

import hashlib
import json
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from rtau.batch.jobs import Outcome, TableJob
from rtau.files.atomic import atomic, writing
from rtau.files.provenance import read_provenance, sidecar_path
from rtau.files.sidecar import finished_sidecar
from rtau.pipeline.session import describe_run
from rtau.study.notes import receipt_of
from rtau.version import __version__
from rtau.video.discovery import walk
from rtau.video.names import is_image

_OPENING_BYTES = 4096  # copies that keep a file's time can leave only its content to tell two of one size apart


def files_of(source: Path) -> list[Path]:
    """The files that reading `source` opens."""
    return [file for file in walk(source) if is_image(file)] if os.path.isdir(source) else [source]  # noqa: PTH112


def fingerprint(source: Path) -> str:
    """Changes when the source does, but not when it is moved. A long video is not read through for it."""
    digest = hashlib.sha256()
    for file in files_of(source):
        with suppress(OSError):  # what cannot be read is named when its job runs
            status = file.stat()
            digest.update(ascii((file.relative_to(source).as_posix(), status.st_size, status.st_mtime_ns)).encode())
            if file.is_file():  # a pipe can be read only once
                with file.open("rb") as opened:
                    digest.update(opened.read(_OPENING_BYTES))
            else:
                digest.update(os.urandom(16))
    return digest.hexdigest()


def with_keys(jobs: Sequence[TableJob]) -> list[TableJob]:
    """A key is a hash of how the table is made, a colon, and a hash of the files that it is made from.

    Take them before the jobs run, so that a file that is still growing is redone.
    """
    options, of = jobs[0].options, cache(fingerprint)
    described = describe_run(options.settings, options.fps)
    shared = _digest([__version__, options.settings.model.hash, described, options.format, options.openface])

    def key(job: TableJob) -> str:
        how, files = [shared, job.span, job.rest and job.rest[1:]], [of(job.source), job.rest and of(job.rest.path)]
        return f"{_digest(how)}:{_digest(files)}"

    return [replace(job, key=key(job)) for job in jobs]


def write_receipt(job: TableJob, warnings: Sequence[str], neutral: str | None) -> None:
    """Call last, when the table and all its companions are in place. `neutral` says what it was calibrated on."""
    path = sidecar_path(job.table)
    with writing(path):
        sidecar = json.loads(path.read_bytes())
        sidecar["receipt"] = {"key": job.key, "companions": _sizes(job), "neutral": neutral, "warnings": warnings}
        with atomic(path) as draft:
            draft.write_bytes(json.dumps(sidecar, indent=2).encode() + b"\n")


def recall(job: TableJob) -> Outcome | None:
    """The outcome of an earlier run of this very job, if all that it wrote is still there."""
    with suppress(OSError, ValueError, LookupError, TypeError):
        receipt = _receipt(job)
        if receipt["key"] == job.key and _sizes(job).items() <= dict(receipt["companions"]).items():
            # Without `overwrite`, the run has been refused already if one of them was edited.
            stamps = map(read_provenance, [job.table, *job.companions.values()] if job.options.overwrite else [])
            return Outcome(skipped=True) if all(stamp and stamp.unchanged for stamp in stamps) else None
    return None


def same_settings(job: TableJob) -> bool:
    """Whether the job's table is there, and was made as the job would make it, from whatever its files were then."""
    return str(_receipt(job).get("key")).partition(":")[0] == job.key.partition(":")[0]


def _receipt(job: TableJob) -> dict[str, Any]:
    sidecar = None if job.piped else finished_sidecar(job.table)
    return receipt_of(sidecar)


def _sizes(job: TableJob) -> dict[str, int]:
    return {ending: path.stat().st_size for ending, path in job.companions.items()}


def _digest(values: object) -> str:
    return hashlib.sha256(json.dumps(values).encode()).hexdigest()[:32]
