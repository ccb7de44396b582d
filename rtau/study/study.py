"""A folder of tables as one object, from which the summary, the terminal's lines and the report are all drawn."""

import logging
import math
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from numbers import Real
from pathlib import Path

import pandas as pd

from rtau.errors import InputError, SettingError
from rtau.events.finished import EVENT_COLUMNS
from rtau.files import PathLike
from rtau.files.spreadsheets import quoted
from rtau.notebook import html_table
from rtau.notices import Notice
from rtau.results import AUS, Progress, silent
from rtau.study.compare import compare
from rtau.study.listing import list_trials, open_index
from rtau.study.measured import MeasuredTrial, with_differences
from rtau.study.pairs import MAX_GROUP, NO_PAIR, Pair, find_pairs, named_pair
from rtau.study.people import one_trial_a_person
from rtau.study.summary import compared_rows, find_baseline, leading_labels, summarise, with_change, without_unclear
from rtau.study.synchrony import PairSynchrony, SynchronyRequest, correlation_table, measure_pairs, synchrony_table
from rtau.study.trial import LEADING, TIMES, TRIAL_TIME, Trial
from rtau.study.trial_table import TrialTable
from rtau.text import plural

log = logging.getLogger(__name__)

SHOWN_TRIALS = 10  # in a notebook
_PLAIN_NUMBER_OR_BLANK = r"(-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?)?"  # "007" is a name


