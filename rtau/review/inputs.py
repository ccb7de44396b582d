"""What there is to choose frames from: videos and images, a results folder's trials, or a manifest's."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from rtau.batch.manifest import read_manifest
from rtau.datasets.footage import Footage
from rtau.errors import InputError
from rtau.files.media import is_image
from rtau.files.provenance import origin_of
from rtau.spans import WHOLE, Span
from rtau.study.index import real_path
from rtau.study.listing import list_trials, open_index
from rtau.study.trial import Trial
from rtau.video.discovery import discover, walk

log = logging.getLogger(__name__)

SHEET_SUFFIXES = (".csv", ".tsv", ".txt")


@dataclass(frozen=True)
class Material:
    """A stretch of one person's footage, or one photograph."""

    footage: Footage
    subject: str
    span: Span = WHOLE


def gather_material(inputs: Iterable[str]) -> list[Material]:
    """All of it, each piece once. Where nobody is named, each video or photograph counts as a person."""
    material = []
    media = []
    for path in map(Path, inputs):
        trials = list_trials(path, open_index(path)) if path.is_dir() else []
        from_trials = _from_results(path, trials) if trials else []
        if from_trials:
            material += from_trials
        elif path.suffix.lower() in SHEET_SUFFIXES:
            material += _from_manifest(path)
        else:
            media.append(path)
    for found in discover(media):
        material.append(Material(Footage(real_path(found.path)), found.name))
    single_files = [piece for entry in material for piece in _with_images_apart(entry)]
    return _with_one_subject_each(list(dict.fromkeys(single_files)))


def _from_manifest(path: Path) -> list[Material]:
    material = []
    for trial in read_manifest(path):
        material.append(Material(Footage(real_path(trial.path)), trial.subject or trial.video, trial.span))
    return material


def _from_results(folder: Path, trials: list[Trial]) -> list[Material]:
    """Empty if no table says what it was made from, so that a folder of videos and OpenFace's tables is its videos."""
    material = []
    for trial in trials:
        origin = origin_of(trial.table) if trial.table else None
        source = trial.source or (origin.locate(trial.table) if origin and trial.table else None)
        if source and trial.table:
            span = Span(float(trial.labels.get("start") or 0), float(trial.labels.get("end") or WHOLE.end))
            subject = str(trial.labels.get("subject") or trial.labels["video"])
            material.append(Material(Footage(real_path(source)), subject, span))
    present = [entry for entry in material if entry.footage.video.exists()]
    if len(present) < len(material):
        missing = next(entry.footage.video for entry in material if not entry.footage.video.exists())
        if not present:
            raise InputError(f"the videos of {folder} have moved, such as {missing}; name the videos themselves")
        log.warning("passing over %d trials whose videos have moved, such as %s", len(material) - len(present), missing)
    return present


def _with_images_apart(material: Material) -> list[Material]:
    """A label file counts a folder's images, which would go wrong if one were added. So each gets its own path."""
    folder, crop = material.footage
    images = [file for file in walk(folder) if is_image(file)] if folder.is_dir() else []
    return [Material(Footage(image, crop), material.subject) for image in images] or [material]


def _with_one_subject_each(material: list[Material]) -> list[Material]:
    """A label file gives each footage one subject, so a video in which people take turns is its first one's."""
    first_subjects: dict[Footage, str] = {}
    for entry in material:
        first_subjects.setdefault(entry.footage, entry.subject)
    kept = [entry for entry in material if entry.subject == first_subjects[entry.footage]]
    if len(kept) < len(material):
        log.warning("passing over %d trials that share their picture with another subject", len(material) - len(kept))
    return kept
