"""Reading a result table back: ours in any format, or OpenFace's, also after a spreadsheet has saved it."""

import json
import logging
import math
import re
from array import array
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from rtau.channels import FIXED_COLUMNS, channel_of
from rtau.errors import InputError
from rtau.extras import require
from rtau.files import PathLike
from rtau.outputs.formats import suffix_format
from rtau.outputs.memory import with_integers
from rtau.outputs.sidecar import Sidecar, read_sidecar
from rtau.sheets import quoted, read_lines, read_sheet

log = logging.getLogger(__name__)

MAX_TABLE_ROWS = 10_000_000
REQUIRED = ("frame", "timestamp", "confidence", "success")
TEXTS = ("source", "video", "subject", "condition")

_SPELLING = {name.casefold(): name for name in (*REQUIRED, *TEXTS, "face_id", *FIXED_COLUMNS)}
_AU_COLUMN = re.compile(r"au ?([0-9]{1,2})_([rc])", re.IGNORECASE)


def read_table(path: PathLike) -> pd.DataFrame:
    """The columns of `path` that `docs/table.md` defines, with NaN for pose and intensities where `success` is 0.

    `attrs["finished"]` is True or False by the table's sidecar, or None without one. An unfinished table also gets a
    warning.
    """
    sidecar = read_sidecar(path) if Path(path).is_file() else None
    format = sidecar.format if sidecar else suffix_format(path)
    table = {"jsonl": _read_json_lines, "parquet": _read_parquet}.get(format, _read_csv)(path)
    missing = [name for name in REQUIRED if name not in table]
    if missing or not any(name.endswith("_r") for name in table.columns):
        wanted = missing[0] if missing else "of intensities, such as AU12_r"
        raise InputError(f"{path} has no column {wanted}; give a table that rtau or OpenFace made from a video")
    if "face_id" not in table:
        table.insert(table.columns.get_loc("frame") + 1, "face_id", 0.0)
    numeric = [name for name in table.columns if name not in TEXTS]
    for name in numeric:
        table[name] = _numbers(path, table[name])
    measured = [name for name in numeric if name not in (*REQUIRED, "face_id")]
    table.loc[table["success"] == 0, measured] = math.nan
    if "gaze_0_z" in table:  # in OpenFace's layout, a gaze that is not known is all zeros
        gaze = [name for name in measured if (channel := channel_of(name)) and channel.option == "gaze"]
        table.loc[table["gaze_0_z"] == 0, gaze] = math.nan
    table = with_integers(table.reset_index(drop=True)).copy()  # which joins the columns into one block again
    table.attrs["finished"] = _finished(path, sidecar, len(table))
    return table


def _known_columns(path: PathLike, header: Sequence[str]) -> dict[str, int]:
    """Each column that we know, by its proper name, with its place in `header`."""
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
    return places


def _read_csv(path: PathLike) -> pd.DataFrame:
    sheet = read_sheet(path, REQUIRED, max_rows=MAX_TABLE_ROWS)
    places = _known_columns(path, sheet.header)
    texts: dict[str, list[str]] = {name: [] for name in places if name in TEXTS}
    numeric = {name: place for name, place in places.items() if name not in (*TEXTS, "frame")}
    lines, numbers = array("q"), array("d")
    parsed: dict[str, float] = {}  # the same few thousand cells make up most of a table
    for line, cells in sheet:
        lines.append(line)
        numbers.append(sheet.whole(line, "frame", cells[places["frame"]]))
        for name, place in numeric.items():
            if cells[place] not in parsed:
                parsed[cells[place]] = sheet.number(line, name, cells[place])
            numbers.append(parsed[cells[place]])
        for name, column in texts.items():
            column.append(cells[places[name]])
    grid = np.array(numbers).reshape(len(lines), len(numeric) + 1)
    table = pd.DataFrame(grid, pd.Index(np.array(lines), name="line"), ["frame", *numeric])
    return table.assign(**texts)[list(places)]


def _read_json_lines(path: PathLike) -> pd.DataFrame:
    header: list[str] = []
    rows = {}
    for line, text in enumerate(read_lines(path), 1):
        if text.isspace():
            continue
        try:
            row = json.loads(text, parse_int=float)
            header = header or list(row.keys())
            rows[line] = [row[name] for name in header]
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
            raise InputError(f"{path} line {line}: not a JSON object with every column; mend or delete it") from None
        if len(rows) > MAX_TABLE_ROWS:
            raise _too_long(path)
    if not rows:
        raise InputError(f"{path} is empty")
    return _known(path, pd.DataFrame(list(rows.values()), pd.Index(list(rows), name="line"), header))


def _read_parquet(path: PathLike) -> pd.DataFrame:
    arrow, parquet = (require(module, "parquet", "Parquet") for module in ("pyarrow", "pyarrow.parquet"))
    try:
        with Path(path).open("rb") as file:
            stored = parquet.ParquetFile(file)
            if stored.metadata.num_rows > MAX_TABLE_ROWS:
                raise _too_long(path)
            table = stored.read().to_pandas(ignore_metadata=True)
    except (OSError, arrow.ArrowException) as error:
        reason = getattr(error, "strerror", None) or "it is not Parquet, or it is damaged or cut off"
        raise InputError(f"cannot read {path}: {reason}") from error
    return _known(path, table.set_axis(pd.RangeIndex(1, len(table) + 1, name="row")))


def _known(path: PathLike, table: pd.DataFrame) -> pd.DataFrame:
    places = _known_columns(path, [name.strip() for name in table.columns])
    return table.iloc[:, list(places.values())].set_axis(list(places), axis="columns").copy()


def _too_long(path: PathLike) -> InputError:
    return InputError(f"{path} has more than {MAX_TABLE_ROWS:,} rows, which is the limit; split it or thin it out")


def _numbers(path: PathLike, cells: pd.Series) -> pd.Series:
    """A column as floats. The ranges catch a spreadsheet that took a decimal point for a thousands separator."""
    name = str(cells.name)
    channel = channel_of(name)
    if cells.dtype.kind not in "biuf":  # as text, since a time span or a date would become a count of ticks
        cells = cells.astype(object).map(str, na_action="ignore")
    values = pd.to_numeric(cells, errors="coerce").astype(float)
    if name == "success" or (channel and channel.form == "set"):
        good, rule = values.isin((0, 1)), "0 or 1"
    elif name in ("frame", "face_id"):
        good, rule = values.between(0, 2**53) & (values.round() == values), "a whole number from 0 up"
    elif name == "timestamp":
        good, rule = np.isfinite(values), "a number of seconds"
    else:
        low, high = (channel.low, channel.high) if channel else (0, 1)
        good, rule = values.between(low, high), f"from {low:.3g} to {high:.3g}; check the decimal mark"
    if name not in ("frame", "face_id", "timestamp", "success"):
        good |= cells.isna()
    if not good.all():
        place = good.idxmin()
        found = "missing" if cells.isna()[place] else quoted(str(cells[place]).removesuffix(".0"))
        raise InputError(f"{path} {cells.index.name} {place}: {name} is {found}, but it must be {rule}")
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
