"""BU-4DFE, which names each sequence's posed expression but marks no frame."""

import logging
import math
import re
from collections import defaultdict
from pathlib import Path

from rtau.datasets.importers.job import ImportJob
from rtau.errors import InputError
from rtau.files.spreadsheets import quoted, read_sheet
from rtau.results import MAX_INTENSITY

log = logging.getLogger(__name__)

EXPRESSIONS = {
    "angry": "anger",
    "disgust": "disgust",
    "fear": "fear",
    "happy": "happiness",
    "sad": "sadness",
    "surprise": "surprise",
}
LEVELS = {"onset": 0.0, "apex": MAX_INTENSITY, "offset": 0.0}

Sequences = dict[tuple[str, str], dict[int, Path]]  # (subject, expression) to its images by number


def bu4dfe(job: ImportJob) -> None:
    """`F001/Happy/000.jpg` and on. The expression is 0 at the onset and the offset, and 5 at the apex."""
    sequences: Sequences = defaultdict(dict)
    pattern = rf"/([FM]\d+)/({'|'.join(EXPRESSIONS)})/(\d+)\.\w+$"
    for image in job.images:
        if match := re.search(pattern, image.absolute().as_posix(), re.IGNORECASE):
            sequences[match[1].upper(), EXPRESSIONS[match[2].lower()]][int(match[3])] = image
    if not sequences:
        raise InputError(f"{job.path} holds no image named like F001/Happy/000.jpg; give the folder of the subjects")
    if job.key_frames:
        _add_marked(job, job.key_frames, sequences)
        return
    log.warning("BU-4DFE marks no apex, so each middle image stands in for it; mark them with --key-frames")
    for (subject, name), numbered in sequences.items():
        images = list(numbered.values())
        if len(images) >= len(LEVELS):
            for image, level in zip((images[0], images[len(images) // 2], images[-1]), LEVELS.values(), strict=True):
                job.add(image, image, 1, subject, {name: level})


def _add_marked(job: ImportJob, path: Path, sequences: Sequences) -> None:
    """Rows of `subject,expression,onset,apex,offset`, in the images' own numbers. A blank marks nothing."""
    sheet = read_sheet(path, ("subject", "expression", "onset", "apex"))
    marks = {mark: at for mark in LEVELS if (at := sheet.find(mark)) is not None}
    for line, cells in sheet:
        subject, expression = cells[sheet.index("subject")].upper(), cells[sheet.index("expression")]
        name = EXPRESSIONS.get(expression.lower(), expression.lower())
        if (subject, name) not in sequences:
            raise sheet.error(line, f"{job.path} has no images of {quoted(f'{subject}/{expression}')}")
        for mark, at in marks.items():
            if math.isnan(sheet.number(line, mark, cells[at])):
                continue
            image = sequences[subject, name].get(sheet.whole(line, mark, cells[at]))
            if image is None:
                raise sheet.error(line, f"{mark} is {cells[at]}, but {subject}/{expression} has no such image")
            job.add(sheet.place(line), image, 1, subject, {name: LEVELS[mark]})
