"""`<table>.meta.json`: what made a table, and whether it is whole."""

import json
import time
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields, replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

from rtau.errors import InputError
from rtau.files import PathLike
from rtau.files.provenance import sidecar_path
from rtau.results import TIME_DIGITS, Result, Run
from rtau.version import __version__

FORMAT_VERSION = 2


@dataclass(frozen=True, slots=True, kw_only=True)
class Sidecar:
    format_version: int = FORMAT_VERSION  # of the table and of this file
    rtau_version: str = __version__
    format: str  # "csv", "jsonl", "parquet" or "eaf"
    model_hash: str
    source: str
    settings: Mapping[str, object]  # `Run.settings`
    sides: bool = False
    openface: bool = False
    finished: bool = False  # the source was read to its end
    rows: int | None = None  # None until the table is closed
    bytes: int | None = None
    extra: Mapping[str, object] = field(default_factory=dict)  # JSON values, stored as keys beside those above

    @classmethod
    def of(cls, run: Run, format: str, *, openface: bool = False) -> "Sidecar":
        return cls(
            format=format,
            model_hash=run.model_hash,
            source=run.source,
            settings=dict(run.settings),
            sides="sides" in run.include,
            openface=openface,
            extra={"started_utc": None, "changes": []},
        )

    def stored(self) -> dict[str, object]:
        known = asdict(replace(self, extra={}))
        del known["extra"]
        return {**known, **self.extra}


class History:
    """What only the results can tell a sidecar: when a live run began, and each calibration and refit."""

    def __init__(self, live: bool) -> None:
        self._dated = not live
        self._changes: list[dict[str, object]] = []

    def news(self, result: Result) -> dict[str, object]:
        """The keys that `result` changes, which are mostly none."""
        news: dict[str, object] = {}
        if not self._dated:
            self._dated = True
            ago = result.time + (time.perf_counter() - result.arrived if result.arrived else 0)
            news["started_utc"] = (datetime.now(UTC) - timedelta(seconds=ago)).isoformat(timespec="milliseconds")
        for change in result.changes:
            place = {"frame": int(change.frame), "timestamp": round(float(change.time), TIME_DIGITS)}
            self._changes.append({"kind": change.kind, **place, "face_id": int(change.face_id)})
            news["changes"] = self._changes.copy()
        return news


def read_sidecar(table: PathLike) -> Sidecar | None:
    """The sidecar of `table`, or None if it has none. One that is damaged or too new is an `InputError`."""
    path = sidecar_path(table)
    try:
        stored = json.loads(path.read_bytes())
        if "format" not in stored and "sha256" in stored:  # only the stamp of a file that is no result table
            return None
        version = stored["format_version"]
        if version <= FORMAT_VERSION:
            known = {each.name: stored.pop(each.name) for each in fields(Sidecar) if each.name in stored}
            return _checked(Sidecar(**known, extra=stored))
    except FileNotFoundError:
        return None
    except (OSError, ValueError, KeyError, TypeError, RecursionError) as error:
        raise InputError(f"{path} is damaged; delete it, or make the table again") from error
    raise InputError(f"{path} has format version {version}, but this rtau reads up to {FORMAT_VERSION}; upgrade rtau")


def finished_sidecar(table: PathLike) -> Sidecar | None:
    """The sidecar of `table` if the table was finished and still has the size that it had then; otherwise None."""
    try:
        sidecar = read_sidecar(table)
        return sidecar if sidecar and sidecar.finished and sidecar.bytes == Path(table).stat().st_size else None
    except (InputError, OSError):
        return None


def _checked(sidecar: Sidecar) -> Sidecar:
    expected = [(sidecar.format, str), (sidecar.settings, dict), (sidecar.finished, bool), (sidecar.rows or 0, int)]
    if not all(isinstance(value, kind) for value, kind in expected):
        raise TypeError("a field has the wrong type")
    return sidecar
