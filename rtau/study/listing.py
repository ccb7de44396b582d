"""Which trials a folder holds now: those of its index, and in a plain folder every other result table too."""

import math
import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from rtau.errors import InputError
from rtau.files.provenance import origin_of
from rtau.files.sidecar import Sidecar, read_sidecar
from rtau.files.sidecar_file import sidecar_path
from rtau.notices import Notice
from rtau.spans import WHOLE, Span
from rtau.study.index import COMBINED, SUMMARY, TRIALS, Index, read_index
from rtau.study.job_record import SIDECAR_KEY, JobRecord
from rtau.study.migrations import index_from_summary, record_from_receipt
from rtau.study.trial import Trial
from rtau.tables.formats import FORMATS, suffix_format
from rtau.video.discovery import walk

_RESULT_COLUMNS = (b"frame", b"timestamp", b"confidence", b"success", b"_r")
_VIDEO_MISSING = "video-missing"
_HEADER_BYTES = 65536  # hold a table's header, even below a title


def open_index(folder: Path) -> Index:
    """The index of a folder of any release. A folder of loose tables has an empty one."""
    return read_index(folder) or index_from_summary(folder) or Index()


def list_trials(folder: Path, index: Index) -> list[Trial]:
    """The trials of `folder`, each as its table now stands."""
    if index.is_study:
        return [_checked_in_study(folder, trial) for trial in index.trials]
    indexed = [
        _checked_in_plain_folder(folder, trial) for trial in index.trials if not trial.table or trial.table.is_file()
    ]
    known = {trial.table for trial in indexed} | set(index.left_out)
    loose = [_loose_trial(folder, table) for table in find_tables(folder) if table not in known]
    counted = without_replaced([*indexed, *loose], newer=loose)
    return [_with_missing_video_noted(trial) for trial in counted]


def without_replaced(trials: Sequence[Trial], newer: Sequence[Trial]) -> list[Trial]:
    """The `trials` of a plain folder, less those whose video one of the `newer` has read again.

    A video is read again if its table is made in another format, or if it is gone and has come back under another name.
    """
    newer_tables = _NewerTables(newer)
    return [trial for trial in trials if not newer_tables.supersede(trial)]


def find_tables(folder: Path) -> list[Path]:
    """The result tables under `folder`, rtau's and OpenFace's. Other files are passed over."""
    return [file for file in walk(folder) if suffix_format(file) in FORMATS and _is_result_table(file)]


def source_of(trial: Trial) -> Path | None:
    """Where the trial's video is or was, if that is known. The index follows one that was moved, so it comes first."""
    origin = origin_of(trial.table) if trial.table else None
    recorded = origin.locate(trial.table) if origin and trial.table else None
    places = [place for place in (trial.source, recorded) if place]
    return next((place for place in places if place.exists()), places[0] if places else None)


def readable_sidecar(table: Path) -> Sidecar | None:
    """None also for a damaged sidecar, which is named when its table is read."""
    try:
        return read_sidecar(table)
    except InputError:
        return None


def job_record(sidecar: Sidecar | None) -> JobRecord:
    """What `rtau process` of any release added to a sidecar. It is empty for a table that something else made."""
    if sidecar is None:
        return JobRecord()
    if SIDECAR_KEY in sidecar.extra:
        return JobRecord.from_json(sidecar.extra[SIDECAR_KEY])
    return record_from_receipt(sidecar)


def span_of(sidecar: Sidecar) -> Span:
    """The seconds of its video that a table was asked to cover."""
    start = sidecar.settings.get("start")
    end = sidecar.settings.get("end")
    return Span(start if isinstance(start, int | float) else 0, end if isinstance(end, int | float) else math.inf)


def is_whole_video(table: Path) -> bool:
    sidecar = readable_sidecar(table)
    return sidecar is not None and span_of(sidecar) == WHOLE


def video_missing(trial: Trial) -> Notice:
    return Notice(_VIDEO_MISSING, f"{trial.labels['video']} is no longer there, so its table is from an earlier run")


