"""Telling whether a model was trained on the people or the videos that it is scored on, without listing either."""

import hashlib
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

from rtau.datasets.labels import Labels
from rtau.files.atomic import sha256
from rtau.model.frozen import Model

_DIGITS = 10  # of a digest, in hexadecimal


def training_marks(subjects: Iterable[str], videos: Iterable[Path]) -> dict[str, Any]:
    """For a card. The salt comes from the videos, so it is the same on every run, and differs between studies."""
    contents = sorted(filter(None, map(_content, set(videos))))
    salt = hashlib.sha256(" ".join(contents).encode()).hexdigest()[:32]
    marks = {_mark(salt, text) for text in (*subjects, *contents)}
    return {"salt": salt, "marks": "".join(sorted(marks))}


def seen_subjects(model: Model, labels: Labels, by_name: bool = True) -> set[str]:
    """Those with a video that the model or its learnt features were trained on, or else with a name that was."""
    seen, content = set(), cache(_content)
    for key in ("training", "features"):
        record = model.card.get(key)
        record = record if isinstance(record, dict) else {}
        salt, joined = str(record.get("salt")), str(record.get("marks", ""))
        marks = {joined[at : at + _DIGITS] for at in range(0, len(joined), _DIGITS)}
        named = listed if isinstance(listed := record.get("subjects"), list) else []  # as a card of version 1 has them
        for video, subject in set(zip(labels.videos, labels.subjects, strict=True)):
            known = by_name and (subject in named or _mark(salt, subject) in marks)
            if known or (marks and subject not in seen and _mark(salt, content(video)) in marks):
                seen.add(subject)
    return seen


def _content(video: Path) -> str:
    return sha256(video) if video.is_file() else ""


def _mark(salt: str, text: str) -> str:
    return hashlib.sha256(f"{salt} {text}".encode(errors="surrogatepass")).hexdigest()[:_DIGITS]
