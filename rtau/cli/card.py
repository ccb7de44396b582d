"""A model's card as text. A card is free-form JSON from a file, so a part that is not understood is shown as it is."""

import json
import textwrap
from collections.abc import Callable
from typing import Any

from rtau.model.frozen import Model
from rtau.teaching.gesture_check import describe_lesson
from rtau.text import printable
from rtau.training.scores import aligned, score_table

_WIDTH = 110


def card_text(model: Model) -> str:
    feature_sets = dict.fromkeys(head_group.feature_set for head_group in model.head_groups)
    parts = [_wrapped(f"Outputs: {', '.join(model.names)}. Features: {', '.join(feature_sets)}.")]
    for key, content in model.card.items():
        try:
            parts.append(_PARTS[key](content))
        except (KeyError, TypeError, ValueError, AttributeError, IndexError):
            parts.append(_wrapped(f"{key}: {json.dumps(content, ensure_ascii=False)}"))
    return "\n".join(map(printable, "\n\n".join(parts).split("\n")))


def _wrapped(text: str) -> str:
    return textwrap.fill(text, _WIDTH, break_long_words=False, break_on_hyphens=False)


def _training(record: dict[str, Any]) -> str:
    subjects = record["subjects"]
    subjects = len(subjects) if isinstance(subjects, list) else subjects  # a card of version 1 lists them
    return _wrapped(
        f"Trained with {record['method']} by rtau {record['rtau_version']}. Labelled frames: "
        f"{record['labelled_frames']:,}; subjects: {subjects:,}; video frames: {record['video_frames']:,}."
    )


def _accuracy(figures: dict[str, Any]) -> str:
    return f"{_wrapped(figures['method'])}\n{score_table(figures)}"


def _groups(table: dict[str, Any]) -> str:
    lines = [f"{'':18}sitters  MAE    against all"]
    for name, group in table["groups"].items():
        lines.append(f"{name:18}{group['sitters']:<9}{group['mae']:.3f}  {group['ratio']:.2f}")
    return "\n".join([_wrapped(table["method"]), *lines])


def _taught(records: list[dict[str, Any]]) -> str:
    return "\n".join(_wrapped(describe_lesson(record)) for record in records)


def _refitted(record: dict[str, Any]) -> str:
    return _wrapped(f"Refitted to unlabelled video from the model {record['from']}, which any figures above describe.")


_PARTS: dict[str, Callable[[Any], str]] = {
    "training": _training,
    "features": lambda record: f"It reads the default model's learnt features, of rtau {record['rtau_version']}.",
    "accuracy": _accuracy,
    "by_group": _groups,
    "tables": lambda tables: "\n\n".join(
        "\n".join([_wrapped(each["method"]), *aligned(each["cells"])]) for each in tables
    ),
    "notes": lambda notes: "\n\n".join(map(_wrapped, notes)),
    "taught": _taught,
    "refitted": _refitted,
}
