"""A table file as DataFrames of some thousand rows each. The index says where each row is, for messages."""

import csv
import io
import json
import re
from array import array
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from operator import itemgetter
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pandas as pd

from rtau.errors import InputError
from rtau.extras import require
from rtau.files import PathLike
from rtau.files.spreadsheets import MAX_LINE_CHARACTERS, from_text, read_lines, read_sheet

MAX_TABLE_ROWS = 10_000_000
PART_CELLS = 500_000
REQUIRED = ("frame", "timestamp", "confidence", "success")
TEXTS = ("source", "video", "subject", "condition")

Parts = Iterator[pd.DataFrame]  # at least one, even without rows
Picker = Callable[[Sequence[str]], dict[str, int]]  # from a header, the columns to read, each with its place

_QUOTED = re.compile(rb'"[^"]*"')
_JSON_VALUES = b"0123456789.+-enul"
_COLON_TO_COMMA = bytes.maketrans(b":", b",")


def written_csv(path: PathLike, pick: Picker) -> Parts:
    """As programs write it: a header, then full rows with commas. Anything else raises `ValueError` or `OSError`."""
    with Path(path).open("rb") as file:
        header = next(csv.reader([file.readline(MAX_LINE_CHARACTERS).decode("utf-8-sig")], skipinitialspace=True), [])
        places = pick([from_text(name.strip()) for name in header])
        if not set(REQUIRED) <= set(places):
            raise ValueError("the first line is no header")
        start, commas, rows = file.tell(), 0, 0
        while block := file.read(2**20) + file.readline(MAX_LINE_CHARACTERS):
            if b"\0" in block or commas > MAX_TABLE_ROWS * (len(header) - 1):
                raise ValueError("it is not text, or it is too long")
            unquoted = _QUOTED.sub(b"", block) if b'"' in block else block
            commas += int(np.count_nonzero(np.frombuffer(unquoted, np.uint8) == ord(",")))
        file.seek(start)
        for part in _parsed(file, len(header), places):
            rows += len(part)
            yield part.assign(**{name: _as_typed(part[name]) for name in TEXTS if name in places})
    if not 0 < rows <= MAX_TABLE_ROWS or commas != rows * (len(header) - 1):  # pandas fills and cuts rows silently
        raise ValueError("its rows differ in length")


def written_json_lines(path: PathLike, pick: Picker) -> Parts:
    """As programs write it: numbers under the same keys on every line. Anything else raises as `written_csv` does.

    With its colons turned to commas such a line is a row of CSV, which is parsed several times faster than JSON.
    """
    with Path(path).open("rb") as file:
        first = file.readline(MAX_LINE_CHARACTERS)
        header = json.loads(first) if first.startswith(b'{"') and b"[" not in first else {}
        places = {name: 2 * place + 1 for name, place in pick([name.strip() for name in header]).items()}
        if (
            not places
            or first.count(b'"') != 2 * len(header)
            or first.count(b":") + first.count(b",") >= 2 * len(header)
        ):
            raise ValueError("it holds more than plain keys and numbers")
        file.seek(0)
        layout, rows = first.translate(None, _JSON_VALUES), 0
        while block := file.read(2**22) + file.readline(MAX_LINE_CHARACTERS):
            count = block.count(b"\n")
            if block.translate(None, _JSON_VALUES) != layout * count or (rows := rows + count) > MAX_TABLE_ROWS:
                raise ValueError("its lines differ, or it is too long")
            yield from _parsed(io.BytesIO(block.translate(_COLON_TO_COMMA, b'{}"_')), 2 * len(header), places)


def _parsed(file: BinaryIO, width: int, places: dict[str, int]) -> Parts:
    with pd.read_csv(
        file,
        header=None,
        names=range(width),
        index_col=False,
        usecols=list(places.values()),
        dtype={place: str if name in TEXTS else float for name, place in places.items()},
        keep_default_na=False,
        na_values={place: ["", "nan", "null"] for name, place in places.items() if name not in TEXTS},
        skipinitialspace=True,
        chunksize=_part_rows(width),
        low_memory=False,
    ) as parts:
        for part in parts:
            yield part.rename(columns={place: name for name, place in places.items()})


