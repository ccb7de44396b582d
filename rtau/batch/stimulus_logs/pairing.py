"""Finding the recordings that each entry of a log is for, so that a person's markers cut only their own video."""

import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from rtau.batch import rows
from rtau.batch.rows import TrialRequest
from rtau.batch.stimulus_logs import subjects
from rtau.batch.stimulus_logs.entries import LogEntry, StimulusLog
from rtau.errors import InputError
from rtau.files.spreadsheets import quoted
from rtau.notices import Notice

SAY_WHO = "name each video after its subject, or give a --manifest with the columns video and subject"


@dataclass(frozen=True, eq=False)
class NamedRecording:
    """A recording, with what its path says.

    Attributes:
        names: its stem, and then its folders from the nearest, without those that all the recordings share.
        id_in_name: the subject that those names give, or "".
    """

    request: TrialRequest
    names: Sequence[str] = ()
    id_in_name: str = ""


@dataclass(frozen=True)
class Pairing:
    """An entry of a log, with the recordings that it is for. There may be none."""

    log: StimulusLog
    entry: LogEntry
    recordings: Sequence[NamedRecording]

    def subject(self, recording: NamedRecording) -> str:
        """As the manifest spells it, or else as the log does."""
        return recording.request.subject or self.entry.subject

    def person(self, recording: NamedRecording) -> str:
        """The subject. Where nothing names one, the video stands for them."""
        return self.subject(recording) or recording.id_in_name or recording.request.path.stem


def pair(logs: Sequence[StimulusLog], recordings: Sequence[TrialRequest]) -> list[Pairing]:
    """A pairing for each entry, in order. Without any `recordings`, the entries name their videos."""
    named_recordings = _with_names(recordings)
    subjects_in_names = _subjects_in_log_names(logs, named_recordings)
    logged_subjects = {entry.subject or subjects_in_names[log.path] for log in logs for entry in log.entries} - {""}
    finder = _RecordingFinder(named_recordings, has_one_subject=len(logged_subjects) == 1)
    pairings = []
    for log in logs:
        subject_in_name = subjects_in_names[log.path]
        if not subject_in_name:
            _check_log_for_everyone(log, recordings, is_only_log=len(logs) == 1)
        for entry in log.entries:
            named_entry = replace(entry, subject=entry.subject or subject_in_name)
            pairings.append(Pairing(log, named_entry, finder.find(log, named_entry)))
    return pairings


def _with_names(recordings: Sequence[TrialRequest]) -> list[NamedRecording]:
    folders = [Path(os.path.abspath(recording.path)).parent.parts for recording in recordings]  # noqa: PTH100 (a link keeps its name)
    shared = len(os.path.commonprefix(folders))  # noqa: RUF071 (it compares whole parts here, not characters)
    named = []
    for recording, parts in zip(recordings, folders, strict=True):
        names = [recording.path.stem, *reversed(parts[shared:])]
        named.append(NamedRecording(recording, names, subjects.subject_in(names)))
    return named


def _recordings_of(subject: str, recordings: Sequence[NamedRecording]) -> list[NamedRecording]:
    """Those that a manifest gives to the subject, or else those without a subject that are named after them."""
    listed = subjects.same_subjects(subject, (recording.request.subject for recording in recordings))
    if listed:
        return [recording for recording in recordings if recording.request.subject in listed]
    unlisted = [recording for recording in recordings if not recording.request.subject]
    if not subjects.is_numbered(subject):
        return [recording for recording in unlisted if subjects.mentions(recording.names, subject)]
    ids = subjects.same_subjects(subject, (recording.id_in_name for recording in unlisted))
    return [recording for recording in unlisted if recording.id_in_name in ids]


def _subjects_in_log_names(logs: Sequence[StimulusLog], recordings: Sequence[NamedRecording]) -> dict[Path, str]:
    """For each log, the subject that its file is named after if its rows name nobody, or else "".

    A BIDS name always counts. Others count if one of them fits a recording, as `P01.csv` fits `P01.mp4`.
    """
    is_only_log = len(logs) == 1
    unnamed = [log.path for log in logs if not any(entry.subject for entry in log.entries)]
    ids = {path: subjects.subject_in([path.stem], only_if_sure=is_only_log) for path in unnamed}
    ids_fit = any(_recordings_of(subject, recordings) for subject in ids.values() if subject)
    found = {log.path: "" for log in logs}
    for path, subject in ids.items():
        if subject and (ids_fit or subject.startswith("sub-")):
            found[path] = subject
        elif not is_only_log and _recordings_of(path.stem, recordings):
            found[path] = rows.composed(path.stem)
    return found


def _check_log_for_everyone(log: StimulusLog, recordings: Sequence[TrialRequest], is_only_log: bool) -> None:
    """A log that names nobody cuts every recording. But a program's file is one person's, as one of many may be."""
    people = {recording.subject or recording.path for recording in recordings}
    if len(people) <= 1 or any(entry.subject or entry.video for entry in log.entries):
        return
    advice = "name the column of the people with --subject-column, or name the log after its subject, as in P01.csv"
    if log.columns.program:
        raise InputError(f"{log.path}: nothing says whose log it is, and there are {len(people):,} people; {advice}")
    if not is_only_log:
        rows.warn(Notice("log-for-everyone", f"{log.path} names no subject, so it cuts every recording", advice))


