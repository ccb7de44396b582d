"""Label files: `video,frame,subject,AU01,...`, as `docs/labels.md` defines them."""

import csv
import io
import math
import os
from array import array
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import compress
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rtau.crops import Crop
from rtau.datasets.columns import label_columns
from rtau.datasets.footage import ROI, Footage
from rtau.datasets.intensities import parse_intensity
from rtau.datasets.names import au_name
from rtau.datasets.subjects import VideoSubjects
from rtau.errors import InputError
from rtau.files import PathLike
from rtau.files.spreadsheets import Sheet, as_text, read_sheet

KEYS = ("video", "frame", "subject")  # the columns that say which frame a row is about
CHOSEN_FOR = "chosen_for"  # an optional column, which `rtau review` writes
CHECKING = "checking"  # in that column: the frame was drawn at random and coded blind, so no model is adapted to it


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
    crops: Mapping[int, Crop] = field(default_factory=dict)  # by line, for the rows that have a `ROI`
    checking_lines: frozenset[int] = frozenset()

    @property
    def footage(self) -> list[Footage]:
        """(n,) what each row's face is looked for in."""
        return [Footage(video, self.crops.get(line)) for video, line in zip(self.videos, self.lines, strict=True)]

    @property
    def is_checking(self) -> NDArray[np.bool_]:
        """(n,) which rows were chosen for `CHECKING`."""
        return np.isin(self.lines, list(self.checking_lines))

    def __len__(self) -> int:
        return len(self.frames)

    def rows_by_footage(self) -> dict[Footage, list[int]]:
        """The rows that label each, in order of first mention."""
        rows: dict[Footage, list[int]] = {}
        for row, footage in enumerate(self.footage):
            rows.setdefault(footage, []).append(row)
        return rows

    def take(self, rows: ArrayLike) -> "Labels":
        """The rows that a mask or a list of indices picks."""
        selection = np.asarray(rows)
        if not selection.size:  # NumPy makes an empty list an array of floats, which cannot index
            selection = np.empty(0, int)
        indices = np.arange(len(self))[selection]
        return replace(
            self,
            videos=tuple(self.videos[index] for index in indices),
            frames=self.frames[indices],
            subjects=tuple(self.subjects[index] for index in indices),
            lines=self.lines[indices],
            values=self.values[indices],
        )

    def with_outputs(self, outputs: list[bool]) -> "Labels":
        """The outputs that a mask picks. Every row stays, even one that is left without a label."""
        return replace(self, names=tuple(compress(self.names, outputs)), values=self.values[:, outputs])

    def without_blank_rows(self) -> "Labels":
        return self.take(np.isfinite(self.values).any(axis=1))


def read_labels(path: PathLike, root: PathLike | None = None) -> Labels:
    """Read a label file whose videos are relative to `root`, or else to the file. No video is opened.

    Rows for one frame are merged. Rows and columns without any label are left out.
    """
    sheet = read_sheet(path, KEYS, every_cell=True)
    rows = _MergedRows(sheet, label_columns(sheet, (*KEYS, ROI, CHOSEN_FOR)))
    subjects = VideoSubjects(sheet, Path(path).parent if root is None else Path(root))
    video_column = sheet.index("video")
    frame_column = sheet.index("frame")
    subject_column = sheet.index("subject")
    roi_column = sheet.find(ROI)
    purpose_column = sheet.find(CHOSEN_FOR)
    for line, cells in sheet:
        intensities = rows.parse_intensities(line, cells)
        roi = "" if roi_column is None else cells[roi_column]
        footage, subject = subjects.resolve(line, cells[video_column], cells[subject_column], roi)
        frame = parse_frame(sheet, line, cells[frame_column])
        is_checking = purpose_column is not None and cells[purpose_column].casefold() == CHECKING
        if not all(map(math.isnan, intensities)):
            rows.add(line, footage, frame, subject, intensities, is_checking)
    if not rows:
        raise InputError(f"{path} has no labels; add a row for each labelled frame")
    return rows.to_labels(subjects_named=subjects.are_named)


def parse_frame(sheet: Sheet, line: int, cell: str) -> int:
    """The number of a frame, from 1."""
    frame = sheet.whole(line, "frame", cell)
    if frame < 1:
        raise sheet.error(line, f"frame is {frame}, but frames count from 1; if yours count from 0, add 1 to all")
    return frame


