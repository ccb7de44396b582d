"""The offset between a log's clock and a video's: the second of the video at which the log's clock read 0."""

import math
from collections.abc import Iterable, Sequence

from rtau.batch import rows
from rtau.batch.rows import TrialRequest
from rtau.batch.stimulus_logs.subjects import same_subjects
from rtau.errors import SettingError
from rtau.files.spreadsheets import is_number, may_be_thousands, own_cell, quoted, to_number
from rtau.notices import Notice

MANIFEST_COLUMN = "log_offset"  # not "offset", which in a manifest is more often the end of a stimulus


class Offsets:
    """Each recording's offset: its person's from `--offset`, or else its manifest row's, or else everyone's.

    Args:
        arguments: each is "SECONDS" for everyone, or "SUBJECT=SECONDS".
        people: those whom the logs are for.
    """

    def __init__(self, arguments: Sequence[str], people: Iterable[str]) -> None:
        known = list(dict.fromkeys(people))
        self._by_person: dict[str, float] = {}  # everyone is ""
        for argument in arguments:
            name, _, number = argument.rpartition("=")
            seconds = _seconds(argument, number.strip())
            person = _person(argument, name.strip(), known) if "=" in argument else ""
            if self._by_person.setdefault(rows.folded(person), seconds) != seconds:
                raise SettingError(f"--offset is given twice for {quoted(person) if person else 'everyone'}; keep one")

    def find(self, person: str, recording: TrialRequest) -> float | None:
        """Seconds, or None if no offset was given that applies."""
        if rows.folded(person) in self._by_person:
            return self._by_person[rows.folded(person)]
        in_manifest = to_number(recording.place, MANIFEST_COLUMN, own_cell(recording.own, MANIFEST_COLUMN))
        return self._by_person.get("") if math.isnan(in_manifest) else in_manifest


def warn_of_unread_column(recordings: Sequence[TrialRequest]) -> None:
    """Whoever gave a manifest the column `offset` may have meant the clock's."""
    for recording in recordings:
        if own_cell(recording.own, "offset") and not own_cell(recording.own, MANIFEST_COLUMN):
            text = f"{recording.place}: the column offset is only carried along"
            rows.warn(Notice("log-offset-unread", text, f"to shift the log's times, call it {MANIFEST_COLUMN}"))
            return


def _seconds(argument: str, number: str) -> float:
    reads_two_ways = "," in number and may_be_thousands(number)
    seconds = float(number.replace(",", ".")) if is_number(number) and not reads_two_ways else math.nan
    if not math.isfinite(seconds):
        raise SettingError(f"--offset is {quoted(argument)}; give seconds, as in --offset 2.5 or --offset P01=-2.5")
    return seconds


def _person(argument: str, name: str, known: Sequence[str]) -> str:
    matches = same_subjects(name, known)
    if len(matches) == 1:
        return matches[0]
    problem = "could be several people" if matches else "is not among the people whom the logs are for"
    choices = rows.listed([quoted(person) for person in matches or known])
    raise SettingError(f"--offset {argument}: {quoted(name)} {problem}; choose from {choices}")
