"""Label files: `video,frame,subject,AU01,...`, as `docs/labels.md` defines them."""

import csv
import io
import logging
import math
import os
import re
import unicodedata
from array import array
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import compress
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rtau.datasets.names import BOOKKEEPING, au_name, label_names
from rtau.errors import InputError
from rtau.files import PathLike
from rtau.files.spreadsheets import Sheet, as_text, is_number, quoted, read_sheet, to_number
from rtau.results import MAX_INTENSITY

log = logging.getLogger(__name__)

KEYS = ("video", "frame", "subject")
LETTERS = {letter: float(level) for level, letter in enumerate("ABCDE", 1)}
UNSCORABLE = 9  # the FACS code for "cannot be scored"


@dataclass(frozen=True, eq=False)
class Labels:
    """Labelled frames, one row each. Every row has at least one label."""

    path: Path  # the file that they came from
    names: tuple[str, ...]  # AUs such as "AU12" in order, then any other intensities
    videos: tuple[Path, ...]  # (n,) absolute
    frames: NDArray[np.int64]  # (n,) from 1
    subjects: tuple[str, ...]  # (n,)
    lines: NDArray[np.int64]  # (n,) where each row is in `path`, for messages
    values: NDArray[np.float64]  # (n, len(names)) 0-5, or NaN for unlabelled
    subjects_named: bool = True  # if not, each video stands in for a person, and they cannot be split into folds

    def __len__(self) -> int:
        return len(self.frames)

    def take(self, rows: ArrayLike) -> "Labels":
        """The rows that a mask or a list of indices picks."""
        picks = np.asarray(rows)
        index = np.arange(len(self))[picks if picks.size else []]
        videos, subjects = tuple(self.videos[i] for i in index), tuple(self.subjects[i] for i in index)
        frames, lines, values = self.frames[index], self.lines[index], self.values[index]
        return replace(self, videos=videos, frames=frames, subjects=subjects, lines=lines, values=values)

    def only(self, outputs: list[bool]) -> "Labels":
        """The outputs that a mask picks. Every row stays, even one that is left without a label."""
        return replace(self, names=tuple(compress(self.names, outputs)), values=self.values[:, outputs])


def intensity(place: str, name: str, cell: str) -> float:
    """A number 0-5 or a FACS letter; NaN for a blank or the code 9."""
    value = LETTERS.get(cell.upper()) or to_number(place, name, cell)
    if value == UNSCORABLE:
        return math.nan
    if value < 0 or value > MAX_INTENSITY:
        raise InputError(f"{place}: {name} is {cell}, but intensities run 0-5")
    return value


def read_labels(path: PathLike, root: PathLike | None = None) -> Labels:
    """Read a label file whose videos are relative to `root`, or else to the file. No video is opened.

    Rows for one frame are merged. Rows and columns without any label are left out.
    """
    sheet = read_sheet(path, KEYS, every_cell=True)
    columns = _label_columns(sheet)
    at_video, at_frame, at_subject = map(sheet.index, KEYS)
    videos = _Videos(sheet, Path(path).parent if root is None else Path(root))
    rows: dict[tuple[Path, int], int] = {}
    subjects, lines, values = [], array("q"), array("d")
    known: dict[str, float] = {}  # a file has millions of cells, but few different ones
    for line, cells in sheet:
        for name, at in columns.items():
            if cells[at] not in known:
                known[cells[at]] = intensity(sheet.place(line), name, cells[at])
        labels = [known[cells[at]] for at in columns.values()]
        video, subject = videos.find(line, cells[at_video], cells[at_subject])
        frame = sheet.whole(line, "frame", cells[at_frame])
        if frame < 1:
            raise sheet.error(line, f"frame is {frame}, but frames count from 1; if yours count from 0, add 1 to all")
        if all(map(math.isnan, labels)):
            continue
        row = rows.setdefault((video, frame), len(rows))
        if row == len(lines):
            subjects.append(subject)
            lines.append(line)
            values.extend(labels)
            continue
        for at, (name, label) in enumerate(zip(columns, labels, strict=True), row * len(columns)):
            if math.isnan(values[at]):
                values[at] = label
            elif not math.isnan(label) and label != values[at]:
                earlier = f"{values[at]:g} for the same frame, first listed on line {lines[row]}"
                raise sheet.error(line, f"{name} is {label:g}, but it is already {earlier}; keep one")
    if not rows:
        raise InputError(f"{path} has no labels; add a row for each labelled frame")
    table = np.frombuffer(values).reshape(len(rows), len(columns))
    used = ~np.isnan(table).all(axis=0)
    names = tuple(name for name, keep in zip(columns, np.ravel(used), strict=True) if keep)
    frames = np.array([frame for _, frame in rows], np.int64)
    paths = tuple(video for video, _ in rows)
    line_numbers = np.array(lines, np.int64)
    return Labels(Path(path), names, paths, frames, tuple(subjects), line_numbers, table[:, used], videos.named)


def label_file(labels: Labels) -> bytes:
    """The content of `labels.path`, with paths relative to it."""
    folder, text = labels.path.parent.resolve(), io.StringIO()
    names = {video: as_text(_relative(video, folder)) for video in set(labels.videos)}
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow([*KEYS, *(name if au_name(name) else as_text(f"{name}_r") for name in labels.names)])
    for video, frame, subject, row in zip(labels.videos, labels.frames, labels.subjects, labels.values, strict=True):
        cells = ("" if math.isnan(value) else f"{value:g}" for value in row.tolist())
        writer.writerow([names[video], frame, as_text(subject) if labels.subjects_named else "", *cells])
    return text.getvalue().encode()


