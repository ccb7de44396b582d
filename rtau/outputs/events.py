"""The events table: a row for each run of an active output, from its onset through its apex to its offset."""

import logging
import math
from dataclasses import dataclass
from pathlib import Path

from rtau.channels import rounded
from rtau.claims import Claim
from rtau.errors import SettingError
from rtau.files import PathLike
from rtau.outputs.columns import TIME_DIGITS, Kinds, Row
from rtau.outputs.elan import Elan
from rtau.outputs.formats import Csv, suffix_format
from rtau.outputs.sidecar import History, Sidecar
from rtau.outputs.storage import Store, open_store
from rtau.results import Result, Run

log = logging.getLogger(__name__)

KINDS: Kinds = {
    "face_id": int,
    "name": str,
    **dict.fromkeys(("onset", "apex", "offset", "duration", "peak"), float),
}
BLINK = "AU45_blink"  # not plain "blink", which a user may have taught as a gesture


@dataclass(slots=True)
class _Episode:
    """A run of ones that has not ended yet."""

    onset: float
    apex: float
    peak: float

    def row(self, face_id: int, name: str, offset: float) -> Row:
        duration = round(offset, TIME_DIGITS) - round(self.onset, TIME_DIGITS)
        times = [rounded(time, TIME_DIGITS) for time in (self.onset, self.apex, offset, duration)]
        return [int(face_id), name, *times, rounded(self.peak)]


class EventsOutput:
    """Writes each event when it ends, to a `.csv` table or an ELAN `.eaf` file, with a sidecar.

    Each blink is also an event, named "AU45_blink".
    `live` and `overwrite` are as for `TableOutput`.
    """

    def __init__(self, path: PathLike, *, live: bool = False, overwrite: bool = False) -> None:
        if suffix_format(path) not in (Csv.format, Elan.format):
            raise SettingError(f"cannot tell an events format from the name {path}; end it in .csv or .eaf")
        self.path = path
        self._live, self._overwrite = live, overwrite
        self._store: Store | None = None
        self._claim: Claim | None = None

    @property
    def written(self) -> Path | None:
        """The file, once it has its name. That is not `path` if another program had `path` locked."""
        return self._claim and self._claim.published

    def open(self, run: Run) -> None:
        encoder = Elan(KINDS, run, self.path) if suffix_format(self.path) == Elan.format else Csv(KINDS)
        self._episodes: dict[tuple[int, str], _Episode] = {}
        self._blinks: dict[int, int] = {}
        self._time = 0.0
        self._stills = run.stills
        self._keeps_rows = self._live or run.live
        sidecar, self._history = Sidecar.of(run, encoder.format), History(self._keeps_rows)
        self._store = open_store(
            self.path, encoder, sidecar, live=self._live, paced=run.live, overwrite=self._overwrite
        )
        self._claim = self._store.claim
        if run.stills:
            log.warning("%s stays empty: separate images have no events. Give --fps to make them a sequence", self.path)

    def write(self, result: Result) -> None:
        assert self._store, "write() before open()"
        if news := self._history.news(result):
            self._store.record(news)
        if self._stills:
            return
        self._time = result.time
        ended = self._follow_events(result)
        self._follow_peaks(result)
        self._store.add(ended + self._new_blinks(result, ended))

    def close(self, finished: bool) -> None:
        store, self._store = self._store, None
        if not store:
            return
        try:
            if self._episodes and (finished or self._keeps_rows):
                store.add([episode.row(*key, self._time) for key, episode in self._episodes.items()])
        except BaseException:
            store.close(False)
            raise
        store.close(finished)

    def _follow_events(self, result: Result) -> list[Row]:
        ended = []
        for event in result.events:
            key = (event.face_id, event.name)
            if event.kind == "onset":
                self._episodes[key] = _Episode(event.time, event.time, event.intensity)
            elif episode := self._episodes.get(key):
                if event.kind == "apex":
                    episode.apex, episode.peak = event.time, event.intensity
                else:
                    ended.append(self._episodes.pop(key).row(*key, event.time))
        return ended

    def _new_blinks(self, result: Result, ended: list[Row]) -> list[Row]:
        """A row for each rise of `Face.blinks`. It spans the AU45 event that ends with it, or else it is a moment."""
        blinks: list[Row] = []
        for face in result.faces:
            count = face.blinks - self._blinks.get(face.id, 0)
            if count:
                self._blinks[face.id] = face.blinks
                moment = _Episode(result.time, result.time, math.nan).row(face.id, BLINK, result.time)
                closure = next((row for row in ended if row[:2] == [face.id, "AU45"]), moment)
                blinks += [[int(face.id), BLINK, *closure[2:]]] * count
        return blinks

    def _follow_peaks(self, result: Result) -> None:
        """An event that the end of the recording cuts short is never told its apex."""
        for face in result.faces:
            for name in face.active:
                episode = self._episodes.get((face.id, name))
                if episode and face.aus[name] > episode.peak:
                    episode.apex, episode.peak = result.time, face.aus[name]
