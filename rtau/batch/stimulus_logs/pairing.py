"""Finding the recordings that each entry of a log is for, so that a person's markers cut only their own video."""

import os
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from rtau.batch import rows
from rtau.batch.rows import TrialRequest
from rtau.batch.stimulus_logs import subjects
from rtau.batch.stimulus_logs.entries import LogEntry, StimulusLog
from rtau.batch.stimulus_logs.recordings import NamedRecording, recordings_of, with_names
from rtau.batch.stimulus_logs.unnamed import check_log_for_everyone, subjects_in_log_names
from rtau.errors import InputError
from rtau.files.spreadsheets import quoted
from rtau.notices import Notice

SAY_WHO = "name each video after its subject, or give a --manifest with the columns video and subject"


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
    named_recordings = with_names(recordings)
    subjects_in_names = subjects_in_log_names(logs, named_recordings)
    logged_subjects = {entry.subject or subjects_in_names[log.path] for log in logs for entry in log.entries} - {""}
    finder = _RecordingFinder(named_recordings, has_one_subject=len(logged_subjects) == 1)
    pairings = []
    for log in logs:
        subject_in_name = subjects_in_names[log.path]
        if not subject_in_name:
            check_log_for_everyone(log, named_recordings, is_only_log=len(logs) == 1)
        for entry in log.entries:
            named_entry = replace(entry, subject=entry.subject or subject_in_name)
            pairings.append(Pairing(log, named_entry, finder.find(log, named_entry)))
    return pairings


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
        self._first_runs: dict[NamedRecording, tuple[StimulusLog, LogEntry]] = {}

    def find(self, log: StimulusLog, entry: LogEntry) -> Sequence[NamedRecording]:
        if entry.video:
            return self._by_name(log, entry)
        if not self._recordings:
            advice = "give INPUT or --manifest" if log.columns.program else "add a video column, or give INPUT"
            raise InputError(f"{entry.place}: no video is named; {advice}")
        run = (log.path, entry.subject, _session(entry.own, log.path))
        if run not in self._by_run:
            matches = self._by_subject(log, entry) if entry.subject else _of_same_run(self._recordings, log, entry)
            self._refuse_a_second_run(log, entry, matches)
            self._by_run[run] = matches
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
        theirs = recordings_of(entry.subject, self._recordings)
        if not theirs:
            return self._of_only_subject(log, entry)
        matches = _of_same_run(theirs, log, entry)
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
        return list(self._recordings) if is_one_video else _of_same_run(self._recordings, log, entry)

    def _refuse_a_second_run(self, log: StimulusLog, entry: LogEntry, matches: Sequence[NamedRecording]) -> None:
        """Two sessions have two clocks, so they do not share a video.

        But a plain log counts from the video's start, so it may have several sessions within a person's only video.
        """
        people = {match.request.path: entry.subject or match.known_subject or match.request.path for match in matches}
        video_counts = Counter(people.values())
        for match in matches:
            first_log, first = self._first_runs.setdefault(match, (log, entry))
            is_same_session = _sessions_agree(_session(first.own, first_log.path), _session(entry.own, log.path))
            is_same_run = is_same_session and subjects.are_of_one_run(first_log.path.stem, log.path.stem)
            is_only_video = video_counts[people[match.request.path]] == 1
            may_hold_both = is_only_video and first_log is log and not log.columns.program
            if not is_same_run and not may_hold_both:
                problem = f"it is of another session or run than {first.place}, but both would cut {match.request.path}"
                advice = "give a --manifest with the columns video, subject and session, or the log a column video"
                raise InputError(f"{entry.place}: {problem}; {advice}")

    def _refuse_a_second_subject(self, entry: LogEntry, recording: NamedRecording) -> None:
        first = self._first_entries.setdefault(recording, entry)
        is_spelt_alike = rows.folded(first.subject) == rows.folded(entry.subject)
        manifest_settles_spelling = recording.request.subject and subjects.may_be_same(first.subject, entry.subject)
        if not is_spelt_alike and not manifest_settles_spelling:
            both = f"{quoted(entry.subject)} and {quoted(first.subject)} ({first.place})"
            advice = "spell one person one way, or give a --manifest with the columns video and subject"
            raise InputError(f"{entry.place}: {both} both fit {recording.request.path}; {advice}")


def _of_same_run(recordings: Sequence[NamedRecording], log: StimulusLog, entry: LogEntry) -> list[NamedRecording]:
    """Those that neither their session nor their BIDS name sets apart from the entry."""
    session = _session(entry.own, log.path)
    matches = []
    for recording in recordings:
        request = recording.request
        is_same_session = _sessions_agree(session, _session(request.own, request.path))
        if is_same_session and subjects.are_of_one_run(log.path.stem, request.path.stem):
            matches.append(recording)
    return matches


def _session(own: Mapping[str, str], file: Path) -> str:
    """That in the column `session`, or else in the file's BIDS name, or ""."""
    return rows.session_of(own) or rows.session_of({"session": subjects.session_in(file.stem)})


def _sessions_agree(first: str, second: str) -> bool:
    return first == second or not first or not second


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
