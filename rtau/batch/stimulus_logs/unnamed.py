"""Logs whose rows name no subject: whose they are by their file names, and whether they may cut every recording."""

import re
from collections.abc import Sequence
from pathlib import Path

from rtau.batch import rows
from rtau.batch.stimulus_logs import subjects
from rtau.batch.stimulus_logs.columns import ColumnError
from rtau.batch.stimulus_logs.entries import StimulusLog
from rtau.batch.stimulus_logs.options import SAY_EVERYONE
from rtau.batch.stimulus_logs.recordings import NamedRecording, recordings_of
from rtau.errors import InputError
from rtau.files.spreadsheets import is_number, quoted
from rtau.notices import Notice

# Headers such as `subj`, `PID` and `subject_nr`. They are too loose to be read as the subject unasked.
_PERSON_HEADER = re.compile(
    r"(?i)(sub|subj|subject|sbj|participant|ppt?|ppn|vpn?|p|s|person|proband|patient|child|user|who)"
    r"[\W_]?(id|nr|no|num|number|code|name)?|id"
)
_MIN_ID_DIGITS = 3  # shorter numbers are as likely to be trials or ratings


def subjects_in_log_names(logs: Sequence[StimulusLog], recordings: Sequence[NamedRecording]) -> dict[Path, str]:
    """For each log, the subject that its file is named after if its rows name nobody, or else "".

    Of several logs, one whose name fits a recording shows that names of its kind, ids or words, are people's.
    """
    found = {log.path: "" for log in logs}
    unnamed = [log.path for log in logs if not log.columns.is_for_everyone and not _names_a_subject(log)]
    is_only_log = len(logs) == 1
    ids = {path: subjects.subject_in([path.stem], only_if_sure=is_only_log) for path in unnamed}
    sure_ids = {path: subjects.subject_in([path.stem], only_if_sure=True) for path in unnamed}
    ids_fit = any(recordings_of(subject, recordings) for subject in ids.values() if subject)
    words_fit = not is_only_log and any(recordings_of(path.stem, recordings) for path in unnamed if not ids[path])
    has_several_ids = len(set(sure_ids.values()) - {""}) > 1
    people_have_names = has_several_ids or any(recording.known_subject for recording in recordings)
    for path, subject in ids.items():
        is_sure = subject.startswith("sub-") or (bool(sure_ids[path]) and people_have_names)
        if subject and (ids_fit or is_sure):
            found[path] = subject
        elif words_fit or (not is_only_log and recordings_of(path.stem, recordings)):
            found[path] = rows.composed(path.stem)
    return found


def check_log_for_everyone(log: StimulusLog, recordings: Sequence[NamedRecording], is_only_log: bool) -> None:
    """A log that names nobody cuts every recording. Refuse it if anything suggests that it is not meant to."""
    if log.columns.is_for_everyone or _names_a_subject(log) or all(entry.video for entry in log.entries):
        return
    _refuse_unread_subject_column(log, recordings)
    people = {recording.request.subject or recording.request.path for recording in recordings}
    if len(people) <= 1 or any(entry.video for entry in log.entries):
        return
    advice = "name the column of the people with --subject-column, or name the log after its subject, as in P01.csv"
    if log.columns.program or _is_named_like_a_person(log.path.stem, recordings):
        problem = f"it seems to be one person's log, but nothing says whose, and there are {len(people):,} people"
        raise InputError(f"{log.path}: {problem}; {advice}; {SAY_EVERYONE}")
    if not is_only_log:
        rows.warn(Notice("log-for-everyone", f"{log.path} names no subject, so it cuts every recording", advice))


def _names_a_subject(log: StimulusLog) -> bool:
    return any(entry.subject for entry in log.entries)


def _is_named_like_a_person(stem: str, recordings: Sequence[NamedRecording]) -> bool:
    """As `S07.csv` is beside `S01.mp4`, `ann.csv` beside `ann.mp4`, and `1.csv` beside `P01.mp4`."""
    if subjects.is_numbered(stem) and recordings_of(stem, recordings):
        return True
    names = {recording.known_subject or recording.names[0] for recording in recordings}
    return len(names) > 1 and any(subjects.are_named_alike(stem, name) for name in names)


def _refuse_unread_subject_column(log: StimulusLog, recordings: Sequence[NamedRecording]) -> None:
    cells_by_header: dict[str, set[str]] = {}
    for entry in log.entries:
        for header, cell in entry.own.items():
            if cell:
                cells_by_header.setdefault(header, set()).add(cell)
    candidates = [header for header, cells in cells_by_header.items() if _names_people(header, cells, recordings)]
    if candidates:
        choices = rows.listed([quoted(header) for header in candidates])
        problem = "no column is known to be the subject, but some cells name the people in the recordings"
        advice = f"name their column with --subject-column, one of {choices}; {SAY_EVERYONE}"
        raise ColumnError(f"{log.path}: {problem}; {advice}", {"--subject-column": candidates})


def _names_people(header: str, cells: set[str], recordings: Sequence[NamedRecording]) -> bool:
    """Whether a column, of which these are the distinct cells, seems to say which recordings a row is for."""
    is_person_header = _PERSON_HEADER.fullmatch(header) is not None
    possible = cells if is_person_header else set(filter(_may_be_an_id, cells))
    fits = {cell: len(recordings_of(cell, recordings)) for cell in possible}
    fitting = [cell for cell, count in fits.items() if count]
    makes_no_difference = all(fits.get(cell) == len(recordings) for cell in cells)
    if not fitting or makes_no_difference:
        return False
    if is_person_header or any(subjects.subject_in([cell], only_if_sure=True) for cell in fitting):
        return True
    # One word may fit by chance, and so may a few of many numbers, such as response times.
    if all(map(is_number, fitting)):
        return len(fitting) > len(cells) / 2
    return len(fitting) > 1


def _may_be_an_id(cell: str) -> bool:
    return not is_number(cell) or (cell.isdecimal() and len(cell.lstrip("0")) >= _MIN_ID_DIGITS)
