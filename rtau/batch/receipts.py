"""Knowing that a table need not be made again. The proof is the `receipt` entry of its sidecar."""

import hashlib
import json
import os
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from rtau.batch.jobs import FaceSummary, Job, Outcome, Recipe
from rtau.files import atomic, writing
from rtau.outputs.sidecar import finished_sidecar
from rtau.pipeline.session import describe_run
from rtau.stamps import sidecar_path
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


def recipe_key(recipe: Recipe) -> str:
    described = describe_run(recipe.settings, recipe.fps)
    return json.dumps([__version__, recipe.settings.model.hash, described, recipe.format, recipe.openface])


def job_key(job: Job, shared: str) -> str:
    """`shared` is the `recipe_key`. Take this before the job runs, so that a file that is still growing is redone."""
    rest = job.rest and (fingerprint(job.rest.path), job.rest.span)
    return hashlib.sha256(json.dumps([shared, fingerprint(job.source), job.span, rest]).encode()).hexdigest()


def write_receipt(job: Job, outcome: Outcome) -> None:
    """Call last, when the table and all its companions are in place."""
    path = sidecar_path(job.table)
    with writing(path):
        sidecar = json.loads(path.read_bytes())
        sidecar["receipt"] = {
            "key": job.key,
            "companions": _sizes(job),
            "frames": outcome.frames,
            "faces": [asdict(face) for face in outcome.faces],
            "warnings": outcome.warnings,
        }
        with atomic(path) as draft:
            draft.write_bytes(json.dumps(sidecar, indent=2).encode() + b"\n")


def recall(job: Job) -> Outcome | None:
    """The outcome of an earlier run of this very job, if all that it wrote is still whole."""
    if job.piped or not finished_sidecar(job.table):
        return None
    with suppress(OSError, ValueError, LookupError, TypeError):
        receipt = json.loads(sidecar_path(job.table).read_bytes())["receipt"]
        if receipt["key"] == job.key and _sizes(job).items() <= dict(receipt["companions"]).items():
            faces = [FaceSummary(**face) for face in receipt["faces"]]
            return Outcome(int(receipt["frames"]), faces, list(map(str, receipt["warnings"])), skipped=True)
    return None


def _sizes(job: Job) -> dict[str, int]:
    return {ending: path.stat().st_size for ending, path in job.companions.items()}
