"""A small picture of each face of a trial, from its video."""

import base64
import logging
from pathlib import Path
from typing import cast

import cv2
import numpy as np

from rtau.errors import RtauError
from rtau.files.provenance import read_provenance
from rtau.results import Image
from rtau.study.trial_table import TrialTable
from rtau.video.sources import frames

log = logging.getLogger(__name__)

SIDE = 320  # pixels, at most
PIXELS = 25_000_000  # in all the pictures of a page, if they were square
QUALITY = 65


def pictures_of(recording: TrialTable, face_ids: list[int], trials: int) -> dict[int, str]:
    """The frame in which each face moves most, as a JPEG in base64. A video that is away only costs its pictures."""
    assert recording.trial.table
    if not (source := _find(recording.trial.table)):
        log.warning("no picture for %s: its video was not found", recording.trial.title)
        return {}
    pictures = {}
    for face_id in face_ids:
        rows = recording.clear(face_id) if recording.clear(face_id).any() else recording.tracked(face_id)
        row = recording.table.iloc[np.where(rows, np.nansum(recording.intensities, axis=1), -1).argmax()]
        path = source / row["source"] if "source" in row and source.is_dir() else source
        fps = recording.sidecar.settings.get("fps") if recording.sidecar else None
        try:
            with frames(path, fps=cast(float | None, fps), start=max(row["timestamp"] - 1e-5, 0), warn=False) as opened:
                if frame := next(iter(opened), None):
                    pictures[face_id] = _encoded(frame.image, min(SIDE, (PIXELS / trials / len(face_ids)) ** 0.5))
        except RtauError as error:
            log.warning("no picture for %s: %s", recording.trial.title, error)
    return pictures


def _find(table: Path) -> Path | None:
    stamp = read_provenance(table)
    return source if stamp and stamp.origin and (source := stamp.origin.locate(table)).exists() else None


def _encoded(image: Image, longest: float) -> str:
    scale = min(longest / max(image.shape[:2]), 1)
    size = [max(round(side * scale), 1) for side in image.shape[1::-1]]
    small = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
    return base64.b64encode(cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, QUALITY])[1].tobytes()).decode()
