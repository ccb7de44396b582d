"""A table file as DataFrames of some thousand rows each, so that a long one is never in memory whole.

Each reader gives at least one chunk, even without rows. Where it can, a chunk's index says which line or row of the
file each row is, for messages.
"""

import csv
import json
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

import pandas as pd

from rtau.errors import InputError
from rtau.extras import require
from rtau.files import PathLike
from rtau.files.spreadsheets import MAX_LINE_CHARACTERS, Sheet, from_text, read_lines, read_sheet
from rtau.tables.formats import suffix_format

MAX_TABLE_ROWS = 10_000_000
CHUNK_CELLS = 500_000
PYTHON_CELL_COST = 4  # a cell that is a Python object takes about this many times the memory of one in an array
MIN_CHUNK_ROWS = 100
REQUIRED_COLUMNS = ("frame", "timestamp", "confidence", "success")
TEXT_COLUMNS = ("source", "video", "subject", "condition")

Chunks = Iterator[pd.DataFrame]
Selector = Callable[[Sequence[str]], dict[str, int]]  # from a header: the columns to read, each with its place in it

_NumberedRow = tuple[int, list[Any]]  # the number of a line, and its cells
_QUOTED_CELL = re.compile(rb'"[^"]*"')


def read_chunks(path: PathLike) -> Chunks:
    """Every column of a table that rtau wrote, as stored: `TEXT_COLUMNS` as text, and the others as floats or NaN."""
    match suffix_format(path):
        case "jsonl":
            chunks = json_lines_chunks(path, _every_column)
        case "parquet":
            chunks = parquet_chunks(path, _every_column)
        case _:
            chunks = csv_chunks(path, _every_column, strip=False)
    for chunk in chunks:
        try:
            yield chunk.astype({name: float for name in chunk.columns if name not in TEXT_COLUMNS})
        except (ValueError, TypeError) as error:
            raise InputError(f"cannot read {path}: it has text where there must be a number") from error


def column_names(path: PathLike) -> list[str]:
    """The columns that `read_chunks` gives."""
    return list(next(read_chunks(path)).columns)


def _every_column(header: Sequence[str]) -> dict[str, int]:
    return {name: place for place, name in enumerate(header)}


def csv_chunks(path: PathLike, select: Selector, *, strip: bool = True) -> Chunks:
    """A CSV as programs write it: a header, then full rows with commas. Any other raises `InputError`.

    `strip` drops the spaces around cells, which OpenFace writes.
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
    names = {place: name for name, place in places.items()}
    numeric = [place for place, name in names.items() if name not in TEXT_COLUMNS]
    with pd.read_csv(
        file,
        header=None,
        names=range(width),
        index_col=False,
        usecols=list(names),
        dtype={place: float if place in numeric else str for place in names},
        keep_default_na=False,
        na_values={place: ["", "nan", "null"] for place in numeric},
        skipinitialspace=strip,
        chunksize=_chunk_rows(width),
        low_memory=False,
    ) as reader:
        for numbered in reader:
            chunk = numbered.rename(columns=names)
            yield chunk.assign(**{name: _unguarded(chunk[name], strip) for name in TEXT_COLUMNS if name in places})


def _unguarded(cells: pd.Series, strip: bool) -> pd.Series:
    """Text cells without the apostrophes that keep a spreadsheet from running them."""
    return cells.map({cell: from_text(cell.strip() if strip else cell) for cell in cells.dropna().unique()})


def spreadsheet_chunks(path: PathLike, select: Selector) -> Chunks:
    """A CSV as people and spreadsheets save it. This is slower, but it forgives more, and names the line of a fault."""
    sheet = read_sheet(path, REQUIRED_COLUMNS, max_rows=MAX_TABLE_ROWS, every_cell=True)
    places = select(sheet.header)
    for rows in _batches(iter(sheet), _chunk_rows(len(sheet.header) * PYTHON_CELL_COST)):
        cells = _by_line(rows, range(len(sheet.header)), dtype=object)
        yield pd.DataFrame({name: _sheet_column(sheet, name, cells[place]) for name, place in places.items()})


def _sheet_column(sheet: Sheet, name: str, cells: pd.Series) -> pd.Series:
    if name in TEXT_COLUMNS:
        return cells
    to_number = sheet.whole if name == "frame" else sheet.number
    numbers: dict[str, float] = {}  # a few thousand different cells make up most of a column
    for line, cell in zip(cells.index.tolist(), cells.tolist(), strict=True):
        if cell not in numbers:
            numbers[cell] = to_number(line, name, cell)
    return pd.Series([numbers[cell] for cell in cells.tolist()], cells.index, float)


def json_lines_chunks(path: PathLike, select: Selector) -> Chunks:
    """A JSON object on each line. The first one's keys are the header, and each of the others must have them too."""
    first = next(_json_objects(path), None)
    if first is None:
        raise InputError(f"{path} is empty")
    header = list(first[1])
    places = select([name.strip() for name in header])
    keys = [header[place] for place in places.values()]
    for rows in _batches(_json_rows(path, keys), _chunk_rows(len(header) * PYTHON_CELL_COST)):
        yield _by_line(rows, list(places))


def _json_rows(path: PathLike, keys: list[str]) -> Iterator[_NumberedRow]:
    for line, row in _json_objects(path):
        try:
            yield line, list(map(row.__getitem__, keys))
        except KeyError:
            raise _bad_json(path, line) from None


def _json_objects(path: PathLike) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each object with the number of its line, which `pandas.read_json` would not tell for a fault."""
    decode = json.JSONDecoder(parse_int=float).decode  # so that no integer is too large for a column
    filled = ((line, text) for line, text in enumerate(read_lines(path), 1) if not text.isspace())
    for count, (line, text) in enumerate(filled, 1):
        if count > MAX_TABLE_ROWS:
            raise _too_long(path)
        try:
            row = decode(text)
        except (ValueError, RecursionError):
            raise _bad_json(path, line) from None
        if not isinstance(row, dict):
            raise _bad_json(path, line)
        yield line, row


def _bad_json(path: PathLike, line: int) -> InputError:
    return InputError(f"{path} line {line}: not a JSON object with every column; mend or delete it")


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


def _batches(rows: Iterator[_NumberedRow], size: int) -> Iterator[list[_NumberedRow]]:
    """Lists of `size` rows, and a last one with the rest. There is one even if there are no rows."""
    yield list(islice(rows, size))
    while batch := list(islice(rows, size)):
        yield batch


def _by_line(rows: list[_NumberedRow], columns: Sequence[object], dtype: type | None = None) -> pd.DataFrame:
    lines = pd.Index([line for line, _ in rows], int, name="line")
    return pd.DataFrame([cells for _, cells in rows], lines, columns, dtype)


def _chunk_rows(width: int) -> int:
    return max(CHUNK_CELLS // max(width, 1), MIN_CHUNK_ROWS)


def _too_long(path: PathLike) -> InputError:
    return InputError(f"{path} has more than {MAX_TABLE_ROWS:,} rows, which is the limit; split it or thin it out")
