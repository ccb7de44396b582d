"""`<table>.meta.json`: what made a table, and whether it is whole."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from pathlib import Path

from rtau.errors import InputError
from rtau.files import PathLike
from rtau.results import Run
from rtau.version import __version__

FORMAT_VERSION = 1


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

    @classmethod
    def of(cls, run: Run, format: str, *, openface: bool = False) -> "Sidecar":
        return cls(
            format=format,
            model_hash=run.model_hash,
            source=run.source,
            settings=dict(run.settings),
            sides="sides" in run.include,
            openface=openface,
        )

    def to_json(self) -> str:
        return json.dumps(asdict(self), indent=2, allow_nan=False) + "\n"


def sidecar_path(table: PathLike) -> Path:
    return Path(f"{Path(table)}.meta.json")


def read_sidecar(table: PathLike) -> Sidecar | None:
    """The sidecar of `table`, or None if it has none. One that is damaged or too new is an `InputError`."""
    path = sidecar_path(table)
    try:
        stored = json.loads(path.read_bytes())
        version = stored["format_version"]
        if version <= FORMAT_VERSION:
            return _checked(Sidecar(**{field.name: stored[field.name] for field in fields(Sidecar)}))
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
