"""Keeping tracked videos on disk, which is done only in a folder that the user names, in RTAU_CACHE."""

import logging
import os
import zipfile
from dataclasses import fields
from pathlib import Path

import numpy as np

from rtau.datasets.footage import Footage
from rtau.errors import OutputError
from rtau.face.feature_sets import CURRENT_FEATURES
from rtau.files.atomic import atomic, sha256
from rtau.training.tracks import FootageTracker, TrackedVideo

log = logging.getLogger(__name__)

REVISION = 8  # raise it when finding or tracking changes, so that older entries are passed over


class TrackCache:
    """Tracks whole videos, and keeps each result if RTAU_CACHE names a folder.

    Entries are named by the video's content, so a video may be moved, and one that is edited is tracked again.
    """

    def __init__(self, tracker: FootageTracker) -> None:
        self._tracker = tracker
        self._folder = os.environ.get("RTAU_CACHE")

    def track(self, footage: Footage) -> TrackedVideo:
        """The face in a video, an image or a folder of images. Only files are cached."""
        if not self._folder or not footage.video.is_file():
            return self._tracker.track(footage)  # this also raises the error for a missing file
        name = f"{CURRENT_FEATURES.name}-{REVISION}-{sha256(footage.video)[:32]}{footage.crop or ''}"
        entry = Path(self._folder, "tracks", f"{name}.npz")
        tracked = _load(entry)
        if tracked is None:
            tracked = self._tracker.track(footage)
            self._store(entry, tracked)
        return tracked

    def _store(self, entry: Path, tracked: TrackedVideo) -> None:
        try:
            with atomic(entry) as temporary:
                np.savez(temporary, **vars(tracked))
        except OutputError as error:
            self._folder = None
            log.warning("%s; going on without the cache that RTAU_CACHE names", error)


def _load(entry: Path) -> TrackedVideo | None:
    """None if the entry is missing or damaged."""
    try:
        with np.load(entry) as stored:
            return TrackedVideo(**{field.name: stored[field.name][()] for field in fields(TrackedVideo)})
    except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):
        return None
