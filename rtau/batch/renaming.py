"""Giving a study's earlier tables the names that their trials have now.

A table is named after its trial's labels, but it belongs to a stretch of a video. So when labels are edited, or swapped
between rows, the tables follow their stretches. A file that is in the way is set aside under another name.
"""

import os
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from rtau.batch.jobs import TableJob, is_missing
from rtau.files import output_lock
from rtau.files.fingerprint import UNREADABLE
from rtau.files.provenance import is_untouched, origin_of, provenance_of
from rtau.spans import Span
from rtau.study.index import Index, real_path
from rtau.study.listing import find_tables, job_record, readable_sidecar, span_of
from rtau.tables.derived_files import DERIVED_ENDINGS, beside

_Excerpt = tuple[Path | str, Span]  # a video, known by its place, its fingerprint or its label; and seconds of it


@dataclass(frozen=True)
class Renames:
    """The moves to make, each from a file's present name to its next.

    Attributes:
        aside: files that are in the way of a trial. They go first.
        into_place: files that belong to a trial of another name.
    """

    aside: dict[Path, Path] = field(default_factory=dict)
    into_place: dict[Path, Path] = field(default_factory=dict)

    def present_names(self) -> dict[Path, Path | None]:
        """For each name that gets another file, where that file is now. None if the name will be free."""
        return {**dict.fromkeys(self.aside), **{new: old for old, new in self.into_place.items()}}

    def apply(self) -> None:
        """If this is killed, every table is still found by its stretch, whichever name it has."""
        for old, new in self.aside.items():
            output_lock.move(old, new)
        for old, new in self.into_place.items():
            output_lock.move(self.aside.get(old, old), new)
            with suppress(OSError):  # 0.1 kept tables in subfolders, which go once they are empty
                old.parent.rmdir()


def plan_renames(jobs: Sequence[TableJob], earlier: Index) -> Renames:
    """What must move so that each job finds its earlier table under its own name. Nothing is changed yet."""
    earlier_tables = _match_tables(jobs, earlier)
    leaving = {old for new, old in earlier_tables.items() if old != new}
    renames = Renames()
    for job in jobs:
        old_table = earlier_tables.get(job.table)
        gets_another = old_table not in (None, job.table)
        _set_aside(job, renames, everything=job.table in leaving or gets_another)
        if old_table and gets_another:
            _bring_into_place(old_table, job.table, renames)
    return renames


def holds_its_table(job: TableJob) -> bool:
    """Whether the job's name holds a finished table of its stretch of its video, whatever the settings were."""
    sidecar = readable_sidecar(job.table) if job.table.is_file() else None
    if sidecar is None or not sidecar.finished:
        return False
    return span_of(sidecar) == job.span and not _is_from_another_video(job.table, job)


def _match_tables(jobs: Sequence[TableJob], earlier: Index) -> dict[Path, Path]:
    """From a job's table name to where its earlier table is, for the jobs that have one."""
    matches = {job.table: job.table for job in jobs if holds_its_table(job)}
    unmatched = [job for job in jobs if job.table not in matches]
    folder = jobs[0].table.parent
    if not unmatched or not folder.is_dir():
        return matches
    suffix = jobs[0].table.suffix
    spare_tables = [table for table in find_tables(folder) if table.suffix == suffix and table not in matches]
    spares = _by_stretch(spare_tables, earlier)
    for job in unmatched:
        videos = (real_path(job.source), job.fingerprint, str(job.labels["video"]))
        candidates = next((spares[video, job.span] for video in videos if spares[video, job.span]), None)
        if candidates:
            same_key = (table for table in candidates if job_record(readable_sidecar(table)).key == job.key)
            matches[job.table] = next(same_key, candidates[0])
            candidates.remove(matches[job.table])
    return matches


def _by_stretch(tables: Sequence[Path], earlier: Index) -> defaultdict[_Excerpt, list[Path]]:
    """The tables that are as rtau left them. An edited one keeps its name."""
    labels = {trial.table: str(trial.labels["video"]) for trial in earlier.trials}
    by_stretch: defaultdict[_Excerpt, list[Path]] = defaultdict(list)
    for table in tables:
        sidecar = readable_sidecar(table)
        if sidecar and is_untouched(table):
            video = _video_of(table) or labels.get(table)  # 0.1 did not record where a video was
            if video:
                by_stretch[video, span_of(sidecar)].append(table)
    return by_stretch


def _video_of(table: Path) -> Path | str | None:
    """The place of the table's video, or its fingerprint if it has left that place."""
    origin = origin_of(table)
    if origin is None:
        return None
    place = origin.locate(table)
    return origin.fingerprint if is_missing(place) and job_record(readable_sidecar(table)).key else place


def _is_from_another_video(file: Path, job: TableJob) -> bool:
    """Whether rtau made `file` from a video that neither is in the place of the job's, nor has moved to it."""
    origin = origin_of(file)
    if origin is None or origin.is_place_of(job.source, file):
        return False
    has_moved_there = origin.fingerprint == job.fingerprint != UNREADABLE and is_missing(origin.locate(file))
    return not has_moved_there


def _files_of(table: Path) -> list[Path]:
    """The table comes last, so that it is moved last: a table without its events is simply made again."""
    return [*(beside(table, ending) for ending in DERIVED_ENDINGS), table]


def _set_aside(job: TableJob, renames: Renames, everything: bool) -> None:
    """Free the job's names of rtau's files from another video, or with `everything` of all that rtau made."""
    files = _files_of(job.table)
    in_the_way = [file for file in files if (provenance_of(file) if everything else _is_from_another_video(file, job))]
    if in_the_way:
        for file, new in zip(files, _files_of(_free_name(job.table)), strict=True):
            if file in in_the_way:
                renames.aside[file] = new


def _bring_into_place(old_table: Path, new_table: Path, renames: Renames) -> None:
    """A user's own files neither move nor are moved over."""
    for old, new in zip(_files_of(old_table), _files_of(new_table), strict=True):
        is_free = new in renames.aside or not os.path.lexists(new)
        if is_free and is_untouched(old):
            renames.into_place[old] = new


def _free_name(table: Path) -> Path:
    """No trial's name has the form `NAME.old-1`."""
    names = (table.with_name(f"{table.stem}.old-{number}{table.suffix}") for number in count(1))
    return next(name for name in names if not any(map(os.path.lexists, _files_of(name))))
