"""Events as an ELAN annotation file."""

import mimetypes
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from rtau.extras import require
from rtau.files import PathLike
from rtau.results import NO_FACE, Run
from rtau.tables.columns import Kinds, Row
from rtau.text import encodable
from rtau.version import __version__


class Elan:
    """A tier for each output and face, and an annotation for each event, whose value is its peak intensity.

    ELAN counts from the start of the media, which comes before the first frame if the sound begins earlier.
    """

    format = "eaf"
    needs_tail = True

    def __init__(self, kinds: Kinds, run: Run, path: PathLike) -> None:
        self._pympi = require("pympi.Elan", "elan", "An .eaf file")
        self.kinds = kinds
        self._run, self._path = run, path
        self._rows: list[Row] = []

    def head(self) -> bytes:
        return b""

    def encode(self, rows: list[Row]) -> bytes:
        self._rows.extend(rows)
        return b""

    def tail(self) -> bytes:
        document = self._pympi.Eaf(author=f"rtau {__version__}")
        document.remove_tier("default")
        self._link_video(document)
        events: list[dict[str, Any]] = [dict(zip(self.kinds, row, strict=True)) for row in self._rows]
        of_faces = [event for event in events if event["face_id"] != NO_FACE]
        names = dict.fromkeys([*self._run.names, *(event["name"] for event in of_faces)])
        for face_id in sorted({event["face_id"] for event in of_faces}) or [0]:
            for name in names:
                document.add_tier(_tier(name, face_id), part=f"face {face_id}", ann="rtau")
        for name in dict.fromkeys(event["name"] for event in events if event["face_id"] == NO_FACE):
            document.add_tier(name, ann="rtau")
        for event in sorted(events, key=lambda event: event["onset"]):
            start = max(round((event["onset"] + self._run.offset) * 1000), 0)
            end = max(
                round((event["offset"] + self._run.offset) * 1000), start + 1
            )  # ELAN has no annotation of zero length
            document.add_annotation(_tier(event["name"], event["face_id"]), start, end, str(event["peak"] or ""))
        return b'<?xml version="1.0" encoding="UTF-8"?>\n' + self._pympi.to_string(document).encode()

    def _link_video(self, document: Any) -> None:
        if not os.path.isfile(self._run.source):  # noqa: PTH113 (Path raises on long URLs)
            return
        video = Path(self._run.source).resolve()
        relative = None
        with suppress(ValueError):  # on Windows, no relative path leads to another drive
            relative = encodable("./" + Path(os.path.relpath(video, Path(self._path).resolve().parent)).as_posix())
        document.add_linked_file(video.as_uri(), relative, mimetypes.guess_type(video)[0] or "video/*")


def _tier(name: str, face_id: int) -> str:
    return name if face_id in (0, NO_FACE) else f"{name}@{face_id}"
