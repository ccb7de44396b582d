"""The `video`, `roi` and `subject` columns of a label file: which footage each row means, and who is in it."""

import os
import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path

from rtau.datasets.footage import ROI, Footage, parse_roi
from rtau.files.spreadsheets import Sheet, quoted


@dataclass(frozen=True)
class _FirstMention:
    """A subject as it was first written, and where."""

    subject: str
    line: int


class VideoSubjects:
    """The footage of one label file, each with its one subject. Either every row names a subject, or none does.

    Args:
        sheet: the label file, for errors.
        folder: what the videos' paths are relative to.
    """

    def __init__(self, sheet: Sheet, folder: Path) -> None:
        self._sheet = sheet
        self._folder = folder
        self._first_row: _FirstMention | None = None
        self._footage: dict[tuple[str, str], Footage] = {}  # by the text of the cells
        self._by_footage: dict[Footage, _FirstMention] = {}
        self._by_plain_spelling: dict[str, _FirstMention] = {}

    @property
    def are_named(self) -> bool:
        """Whether the file names its subjects."""
        return self._first_row is not None and bool(self._first_row.subject)

    def resolve(self, line: int, video: str, subject: str, roi: str = "") -> tuple[Footage, str]:
        """A row's footage, with an absolute path, and its subject. Where none is named, the video's cell stands in."""
        self._check_cells(line, video, subject)
        if (video, roi) not in self._footage:
            self._footage[video, roi] = Footage(self._absolute_path(line, video), parse_roi(self._sheet, line, roi))
        footage = self._footage[video, roi]
        subject = unicodedata.normalize("NFC", subject)
        if footage not in self._by_footage:
            if subject:
                self._check_spelling(line, subject)
            self._by_footage[footage] = _FirstMention(subject or f"{video} {footage.crop or ''}".strip(), line)
        first = self._by_footage[footage]
        if subject and subject != first.subject:
            earlier = f"line {first.line} gives this video to {quoted(first.subject)}"
            advice = f"a video has one subject, unless a column {ROI} gives each their own part of the picture"
            raise self._sheet.error(line, f"the subject is {quoted(subject)}, but {earlier}; {advice}")
        return footage, first.subject

    def _check_cells(self, line: int, video: str, subject: str) -> None:
        if self._first_row is None:
            self._first_row = _FirstMention(subject, line)
        if not video:
            raise self._sheet.error(line, "video is blank; fill it in on every row")
        if bool(subject) != self.are_named:
            blank_line = self._first_row.line if subject else line
            raise self._sheet.error(blank_line, "subject is blank; fill it in on every row")
        for heading, cell in (("video", video), ("subject", subject)):
            if re.search(r"[\0\r\n]", cell):
                raise self._sheet.error(line, f"{heading} is {quoted(cell)}; look for a stray quotation mark")

    def _absolute_path(self, line: int, video: str) -> Path:
        try:
            return Path(os.path.realpath(self._folder / video.replace("\\", "/")))
        except UnicodeEncodeError:
            raise self._sheet.error(line, f"this locale cannot name {quoted(video)}; set PYTHONUTF8=1") from None

    def _check_spelling(self, line: int, subject: str) -> None:
        """One person under two spellings would be on both sides of a split by subject."""
        plain_spelling = unicodedata.normalize("NFKC", subject).casefold()
        first = self._by_plain_spelling.setdefault(plain_spelling, _FirstMention(subject, line))
        if subject != first.subject:
            clash = f"the subject is {quoted(subject)}, but line {first.line} has {quoted(first.subject)}"
            raise self._sheet.error(line, f"{clash}; spell one person one way, or give two people distinct names")
