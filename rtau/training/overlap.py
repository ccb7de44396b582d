"""Telling whether a model was trained on the people or the videos that it is scored on, without listing either.

A model's card holds a *mark* for each subject's name and for each video's content: the start of a salted hash.
"""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from rtau.datasets.labels import Labels
from rtau.files.atomic import sha256
from rtau.model.frozen import Model

_MARK_DIGITS = 10  # hexadecimal
_SALT_DIGITS = 32


@dataclass(frozen=True)
class _TrainingSet:
    """What one part of a card tells of the data that it was trained on."""

    salt: str
    marks: set[str]
    subjects: list[object]  # a card of version 1 lists their names

    @classmethod
    def from_card(cls, record: object) -> "_TrainingSet":
        """A card is free-form JSON from a file, so what is not understood counts as no data."""
        if not isinstance(record, dict):
            return cls(salt="", marks=set(), subjects=[])
        joined = str(record.get("marks", ""))
        marks = {joined[start : start + _MARK_DIGITS] for start in range(0, len(joined), _MARK_DIGITS)}
        subjects = record.get("subjects")
        return cls(str(record.get("salt")), marks, subjects if isinstance(subjects, list) else [])

    def has_subject(self, name: str) -> bool:
        return name in self.subjects or _mark(self.salt, name) in self.marks

    def has_video(self, content_hash: str) -> bool:
        return _mark(self.salt, content_hash) in self.marks


def training_marks(subjects: Iterable[str], videos: Iterable[Path]) -> dict[str, Any]:
    """The `salt` and the `marks` for a card.

    The salt comes from the videos, so it is the same on every run, and differs between studies.
    """
    content_hashes = sorted(filter(None, map(_content_hash, set(videos))))
    salt = hashlib.sha256(" ".join(content_hashes).encode()).hexdigest()[:_SALT_DIGITS]
    marks = {_mark(salt, text) for text in (*subjects, *content_hashes)}
    return {"salt": salt, "marks": "".join(sorted(marks))}


def seen_subjects(model: Model, labels: Labels, by_name: bool = True) -> set[str]:
    """The subjects with a video that the model or its learnt features were trained on.

    With `by_name`, also those who have the name of a subject in that training.
    """
    return _subjects_in([model.card.get("training"), model.card.get("features")], labels, by_name)


def adapted_subjects(model: Model, labels: Labels) -> set[str]:
    """The subjects whose name or video is among those that the model was adapted to."""
    records = model.card.get("adapted")
    return _subjects_in(records if isinstance(records, list) else [], labels, by_name=True)


def _subjects_in(records: list[object], labels: Labels, by_name: bool) -> set[str]:
    content_hash = cache(_content_hash)
    seen = set()
    for training_set in map(_TrainingSet.from_card, records):
        if by_name:
            seen |= set(filter(training_set.has_subject, set(labels.subjects)))
        if not training_set.marks:
            continue  # hashing videos is slow
        for video, subject in set(zip(labels.videos, labels.subjects, strict=True)):
            if subject not in seen and training_set.has_video(content_hash(video)):
                seen.add(subject)
    return seen


def _content_hash(video: Path) -> str:
    """Empty for a folder of images."""
    return sha256(video) if video.is_file() else ""


def _mark(salt: str, text: str) -> str:
    return hashlib.sha256(f"{salt} {text}".encode(errors="surrogatepass")).hexdigest()[:_MARK_DIGITS]
