"""Showing users' text, such as the names of files and gestures, without obeying it."""

import unicodedata


def printable(text: str) -> str:
    """`text` with what a terminal would obey, or could not encode, spelled out."""
    return "".join(ascii(char)[1:-1] if unicodedata.category(char) in ("Cc", "Cs") else char for char in text)


def drawable(text: str) -> str:
    """For a picture: without control codes, line breaks, or the bytes of a file name that are not UTF-8."""
    return "".join(letter if letter.isprintable() else " " if letter.isspace() else "?" for letter in text)


def encodable(text: str) -> str:
    """Spell out the bytes of a file name that are not UTF-8, which no format can hold.

    So too a carriage return, which `csv` leaves unquoted before Python 3.13, so that it would end the row.
    """
    return text.encode(errors="backslashreplace").decode().replace("\r", r"\r")
