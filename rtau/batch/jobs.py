"""What a batch is made of: jobs, their outcomes, and the executors that do them. Jobs and outcomes can be pickled."""

import math
import os
from collections.abc import Callable, Generator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from rtau.adaptation.neutral import UnmeasuredNeutral
from rtau.crops import NamedPerson
from rtau.errors import RtauError, SettingError
from rtau.estimator.settings import Settings
from rtau.notices import Notice
from rtau.spans import WHOLE, Span
from rtau.tables.columns import Cell
from rtau.tables.derived_files import beside
from rtau.tables.storage import STANDARD_OUTPUT


@dataclass(frozen=True)
class BatchOptions:
    """What all the jobs of a run share.

    Attributes:
        settings: of the estimator.
        fps: the rate at which a folder's images are a sequence.
        video_track: the track of the videos that is read.
        format: of the tables.
        openface: write OpenFace's columns.
        derived: the endings of the files that the user asked for beside each table, such as ".events.csv".
        overwrite: also replace what rtau would refuse to.
        hides_face: annotated videos have neither the picture nor the sound.
    """

    settings: Settings
    fps: float | None = None
    video_track: int | None = None
    format: str = "csv"
    openface: bool = False
    derived: tuple[str, ...] = ()
    overwrite: bool = False
    hides_face: bool = False

    def __post_init__(self) -> None:
        if self.fps is not None and not 0 < self.fps < math.inf:
            raise SettingError(f"--fps is {self.fps:g}, but it must be a number above 0")


@dataclass(frozen=True)
class TableJob:
    """One source, or one stretch of it, into one table.

    Attributes:
        labels: the first cells of its rows in the summary.
        neutral: takes the place of the one in the settings.
        derived: the endings of the files that it writes beside the table.
        person: the only one to read, in place of any in the settings.
        hides_face: as in the options, or because the annotated video that it makes again did.
        fingerprint: of the source. `cache.with_keys` sets it.
        key: a hash of all that decides the table, or "" if the source cannot be read twice. Likewise.
    """

    source: Path
    table: Path
    options: BatchOptions
    labels: Mapping[str, Cell]
    span: Span = WHOLE
    neutral: UnmeasuredNeutral | None = None
    derived: tuple[str, ...] = ()
    fingerprint: str = ""
    key: str = ""
    person: NamedPerson | None = None
    hides_face: bool = False

    @property
    def piped(self) -> bool:
        """Whether the table goes to standard output."""
        return str(self.table) == STANDARD_OUTPUT

    @property
    def is_away(self) -> bool:
        """Whether the source is missing, as when it was deleted or its disk is unplugged."""
        return is_missing(self.source)

    @property
    def inputs(self) -> list[Path]:
        """The source, and the file of the neutral if it has one."""
        neutral_path = self.neutral.path if self.neutral else None
        return [self.source, neutral_path] if neutral_path else [self.source]

    @property
    def files(self) -> list[Path]:
        """What it writes: the table, and then the derived files."""
        return [self.table, *(beside(self.table, ending) for ending in self.derived)]

    def with_paths(self, convert: Callable[[Path], Any]) -> "TableJob":
        """A copy in which `convert` has been applied to every path."""
        neutral = self.neutral
        if neutral and neutral.path:
            neutral = neutral.with_path(convert(neutral.path))
        return replace(self, source=convert(self.source), table=convert(self.table), neutral=neutral)


@dataclass(frozen=True)
class Outcome:
    """How a job ended.

    Attributes:
        frames: how many were read in this run.
        notices: what this run warned of.
        error: why it made no table.
        skipped: an earlier run's table was up to date.
    """

    frames: int = 0
    notices: tuple[Notice, ...] = ()
    error: RtauError | None = None
    skipped: bool = False


def is_missing(path: Path) -> bool:
    return not os.path.exists(path)  # noqa: PTH110 (Path raises on a name that is too long or locked away)


JobProgress = Callable[[int, int | None], None]  # told the frames done, and the frames to expect
BatchProgress = Callable[[int, int, int | None], None]  # the same, after the job's index
Outcomes = Generator[tuple[int, Outcome], None, None]  # each with its job's index, as they end
Executor = Callable[[Sequence[TableJob], BatchProgress], Outcomes]  # closing the generator stops the work
