"""Keeping what was observed in a recording, so that a run after the refit's pass need not track it all again."""

import pickle
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from typing import BinaryIO

from rtau.face.quality import discount_washed_out
from rtau.tracking.observer import Observation, ObservedFrame

MAX_FREE_SPACE_SHARE = 0.125  # of the temporary folder. Other workers may be filling it too, and it may be memory
_NO_CROP = Observation._field_defaults["crop"]


class ObservationSpool:
    """Observed frames in a temporary file, which takes 32 kB for each face in each frame.

    They hold features of faces, so the file has no name, and the system deletes it however the process ends.
    """

    def __init__(self) -> None:
        self._file: BinaryIO | None = None
        self._frames = 0
        with suppress(OSError):
            self._max_bytes = MAX_FREE_SPACE_SHARE * shutil.disk_usage(tempfile.gettempdir()).free
            self._file = tempfile.TemporaryFile()  # noqa: SIM115 (`close` closes it)

    @property
    def is_whole(self) -> bool:
        """Whether it holds every frame that it was given. It gives up if there is too little room."""
        return self._file is not None

    def add(self, frame: ObservedFrame) -> None:
        if self._file is None:
            return
        self._frames += 1
        try:
            pickle.dump(frame._replace(faces=list(map(_without_picture, frame.faces))), self._file, protocol=5)
            self._file.flush()
            has_room = self._file.tell() < self._max_bytes
        except OSError:
            has_room = False
        if not has_room:
            self.close()

    def __iter__(self) -> Iterator[ObservedFrame]:
        assert self._file, "it is not whole"
        self._file.seek(0)
        for _ in range(self._frames):
            yield pickle.load(self._file)

    def close(self) -> None:
        if self._file:
            with suppress(OSError):  # on a full disk, it fails once more to write what it holds
                self._file.close()
        self._file = None


def _without_picture(face: Observation) -> Observation:
    """The picture serves only to judge the contrast, so that is done now."""
    return face._replace(conditions=discount_washed_out(face.conditions, face.crop), crop=_NO_CROP)
