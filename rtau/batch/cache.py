"""Knowing that a file need not be made again: its sidecar holds a cache key, a hash of all that went into it."""

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path

from rtau.batch.jobs import BatchOptions, TableJob, is_missing
from rtau.batch.plan import BatchPlan
from rtau.crops import describe_people
from rtau.files.fingerprint import UNREADABLE, fingerprint
from rtau.files.provenance import is_own, is_untouched, origin_of
from rtau.files.sidecar import finished_sidecar
from rtau.files.sidecar_file import sidecar_path
from rtau.pipeline.session import describe_run
from rtau.study.index import real_path
from rtau.study.listing import job_record
from rtau.study.study import Study
from rtau.tables.derived_files import DERIVED_ENDINGS, EVENTS, PICTURE, VIDEO, beside, hides_face, outdated
from rtau.version import __version__

_KEY_DIGITS = 32


def take_fingerprints(paths: Iterable[Path], last_seen: Mapping[Path, str]) -> dict[Path, str]:
    """The fingerprint of each input, by its real path. One that is away keeps that with which it was `last_seen`.

    Take them before the jobs run, so that a file that is still growing is read again next time.
    """
    fingerprints = {}
    for path in dict.fromkeys(map(real_path, dict.fromkeys(paths))):
        fingerprints[path] = last_seen.get(path, UNREADABLE) if is_missing(path) else fingerprint(path)
    return fingerprints


def with_keys(jobs: Sequence[TableJob], fingerprints: Mapping[Path, str]) -> list[TableJob]:
    """The jobs, each with its cache key. No name or label is part of a key, so moving a video is no change."""
    shared = _options_digest(jobs[0].options)
    keyed = []
    for job in jobs:
        contents = [fingerprints[real_path(path)] for path in job.inputs]
        neutral = job.neutral.key() if job.neutral else None
        person = describe_people([job.person] if job.person else [])
        key = "" if UNREADABLE in contents else _digest([shared, contents, job.span, neutral, person])
        keyed.append(replace(job, fingerprint=contents[0], key=key))
    return keyed


def with_earlier_derived_files(job: TableJob) -> TableJob:
    """The job, also making the events and the video that an earlier run left, which would contradict a new table."""
    if job.piped or job.is_away:
        return job
    unasked = [ending for ending in DERIVED_ENDINGS if ending not in job.derived]
    found = [ending for ending in unasked if _may_be_made_again(beside(job.table, ending), job)]
    was_hidden = any(hides_face(beside(job.table, ending)) for ending in found)
    return replace(job, derived=(*job.derived, *found), hides_face=job.hides_face or was_hidden)


def is_up_to_date(job: TableJob) -> bool:
    """Whether an earlier run did this very job, and all that it wrote is still as it left it."""
    if job.piped or not job.key:
        return False
    record = job_record(finished_sidecar(job.table))
    if record.key != job.key:
        return False
    if record.notices and _source_has_moved(job):  # they would name a video that is no longer there
        return False
    derived_files = job.files[1:]
    if not all(map(is_untouched, derived_files)):
        return False
    annotated = [beside(job.table, ending) for ending in job.derived if ending in (VIDEO, PICTURE)]
    if any(hides_face(file) != job.hides_face for file in annotated):
        return False
    return set(derived_files).isdisjoint(outdated(job.table))


def needs_nothing(job: TableJob) -> bool:
    """Whether it is up to date, and its video is where it was. A run of only such jobs skips half of its checks."""
    if job.is_away:
        return False
    return is_up_to_date(with_earlier_derived_files(job)) and not _source_has_moved(job)


def folder_key(plan: BatchPlan, study: Study) -> str:
    """The cache key of the files that sum a folder up. It takes a tenth of the time of reading the tables."""
    trials = []
    for trial in study.listing:
        files = [trial.table, beside(trial.table, EVENTS)] if trial.table else []
        contents = [(str(file), fingerprint(file), fingerprint(sidecar_path(file))) for file in files]
        trials.append([dict(trial.labels), [asdict(notice) for notice in trial.notices], contents])
    return _digest([_options_digest(plan.options), plan.arguments, plan.is_study, study.baseline, trials])


def _options_digest(options: BatchOptions) -> str:
    settings = describe_run(options.settings, options.fps, options.video_track)
    return _digest([__version__, options.settings.model.hash, settings, options.format, options.openface])


def _may_be_made_again(file: Path, job: TableJob) -> bool:
    return is_untouched(file) if job.options.overwrite else is_own(file, job.source)


def _source_has_moved(job: TableJob) -> bool:
    origin = origin_of(job.table)
    return origin is None or not origin.is_place_of(job.source, job.table)


def _digest(values: object) -> str:
    return hashlib.sha256(json.dumps(values).encode()).hexdigest()[:_KEY_DIGITS]
