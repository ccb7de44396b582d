"""A small picture of each face of a trial, from its video."""

import base64
import logging
import math

import cv2
import numpy as np
import pandas as pd

from rtau.errors import RtauError
from rtau.results import Image
from rtau.study.listing import source_of
from rtau.study.trial_table import TrialTable
from rtau.tables.source_frames import TableSource

log = logging.getLogger(__name__)

MAX_SIDE_PIXELS = 320
PAGE_PIXELS = 25_000_000  # in all the pictures of a page, if they were square
JPEG_QUALITY = 65


def face_pictures(table: TrialTable, face_ids: list[int], trial_count: int) -> dict[int, str]:
    """By face id, the frame in which the face is most expressive, as a JPEG in base64.

    The pictures shrink as the page's `trial_count` grows. A video that is away costs only its pictures.
    """
    source = source_of(table.trial)
    if source is None or not source.exists():
        log.warning("no picture for %s: its video was not found", table.trial.title)
        return {}
    longest_side = min(MAX_SIDE_PIXELS, math.sqrt(PAGE_PIXELS / trial_count / len(face_ids)))
    settings = table.sidecar.settings if table.sidecar else {}
    pictures = {}
    for face_id in face_ids:
        try:
            frame = TableSource(source, settings).own_picture(_most_expressive_row(table, face_id))
        except RtauError as error:
            log.warning("no picture for %s: %s", table.trial.title, error)
            continue
        pictures[face_id] = _as_base64_jpeg(frame.image, longest_side)
    return pictures


def _most_expressive_row(table: TrialTable, face_id: int) -> pd.Series:
    """The face's row with the highest total intensity. It is a clear one, if there is any."""
    candidates = table.clear(face_id)
    if not candidates.any():
        candidates = table.tracked(face_id)
    total_intensity = np.nansum(table.intensities, axis=1)
    return table.table.iloc[np.where(candidates, total_intensity, -1).argmax()]


def _as_base64_jpeg(image: Image, longest_side: float) -> str:
    height, width = image.shape[:2]
    scale = min(longest_side / max(height, width), 1)
    size = [max(round(side * scale), 1) for side in (width, height)]
    small = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
    _, jpeg = cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])
    return base64.b64encode(jpeg.tobytes()).decode()
