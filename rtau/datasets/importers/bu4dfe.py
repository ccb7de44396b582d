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

LABEL_OF_FOLDER = {
    "angry": "anger",
    "disgust": "disgust",
    "fear": "fear",
    "happy": "happiness",
    "sad": "sadness",
    "surprise": "surprise",
}
PHASE_INTENSITIES = {"onset": 0.0, "apex": MAX_INTENSITY, "offset": 0.0}
_IMAGE_PATH = re.compile(
    rf"/(?P<subject>[FM]\d+)/(?P<folder>{'|'.join(LABEL_OF_FOLDER)})/(?P<number>\d+)\.\w+$", re.IGNORECASE
)

_Sequences = dict[tuple[str, str], dict[int, Path]]  # from a subject and a label to the images, by their numbers


def import_bu4dfe(job: ImportJob) -> None:
    """Read `F001/Happy/000.jpg` and on. The expression is 0 at the onset and the offset, and 5 at the apex."""
    sequences = _find_sequences(job)
    if job.key_frames:
        _add_key_frames(job, job.key_frames, sequences)
    else:
        log.warning("BU-4DFE marks no apex, so each middle image stands in for it; mark them with --key-frames")
        _add_ends_and_middles(job, sequences)


def _find_sequences(job: ImportJob) -> _Sequences:
    sequences: _Sequences = defaultdict(dict)
    for image in job.images:
        if match := _IMAGE_PATH.search(image.absolute().as_posix()):
            subject = match["subject"].upper()
            label = LABEL_OF_FOLDER[match["folder"].lower()]
            sequences[subject, label][int(match["number"])] = image
    if not sequences:
        raise InputError(f"{job.path} holds no image named like F001/Happy/000.jpg; give the folder of the subjects")
    return sequences


def _add_ends_and_middles(job: ImportJob, sequences: _Sequences) -> None:
    for (subject, label), numbered_images in sequences.items():
        images = list(numbered_images.values())
        if len(images) < len(PHASE_INTENSITIES):
            continue
        stand_ins = {"onset": images[0], "apex": images[len(images) // 2], "offset": images[-1]}
        for phase, image in stand_ins.items():
            job.add_image(image, image, subject, {label: PHASE_INTENSITIES[phase]})


def _add_key_frames(job: ImportJob, key_frames: Path, sequences: _Sequences) -> None:
    """Read rows of `subject,expression,onset,apex,offset`, in the images' own numbers. A blank marks nothing."""
    sheet = read_sheet(key_frames, ("subject", "expression", "onset", "apex"))
    phase_columns = {phase: sheet.find(phase) for phase in PHASE_INTENSITIES}
    for line, cells in sheet:
        subject = cells[sheet.index("subject")].upper()
        expression = cells[sheet.index("expression")]
        label = LABEL_OF_FOLDER.get(expression.lower(), expression.lower())
        if (subject, label) not in sequences:
            raise sheet.error(line, f"{job.path} has no images of {quoted(f'{subject}/{expression}')}")
        for phase, column in phase_columns.items():
            cell = "" if column is None else cells[column]
            if math.isnan(sheet.number(line, phase, cell)):
                continue
            image = sequences[subject, label].get(sheet.whole(line, phase, cell))
            if image is None:
                raise sheet.error(line, f"{phase} is {cell}, but {subject}/{expression} has no such image")
            job.add_image(sheet.place(line), image, subject, {label: PHASE_INTENSITIES[phase]})
