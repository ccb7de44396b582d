"""Which label a column or a tier names."""

import re
from collections.abc import Sequence

from rtau.errors import InputError
from rtau.files.spreadsheets import quoted

# What a label file notes beside its labels. These hold small numbers or letters too.
BOOKKEEPING = re.compile(
    r"(?:coder|rater|annotator|observer|scorer|judge|trial|session|take|block|run|rep|repetition|task|condition|group"
    r"|site|camera|view|order|fold|split|set|age|sex|gender|participant|face|time|timestamp|confidence|success|index"
    r"|row|id|no|unnamed:)s?(?:[\s_.-]*(?:id|no|nr|number|code|[0-9]+))?",
    re.IGNORECASE,
)


def au_name(text: str) -> str | None:
    """The name AU01 for `AU1`, `au 01`, `AU01_r` and their like."""
    match = re.fullmatch(r"au[\s_.-]*0*([1-9][0-9]?)(?:_r)?", text, re.IGNORECASE)
    return f"AU{int(match[1]):02}" if match else None


def label_names(place: str, names: Sequence[str]) -> dict[str, str]:
    """Of these columns or tiers, those that name a label for certain, with that label: an AU, or `pain` for `pain_r`.

    Beside `AU12_L`, the name `AU12_R` means the right side and not the intensity. A label is for the whole face, so
    sides are passed over if the label has a column too, and refused if it has none.
    """
    labels = {name: label for name in names if (label := _label(name))}
    lefts = {label.casefold() for name in names if (label := _left_of(name))}
    rights = {name for name, label in labels.items() if _is_right(name, label.casefold(), lefts, names)}
    whole = {name: label for name, label in labels.items() if name not in rights}
    for name in labels:
        if name in rights and labels[name].casefold() not in map(str.casefold, whole.values()):
            label = labels[name] if au_name(name) else f"{labels[name]}_r"
            raise InputError(
                f"{place}: {quoted(name)} stands beside a left side, so it reads as the right one, but a label is for "
                f"the whole face; put one {label} in place of the sides, such as the stronger of the two"
            )
    return whole


def _label(name: str) -> str | None:
    return au_name(name) or (name[:-2] if name.lower().endswith("_r") and name.isprintable() else None)


def _left_of(name: str) -> str | None:
    match = re.fullmatch(r"(.+)_l", name, re.IGNORECASE)
    return match and (au_name(match[1]) or match[1])


def _is_right(name: str, label: str, lefts: set[str], names: Sequence[str]) -> bool:
    if name.endswith("_r"):
        return label in lefts and f"{name[:-1]}R" not in names
    return name.endswith("_R") and bool(lefts)