def _relative(video: Path, folder: Path) -> str:
    return Path(os.path.relpath(video, folder) if video.drive == folder.drive else video).as_posix()


class _Videos:
    """The videos of one label file, each with its one subject. Either every row names a subject, or none does."""

    def __init__(self, sheet: Sheet, folder: Path) -> None:
        self._sheet, self._folder = sheet, folder
        self._first: tuple[int, bool] | None = None  # the first row's line, and whether it names a subject
        self._paths: dict[str, Path] = {}
        self._subjects: dict[Path, tuple[str, int]] = {}
        self._spellings: dict[str, tuple[str, int]] = {}

    @property
    def named(self) -> bool:
        return bool(self._first and self._first[1])

    def find(self, line: int, video: str, subject: str) -> tuple[Path, str]:
        first_line, named = self._first = self._first or (line, bool(subject))
        if not video:
            raise self._sheet.error(line, "video is blank; fill it in on every row")
        if named != bool(subject):
            raise self._sheet.error(line if named else first_line, "subject is blank; fill it in on every row")
        for name, cell in (("video", video), ("subject", subject)):
            if re.search(r"[\0\r\n]", cell):
                raise self._sheet.error(line, f"{name} is {quoted(cell)}; look for a stray quotation mark")
        if video not in self._paths:
            self._paths[video] = self._resolve(line, video)
        path = self._paths[video]
        if not named:
            return path, self._subjects.setdefault(path, (video, line))[0]
        subject = unicodedata.normalize("NFC", subject)
        if path not in self._subjects:
            self._check_spelling(line, subject)
        first, first_line = self._subjects.setdefault(path, (subject, line))
        if subject != first:
            clash = f"the subject is {quoted(subject)}, but line {first_line} gives this video to {quoted(first)}"
            raise self._sheet.error(line, f"{clash}; a video has one subject")
        return path, first

    def _resolve(self, line: int, video: str) -> Path:
        try:
            return Path(os.path.realpath(self._folder / video.replace("\\", "/")))
        except UnicodeEncodeError:
            raise self._sheet.error(line, f"this locale cannot name {quoted(video)}; set PYTHONUTF8=1") from None

    def _check_spelling(self, line: int, subject: str) -> None:
        """One person under two spellings would be on both sides of a split by subject."""
        plain = unicodedata.normalize("NFKC", subject).casefold()
        first, first_line = self._spellings.setdefault(plain, (subject, line))
        if subject != first:
            clash = f"the subject is {quoted(subject)}, but line {first_line} has {quoted(first)}"
            raise self._sheet.error(line, f"{clash}; spell one person one way, or give two people distinct names")


def _label_columns(sheet: Sheet) -> dict[str, int]:
    """From each label's name to its column.

    AUs and names that end in `_r` are labels. A bare name such as `pain` could as well be a trial's number or a
    coder's initial. So it counts only in a file that has no other labels, and only if it holds intensities and is not
    named like a note. Letters count only where they are all that the file could mean.
    """
    others = {at: name for at, name in enumerate(sheet.header) if name and name.casefold() not in KEYS}
    certain = label_names(sheet.place(sheet.header_line), list(others.values()))
    named = {at: certain[name] for at, name in others.items() if name in certain}
    bare = {at: name for at, name in others.items() if at not in named and not name.casefold().endswith("_c")}
    held = _holding_intensities(sheet, bare)
    if not named:
        possible = [at for at in held if not BOOKKEEPING.fullmatch(bare[at])]
        numeric = [at for at in possible if held[at] == "numbers"]
        named = {at: bare[at] for at in numeric or (possible if len(possible) == 1 else ())}
        if len(named) > 1:
            listed = ", ".join(map(quoted, named.values()))
            log.warning("%s: took all of %s for intensities; if only some are, end those with _r", sheet.path, listed)
    if named and (ignored := [quoted(bare[at]) for at in held if at not in named]):
        listed = ", ".join(ignored)
        log.warning("%s: ignored the columns %s; end a name with _r if it is an intensity", sheet.path, listed)
    columns: dict[str, int] = {}
    for at, name in named.items():
        if not name.isprintable():
            raise sheet.error(sheet.header_line, f"{quoted(sheet.header[at])} cannot name a label; rename the column")
        if name.casefold() in map(str.casefold, columns):
            raise sheet.error(sheet.header_line, f"two columns label {name}; keep one")
        columns[name] = at
    if not columns:
        raise sheet.error(sheet.header_line, "no column holds intensities; name one like AU12, or like pain_r")
    return {name: columns[name] for name in sorted(columns, key=lambda name: (not au_name(name), name))}


def _holding_intensities(sheet: Sheet, columns: Iterable[int]) -> dict[int, str]:
    """The columns that mostly hold what could be intensities, each with "numbers" or "letters"."""
    counts: dict[int, Counter[str]] = {at: Counter() for at in columns}
    for _, cells in sheet if counts else ():
        for at, count in counts.items():
            if cell := cells[at]:
                count["numbers" if is_number(cell) else "letters" if cell.upper() in LETTERS else "text"] += 1
    mostly = {at: count for at, count in counts.items() if 2 * count["text"] < count.total()}
    return {at: "numbers" if count["numbers"] else "letters" for at, count in mostly.items()}
