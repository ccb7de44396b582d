"""Reading a result table back: ours in any format, or OpenFace's, also after a spreadsheet has saved it."""

import csv
import logging
import math
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rtau.channels import FIXED_COLUMNS, channel_of
from rtau.errors import InputError
from rtau.files import PathLike
from rtau.files.sidecar import Sidecar, read_sidecar
from rtau.files.spreadsheets import OPENFACE_UNDERSHOOT, quoted
from rtau.results import Floats
from rtau.tables import parsing
from rtau.tables.formats import suffix_format
from rtau.tables.parsing import REQUIRED, TEXTS, Parts

log = logging.getLogger(__name__)

COUNTS = ("frame", "face_id")
MAX_COUNT = 2**31 - 1
_ALWAYS = (*REQUIRED, *TEXTS, "face_id")
_SPELLING = {name.casefold(): name for name in (*_ALWAYS, *FIXED_COLUMNS)}
_AU_COLUMN = re.compile(r"au ?([0-9]{1,2})_([rc])", re.IGNORECASE)
_NO_GAZE = "gaze_0_z"  # in OpenFace's layout, a gaze that is not known is all zeros
_PARSERS = {
    "csv": (parsing.written_csv, parsing.edited_csv),
    "jsonl": (parsing.written_json_lines, parsing.edited_json_lines),
    "parquet": (None, parsing.parquet),
}


def read_table(path: PathLike, columns: Callable[[str], bool] | None = None, *, compact: bool = False) -> pd.DataFrame:
    """The columns of `path` that `docs/table.md` defines, with NaN for what was measured where `success` is 0.

    `columns` picks among the channels' columns by name; the intensities always come. `compact` holds numbers only as
    finely as a picture can show them. `attrs["finished"]` is True or False by the table's sidecar, or None without
    one. An unfinished table also gets a warning.
    """
    sidecar = read_sidecar(path) if Path(path).is_file() else None
    format = sidecar.format if sidecar else suffix_format(path)
    pick, gather = partial(_pick, path, columns), partial(_gather, path, ours=bool(sidecar), compact=compact)
    written, edited = _PARSERS.get(format, _PARSERS["csv"])
    table = None
    with suppress(ValueError, OSError, csv.Error, RecursionError):  # the other parser reads it, or names the fault
        table = gather(written(path, pick)) if written else None
    if table is None:
        table = gather(edited(path, pick))
    table.attrs["finished"] = _finished(path, sidecar, len(table))
    return table


def _pick(path: PathLike, wanted: Callable[[str], bool] | None, header: Sequence[str]) -> dict[str, int]:
    """Each column that we know and want, by its proper name, with its place in `header`."""
    places: dict[str, int] = {}
    for place, given in enumerate(header):
        name = given if given in FIXED_COLUMNS else _SPELLING.get(given.casefold())
        if au := _AU_COLUMN.fullmatch(given):
            name = f"AU{int(au[1]):02}_{au[2].lower()}"
        elif given.lower().endswith(("_r", "_c")):
            name = given[:-1] + given[-1].lower()
        if name in places:
            raise InputError(f"{path} has two columns named {quoted(given)}; keep one")
        if name:
            places[name] = place
    always = (*_ALWAYS, _NO_GAZE)
    return {
        name: at for name, at in places.items() if not wanted or name in always or name.endswith("_r") or wanted(name)
    }


def _gather(path: PathLike, parts: Parts, ours: bool, compact: bool) -> pd.DataFrame:
    """Each column grows in place, so that the table is never held twice. Text is held as codes until the end."""
    stored: dict[str, bytearray] = defaultdict(bytearray)
    codes: dict[str, dict[object, int]] = defaultdict(dict)
    for part in parts:
        for name, values in _checked(path, part, ours).items():
            if name in TEXTS:
                places, texts = pd.factorize(values)
                known = [codes[name].setdefault(str(text), len(codes[name])) for text in texts]
                values = np.array([*known, -1])[places]
            stored[name] += values.astype(_storage(name, compact)).data
    table: dict[str, Any] = {}
    for name, data in stored.items():
        table[name] = values = np.frombuffer(data, _storage(name, compact))
        if name in TEXTS:
            texts = pd.Categorical.from_codes(values, list(codes[name]))
            table[name] = texts if compact else np.asarray(texts, object)
        elif _is_flag(name) and not compact and not np.isnan(values).any():
            table[name] = values.astype(np.int64)
    return pd.DataFrame(table, copy=not compact)


