"""The sidecar of a table, `<table>.meta.json`: what made the table, and whether it is whole."""

import json
import time
from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields, replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from rtau.crops import NamedPerson, parse_people
from rtau.errors import InputError, SettingError
from rtau.files import PathLike
from rtau.files.provenance import read_provenance
from rtau.files.sidecar_file import FORMAT_VERSION, sidecar_bytes, sidecar_path
from rtau.results import TIME_DIGITS, Change, Result, Run
from rtau.version import __version__

# A live run may last for days, and writes its sidecar again at each change, on the frame loop.
MAX_CHANGES = {"calibration": 1000, "refit": 100}


@dataclass(frozen=True, slots=True, kw_only=True)
class Sidecar:
    """The keys of a table's sidecar, which `docs/table.md` describes."""

    format_version: int = FORMAT_VERSION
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
        """The sidecar of a table of `run`, before its first row."""
        return cls(
            format=format,
            model_hash=run.model_hash,
            source=run.source,
            settings=dict(run.settings),
            sides="sides" in run.include,
            openface=openface,
            extra={"started_utc": None, "changes": []},
        )

    @property
    def people(self) -> tuple[NamedPerson, ...]:
        """Those who were named in the table's run, in order of id."""
        try:
            return parse_people(self.settings.get("people"))
        except SettingError:  # the settings are JSON from a file, so they may hold anything
            return ()

    def stored(self) -> dict[str, object]:
        """The keys and values, as they are in the file."""
        named = asdict(replace(self, extra={}))
        del named["extra"]
        return {**named, **self.extra}


class History:
    """What only the results can tell a sidecar: when a live run began, and its calibrations and refits.

    Once there are `MAX_CHANGES` of a kind, each new one takes the place of the one before it. So the list holds the
    first ones and the latest, and `changes_omitted` counts those in between.
    """

    def __init__(self, live: bool) -> None:
        self._needs_start_time = live
        self._changes: list[dict[str, object]] = []
        self._counts: Counter[str] = Counter()
        self._latest: dict[str, dict[str, object]] = {}  # by kind

    def news(self, result: Result) -> dict[str, object]:
        """The sidecar's keys that `result` changes, which are mostly none."""
        news: dict[str, object] = {}
        if self._needs_start_time:
            self._needs_start_time = False
            news["started_utc"] = _time_of_day_at_zero(result)
        if result.changes:
            for change in result.changes:
                self._add(change)
            news["changes"] = self._changes.copy()
            omitted = self._counts.total() - len(self._changes)
            if omitted:
                news["changes_omitted"] = omitted
        return news

    def _add(self, change: Change) -> None:
        self._counts[change.kind] += 1
        if self._counts[change.kind] > MAX_CHANGES[change.kind]:
            self._changes.remove(self._latest[change.kind])
        self._latest[change.kind] = {
            "kind": change.kind,
            "frame": int(change.frame),
            "timestamp": round(float(change.time), TIME_DIGITS),
            "face_id": int(change.face_id),
        }
        self._changes.append(self._latest[change.kind])


def _time_of_day_at_zero(result: Result) -> str:
    """When the run's clock read 0, in ISO 8601."""
    in_pipeline_s = time.perf_counter() - result.arrived if result.arrived else 0
    started = datetime.now(UTC) - timedelta(seconds=result.time + in_pipeline_s)
    return started.isoformat(timespec="milliseconds")


def read_sidecar(table: PathLike) -> Sidecar | None:
    """The sidecar of `table`, or None if it has none. One that is damaged or too new is an `InputError`."""
    path = sidecar_path(table)
    try:
        stored = json.loads(sidecar_bytes(table))
        if "format" not in stored and "sha256" in stored:  # that of a file that is no table
            return None
        version = stored["format_version"]
        if version <= FORMAT_VERSION:
            return _parse(stored)
    except FileNotFoundError:
        return None
    except (OSError, ValueError, KeyError, TypeError, RecursionError) as error:
        raise InputError(f"{path} is damaged; delete it, or make the table again") from error
    raise InputError(f"{path} has format version {version}, but this rtau reads up to {FORMAT_VERSION}; upgrade rtau")


def _parse(stored: dict[str, Any]) -> Sidecar:
    names = {sidecar_field.name for sidecar_field in fields(Sidecar)}
    named = {key: value for key, value in stored.items() if key in names}
    extra = {key: value for key, value in stored.items() if key not in names}
    sidecar = Sidecar(**named, extra=extra)
    expected = [(sidecar.format, str), (sidecar.settings, dict), (sidecar.finished, bool), (sidecar.rows or 0, int)]
    if not all(isinstance(value, kind) for value, kind in expected):
        raise TypeError("a field has the wrong type")
    return sidecar


def finished_sidecar(table: PathLike) -> Sidecar | None:
    """The sidecar of `table` if the table was finished and has not changed since; otherwise None."""
    try:
        sidecar = read_sidecar(table)
        provenance = read_provenance(Path(table)) if sidecar and sidecar.finished else None
    except (InputError, OSError):
        return None
    return sidecar if provenance and provenance.unchanged else None