class _NewerTables:
    """Tables that are new to a plain folder, by their videos. Among themselves, `_rank` decides."""

    def __init__(self, trials: Sequence[Trial]) -> None:
        self._sources = {trial.table: trial.source for trial in trials if trial.table and trial.source}
        self._by_source: dict[Path | None, list[Path]] = defaultdict(list)
        for table, source in self._sources.items():
            self._by_source[source].append(table)

    def supersede(self, older: Trial) -> bool:
        of_same_video = self._by_source.get(older.source, [])
        if older.table is None:  # it had failed
            return bool(of_same_video)
        name = older.table.with_suffix("")
        rivals = [table for table in of_same_video if table.with_suffix("") == name]
        if _has_lost_its_video(older):
            rivals += self._of_renamed_video(older, older.table)
        return any(self._succeeds(rival, older.table) for rival in rivals)

    def _of_renamed_video(self, older: Trial, older_table: Path) -> list[Path]:
        origin = origin_of(older_table)
        if origin is None:
            return []
        tables = self._by_content.get(origin.fingerprint, [])
        if not tables and not older.key:  # 0.2 took another kind of fingerprint
            tables = [table for table, source in self._sources.items() if origin.is_held_by(source)]
        return [table for table in tables if self._sources[table] != older.source]

    @cached_property
    def _by_content(self) -> dict[str, list[Path]]:
        by_content = defaultdict(list)
        for table in self._sources:
            origin = origin_of(table)
            if origin:
                by_content[origin.fingerprint].append(table)
        return by_content

    def _succeeds(self, table: Path, older_table: Path) -> bool:
        if table == older_table or not (is_whole_video(table) and is_whole_video(older_table)):
            return False
        return older_table not in self._sources or self._rank(table) > self._rank(older_table)

    def _rank(self, table: Path) -> tuple[bool, int, Path]:
        """Highest is a table whose video is there, and then the one written last. The name settles a tie."""
        return _exists(self._sources[table]), table.stat().st_mtime_ns, table


def _checked_in_plain_folder(folder: Path, indexed: Trial) -> Trial:
    """A run into that one table leaves the index as it was. It may have read another video, or followed this one."""
    trial = _refreshed(indexed)
    was_made_again = trial.key != indexed.key
    is_placed = trial.source is not None and _exists(trial.source)
    if trial.table is None or (is_placed and not was_made_again):
        return trial
    source = _video_place(trial.table) or trial.source
    if was_made_again and source != indexed.source:
        return _loose_trial(folder, trial.table)
    return replace(trial, source=source)


def _video_place(table: Path) -> Path | None:
    origin = origin_of(table)
    return origin.locate(table) if origin else None


def _has_lost_its_video(trial: Trial) -> bool:
    if trial.table is None or trial.source is None:
        return False
    return not _exists(trial.source)


def _exists(video: Path) -> bool:
    return os.path.exists(video)  # noqa: PTH110 (Path raises on a name that is too long or locked away)


def _with_missing_video_noted(trial: Trial) -> Trial:
    notices = [notice for notice in trial.notices if notice.code != _VIDEO_MISSING]
    if _has_lost_its_video(trial):
        notices.insert(0, video_missing(trial))
    return replace(trial, notices=tuple(notices))


def _checked_in_study(folder: Path, trial: Trial) -> Trial:
    if trial.table is None:
        return trial
    if trial.status == "pending":
        return _settled(trial, trial.table)
    if not trial.table.is_file():
        name = trial.table.relative_to(folder).as_posix()
        return trial.failed(Notice("table-missing", f"its table {name} is missing"))
    return _refreshed(trial)


def _settled(pending: Trial, table: Path) -> Trial:
    """A trial of a run that has not ended is done if its table has the key that the run asks for."""
    record = job_record(readable_sidecar(table))
    if record.key == pending.key and table.is_file():
        return replace(pending, status="ok", notices=record.notices)
    return pending.failed(Notice("not-processed", "the study's run has not reached it", "run rtau process again"))


def _refreshed(trial: Trial) -> Trial:
    """If its table was made again since the index was written, the new table's notices hold."""
    if trial.table is None:
        return trial
    record = job_record(readable_sidecar(trial.table))
    return trial if record.key == trial.key else replace(trial, key=record.key, notices=record.notices)


def _loose_trial(folder: Path, table: Path) -> Trial:
    """A table that no index lists is known by its video, or else by its own name."""
    sidecar = readable_sidecar(table)
    record = job_record(sidecar)
    video = sidecar.source if sidecar else table.relative_to(folder).as_posix()
    return Trial({"video": video}, table, notices=record.notices, key=record.key, source=_video_place(table))


def _is_result_table(file: Path) -> bool:
    """One that `rtau process` made counts even when it is damaged, so that its loss is noticed."""
    is_combined = file.name.startswith(COMBINED) and (file.parent / TRIALS).is_dir()
    if is_combined or file.name == SUMMARY or not file.is_file():
        return False
    if job_record(readable_sidecar(file)).key:
        return True
    try:
        return _has_result_columns(file)
    except OSError:
        return False


def _has_result_columns(file: Path) -> bool:
    with file.open("rb") as opened:
        if suffix_format(file) == "parquet":  # its columns are named at its end
            opened.seek(max(file.stat().st_size - _HEADER_BYTES, 0))
            return sidecar_path(file).exists() or b"timestamp" in opened.read()
        lines = opened.read(_HEADER_BYTES).lower().splitlines()
    return any(all(column in line for column in _RESULT_COLUMNS) for line in lines)
