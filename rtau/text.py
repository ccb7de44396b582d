"""Showing users' text, such as the names of files and gestures, without obeying it."""

import io
import sys
import unicodedata

_CONTROL = "Cc"  # Unicode's category for codes that a terminal obeys
_SURROGATE = "Cs"  # how Python holds the bytes of a file name that are not UTF-8


def printable(text: str) -> str:
    """`text` with what a terminal would obey, or could not encode, spelled out."""
    return "".join(map(_printable_character, text))


def _printable_character(character: str) -> str:
    if unicodedata.category(character) in (_CONTROL, _SURROGATE):
        return character.encode("unicode_escape").decode()
    return character


def spell_out_what_stdout_cannot_encode() -> None:
    """Let standard output take any text, as standard error does.

    On Windows, redirected output is in a code page, which lacks most of Unicode.
    """
    if isinstance(sys.stdout, io.TextIOWrapper):  # a program without a console has None
        sys.stdout.reconfigure(errors="backslashreplace")


def drawable(text: str) -> str:
    """`text` for a picture: without control codes, line breaks, or the bytes of a file name that are not UTF-8."""
    return "".join(map(_drawable_character, text))


def _drawable_character(character: str) -> str:
    if character.isprintable():
        return character
    return " " if character.isspace() else "?"


def encodable(text: str) -> str:
    """Spell out the bytes of a file name that are not UTF-8, which no format can hold.

    So too a carriage return, which `csv` leaves unquoted before Python 3.13, so that it would end the row.
    """
    return text.encode(errors="backslashreplace").decode().replace("\r", r"\r")


def plural(count: int, noun: str) -> str:
    """Such as "1 trial" or "1,200 trials"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
