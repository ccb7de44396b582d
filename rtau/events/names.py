"""The rule for the names that users give to triggers and markers."""

from collections.abc import Collection

from rtau.errors import SettingError
from rtau.limits import MAX_NAME_LENGTH


def check_event_name(name: str, taken: Collection[str]) -> None:
    """Raise a `SettingError` if an event cannot have this name. `taken` holds those of the other events."""
    is_one_line = isinstance(name, str) and name.isprintable() and 0 < len(name.strip()) <= MAX_NAME_LENGTH
    if not is_one_line or "@" in name:  # in ELAN's tiers, @ comes before a face's id
        raise SettingError(f"the name must be one line of 1 to {MAX_NAME_LENGTH} characters, without an @")
    if name.casefold() in {other.casefold() for other in taken}:
        raise SettingError(f"other events are already called {name!r}; choose another name")
