"""Which trials a folder holds now: those of its index, and in a plain folder every other result table too."""

from dataclasses import replace
from pathlib import Path

from rtau.errors import InputError
from rtau.files.sidecar import Sidecar, read_sidecar
from rtau.files.sidecar_file import sidecar_path
from rtau.notices import Notice
from rtau.study.index import COMBINED, SUMMARY, TRIALS, Index, read_index
from rtau.study.job_record import SIDECAR_KEY, JobRecord
from rtau.study.migrations import index_from_summary, record_from_receipt
from rtau.study.trial import Trial
from rtau.tables.formats import FORMATS, suffix_format
from rtau.video.discovery import walk

_RESULT_COLUMNS = (b"frame", b"timestamp", b"confidence", b"success", b"_r")
_HEADER_BYTES = 65536  # hold a table's header, even below a title


def open_index(folder: Path) -> Index:
    """The index of a folder of any release. A folder of loose tables has an empty one."""
    return read_index(folder) or index_from_summary(folder) or Index()


def list_trials(folder: Path, index: Index) -> list[Trial]:
    """The trials of `folder`, each as its table now stands."""
    if index.is_study:
        return [_checked_in_study(folder, trial) for trial in index.trials]
    indexed = [_refreshed(trial) for trial in index.trials if not trial.table or trial.table.is_file()]
    known = {trial.table for trial in indexed} | set(index.left_out)
    return indexed + [_loose_trial(folder, table) for table in find_tables(folder) if table not in known]


def find_tables(folder: Path) -> list[Path]:
    """The result tables under `folder`, rtau's and OpenFace's. Other files are passed over."""
    return [file for file in walk(folder) if suffix_format(file) in FORMATS and _is_result_table(file)]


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
    return Trial({"video": video}, table, notices=record.notices, key=record.key)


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
