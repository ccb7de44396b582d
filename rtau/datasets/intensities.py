"""Reading one intensity as a FACS coder writes it."""

import math

from rtau.errors import InputError
from rtau.files.spreadsheets import to_number
from rtau.results import MAX_INTENSITY

FACS_LETTERS = {"A": 1.0, "B": 2.0, "C": 3.0, "D": 4.0, "E": 5.0}
UNSCORABLE = 9  # the FACS code for "cannot be scored"


def parse_intensity(place: str, name: str, cell: str) -> float:
    """The intensity 0-5 that a number or a FACS letter stands for, or NaN for a blank or the code 9.

    `place`, such as "labels.csv line 14", and `name`, such as "AU12", are for the error.
    """
    if cell.upper() in FACS_LETTERS:
        return FACS_LETTERS[cell.upper()]
    value = to_number(place, name, cell)
    if value == UNSCORABLE:
        return math.nan
    if value < 0 or value > MAX_INTENSITY:
        raise InputError(f"{place}: {name} is {cell}, but intensities run 0-5")
    return value
