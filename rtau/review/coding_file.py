"""The label file of a review. It lists every chosen frame from the start, and blank cells are the work that is left.

It is read again for each request, and replaced whole for each answer. So an edit made in a spreadsheet is kept, and
nothing is lost however the review ends.
"""

import csv
import hashlib
import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path

from rtau.datasets.footage import ROI, Footage
from rtau.datasets.intensities import UNSCORABLE, parse_intensity
from rtau.datasets.labels import CHECKING, CHOSEN_FOR, KEYS, parse_frame, video_cell
from rtau.datasets.names import label_names
from rtau.datasets.subjects import VideoSubjects
from rtau.errors import InputError
from rtau.files.atomic import atomic
from rtau.files.spreadsheets import MISSING, Sheet, as_text, read_lines, read_sheet

# In the column `CHOSEN_FOR`, besides `CHECKING`.
ADAPTING = "adapting"
RESTING = "resting"  # shown beside the subject's other frames, and not coded
# The column that says how a frame was coded, and what it holds.
CODED = "coded"
BLIND = "blind"
CORRECTED = "corrected"  # the coder started from rtau's reading
SKIPPED = "skipped"

MAX_ROWS = 20_000


@dataclass(frozen=True)
class ChosenFrame:
    """One row."""

    footage: Footage
    frame: int
    subject: str
    purpose: str  # its cell of `CHOSEN_FOR`
    coded: str = ""
    levels: Mapping[str, float] = field(default_factory=dict)  # by AU, where there is one: 0-5 or `UNSCORABLE`
    line: int = 0

    @property
    def key(self) -> str:
        """What names it in a request, and stays the same if rows are sorted or deleted."""
        text = f"{self.footage.video} {self.footage.crop} {self.frame} {self.purpose}"
        return hashlib.sha256(os.fsencode(text)).hexdigest()[:16]

    @property
    def is_to_code(self) -> bool:
        return self.purpose in (CHECKING, ADAPTING)

    def is_done(self, names: Sequence[str]) -> bool:
        return self.coded == SKIPPED or all(name in self.levels for name in names)

    def blank(self) -> "ChosenFrame":
        return replace(self, coded="", levels={})


class CodingFile:
    """Reads and writes the file at `path`, whose videos are relative to `root` or else to itself."""

    def __init__(self, path: Path, root: Path | None = None) -> None:
        self.path = path
        self.root = root
        self._folder = path.parent if root is None else root

    def create(self, chosen: Sequence[ChosenFrame], names: Sequence[str]) -> None:
        has_crops = any(frame.footage.crop for frame in chosen)
        key_headings = [*KEYS, ROI] if has_crops else KEYS
        rows = [[*key_headings, CHOSEN_FOR, CODED, *names]]
        blank_answer = [""] * len([CODED, *names])
        folder = self._folder.resolve()
        for frame in chosen:
            video, crop = frame.footage
            keys = [video_cell(video, folder), str(frame.frame), frame.subject]
            if has_crops:
                keys.append(str(crop or ""))
            rows.append([*keys, frame.purpose, *blank_answer])
        self._write(rows)

    def names(self) -> list[str]:
        """The AUs that it has a column for."""
        return list(_au_columns(self._sheet()))

    def read(self) -> list[ChosenFrame]:
        return self._frames(self._sheet())

    def save_answer(self, key: str, coded: str, levels: Mapping[str, float | None]) -> None:
        """Put an answer into its frame's row. A level of None empties its cell, and a new AU gets a column."""
        sheet = self._sheet()
        line = next((frame.line for frame in self._frames(sheet) if frame.key == key), None)
        if line is None:
            raise InputError(f"{self.path} no longer lists this frame; reload the page")
        columns = _au_columns(sheet)
        header = list(sheet.header)
        for name in levels:
            if name not in columns:
                columns[name] = len(header)
                header.append(name)

        rows = [header]
        for row_line, cells in sheet:
            row = cells + [""] * (len(header) - len(cells))
            if row_line == line:
                row[sheet.index(CODED)] = coded
                for name, level in levels.items():
                    row[columns[name]] = "" if level is None else f"{level:g}"
            rows.append(row)
        self._write(rows, sheet)

    def _sheet(self) -> Sheet:
        sheet = read_sheet(self.path, KEYS, max_rows=MAX_ROWS, every_cell=True)
        if sheet.find(CHOSEN_FOR) is None or sheet.find(CODED) is None:
            lacking = f"it lacks the columns {CHOSEN_FOR} and {CODED}"
            raise InputError(f"{self.path} was not begun by rtau review, as {lacking}; choose another name")
        return sheet

    def _frames(self, sheet: Sheet) -> list[ChosenFrame]:
        subjects = VideoSubjects(sheet, self._folder)
        au_columns = _au_columns(sheet)
        columns = {name: sheet.find(name) for name in (*KEYS, ROI, CHOSEN_FOR, CODED)}
        chosen = []
        for line, cells in sheet:
            row = {name: "" if column is None else cells[column] for name, column in columns.items()}
            footage, subject = subjects.resolve(line, row["video"], row["subject"], row[ROI])
            levels = {}
            for name, column in au_columns.items():
                if cells[column].casefold() not in MISSING:
                    level = parse_intensity(sheet.place(line), name, cells[column])
                    levels[name] = UNSCORABLE if math.isnan(level) else level
            frame = parse_frame(sheet, line, row["frame"])
            purpose = row[CHOSEN_FOR].casefold()
            chosen.append(ChosenFrame(footage, frame, subject, purpose, row[CODED].casefold(), levels, line))
        return chosen

    def _write(self, rows: list[list[str]], like: Sheet | None = None) -> None:
        """With the delimiter of the sheet `like`, and any lines that it has above its header."""
        title = list(islice(read_lines(self.path), like.header_line - 1)) if like else []
        with atomic(self.path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
            file.writelines(title)
            writer = csv.writer(file, delimiter=like.delimiter if like else ",", lineterminator="\n")
            writer.writerows([as_text(cell) for cell in row] for row in rows)


def _au_columns(sheet: Sheet) -> dict[str, int]:
    names = label_names(sheet.place(sheet.header_line), sheet.header)
    return {name: sheet.header.index(heading) for heading, name in names.items()}
