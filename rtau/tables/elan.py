"""Events as an ELAN annotation file."""

import mimetypes
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from rtau.extras import require
from rtau.files import PathLike
from rtau.results import NO_FACE, Run
from rtau.tables.columns import Kinds, Row
from rtau.version import __version__

# XML cannot hold these, not even escaped, but for tabs and line ends, which it turns into spaces in an attribute.
_NOT_IN_XML = re.compile(r"[\x00-\x1f\ud800-\udfff\ufffe\uffff]")

_Event = dict[str, Any]  # a row of the events table, by column


class Elan:
    """An encoder with a tier for each output and face, and an annotation for each event, whose value is its peak."""

    format = "eaf"
    needs_tail = True

    def __init__(self, kinds: Kinds, run: Run, path: PathLike) -> None:
        self._pympi = require("pympi.Elan", "elan", "An .eaf file")
        self.kinds = kinds
        self._run = run
        self._path = Path(path)
        self._events: list[_Event] = []

    def head(self) -> bytes:
        return b""

    def encode(self, rows: list[Row]) -> bytes:
        self._events += [dict(zip(self.kinds, row, strict=True)) for row in rows]
        return b""

    def tail(self) -> bytes:
        document = self._pympi.Eaf(author=f"rtau {__version__}")
        document.remove_tier("default")
        self._link_video(document)
        self._add_tiers(document)
        for event in sorted(self._events, key=lambda event: event["onset"]):
            self._annotate(document, event)
        return b'<?xml version="1.0" encoding="UTF-8"?>\n' + self._pympi.to_string(document).encode()

    def _link_video(self, document: Any) -> None:
        if not os.path.isfile(self._run.source):  # noqa: PTH113 (Path raises on long URLs)
            return
        video = Path(self._run.source).resolve()
        relative = None
        with suppress(ValueError):  # on Windows, no relative path leads to another drive
            relative = _xml_safe("./" + Path(os.path.relpath(video, self._path.resolve().parent)).as_posix())
        document.add_linked_file(video.as_uri(), relative, mimetypes.guess_type(video)[0] or "video/*")

    def _add_tiers(self, document: Any) -> None:
        """Every face gets a tier for every output, with events or not. Each kind of marker gets one too."""
        of_faces = [event for event in self._events if event["face_id"] != NO_FACE]
        names = dict.fromkeys([*self._run.names, *(event["name"] for event in of_faces)])
        face_ids = sorted({event["face_id"] for event in of_faces}) or [0]
        for face_id in face_ids:
            participant = self._run.person_of(face_id) or f"face {face_id}"
            for name in names:
                document.add_tier(self._tier(name, face_id), part=participant, ann="rtau")
        for name in dict.fromkeys(event["name"] for event in self._events if event["face_id"] == NO_FACE):
            document.add_tier(self._tier(name, NO_FACE), ann="rtau")

    def _annotate(self, document: Any, event: _Event) -> None:
        start_ms = max(self._media_ms(event["onset"]), 0)
        end_ms = max(self._media_ms(event["offset"]), start_ms + 1)  # ELAN has no annotation of zero length
        tier = self._tier(event["name"], event["face_id"])
        document.add_annotation(tier, start_ms, end_ms, str(event["peak"] or ""))

    def _media_ms(self, time_s: float) -> int:
        """ELAN counts from the start of the media, which comes before the first frame if the sound begins earlier."""
        return round((time_s + self._run.offset) * 1000)

    def _tier(self, name: str, face_id: int) -> str:
        """Such as "AU12", "AU12@1" for a further face, or "AU12@Ann" for a named person."""
        if 0 <= face_id < len(self._run.people):
            return _xml_safe(f"{name}@{self._run.people[face_id]}")
        return _xml_safe(name if face_id in (0, NO_FACE) else f"{name}@{face_id}")


def _xml_safe(text: str) -> str:
    r"""`text` with what XML cannot hold spelled out, as in `\x01`."""
    return _NOT_IN_XML.sub(lambda match: match[0].encode("unicode_escape").decode(), text)
