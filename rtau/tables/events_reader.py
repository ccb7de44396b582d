"""Reading an events file back."""

from pathlib import Path

import pandas as pd

from rtau.errors import InputError
from rtau.files.sidecar import read_sidecar
from rtau.files.spreadsheets import from_text
from rtau.tables.columns import PERSON
from rtau.tables.derived_files import EVENTS, beside, outdated

_EVENT_COLUMNS = {"face_id", "name", "onset", "apex"}  # those that the measures need


def events_beside(table: Path) -> pd.DataFrame | None:
    """The events that rtau wrote beside `table`, if it did, and if they are of the same run's settings."""
    path = beside(table, EVENTS)
    if not path.is_file() or not read_sidecar(path) or path in outdated(table):
        return None
    try:
        events = pd.read_csv(
            path,
            converters={"name": from_text, PERSON: from_text},
            dtype={"face_id": int, "onset": float, "apex": float},
        )
    except (OSError, ValueError):
        events = pd.DataFrame()
    if not _EVENT_COLUMNS.issubset(events.columns):
        raise InputError(f"{path} is not as rtau wrote it; delete it, or make the table again")
    return events
