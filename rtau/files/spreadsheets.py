"""Reading CSV files as people and spreadsheets save them, and writing cells that a spreadsheet will not run."""

import csv
import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from pathlib import Path

from rtau.errors import InputError
from rtau.files import PathLike
from rtau.limits import MAX_LABEL_ROWS

DELIMITERS = "\t,;|"  # a header of one column takes the first, so that its cells may hold commas
UTF_8 = "utf-8-sig"  # with or without the mark that Windows puts first
TITLE_LINES = 50  # the header is looked for this far down
MAX_LINE_CHARACTERS = 100_000
MISSING = frozenset({"", "-", "na", "n/a", "#n/a", "nan", "none", "null"})
OPENFACE_UNDERSHOOT = 2.0  # its intensities can fall this far below 0, and are then read as 0

# A spreadsheet that splits on semicolons or tabs begins a new cell inside ours, quoted or not.
_CELL_START = r"(?:\A|(?<=[;\t\r\n]))"
_FORMULA = r"""(?=(?:['"]|[^\S\t\r\n])*[=+\-@]|'*[\t\r])"""
_UNGUARDED = re.compile(_CELL_START + _FORMULA)
_GUARD = re.compile(f"{_CELL_START}'{_FORMULA}")
_DECIMAL = re.compile(r"[+-]?(?:[0-9]+[.,]?[0-9]*|[.,][0-9]+)(?:[eE][+-]?[0-9]+)?")
_THOUSANDS = re.compile(r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}")


def as_text(cell: str) -> str:
    """`cell`, with an apostrophe before whatever a spreadsheet would run. A number, such as -2, stays as it is."""
    if is_number(cell):
        return cell
    return _UNGUARDED.sub("'", cell)


def from_text(cell: str) -> str:
    """The inverse of `as_text`. It also reads `'-2`, as release 0.2 wrote it, as `-2`."""
    return _GUARD.sub("", cell) if "'" in cell else cell


def read_lines(path: PathLike, encoding: str = UTF_8) -> Iterator[str]:
    """The lines of a text file, with their ends."""
    try:
        with Path(path).open(encoding=encoding, newline="") as file:
            read_bounded_line = partial(file.readline, MAX_LINE_CHARACTERS + 1)
            for number, line in enumerate(iter(read_bounded_line, ""), 1):
                if len(line) > MAX_LINE_CHARACTERS:
                    raise InputError(f"{path} line {number}: longer than {MAX_LINE_CHARACTERS:,} characters")
                yield line
    except UnicodeDecodeError:
        raise InputError(f'{path} is not UTF-8 text; in a spreadsheet, save it as "CSV UTF-8"') from None
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None


def quoted(cell: str) -> str:
    """A user's text for a one-line message: short, and with its control characters spelled out."""
    return repr(cell if len(cell) <= 60 else f"{cell[:57]}...")


@dataclass(frozen=True)
class Sheet:
    """A table in a file. Iterating reads it row by row, as (line number, one cell for each name in `header`)."""

    path: Path
    header: tuple[str, ...]  # as written, without the spaces around each name
    header_line: int  # 0 for a file that has no header
    delimiter: str
    every_cell: bool = True  # otherwise a row may leave out its trailing blank cells
    encoding: str = UTF_8

    def __iter__(self) -> Iterator[tuple[int, list[str]]]:
        lines = islice(read_lines(self.path, self.encoding), self.header_line, None)
        reader = csv.reader(lines, delimiter=self.delimiter, skipinitialspace=True, strict=True)
        line = self.header_line + 1
        try:
            for row in reader:
                cells = _clean(row)
                if any(cells):
                    cells = self._fit_to_header(line, cells)
                    if tuple(cells) != self.header:  # files that were joined end to end repeat their header
                        yield line, cells
                line = self.header_line + reader.line_num + 1
        except csv.Error:
            raise self.error(line, "a quotation mark is never closed, or text follows it; mend that cell") from None

    def find(self, name: str) -> int | None:
        """The index of the column with this name, as `plain_heading` compares them."""
        found = [index for index, column in enumerate(self.header) if plain_heading(column) == plain_heading(name)]
        if len(found) > 1:
            raise self.error(self.header_line, f"two columns are named {quoted(name)}; keep one")
        return found[0] if found else None

    def index(self, name: str) -> int:
        """The index of a column that must be there."""
        found = self.find(name)
        if found is None:
            raise self.error(self.header_line, f"no column is named {quoted(name)}; add it")
        return found

    def number(self, line: int, name: str, cell: str) -> float:
        """As `to_number`. Where commas part the cells, `1,234` could also be a thousand and more, and is refused."""
        if self.delimiter == "," and "," in cell and may_be_thousands(cell):
            raise _ambiguous(self.place(line), name, cell)
        return to_number(self.place(line), name, cell)

    def whole(self, line: int, name: str, cell: str) -> int:
        """As `to_whole`."""
        return to_whole(self.place(line), name, cell)

    def place(self, line: int) -> str:
        """The file and the line, as a message begins."""
        return f"{self.path} line {line}"

    def error(self, line: int, problem: str) -> InputError:
        """An error to raise, which names the file and the line."""
        return InputError(f"{self.place(line)}: {problem}")

    def _fit_to_header(self, line: int, cells: list[str]) -> list[str]:
        """One cell for each column, by adding or dropping blank ones at the end."""
        width = len(self.header)
        is_short = self.every_cell and len(cells) < width
        is_long = any(cells[width:])
        if is_short or is_long:
            found = "1 cell" if len(cells) == 1 else f"{len(cells)} cells"
            advice = "give every column a cell, blank or not" if is_short else "quote a cell that holds the delimiter"
            raise self.error(line, f"{found} where there are {width} columns; {advice}")
        return cells[:width] + [""] * (width - len(cells))


