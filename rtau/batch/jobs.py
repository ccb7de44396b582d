"""What a batch is made of. All of it can be pickled, and sent to a worker."""

import math
from collections.abc import Callable, Generator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from rtau.adaptation.trial_neutral import TrialNeutral
from rtau.errors import RtauError, SettingError
from rtau.estimator.settings import Settings
from rtau.spans import WHOLE, Span
from rtau.tables.columns import Cell
from rtau.tables.derived_files import EVENTS, beside
from rtau.tables.storage import STANDARD_OUTPUT


@dataclass(frozen=True)
class BatchOptions:
    """What all the jobs of a run share."""

    settings: Settings
    fps: float | None = None
    format: str = "csv"
    openface: bool = False
    companions: tuple[str, ...] = ()  # the endings of the files to write beside each table
    overwrite: bool = False

    def __post_init__(self) -> None:
        if self.fps is not None and not 0 < self.fps < math.inf:
            raise SettingError(f"--fps is {self.fps:g}, but it must be a number above 0")


@dataclass(frozen=True)
class TableJob:
    """One source, or one stretch of it, into one table."""

    source: Path
    table: Path
    options: BatchOptions
    labels: Mapping[str, Cell]  # the first cells of its rows in the summary
    span: Span = WHOLE
    rest: TrialNeutral | None = None  # takes the place of the neutral in the settings
    events: bool = False  # write them, whatever the options say
    key: str = ""  # a hash of all that decides the table

    @property
    def piped(self) -> bool:
        return str(self.table) == STANDARD_OUTPUT

    @property
    def companions(self) -> dict[str, Path]:
        return {ending: beside(self.table, ending) for ending in [*[EVENTS] * self.events, *self.options.companions]}

    def with_paths(self, convert: Callable[[Path], Any]) -> "TableJob":
        rest = self.rest and self.rest._replace(path=convert(self.rest.path))
        return replace(self, source=convert(self.source), table=convert(self.table), rest=rest)


@dataclass(frozen=True)
class Outcome:
    frames: int = 0  # that were read in this run
    warnings: list[str] = field(default_factory=list)
    error: RtauError | None = None
    skipped: bool = False  # an earlier run's table was up to date


Tick = Callable[[int, int | None], None]  # told the frames done, and the frames to expect
Ticks = Callable[[int, int, int | None], None]  # the same, after the job's index
Outcomes = Generator[tuple[int, Outcome], None, None]  # each with its job's index, as they end
Executor = Callable[[Sequence[TableJob], Ticks], Outcomes]  # closing the generator stops the work
