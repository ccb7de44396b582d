"""What a taught output may be called."""

import unicodedata

from rtau.datasets.names import au_name
from rtau.errors import SettingError
from rtau.files.spreadsheets import quoted
from rtau.limits import MAX_NAME_LENGTH, MAX_OUTPUTS
from rtau.model.frozen import Model
from rtau.results import AUS, BLINK, side_names

# Streams and events files use these beside the outputs' own names.
_TAKEN = {name.casefold() for name in (*side_names(AUS), BLINK)}


def check_name(given: str, model: Model) -> str:
    """The name as the model will hold it. "au12" is AU12, and a name in another case is the one that the model has."""
    if not isinstance(given, str):
        raise SettingError(f"the gesture's name is {given!r}, but it must be text")
    name = unicodedata.normalize("NFC", given).strip()
    if not (name.isprintable() and 0 < len(name) <= MAX_NAME_LENGTH):
        raise SettingError(f"the gesture's name must be one line of 1 to {MAX_NAME_LENGTH} printable characters")
    name = au_name(name) or name
    known = {each.casefold(): each for each in model.names}
    if name.casefold() in known:
        return known[name.casefold()]
    if name.casefold() in _TAKEN or name.casefold().endswith(("_r", "_c")):
        raise SettingError(f"{quoted(name)} would be taken for one of the table's own columns; choose another name")
    if "@" in name[1:]:
        raise SettingError(f"{quoted(name)} has an @, which marks a face's id in ELAN's tiers; choose another name")
    if len(known) >= MAX_OUTPUTS:
        raise SettingError(f"the model already has the limit of {MAX_OUTPUTS} outputs; teach a smaller model")
    return name