def is_number(cell: str) -> bool:
    """Whether `cell` is a number as spreadsheets write them, with a decimal point or comma."""
    return _DECIMAL.fullmatch(cell) is not None


def may_be_thousands(cell: str) -> bool:
    """Whether the point or comma in `cell` could separate thousands, as in 1,234."""
    return _THOUSANDS.fullmatch(cell) is not None


def to_number(place: str, name: str, cell: str) -> float:
    """A finite number with a decimal point or comma, or NaN for a cell that is blank or says NA."""
    if cell.casefold() in MISSING:
        return math.nan
    value = float(cell.replace(",", ".")) if is_number(cell) else math.nan
    if not math.isfinite(value):
        raise InputError(f"{place}: {name} is {quoted(cell)}, which is not a number")
    return value


def to_whole(place: str, name: str, cell: str) -> int:
    """A whole number, which must be there."""
    if may_be_thousands(cell):
        raise _ambiguous(place, name, cell)
    value = to_number(place, name, cell)
    if not value.is_integer() or abs(value) > 2**53:
        raise InputError(f"{place}: {name} is {quoted(cell) if cell else 'blank'}, but it must be a whole number")
    return int(value)


def _ambiguous(place: str, name: str, cell: str) -> InputError:
    return InputError(f"{place}: {name} is {cell}, which reads two ways; write it without a thousands separator")


def plain_heading(heading: str) -> str:
    """`Log offset` counts as `log_offset`."""
    return heading.casefold().replace(" ", "_")


def own_cell(own: Mapping[str, object], heading: str) -> str:
    """Of a row's cells by their headings, the one under this plain heading, or ""."""
    return str(next((cell for name, cell in own.items() if plain_heading(name) == heading), ""))


def read_sheet(
    path: PathLike, required: Sequence[str], *, max_rows: int = MAX_LABEL_ROWS, every_cell: bool = False
) -> Sheet:
    """The table whose header is the first line that names all the `required` columns, in any case and order.

    `every_cell` refuses a short row: among columns of like numbers, nothing shows which one was left out.
    """
    wanted = {name.casefold() for name in required}
    for number, line in enumerate(_opening(path, max_rows), 1):
        delimiter = _header_delimiter(line, wanted)
        if delimiter:
            return Sheet(Path(path), _header(line, delimiter), number, delimiter, every_cell)
    raise InputError(f"{path} has no header line that names {' and '.join(required)}; add one above the rows")


def read_likeliest_sheet(
    path: PathLike, score: Callable[[Sequence[str]], int], *, max_rows: int, encoding: str = UTF_8
) -> Sheet:
    """The table whose header is the line with the highest `score` of its cells. Of equals, the first of the widest."""
    sheets = []
    for number, line in enumerate(_opening(path, max_rows, encoding), 1):
        for delimiter in DELIMITERS:
            sheets.append(Sheet(Path(path), _header(line, delimiter), number, delimiter, False, encoding))
    return max(sheets, key=lambda sheet: (score(sheet.header), len(sheet.header)))


def _header(line: str, delimiter: str) -> tuple[str, ...]:
    """The line's cells, without the blank ones at its end."""
    cells = _split(line, delimiter)
    while cells and not cells[-1]:
        cells.pop()
    return tuple(cells)


def _header_delimiter(line: str, wanted: set[str]) -> str | None:
    """Of the delimiters that make `line` a header with the `wanted` names, the one that gives the most columns."""
    widths = {}
    for delimiter in DELIMITERS:
        names = [cell.casefold() for cell in _split(line, delimiter)]
        if wanted <= set(names):
            widths[delimiter] = len(names)
    return max(widths, key=widths.__getitem__, default=None)


def read_headerless(path: PathLike, header: Sequence[str]) -> Sheet:
    """A table that has only rows, in the columns that `header` names."""
    first = next(line for line in _opening(path, MAX_LABEL_ROWS) if not line.isspace())
    fitting = (delimiter for delimiter in "\t;|" if len(_split(first, delimiter)) >= len(header))
    return Sheet(Path(path), tuple(header), 0, next(fitting, ","))


def _opening(path: PathLike, max_rows: int, encoding: str = UTF_8) -> list[str]:
    """The lines that may hold the header. All are counted first, so that too large a file is refused quickly."""
    lines = read_lines(path, encoding)
    opening = list(islice(lines, TITLE_LINES))
    filled = (line for line in chain(opening, lines) if not line.isspace())
    line_beyond_limit = next(islice(filled, max_rows + 1, None), None)  # the header is no row
    if line_beyond_limit:
        raise InputError(f"{path} has more than {max_rows:,} rows, which is the limit; split it or thin it out")
    if all(line.isspace() for line in opening):
        raise InputError(f"{path} is empty")
    return opening


def _split(line: str, delimiter: str) -> list[str]:
    return _clean(next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), []))


def _clean(cells: Iterable[str]) -> list[str]:
    return [from_text(cell.strip()) for cell in cells]