class Study:
    """The trials of a results folder, as pandas DataFrames. Open one with `Study.load`.

    `trials`, `frames` and `events` join on their column `trial`. Tables are read when they are first needed, one at a
    time. A table that cannot be read costs only its own trial, which then has the status "failed" and a note.

    Attributes:
        folder: where the tables are.
        baseline: the condition from which the `_change` columns count, or None.

    Examples:
        >>> study = rtau.Study.load("results")
        >>> usable = study.trials[study.trials["usable"]]
        >>> usable.groupby("condition")["AU12_mean"].mean()
        >>> study.compare("AU12_change")
    """

    def __init__(self, folder: PathLike, trials: Sequence[Trial], baseline: str | None = None) -> None:
        self.folder = Path(folder)
        self.listing = one_trial_a_person(trials)
        self.baseline = find_baseline(baseline, [trial.labels.get("condition") for trial in trials])
        self._read_so_far: dict[int, MeasuredTrial] = {}  # by position in `listing`
        self._measured: list[MeasuredTrial] | None = None

    @classmethod
    def load(cls, folder: PathLike, *, baseline: str | None = None) -> "Study":
        """Open what `rtau process` of any release wrote to `folder`, or any folder of rtau's or OpenFace's tables.

        A study has the trials of its manifests or logs. In any other folder each result table, also in a subfolder, is
        a trial without a subject or a condition, and other files are passed over. Each named person in such a table is
        a trial, whose subject they are. Nothing is written.

        Args:
            folder: the results.
            baseline: the condition from which the `_change` columns count, in any case. By default it is the one that
                the study was run with, or else a condition that is called "baseline".

        Returns:
            The study. No table has been read yet.

        Raises:
            InputError: `folder` is not a folder, holds no table, or has an index that is damaged or too new.
            SettingError: no trial has the condition `baseline`.

        Examples:
            >>> study = rtau.Study.load("results", baseline="calm")
        """
        path = Path(folder)
        if not path.is_dir():
            problem = "is not a folder" if path.exists() else "does not exist"
            raise InputError(f"{folder} {problem}; give the folder that holds the tables")
        index = open_index(path)
        trials = list_trials(path, index)
        if not trials:
            raise InputError(f"{folder} holds no table from rtau or OpenFace; make some with: rtau process")
        if not index.finished:
            notice = Notice("study-unfinished", f"the last run into {folder} has not ended", "run it again to finish")
            log.warning("%s", notice, extra={"notice": notice})
        return cls(folder, trials, index.baseline if baseline is None else baseline)

    def __repr__(self) -> str:
        return f"<rtau.Study: {len(self.listing):,} trials in {self.folder}>"

    def _repr_html_(self) -> str:
        """The first trials, from the listing alone, so that no table has to be read."""
        shown = self.listing[:SHOWN_TRIALS]
        columns = [name for name in LEADING if any(trial.labels.get(name) for trial in shown)]
        rows = [[*(trial.labels.get(name) or "" for name in columns), trial.status] for trial in shown]
        caption = f"{plural(len(self.listing), 'trial')} in {self.folder}"
        failed = sum(trial.status == "failed" for trial in self.listing)
        if failed:
            caption += f", of which {failed:,} failed"
        if len(shown) < len(self.listing):
            caption += f". These are the first {len(shown)}"
        return html_table(f"{caption}. The measures are in .trials, .frames and .events.", [*columns, "status"], rows)

    @cached_property
    def trials(self) -> pd.DataFrame:
        """A row for each trial and face, with the columns of `summary.csv`.

        `usable` says whether the trial counts in comparisons, and `notes` what is wrong with it. Blank text is "". One
        of the user's own columns holds numbers if all its cells are plain ones, so "007" stays text.
        """
        trials = self.summary.copy()
        label_columns = trials.columns[: trials.columns.get_loc("table")]
        for name in label_columns.difference([*LEADING, *TIMES]):
            cells = trials[name]
            if cells.str.fullmatch(_PLAIN_NUMBER_OR_BLANK).all() and cells.ne("").any():
                trials[name] = pd.to_numeric(cells.mask(cells == ""))
        return trials

    @cached_property
    def frames(self) -> pd.DataFrame:
        """A row for each frame and face, as in the combined table. It holds every table in memory.

        Each row is led by its trial's labels and by `trial_time`, the seconds from the trial's marker or start.
        """
        parts = []
        for position, table in self.tables(landmarks=True):
            labels = pd.DataFrame({**leading_labels(table.trial, position), TRIAL_TIME: table.time})
            parts.append(labels.join(table.table.drop(columns=list(LEADING), errors="ignore")))
        return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame(columns=[*LEADING, TRIAL_TIME])

    @cached_property
    def events(self) -> pd.DataFrame:
        """A row for each event in the trials' events files, led by its trial's labels, as in `events.csv`."""
        labels = []
        parts = []
        for position, measured in enumerate(self.measured()):
            if measured.events is not None and not measured.events.empty:
                labels += [leading_labels(measured.trial, position)] * len(measured.events)
                parts.append(measured.events)
        if not parts:
            return pd.DataFrame(columns=[*LEADING, *EVENT_COLUMNS])
        return pd.DataFrame(labels).join(pd.concat(parts, ignore_index=True))

    def compare(self, column: str, *, all_trials: bool = False) -> pd.DataFrame:
        """Compare the conditions on one measure, as the report does. Each subject counts once in a condition.

        Args:
            column: a column of numbers in `trials`, such as "AU12_mean".
            all_trials: also use the trials that are not usable, and the measures of a part that was often hidden.

        Returns:
            A row for each `condition`, with its number of `subjects`, their `mean`, and a 95% interval from `low` to
            `high`, which is NaN where there are too few subjects.

        Raises:
            SettingError: `trials` has no such column of numbers.

        Examples:
            >>> study.compare("AU12_mean").set_index("condition")["mean"]
        """
        if column not in self.trials or self.trials[column].dtype.kind not in "fi":
            raise SettingError(f"the study has no column of numbers named {quoted(column)}; try one such as AU12_mean")
        return compare(self.compared(all_trials), column)

    def synchrony(
        self,
        output: str = "AU12",
        *,
        window: float | None = None,
        max_lag: float | None = None,
        between: tuple[int | str, int | str] | None = None,
        offset: float = 0.0,
    ) -> pd.DataFrame:
        """How closely each pair of people move together, who leads, and whether that is beyond chance.

        A pair is two people in one recording, or two trials that have the same `pair` and condition in the manifest.

        Args:
            output: an AU, a taught gesture or another column, such as "pose_Rx".
            window: the seconds within which the two are correlated. By default 10, or a fifth of a short recording.
            max_lag: the most seconds by which one may follow the other. By default 2, or a third of the window.
            between: two trials to take as the only pair, each by its number, its subject or its video.
            offset: with `between`, the second of the first's video at which the second's video begins.

        Returns:
            A row for each pair. `r` is the mean correlation at the best `lag`, in seconds by which `second` follows
            `first`. `chance` is the same with one person's windows shuffled, and `p` the share of shuffles that did as
            well. `leader` is empty unless `p` is below 0.05.

        Raises:
            SettingError: the study has no pair, a table lacks `output`, or an argument is out of range.

        Examples:
            >>> study.synchrony("AU12")[["first", "second", "r", "lag", "leader", "p"]]
        """
        return synchrony_table(self._asked_synchrony(SynchronyRequest(output, window, max_lag), between, offset))

    def cross_correlation(
        self,
        output: str = "AU12",
        *,
        window: float | None = None,
        max_lag: float | None = None,
        between: tuple[int | str, int | str] | None = None,
        offset: float = 0.0,
    ) -> pd.DataFrame:
        """The correlations behind `synchrony`, for a heat map or your own statistics.

        Args:
            output: as for `synchrony`.
            window: likewise.
            max_lag: likewise.
            between: likewise.
            offset: likewise.

        Returns:
            A row for each pair, window and `lag`. `timestamp` is where the window begins in the first person's video,
            and `r` is NaN if either was still.

        Raises:
            SettingError: as for `synchrony`.

        Examples:
            >>> study.cross_correlation("AU12").pivot_table("r", "lag", "timestamp")
        """
        return correlation_table(self._asked_synchrony(SynchronyRequest(output, window, max_lag), between, offset))

    def compared(self, all_trials: bool = False) -> pd.DataFrame:
        """The rows of `trials` that comparisons rest on: the first face of each usable trial.

        A measure is empty if the part of the face that it needs was clear in less than 80% of the trial's frames.

        Args:
            all_trials: also take the trials that are not usable, if they have a table, and empty no measure.

        Returns:
            Those rows. Their `_change` columns count from the baseline trials among them, and from no others.
        """
        trials = self.trials if all_trials else without_unclear(self.trials, self.measured())
        counted = compared_rows(trials, all_trials)
        if self.baseline is None:
            return trials[counted]
        return with_change(trials, self.outputs, self.baseline, counted)[counted]

    @cached_property
    def summary(self) -> pd.DataFrame:
        """As `trials`, but with the user's own columns as they were typed."""
        return summarise(self.folder, self.measured(), self.outputs, self.baseline)

    @cached_property
    def outputs(self) -> list[str]:
        """The names of the AUs and taught gestures in any of the tables. Without a table, the usual AUs."""
        names = dict.fromkeys(name for measured in self.measured() for name in measured.outputs)
        return list(names or AUS)

    def tables(self, progress: Progress = silent, *, landmarks: bool = False) -> Iterator[tuple[int, TrialTable]]:
        """Internal: each table that can be read, after its position in `listing`. It is measured on the way."""
        for position in range(len(self.listing)):
            progress("Reading tables", position, len(self.listing))
            table = self._read(position, landmarks)
            if table:
                yield position, table

    def measured(self, progress: Progress = silent) -> list[MeasuredTrial]:
        """Internal: each trial with its measures and notices, in order. Tables are read if need be."""
        if self._measured is None:
            positions = range(len(self.listing))
            for position in positions:
                if position not in self._read_so_far:
                    progress("Summing up", position, len(positions))
                    self._read(position)
            self._measured = with_differences([self._read_so_far[position] for position in positions])
        return self._measured

    def pair_synchrony(self, request: SynchronyRequest, pairs: Sequence[Pair] | None = None) -> list[PairSynchrony]:
        """Internal: that of these pairs, or else of all that the study has."""

        @lru_cache(maxsize=MAX_GROUP)
        def table_at(position: int) -> TrialTable:
            return TrialTable.read(self.listing[position])

        return list(measure_pairs(find_pairs(self.measured()) if pairs is None else pairs, table_at, request))

    def _asked_synchrony(self, request: SynchronyRequest, between: object, offset: float) -> list[PairSynchrony]:
        is_seconds = isinstance(offset, Real) and math.isfinite(offset)
        if not is_seconds or (offset and between is None):
            raise SettingError(f"offset is {offset!r}, but it must be a number of seconds, and needs between")
        pairs = None if between is None else [named_pair(self.measured(), between, offset)]
        results = self.pair_synchrony(request, pairs)
        if not results:
            raise SettingError(NO_PAIR)
        return results

    def _read(self, position: int, landmarks: bool = False) -> TrialTable | None:
        trial = self.listing[position]
        if trial.table is None:
            self._read_so_far[position] = MeasuredTrial(trial)
            return None
        try:
            table = TrialTable.read(trial, landmarks=landmarks)
        except InputError as error:
            self._read_so_far[position] = MeasuredTrial(trial.failed(Notice("failed", str(error))))
            return None
        if position not in self._read_so_far:
            self._read_so_far[position] = MeasuredTrial.of(table)
        return table