class _RecordingFinder:
    """Finds the recordings that an entry is for, by its video and its subject. With neither, it is for all."""

    def __init__(self, recordings: Sequence[NamedRecording], has_one_subject: bool) -> None:
        self._recordings = recordings
        self._has_one_subject = has_one_subject
        self._by_video: dict[str, list[NamedRecording]] = defaultdict(list)
        for recording in recordings:
            path = recording.request.path
            for name in dict.fromkeys([os.path.realpath(path), recording.request.video, path.name, path.stem]):
                self._by_video[name].append(recording)
        self._by_run: dict[tuple[Path, str, str], list[NamedRecording]] = {}  # by log, subject and session
        self._first_entries: dict[NamedRecording, LogEntry] = {}

    def find(self, log: StimulusLog, entry: LogEntry) -> Sequence[NamedRecording]:
        if entry.video:
            return self._by_name(log, entry)
        if not self._recordings:
            advice = "give INPUT or --manifest" if log.columns.program else "add a video column, or give INPUT"
            raise InputError(f"{entry.place}: no video is named; {advice}")
        if not entry.subject:
            return self._recordings
        run = (log.path, entry.subject, rows.session_of(entry.own))
        if run not in self._by_run:
            self._by_run[run] = self._by_subject(log, entry)
        return self._by_run[run]

    def _by_name(self, log: StimulusLog, entry: LogEntry) -> list[NamedRecording]:
        path = log.path.parent / entry.video
        if not self._recordings:
            return [NamedRecording(TrialRequest(entry.video, path))]
        matches = self._by_video[os.path.realpath(path)] or self._by_video[entry.video]
        paths = _distinct_paths(matches)
        if len(paths) > 1:
            raise InputError(f"{entry.place}: {quoted(entry.video)} could be {paths[0]} or {paths[1]}; give its path")
        if not entry.subject:
            return matches
        listed = subjects.same_subjects(entry.subject, (match.request.subject for match in matches))
        return [match for match in matches if match.request.subject in ("", *listed)]

    def _by_subject(self, log: StimulusLog, entry: LogEntry) -> list[NamedRecording]:
        theirs = _recordings_of(entry.subject, self._recordings)
        if not theirs:
            return self._of_only_subject(log, entry)
        matches = [recording for recording in theirs if _is_of_same_run(recording.request, log, entry)]
        _refuse_a_choice(entry, matches)
        for match in matches:
            self._refuse_a_second_subject(entry, match)
        return matches

    def _of_only_subject(self, log: StimulusLog, entry: LogEntry) -> list[NamedRecording]:
        """One person's log needs no name in common with the one video, nor a BIDS log with videos that name nobody."""
        if not self._has_one_subject or any(recording.request.subject for recording in self._recordings):
            return []
        is_one_video = len(_distinct_paths(self._recordings)) == 1
        other_id = next((recording.id_in_name for recording in self._recordings if recording.id_in_name), "")
        is_bids_name = entry.subject.startswith("sub-") and entry.subject in log.path.stem
        if not is_one_video and (other_id or not is_bids_name):
            return []
        if other_id or not is_one_video:
            videos = rows.listed([str(path) for path in _distinct_paths(self._recordings)])
            text = f"{log.path} is of {quoted(entry.subject)}, who is taken to be the person in {videos}"
            rows.warn(Notice("log-subject-assumed", text, "check that it is the right log"))
        return list(self._recordings)

    def _refuse_a_second_subject(self, entry: LogEntry, recording: NamedRecording) -> None:
        first = self._first_entries.setdefault(recording, entry)
        is_spelt_alike = rows.folded(first.subject) == rows.folded(entry.subject)
        manifest_settles_spelling = recording.request.subject and subjects.may_be_same(first.subject, entry.subject)
        if not is_spelt_alike and not manifest_settles_spelling:
            both = f"{quoted(entry.subject)} and {quoted(first.subject)} ({first.place})"
            advice = "spell one person one way, or give a --manifest with the columns video and subject"
            raise InputError(f"{entry.place}: {both} both fit {recording.request.path}; {advice}")


def _is_of_same_run(recording: TrialRequest, log: StimulusLog, entry: LogEntry) -> bool:
    """False if their BIDS names, or their columns `session`, differ."""
    sessions = {rows.session_of(recording.own), rows.session_of(entry.own)} - {""}
    return len(sessions) <= 1 and subjects.are_of_one_run(log.path.stem, recording.path.stem)


def _refuse_a_choice(entry: LogEntry, matches: Sequence[NamedRecording]) -> None:
    """Only a manifest can say that two videos share a clock, as from two cameras."""
    listed = list(dict.fromkeys(match.request.subject for match in matches))
    if len(listed) > 1:
        choices = rows.listed([quoted(subject) for subject in listed])
        raise InputError(
            f"{entry.place}: {quoted(entry.subject)} could be any of {choices}; spell it as the manifest does"
        )
    paths = _distinct_paths(matches)
    if len(paths) > 1 and listed == [""]:
        choices = rows.listed([str(path) for path in paths])
        advice = "give only the one that the log is for, or a --manifest with the columns video, subject and session"
        raise InputError(f"{entry.place}: the video of {quoted(entry.subject)} could be any of {choices}; {advice}")


def _distinct_paths(recordings: Sequence[NamedRecording]) -> list[Path]:
    return list(dict.fromkeys(recording.request.path for recording in recordings))