class _MergedRows:
    """The rows of a label file so far, one for each frame. They are kept in flat arrays, as there may be millions."""

    def __init__(self, sheet: Sheet, columns: dict[str, int]) -> None:
        self._sheet = sheet
        self._columns = columns  # from each label's name to its column in the sheet
        self._row_of_frame: dict[tuple[Footage, int], int] = {}  # by footage and frame number
        self._checking_lines: set[int] = set()
        self._subjects: list[str] = []
        self._lines = array("q")
        self._values = array("d")  # (rows, labels), flattened
        self._parsed_cells: dict[str, float] = {}  # a file has millions of cells, but few different ones

    def __len__(self) -> int:
        return len(self._lines)

    def parse_intensities(self, line: int, cells: list[str]) -> list[float]:
        """A line's value for each label, with NaN for unlabelled."""
        intensities = []
        for name, column in self._columns.items():
            cell = cells[column]
            if cell not in self._parsed_cells:
                self._parsed_cells[cell] = parse_intensity(self._sheet.place(line), name, cell)
            intensities.append(self._parsed_cells[cell])
        return intensities

    def add(
        self, line: int, footage: Footage, frame: int, subject: str, intensities: list[float], is_checking: bool
    ) -> None:
        """Add a row, or merge it into the one that this frame already has."""
        row = self._row_of_frame.setdefault((footage, frame), len(self))
        if is_checking:
            self._checking_lines.add(self._lines[row] if row < len(self) else line)
        if row < len(self):
            self._merge(row, line, intensities)
            return
        self._subjects.append(subject)
        self._lines.append(line)
        self._values.extend(intensities)

    def to_labels(self, subjects_named: bool) -> Labels:
        """The rows, without the columns that hold no label."""
        values = np.frombuffer(self._values).reshape(len(self), len(self._columns))
        footage = [footage for footage, _ in self._row_of_frame]
        labels = Labels(
            path=self._sheet.path,
            names=tuple(self._columns),
            videos=tuple(video for video, _ in footage),
            frames=np.array([frame for _, frame in self._row_of_frame], np.int64),
            subjects=tuple(self._subjects),
            lines=np.array(self._lines, np.int64),
            values=values,
            subjects_named=subjects_named,
            crops={line: crop for line, (_, crop) in zip(self._lines, footage, strict=True) if crop},
            checking_lines=frozenset(self._checking_lines),
        )
        return labels.with_outputs([not np.isnan(column).all() for column in values.T])

    def _merge(self, row: int, line: int, intensities: list[float]) -> None:
        row_start = row * len(self._columns)
        for position, (name, intensity) in enumerate(zip(self._columns, intensities, strict=True), row_start):
            earlier = self._values[position]
            if math.isnan(earlier):
                self._values[position] = intensity
            elif not math.isnan(intensity) and intensity != earlier:
                clash = f"{name} is {intensity:g}, but it is already {earlier:g} for the same frame"
                raise self._sheet.error(line, f"{clash}, first listed on line {self._lines[row]}; keep one")


def label_file(labels: Labels) -> bytes:
    """The content to write at `labels.path`, with the videos' paths relative to it."""
    folder = labels.path.parent.resolve()
    video_cells = {video: as_text(video_cell(video, folder)) for video in set(labels.videos)}
    headings = [name if au_name(name) else as_text(f"{name}_r") for name in labels.names]
    content = io.StringIO()
    writer = csv.writer(content, lineterminator="\n")
    writer.writerow([*KEYS, *headings])
    for row in range(len(labels)):
        subject_cell = as_text(labels.subjects[row]) if labels.subjects_named else ""
        label_cells = ["" if math.isnan(value) else f"{value:g}" for value in labels.values[row].tolist()]
        writer.writerow([video_cells[labels.videos[row]], labels.frames[row], subject_cell, *label_cells])
    return content.getvalue().encode()


def video_cell(video: Path, folder: Path) -> str:
    """The path from a label file's folder to a video. One on another Windows drive keeps its absolute path."""
    if video.drive != folder.drive:
        return video.as_posix()
    return Path(os.path.relpath(video, folder)).as_posix()
