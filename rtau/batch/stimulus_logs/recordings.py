"""The recordings that logs may cut, and whose each one is."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from rtau.batch.rows import TrialRequest
from rtau.batch.stimulus_logs import subjects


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

    @property
    def known_subject(self) -> str:
        """As its manifest or else its path gives them, or ""."""
        return self.request.subject or self.id_in_name


def with_names(recordings: Sequence[TrialRequest]) -> list[NamedRecording]:
    """Each recording with what its path says."""
    folders = [Path(os.path.abspath(recording.path)).parent.parts for recording in recordings]  # noqa: PTH100 (a link keeps its name)
    shared = len(os.path.commonprefix(folders))  # noqa: RUF071 (it compares whole parts here, not characters)
    named = []
    for recording, parts in zip(recordings, folders, strict=True):
        names = [recording.path.stem, *reversed(parts[shared:])]
        named.append(NamedRecording(recording, names, subjects.subject_in(names)))
    return named


def recordings_of(subject: str, recordings: Sequence[NamedRecording]) -> list[NamedRecording]:
    """Those that a manifest gives to the subject, or else those without a subject that are named after them."""
    listed = subjects.same_subjects(subject, (recording.request.subject for recording in recordings))
    if listed:
        return [recording for recording in recordings if recording.request.subject in listed]
    unlisted = [recording for recording in recordings if not recording.request.subject]
    if not subjects.is_numbered(subject):
        return [recording for recording in unlisted if subjects.mentions(recording.names, subject)]
    ids = subjects.same_subjects(subject, (recording.id_in_name for recording in unlisted))
    return [recording for recording in unlisted if recording.id_in_name in ids]