def _as_typed(cells: pd.Series) -> pd.Series:
    return cells.map({cell: from_text(cell.strip()) for cell in cells.dropna().unique()})


def edited_csv(path: PathLike, pick: Picker) -> Parts:
    """As people and spreadsheets save it. This is slower, but it forgives more, and names the line of a fault."""
    sheet = read_sheet(path, REQUIRED, max_rows=MAX_TABLE_ROWS, every_cell=True)
    places = pick(sheet.header)
    numeric = {name: place for name, place in places.items() if name not in (*TEXTS, "frame")}
    rows, size = iter(sheet), _part_rows(len(sheet.header))
    while True:
        texts: dict[str, list[str]] = {name: [] for name in places if name in TEXTS}
        lines, numbers = array("q"), array("d")
        parsed: dict[str, float] = {}  # the same few thousand cells make up most of a table
        for line, cells in islice(rows, size):
            lines.append(line)
            numbers.append(sheet.whole(line, "frame", cells[places["frame"]]))
            for name, place in numeric.items():
                if cells[place] not in parsed:
                    parsed[cells[place]] = sheet.number(line, name, cells[place])
                numbers.append(parsed[cells[place]])
            for name, column in texts.items():
                column.append(cells[places[name]])
        grid = np.array(numbers).reshape(len(lines), len(numeric) + 1)
        yield pd.DataFrame(grid, pd.Index(lines, int, name="line"), ["frame", *numeric]).assign(**texts)[list(places)]
        if len(lines) < size:
            return


def edited_json_lines(path: PathLike, pick: Picker) -> Parts:
    decode = json.JSONDecoder(parse_int=float).decode
    filled = ((line, text) for line, text in enumerate(read_lines(path), 1) if not text.isspace())
    rows: dict[int, tuple[object, ...]] = {}
    places: dict[str, int] = {}
    count = 0
    for count, (line, text) in enumerate(filled, 1):
        try:
            row = decode(text)
            if count == 1:
                header = list(row.keys())
                places, size = pick([name.strip() for name in header]), _part_rows(len(header)) // 4
                cells_of = itemgetter(*(header[place] for place in places.values()), header[0], header[0])
            rows[line] = cells_of(row)[: len(places)]  # with fewer than two keys, itemgetter would give no tuple
        except InputError:
            raise
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise InputError(f"{path} line {line}: not a JSON object with every column; mend or delete it") from None
        if count > MAX_TABLE_ROWS:
            raise _too_long(path)
        if len(rows) >= size:
            yield _framed(rows, places)
            rows = {}
    if not count:
        raise InputError(f"{path} is empty")
    if rows:
        yield _framed(rows, places)


def _framed(rows: dict[int, tuple[object, ...]], places: dict[str, int]) -> pd.DataFrame:
    return pd.DataFrame(list(rows.values()), pd.Index(list(rows), name="line"), list(places))


def parquet(path: PathLike, pick: Picker) -> Parts:
    arrow, module = (require(name, "parquet", "Parquet") for name in ("pyarrow", "pyarrow.parquet"))
    try:
        with Path(path).open("rb") as file:
            stored = module.ParquetFile(file, pre_buffer=False)
            if stored.metadata.num_rows > MAX_TABLE_ROWS:
                raise _too_long(path)
            header, first = stored.schema_arrow.names, 1
            places = pick([name.strip() for name in header])
            columns = [header[place] for place in places.values()]
            for batch in stored.iter_batches(_part_rows(len(header)), columns=columns, use_threads=False):
                part = batch.to_pandas(ignore_metadata=True, use_threads=False).set_axis(list(places), axis="columns")
                yield part.set_axis(pd.RangeIndex(first, first := first + len(part), name="row"))
            if first == 1:
                yield pd.DataFrame(columns=list(places), dtype=float)
    except (OSError, arrow.ArrowException, UnicodeDecodeError) as error:
        reason = getattr(error, "strerror", None) or "it is not Parquet, or it is damaged or cut off"
        raise InputError(f"cannot read {path}: {reason}") from error


def _part_rows(width: int) -> int:
    return max(PART_CELLS // max(width, 1), 100)


def _too_long(path: PathLike) -> InputError:
    return InputError(f"{path} has more than {MAX_TABLE_ROWS:,} rows, which is the limit; split it or thin it out")