def _storage(name: str, compact: bool) -> type[np.number]:
    if name in (*TEXTS, *COUNTS, "success"):
        return np.int64 if not compact else np.int8 if name == "success" else np.int32
    if not compact or name == "timestamp":
        return np.float64
    return np.float16 if (channel := channel_of(name)) and not channel.unit else np.float32


def _is_flag(name: str) -> bool:
    return bool((channel := channel_of(name)) and channel.form == "set")


def _checked(path: PathLike, part: pd.DataFrame, ours: bool) -> dict[str, NDArray[Any]]:
    missing = [name for name in REQUIRED if name not in part]
    if missing or not any(name.endswith("_r") for name in part.columns):
        wanted = missing[0] if missing else "of intensities, such as AU12_r"
        raise InputError(f"{path} has no column {wanted}; give a table that rtau or OpenFace made from a video")
    columns: dict[str, NDArray[Any]] = {}
    for name, cells in part.items():
        columns[name] = (
            cells.map(str, na_action="ignore").to_numpy(object) if name in TEXTS else _numbers(path, cells, ours)
        )
        if name == "frame" and "face_id" not in part:
            columns["face_id"] = np.zeros(len(part))
    lost, no_gaze = columns["success"] == 0, columns.get(_NO_GAZE, math.nan) == 0
    for name, values in columns.items():
        if name not in _ALWAYS and (channel := channel_of(name)):
            values[lost | (no_gaze & (channel.option == "gaze"))] = math.nan
    return columns


def _numbers(path: PathLike, cells: pd.Series, ours: bool) -> Floats:
    """A column as floats. The ranges catch a spreadsheet that took a decimal point for a thousands separator."""
    name = str(cells.name)
    channel = channel_of(name)
    if cells.dtype.kind in "biuf":
        values = cells.to_numpy(float, copy=True)
        blank = np.isnan(values)
    else:  # as text, since a time span or a date would become a count of ticks
        cells = cells.astype(object).map(str, na_action="ignore")
        values, blank = pd.to_numeric(cells, errors="coerce").to_numpy(float, copy=True), cells.isna().to_numpy()
    if name.endswith("_r") and not ours:
        values[(values < 0) & (values >= -OPENFACE_UNDERSHOOT)] = 0
    if name == "success" or _is_flag(name):
        good, rule = (values == 0) | (values == 1), "0 or 1"
    elif name in COUNTS:
        good, rule = (values >= 0) & (values <= MAX_COUNT) & (np.floor(values) == values), "a whole number from 0 up"
    elif name == "timestamp":
        good, rule = np.isfinite(values), "a number of seconds"
    else:
        low, high = (channel.low, channel.high) if channel else (0, 1)
        good, rule = (values >= low) & (values <= high), f"from {low:.3g} to {high:.3g}; check the decimal mark"
    if name not in (*COUNTS, "timestamp", "success"):
        good |= blank
    if not good.all():
        at = int(good.argmin())
        found = "missing" if blank[at] else quoted(str(cells.iloc[at]).removesuffix(".0"))
        raise InputError(f"{path} {cells.index.name} {cells.index[at]}: {name} is {found}, but it must be {rule}")
    return values


def _finished(path: PathLike, sidecar: Sidecar | None, rows: int) -> bool | None:
    if sidecar is None:
        return None
    if not sidecar.finished:
        log.warning("%s is unfinished: its run stopped early, or is still going. It has %d rows so far", path, rows)
        return False
    if rows != sidecar.rows:
        log.warning("%s has %d rows, but rtau wrote %s; it was cut off or edited since", path, rows, sidecar.rows)
        return False
    return True
