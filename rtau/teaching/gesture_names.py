"""What a taught output may be called."""

import unicodedata

from rtau.datasets.names import au_name
from rtau.errors import SettingError
from rtau.files.spreadsheets import quoted
from rtau.limits import MAX_NAME_LENGTH, MAX_OUTPUTS
from rtau.model.frozen import Model
from rtau.results import AUS, BLINK, side_names

# Streams and events files use these beside the outputs' own names.
_RESERVED = {name.casefold() for name in (*side_names(AUS), BLINK)}
_COLUMN_SUFFIXES = ("_r", "_c")


def check_name(text: str, model: Model) -> str:
    """The name as the model will hold it. "au12" is AU12, and a name in another case is the one that the model has.

    Raises:
        SettingError: it cannot be the name of an output, or the model has no room for another.
    """
    name = _normalised(text)
    folded = name.casefold()
    known = {output.casefold(): output for output in model.names}
    if folded in known:
        return known[folded]
    if folded in _RESERVED or folded.endswith(_COLUMN_SUFFIXES):
        raise SettingError(f"{quoted(name)} would be taken for one of the table's own columns; choose another name")
    if "@" in name[1:]:
        raise SettingError(f"{quoted(name)} has an @, which marks a face's id in ELAN's tiers; choose another name")
    if len(known) >= MAX_OUTPUTS:
        raise SettingError(f"the model already has the limit of {MAX_OUTPUTS} outputs; teach a smaller model")
    return name


def _normalised(text: str) -> str:
    if not isinstance(text, str):
        raise SettingError(f"the gesture's name is {text!r}, but it must be text")
    name = unicodedata.normalize("NFC", text).strip()
    is_one_short_line = name.isprintable() and 0 < len(name) <= MAX_NAME_LENGTH
    if not is_one_short_line:
        raise SettingError(f"the gesture's name must be one line of 1 to {MAX_NAME_LENGTH} printable characters")
    return au_name(name) or name
