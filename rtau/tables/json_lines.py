"""Lines of JSON as a DataFrame. A fault is named by its line, which `pandas.read_json` would not do."""

import io
import json
import re
from typing import Any

import pandas as pd

from rtau.errors import InputError
from rtau.files import PathLike

NumberedLine = tuple[int, str]

# A JSON number of at most 15 digits, which pandas reads to the same float as Python does, or an empty cell.
# The possessive `+` spares the work of being ready to backtrack.
_PLAIN_NUMBER = r"-?+(?:0|[1-9][0-9]{0,7}+)(?:\.[0-9]{1,7}+|)|null"
_DECODER = json.JSONDecoder(parse_int=float)  # so that no integer is too large for a column


def json_object(path: PathLike, line: int, text: str) -> dict[str, Any]:
    """The object on one line of `path`."""
    try:
        row = _DECODER.decode(text)
    except (ValueError, RecursionError):
        raise _bad_json(path, line) from None
    if not isinstance(row, dict):
        raise _bad_json(path, line)
    return row


class JsonLinesParser:
    """Takes the cells under `keys` from the lines of `path`, whose first object has the keys `header`.

    Decoding JSON is slow. So where lines are as rtau writes them, with plain numbers under the header's keys in its
    order, the numbers are cut out and pandas parses them.
    """

    def __init__(self, path: PathLike, header: list[str], keys: set[str]) -> None:
        self._path = path
        self._keys = [key for key in header if key in keys]
        members = []
        for key in header:
            number = f"({_PLAIN_NUMBER})" if key in keys else f"(?:{_PLAIN_NUMBER})"
            members.append(f"{re.escape(json.dumps(key))}:{number}")
        self._plain_line = re.compile(r"\{" + ",".join(members) + r"\}[\r\n]*")

    def parse(self, lines: list[NumberedLine]) -> pd.DataFrame:
        """A row for each line, and a column for each of the keys, in the header's order."""
        as_csv = self._as_csv(lines)
        if as_csv:
            return pd.read_csv(io.StringIO(as_csv), header=None, dtype=float)
        return pd.DataFrame([self._decoded_cells(line, text) for line, text in lines], columns=self._keys)

    def _as_csv(self, lines: list[NumberedLine]) -> str | None:
        """None unless every line is plain."""
        rows = []
        for _, text in lines:
            match = self._plain_line.fullmatch(text)
            if match is None or not self._keys:
                return None
            rows.append(",".join(match.groups()))
        return "\n".join(rows)

    def _decoded_cells(self, line: int, text: str) -> list[Any]:
        row = json_object(self._path, line, text)
        try:
            return [row[key] for key in self._keys]
        except KeyError:
            raise _bad_json(self._path, line) from None


def _bad_json(path: PathLike, line: int) -> InputError:
    return InputError(f"{path} line {line}: not a JSON object with every column; mend or delete it")
