"""The files that go beside a result table: its events, and its annotated video."""

from datetime import datetime
from pathlib import Path
from typing import Any

from rtau.files import PathLike
from rtau.files.locks import is_being_written
from rtau.files.media import ANNOTATED_PICTURE
from rtau.files.provenance import read_provenance
from rtau.files.sidecar_file import FORMAT_VERSION, stored_sidecar
from rtau.notices import Notice, NoticeLog

EVENTS = ".events.csv"
ELAN = ".events.eaf"  # NAME.eaf is what ELAN calls the annotations that a user makes by hand
VIDEO = ".annotated.mp4"
PICTURE = ANNOTATED_PICTURE  # in place of the video, for a photograph
DERIVED_ENDINGS = (EVENTS, ELAN, VIDEO, PICTURE)
HIDES_FACE_KEY = "hides_face"  # in the sidecar of an annotated video or picture

SAME_START_S = 1.0  # each file of a live run reads the time of day for itself, as it takes the first frame


def beside(table: PathLike, ending: str) -> Path:
    """`talk.events.csv` for the table `talk.csv` and the ending `EVENTS`."""
    return Path(table).with_name(Path(table).stem + ending)


def hides_face(annotated: Path) -> bool:
    """Whether it was made with `--hide-face`."""
    return bool((stored_sidecar(annotated) or {}).get(HIDES_FACE_KEY))


def outdated(table: PathLike) -> list[Path]:
    """The files beside `table` that rtau made from another input, or in another way: they may contradict it."""
    table_sidecar = stored_sidecar(table)
    if table_sidecar is None:
        return []
    candidates = [beside(table, ending) for ending in DERIVED_ENDINGS]
    return [path for path in candidates if path.is_file() and _is_outdated(path, table_sidecar)]


def warn_of_outdated(table: Path) -> None:
    """Name each file that may contradict a table that was just published, unless a run is making it again."""
    for path in outdated(table):
        if not is_being_written(path):
            text = f"{path} is from an earlier run, and may not match {table}"
            NoticeLog().add(Notice("derived-file-outdated", text, "make it again, or delete it"))


def _is_outdated(path: Path, table_sidecar: dict[str, Any]) -> bool:
    sidecar = stored_sidecar(path)
    if sidecar is None:  # a user's own file, or a video from a release that gave it no sidecar
        table_is_newer = table_sidecar.get("format_version") == FORMAT_VERSION
        return table_is_newer and read_provenance(path) is not None
    return _recipe(sidecar) != _recipe(table_sidecar) or not _started_together(sidecar, table_sidecar)


def _recipe(sidecar: dict[str, Any]) -> list[object]:
    """All that decides the numbers in a file."""
    origin = sidecar.get("origin")
    input_fingerprint = origin.get("fingerprint") if isinstance(origin, dict) else None
    return [input_fingerprint, sidecar["rtau_version"], sidecar.get("model_hash"), sidecar.get("settings")]


def _started_together(sidecar: dict[str, Any], other: dict[str, Any]) -> bool:
    """Tells two live recordings apart, which have no input to compare. True if either has no time of day."""
    try:
        gap = datetime.fromisoformat(sidecar["started_utc"]) - datetime.fromisoformat(other["started_utc"])
    except (KeyError, TypeError, ValueError):
        return True
    return abs(gap.total_seconds()) < SAME_START_S
