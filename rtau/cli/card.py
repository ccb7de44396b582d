"""A model's card as text. A card is free-form JSON from a file, so a part that is not understood is shown as it is."""

import json
import textwrap
from collections.abc import Callable
from typing import Any

from rtau.model import migrations
from rtau.model.frozen import Model
from rtau.teaching.gesture_check import describe_lesson
from rtau.text import printable
from rtau.training.adaptation_text import adaptation_text
from rtau.training.scores import aligned, score_table

_WIDTH_CHARACTERS = 110


def card_text(model: Model) -> str:
    """A line on the model's outputs and features, then a paragraph for each part of its card."""
    feature_sets = dict.fromkeys(head_group.feature_set for head_group in model.head_groups)
    paragraphs = [_wrapped(f"Outputs: {', '.join(model.names)}. Features: {', '.join(feature_sets)}.")]
    paragraphs += [_paragraph(key, content) for key, content in model.card.items()]
    lines = "\n\n".join(paragraphs).split("\n")
    return "\n".join(map(printable, lines))


def _paragraph(key: str, content: Any) -> str:
    try:
        return _FORMATTERS[key](content)
    except (KeyError, TypeError, ValueError, AttributeError, IndexError):
        return _wrapped(f"{key}: {json.dumps(content, ensure_ascii=False)}")


def _wrapped(text: str) -> str:
    return textwrap.fill(text, _WIDTH_CHARACTERS, break_long_words=False, break_on_hyphens=False)


def _training(record: dict[str, Any]) -> str:
    subjects = migrations.subject_count(record)
    return _wrapped(
        f"Trained with {record['method']} by rtau {record['rtau_version']}. Labelled frames: "
        f"{record['labelled_frames']:,}; subjects: {subjects:,}; video frames: {record['video_frames']:,}."
    )


def _features(record: dict[str, Any]) -> str:
    return f"It reads the default model's learnt features, of rtau {record['rtau_version']}."


def _accuracy(figures: dict[str, Any]) -> str:
    return f"{_wrapped(figures['method'])}\n{score_table(figures)}"


def _groups(table: dict[str, Any]) -> str:
    lines = [f"{'':18}sitters  MAE    against all"]
    for name, group in table["groups"].items():
        lines.append(f"{name:18}{group['sitters']:<9}{group['mae']:.3f}  {group['ratio']:.2f}")
    return "\n".join([_wrapped(table["method"]), *lines])


def _tables(tables: list[dict[str, Any]]) -> str:
    return "\n\n".join("\n".join([_wrapped(table["method"]), *aligned(table["cells"])]) for table in tables)


def _notes(notes: list[str]) -> str:
    return "\n\n".join(map(_wrapped, notes))


def _taught(records: list[dict[str, Any]]) -> str:
    return "\n".join(_wrapped(describe_lesson(record)) for record in records)


def _adapted(records: list[dict[str, Any]]) -> str:
    paragraphs = []
    for record in records:
        origin = f"Adapted by rtau {record['rtau_version']} from the model {record['from']}"
        paragraphs.append(f"{_wrapped(f'{origin}, which any figures above describe.')}\n{adaptation_text(record)}")
    return "\n\n".join(paragraphs)


def _refitted(record: dict[str, Any]) -> str:
    return _wrapped(f"Refitted to unlabelled video from the model {record['from']}, which any figures above describe.")


_FORMATTERS: dict[str, Callable[[Any], str]] = {  # by the key of the card's part
    "training": _training,
    "features": _features,
    "accuracy": _accuracy,
    "by_group": _groups,
    "tables": _tables,
    "notes": _notes,
    "taught": _taught,
    "adapted": _adapted,
    "refitted": _refitted,
}
