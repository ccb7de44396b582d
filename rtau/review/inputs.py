"""What there is to choose frames from: videos and images, a results folder's trials, or a manifest's."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from rtau.batch.manifest import read_manifest
from rtau.batch.people import refuse_shared_faces, with_people
from rtau.batch.rows import TrialRequest
from rtau.crops import NamedPerson
from rtau.datasets.footage import Footage
from rtau.errors import InputError
from rtau.files.media import is_folder_image
from rtau.spans import WHOLE, Span
from rtau.study.index import real_path
from rtau.study.listing import list_trials, open_index, readable_sidecar, source_of
from rtau.study.people import one_trial_a_person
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


def gather_material(inputs: Iterable[str], people: Sequence[NamedPerson] = ()) -> list[Material]:
    """All of it, each piece once. Where nobody is named, each video or photograph counts as a person."""
    material = []
    media = []
    for path in map(Path, inputs):
        trials = list_trials(path, open_index(path)) if path.is_dir() else []
        processed = _from_results(path, trials)
        if processed:
            material += _from_trials(processed, people)
        elif path.suffix.lower() in SHEET_SUFFIXES:
            material += _from_trials(read_manifest(path), people)
        else:
            media.append(path)
    material += _from_trials([TrialRequest(found.name, found.path) for found in discover(media)], people)
    single_files = [piece for entry in material for piece in _with_images_apart(entry)]
    return _with_one_subject_each(list(dict.fromkeys(single_files)))


def _from_trials(trials: Sequence[TrialRequest], people: Sequence[NamedPerson]) -> list[Material]:
    seated = with_people(trials, people)
    refuse_shared_faces(seated)
    material = []
    for trial in seated:
        subject = trial.subject or f"{trial.video} {trial.crop or ''}".strip()
        material.append(Material(Footage(real_path(trial.path), trial.crop), subject, trial.span))
    return material


def _from_results(folder: Path, trials: list[Trial]) -> list[TrialRequest]:
    """Empty if no table says what it was made from, so that a folder of videos and OpenFace's tables is its videos."""
    requests = [request for trial in one_trial_a_person(trials) if (request := _request_behind(trial))]
    missing = [request.path for request in requests if not request.path.exists()]
    if missing and len(missing) == len(requests):
        raise InputError(f"the videos of {folder} have moved, such as {missing[0]}; name the videos themselves")
    if missing:
        log.warning("passing over %d trials whose videos have moved, such as %s", len(missing), missing[0])
    return [request for request in requests if request.path.exists()]


def _request_behind(trial: Trial) -> TrialRequest | None:
    """None if it has no table, or that does not say what it was made from."""
    source = source_of(trial)
    if source is None or trial.table is None:
        return None
    sidecar = readable_sidecar(trial.table)
    crops = [crop for name, crop in (sidecar.people if sidecar else ()) if trial.person in (name, "")]
    return TrialRequest(
        video=str(trial.labels["video"]),
        path=source,
        subject=str(trial.labels.get("subject", "")),
        span=trial.span,
        place=trial.title,
        crop=crops[0] if crops else None,
    )


def _with_images_apart(material: Material) -> list[Material]:
    """A label file counts a folder's images, which would go wrong if one were added. So each gets its own path."""
    folder, crop = material.footage
    images = [file for file in walk(folder) if is_folder_image(file)] if folder.is_dir() else []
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
