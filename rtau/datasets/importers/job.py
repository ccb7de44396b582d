"""One import: where to look, and the labels found so far."""

import logging
import math
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np

from rtau.datasets.labels import KEYS, Labels
from rtau.errors import InputError
from rtau.files.spreadsheets import quoted, read_lines
from rtau.limits import MAX_LABEL_ROWS
from rtau.video.discovery import walk
from rtau.video.names import is_image, is_video

log = logging.getLogger(__name__)

LISTED = 3  # a warning names this many examples


@dataclass
class ImportJob:
    path: Path  # a label file, or a folder that is searched in depth
    output: Path
    media: Path | None = None  # where the videos or images are, if not with the labels
    subject: re.Pattern[str] | None = None  # picks the subject out of a video's name
    key_frames: Path | None = None
    fill_zero: bool = False
    read: list[Path] = field(default_factory=list, init=False)  # the label files, which no output may replace
    _rows: dict[tuple[Path, int], tuple[str, dict[str, float]]] = field(default_factory=dict, init=False)
    _unmatched: list[str] = field(default_factory=list, init=False)

    @cached_property
    def files(self) -> list[Path]:
        """The files to import from. An earlier import's output, which this one will replace, is not among them."""
        if not self.path.is_dir():
            return [self.path]
        return [file for file in walk(self.path) if not self._is_earlier_output(file)]

    def _is_earlier_output(self, file: Path) -> bool:
        if file.name != self.output.name or file.resolve() != self.output.resolve():
            return False
        return next(read_lines(file), "").startswith(",".join(KEYS))

    @cached_property
    def _media_folder(self) -> Path:
        return self.media or (self.path if self.path.is_dir() else self.path.parent)

    @cached_property
    def _media_files(self) -> list[Path]:
        return self.files if self._media_folder == self.path else walk(self._media_folder)

    @cached_property
    def videos(self) -> list[Path]:
        return list(filter(is_video, self._media_files))

    @cached_property
    def images(self) -> list[Path]:
        return list(filter(is_image, self._media_files))

    def named(self, pattern: str, example: str) -> list[tuple[Path, re.Match[str]]]:
        """The label files whose names match, in any case. There must be some."""
        matches = [(file, match) for file in self.files if (match := re.fullmatch(pattern, file.name, re.IGNORECASE))]
        if not matches:
            raise InputError(f"{self.path} holds no file named like {example}; give the folder where they are unpacked")
        self.read += [file for file, _ in matches]
        return matches

    def only(self, candidates: Sequence[Path], wanted: object) -> Path | None:
        """The one video or image that the labels `wanted` belong to. With none, they are noted as unmatched."""
        if len(candidates) > 1:
            both = f"{candidates[0]} and {candidates[1]}"
            raise InputError(f"{wanted} fits both {both}; give --media a folder that holds only one of them")
        if not candidates:
            self._unmatched.append(str(wanted))
        return candidates[0] if candidates else None

    def subject_of(self, video: Path) -> str:
        """From the video's name, or else its folders. Blank unless the user has said how to tell."""
        if self.subject is None:
            return ""
        path = Path(os.path.relpath(video, self._media_folder)).as_posix()
        match = self.subject.search(video.stem) or self.subject.search(path.removesuffix(video.suffix))
        if not match or not (subject := match[1 if self.subject.groups else 0]):
            raise InputError(f"--subject {quoted(self.subject.pattern)} matches nothing in {path}")
        return subject

    def add(self, where: object, video: Path, frame: int, subject: str, values: dict[str, float]) -> None:
        """Label one frame. `where` names the file and the line that say so."""
        for name, value in values.items():
            if not math.isnan(value):
                earlier = self._rows.setdefault((video, frame), (subject, {}))[1].setdefault(name, value)
                if earlier != value:
                    raise InputError(f"{where}: {name} is {value:g}, but that frame already has {earlier:g}; keep one")
        if len(self._rows) > MAX_LABEL_ROWS:
            raise InputError(f"{self.path} labels more than {MAX_LABEL_ROWS:,} frames, the limit; import a part of it")

    def labels(self) -> Labels:
        """What was found, as it will stand in the output."""
        if self._unmatched:
            more = f" and {len(self._unmatched) - LISTED:,} more" if len(self._unmatched) > LISTED else ""
            examples = ", ".join(self._unmatched[:LISTED]) + more
            problem = f"{self._media_folder} holds no video or image for {examples}"
            if not self._rows:
                raise InputError(f"{problem}; give their folder with --media")
            log.warning("%s; those labels are left out", problem)
        if not self._rows:
            raise InputError(f"{self.path} holds no intensities to import")
        names = tuple(sorted({name for _, values in self._rows.values() for name in values}))
        resolved = {video: video.resolve() for video in {video for video, _ in self._rows}}
        return Labels(
            self.output,
            names,
            videos=tuple(resolved[video] for video, _ in self._rows),
            frames=np.array([frame for _, frame in self._rows], np.int64),
            subjects=tuple(subject for subject, _ in self._rows.values()),
            lines=np.arange(2, len(self._rows) + 2, dtype=np.int64),
            values=np.array([[values.get(name, math.nan) for name in names] for _, values in self._rows.values()]),
            subjects_named=all(subject for subject, _ in self._rows.values()),
        )
