"""A table file as DataFrames of some thousand rows each, so that a long one is never in memory whole.

Each reader gives at least one chunk, even without rows. Where it can, a chunk's index says which line or row of the
file each row is, for messages.
"""

import csv
import re
from array import array
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pandas as pd

from rtau.errors import InputError
from rtau.extras import require
from rtau.files import PathLike
from rtau.files.spreadsheets import MAX_LINE_CHARACTERS, Sheet, from_text, read_lines, read_sheet
from rtau.tables.formats import suffix_format
from rtau.tables.json_lines import JsonLinesParser, NumberedLine, json_object

MAX_TABLE_ROWS = 10_000_000
CHUNK_CELLS = 500_000
PYTHON_CELL_COST = 4  # a cell that is a Python object takes about this many times the memory of one in an array
MIN_CHUNK_ROWS = 100
REQUIRED_COLUMNS = ("frame", "timestamp", "confidence", "success")
TEXT_COLUMNS = ("source", "video", "subject", "condition", "person")

Chunks = Iterator[pd.DataFrame]
Selector = Callable[[Sequence[str]], dict[str, int]]  # from a header: the columns to read, each with its place in it

_BLANK_NUMBERS = ["", "nan", "null"]
_QUOTED_CELL = re.compile(rb'"[^"]*"')


def read_chunks(path: PathLike) -> Chunks:
    """Every column of a table that rtau wrote, as stored: `TEXT_COLUMNS` as text, and the others as floats or NaN."""
    match suffix_format(path):
        case "jsonl":
            return _with_floats(path, json_lines_chunks(path, _every_column))
        case "parquet":
            return _with_floats(path, parquet_chunks(path, _every_column))
    return csv_chunks(path, _every_column, strip=False)


def _with_floats(path: PathLike, chunks: Chunks) -> Chunks:
    for chunk in chunks:
        uncast = [name for name, dtype in chunk.dtypes.items() if name not in TEXT_COLUMNS and dtype != np.float64]
        try:
            yield chunk.astype(dict.fromkeys(uncast, float)) if uncast else chunk
        except (ValueError, TypeError) as error:
            raise InputError(f"cannot read {path}: it has text where there must be a number") from error


def column_names(path: PathLike) -> list[str]:
    """The columns that `read_chunks` gives."""
    return list(next(read_chunks(path)).columns)


def _every_column(header: Sequence[str]) -> dict[str, int]:
    return {name: place for place, name in enumerate(header)}


def csv_chunks(path: PathLike, select: Selector, *, strip: bool = True) -> Chunks:
    """A CSV as programs write it: a header, then full rows with commas. Any other raises `InputError`.

    All columns but `TEXT_COLUMNS` are floats. `strip` drops the spaces around cells, which OpenFace writes.
    """
    irregular = InputError(f"cannot read {path}: it is damaged, or another program has saved it again")
    try:
        with Path(path).open("rb") as file:
            header = _csv_header(file)
            places = select(header)
            if not set(REQUIRED_COLUMNS) <= set(places):
                raise irregular
            expected_rows = _rows_by_commas(file, len(header))
            if expected_rows is None:
                raise irregular
            rows = 0
            for chunk in _parse_csv(file, len(header), places, strip):
                rows += len(chunk)
                yield chunk
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except InputError:
        raise
    except (ValueError, csv.Error) as error:
        raise irregular from error
    if rows != expected_rows:  # pandas fills short rows and cuts long ones without a word
        raise irregular


def _csv_header(file: BinaryIO) -> list[str]:
    line = file.readline(MAX_LINE_CHARACTERS).decode("utf-8-sig")
    return [from_text(name.strip()) for name in next(csv.reader([line], skipinitialspace=True), [])]


def _rows_by_commas(file: BinaryIO, width: int) -> float | None:
    """How many full rows the rest of `file` has commas for. None if it is too long, or is not text."""
    start = file.tell()
    commas = 0
    while block := file.read(2**20) + file.readline(MAX_LINE_CHARACTERS):
        unquoted = _QUOTED_CELL.sub(b"", block) if b'"' in block else block
        commas += unquoted.count(b",")
        if b"\0" in block or commas > MAX_TABLE_ROWS * (width - 1):
            return None
    file.seek(start)
    return commas / (width - 1)


def _parse_csv(file: BinaryIO, width: int, places: dict[str, int], strip: bool) -> Chunks:
    names = _in_file_order(places)
    texts = [name for name in names if name in TEXT_COLUMNS]
    dtypes = {place: str if name in texts else float for name, place in places.items()}
    blanks = {place: _BLANK_NUMBERS for name, place in places.items() if name not in texts}
    with pd.read_csv(
        file,
        header=None,
        names=range(width),
        index_col=False,
        usecols=list(places.values()),
        dtype=dtypes if texts else float,  # a type for each column costs pandas more than parsing a short table does
        keep_default_na=False,
        na_values=blanks if texts else _BLANK_NUMBERS,
        skipinitialspace=strip,
        chunksize=_chunk_rows(width),
        low_memory=False,
    ) as reader:
        for chunk in reader:
            chunk.columns = names
            for name in texts:
                chunk[name] = _unguarded(chunk[name], strip)
            yield chunk.copy()  # which joins the numbers into one array, so that no later step goes column by column


