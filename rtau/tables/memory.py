"""The result table as a pandas DataFrame."""

import math
from array import array
from typing import TYPE_CHECKING

import numpy as np

from rtau.results import Result, Run
from rtau.tables.columns import Columns, is_whole

if TYPE_CHECKING:
    import pandas as pd


class MemoryOutput:
    """An output that gathers the rows that a `TableOutput` would write, at eight bytes a cell."""

    def open(self, run: Run) -> None:
        self._columns = Columns(run)
        kinds = self._columns.kinds.values()
        self._texts: dict[int, list[object]] = {place: [] for place, kind in enumerate(kinds) if kind is str}
        self._numbers = array("d")

    def write(self, result: Result) -> None:
        for row in self._columns.rows(result):
            for place, texts in reversed(self._texts.items()):
                texts.append(row.pop(place))
            self._numbers.extend([math.nan if cell is None else float(cell) for cell in row])

    def close(self, finished: bool) -> None:
        """The rows stay, for `dataframe`."""

    def dataframe(self) -> "pd.DataFrame":
        """The rows so far, as `pandas.read_csv` would give them from the file."""
        import pandas as pd

        names = [name for name, kind in self._columns.kinds.items() if kind is not str]
        table = pd.DataFrame(np.array(self._numbers).reshape(-1, len(names)), columns=names)
        for place, texts in self._texts.items():
            table.insert(place, list(self._columns.kinds)[place], texts)
        return with_integers(table)


def with_integers(table: "pd.DataFrame") -> "pd.DataFrame":
    """Make integers of the columns that count or flag. One with empty cells stays float, so that it can hold NaN."""
    measured = [name for name in table.columns if is_whole(name)]
    whole = [*measured, *table.columns.intersection(["frame", "face_id", "success"])]
    return table.astype({name: "int64" for name in whole if table[name].notna().all()})
