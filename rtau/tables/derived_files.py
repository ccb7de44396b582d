"""The files that go beside a result table."""

import json
import logging
from pathlib import Path

from rtau.files import PathLike, output_lock
from rtau.files.atomic import signature
from rtau.files.provenance import Origin, read_provenance, sidecar_path, stored_sidecar
from rtau.files.sidecar import Sidecar
from rtau.tables.formats import FORMATS

log = logging.getLogger(__name__)

EVENTS = ".events.csv"
ELAN = ".events.eaf"  # NAME.eaf is what ELAN calls the annotations that a user makes by hand
VIDEO = ".annotated.mp4"


def beside(table: PathLike, ending: str) -> Path:
    """`talk.events.csv` for the table `talk.csv` and the ending `EVENTS`."""
    return Path(table).with_name(Path(table).stem + ending)


class Outdated:
    """The companions that an earlier run left beside `table`, and that would contradict the new one.

    They fall under one rule with the table. One that rtau did not make, or that was edited, stays.
    """

    def __init__(self, table: Path, sidecar: Sidecar, source: PathLike | None, overwrite: bool) -> None:
        self._table = table
        self._found: dict[Path, object] = {}
        self._edited: dict[Path, object] = {}
        twins = (beside(table, f".{format}") for format in FORMATS)
        if not table.exists() and any(twin.exists() and sidecar_path(twin).exists() for twin in twins):
            return  # they belong to a table of the same name in another format
        origin = Origin.of(source, table)
        made = {"model_hash": sidecar.model_hash, "settings": sidecar.settings, "origin": origin and origin._asdict()}
        for path in (beside(table, ending) for ending in (EVENTS, ELAN, VIDEO)):
            if not path.is_file() or (stamp := read_provenance(path)) is None:
                continue
            before = stored_sidecar(path) or stored_sidecar(table) or {}
            if origin and json.dumps({key: before.get(key) for key in made}) == json.dumps(made):
                continue
            if stamp.unchanged or stamp.origin is None:
                output_lock.check(path, source, overwrite=overwrite)
            (self._found if stamp.unchanged else self._edited)[path] = signature(path)

    def remove(self) -> None:
        """Call when the new table is in place. Those that this run has made again, or is making, are left."""
        for path, found in self._found.items():
            try:
                output_lock.remove(path, found)
            except OSError as error:
                log.warning("%s is from an earlier run, and cannot be deleted: %s", path, error.strerror)
        for path, found in self._edited.items():
            if signature(path) == found:
                log.warning("%s was changed after an earlier run, so it stays; it may not match %s", path, self._table)
