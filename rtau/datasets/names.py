"""Which label a column of a label file, or a tier of an ELAN file, names."""

import re
from collections.abc import Sequence

from rtau.errors import InputError
from rtau.files.spreadsheets import quoted


def au_name(text: str) -> str | None:
    """The name AU01 for `AU1`, `au 01`, `AU01_r` and their like, or None if `text` names no AU."""
    match = re.fullmatch(r"au[\s_.-]*0*([1-9][0-9]?)(?:_r)?", text, re.IGNORECASE)
    return f"AU{int(match[1]):02}" if match else None


def label_names(place: str, headings: Sequence[str]) -> dict[str, str]:
    """Of these columns or tiers, those that name a label for certain, with that label: an AU, or `pain` for `pain_r`.

    Beside `AU12_L`, the heading `AU12_R` means the right side and not the intensity. A label is for the whole face, so
    sides are passed over if the label has a column too, and refused if it has none. The error begins with `place`.
    """
    labels_with_left_side = _labels_with_left_side(headings)
    whole_face = {}
    right_sides = {}
    for heading in headings:
        label = _label_of(heading)
        if not label:
            continue
        if _is_right_side(heading, label, labels_with_left_side, headings):
            right_sides[heading] = label
        else:
            whole_face[heading] = label

    covered = {label.casefold() for label in whole_face.values()}
    for heading, label in right_sides.items():
        if label.casefold() not in covered:
            replacement = label if au_name(heading) else f"{label}_r"
            raise InputError(
                f"{place}: {quoted(heading)} stands beside a left side, so it reads as the right one, but a label is "
                f"for the whole face; put one {replacement} in place of the sides, such as the stronger of the two"
            )
    return whole_face


def _label_of(heading: str) -> str | None:
    au = au_name(heading)
    if au:
        return au
    if heading.lower().endswith("_r") and heading.isprintable():
        return heading[:-2]
    return None


def _labels_with_left_side(headings: Sequence[str]) -> set[str]:
    """In lower case: "au12" if there is a heading such as `AU12_L`."""
    labels = set()
    for heading in headings:
        if match := re.fullmatch(r"(.+)_l", heading, re.IGNORECASE):
            label = au_name(match[1]) or match[1]
            labels.add(label.casefold())
    return labels


def _is_right_side(heading: str, label: str, labels_with_left_side: set[str], headings: Sequence[str]) -> bool:
    """`_R` is a side if anything has a left side. `_r` is one only beside its own left side, and with no `_R`."""
    if heading.endswith("_r"):
        has_capital_twin = f"{heading[:-1]}R" in headings
        return label.casefold() in labels_with_left_side and not has_capital_twin
    return heading.endswith("_R") and bool(labels_with_left_side)