def _unguarded(cells: pd.Series, strip: bool) -> pd.Series:
    """Text cells without the apostrophes that keep a spreadsheet from running them."""
    return cells.map({cell: from_text(cell.strip() if strip else cell) for cell in cells.dropna().unique()})


def spreadsheet_chunks(path: PathLike, select: Selector) -> Chunks:
    """A CSV as people and spreadsheets save it. This is slower, but it forgives more, and names the line of a fault."""
    sheet = read_sheet(path, REQUIRED_COLUMNS, max_rows=MAX_TABLE_ROWS, every_cell=True)
    places = select(sheet.header)
    rows = iter(sheet)
    size = _chunk_rows(len(sheet.header))
    yield _sheet_chunk(sheet, islice(rows, size), places)
    while len(chunk := _sheet_chunk(sheet, islice(rows, size), places)):
        yield chunk


def _sheet_chunk(sheet: Sheet, rows: Iterator[tuple[int, list[str]]], places: dict[str, int]) -> pd.DataFrame:
    """Each row's numbers go into one array as it is read, which is much faster than keeping its cells for later."""
    numeric = {name: place for name, place in places.items() if name not in (*TEXT_COLUMNS, "frame")}
    texts: dict[str, list[str]] = {name: [] for name in places if name in TEXT_COLUMNS}
    parsed: dict[str, float] = {}  # a few thousand different cells make up most of a table
    lines = []
    numbers = array("d")
    for line, cells in rows:
        lines.append(line)
        numbers.append(sheet.whole(line, "frame", cells[places["frame"]]))
        for name, place in numeric.items():
            cell = cells[place]
            if cell not in parsed:
                parsed[cell] = sheet.number(line, name, cell)
            numbers.append(parsed[cell])
        for name, column in texts.items():
            column.append(cells[places[name]])
    names = ["frame", *numeric]
    chunk = pd.DataFrame(np.array(numbers).reshape(len(lines), len(names)), _line_index(lines), names)
    return chunk.assign(**texts)[list(places)]


def json_lines_chunks(path: PathLike, select: Selector) -> Chunks:
    """A JSON object on each line. The first one's keys are the header, and each of the others must have them too."""
    first = next(_filled_lines(path), None)
    if first is None:
        raise InputError(f"{path} is empty")
    header = list(json_object(path, *first))
    places = select([name.strip() for name in header])
    parser = JsonLinesParser(path, header, keys={header[place] for place in places.values()})
    filled = _filled_lines(path)
    size = _chunk_rows(len(header) * PYTHON_CELL_COST)
    while lines := list(islice(filled, size)):
        chunk = parser.parse(lines)
        chunk.columns = _in_file_order(places)
        chunk.index = _line_index([line for line, _ in lines])
        yield chunk


def _filled_lines(path: PathLike) -> Iterator[NumberedLine]:
    filled = ((line, text) for line, text in enumerate(read_lines(path), 1) if not text.isspace())
    yield from islice(filled, MAX_TABLE_ROWS)
    if next(filled, None):
        raise _too_long(path)


def parquet_chunks(path: PathLike, select: Selector) -> Chunks:
    """A Parquet file, through Arrow, since `pandas.read_parquet` reads only whole files."""
    arrow = require("pyarrow", "parquet", "Parquet")
    parquet = require("pyarrow.parquet", "parquet", "Parquet")
    try:
        with Path(path).open("rb") as file:
            stored = parquet.ParquetFile(file, pre_buffer=False)
            if stored.metadata.num_rows > MAX_TABLE_ROWS:
                raise _too_long(path)
            yield from _parquet_batches(stored, select)
    except (OSError, arrow.ArrowException, UnicodeDecodeError) as error:
        reason = getattr(error, "strerror", None) or "it is not Parquet, or it is damaged or cut off"
        raise InputError(f"cannot read {path}: {reason}") from error


def _parquet_batches(stored: Any, select: Selector) -> Chunks:
    header = stored.schema_arrow.names
    places = select([name.strip() for name in header])
    columns = [header[place] for place in places.values()]
    rows = 0
    for batch in stored.iter_batches(_chunk_rows(len(header)), columns=columns, use_threads=False):
        chunk = batch.to_pandas(ignore_metadata=True, use_threads=False)
        chunk.columns = list(places)
        chunk.index = pd.RangeIndex(rows + 1, rows + 1 + len(chunk), name="row")
        rows += len(chunk)
        yield chunk
    if rows == 0:
        yield pd.DataFrame(columns=list(places), dtype=float)


def _in_file_order(places: dict[str, int]) -> list[str]:
    return sorted(places, key=places.__getitem__)


def _line_index(lines: list[int]) -> pd.Index:
    return pd.Index(lines, int, name="line")


def _chunk_rows(width: int) -> int:
    return max(CHUNK_CELLS // max(width, 1), MIN_CHUNK_ROWS)


def _too_long(path: PathLike) -> InputError:
    return InputError(f"{path} has more than {MAX_TABLE_ROWS:,} rows, which is the limit; split it or thin it out")
