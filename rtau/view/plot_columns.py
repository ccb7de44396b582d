"""Which columns of a table a plot shows, and how each is labelled."""

import re
from collections.abc import Callable, Collection, Iterable

from rtau.channels import FIXED_COLUMNS, channel_of
from rtau.errors import InputError, SettingError
from rtau.files import PathLike
from rtau.limits import MAX_OUTPUTS
from rtau.results import AUS
from rtau.text import drawable
from rtau.view.style import label

MAX_LETTERS = 40  # of a label or a title


def columns_for(aus: Iterable[str]) -> Callable[[str], bool]:
    """Whether a plot of `aus` may need a column that is no intensity, so that the others need not be read."""
    asked = {name.strip().casefold() for name in ",".join(aus).split(",")}

    def is_needed(column: str) -> bool:
        channel = FIXED_COLUMNS.get(column)
        if channel is None:
            return False
        return channel.plotted or column.casefold() in asked or channel.name in asked

    return is_needed


def labelled_columns(columns: Collection[str], table_name: PathLike, aus: Iterable[str]) -> dict[str, str]:
    """Those of a table's `columns` that `aus` asks for, each with its label.

    `aus` names outputs, columns or channels, each alone or between commas. Without any, the intensities are shown,
    and the channels that are plotted by default.
    """
    outputs = [column.removesuffix("_r") for column in columns if column.endswith("_r")]
    outputs.sort(key=lambda output: AUS.index(output) if output in AUS else len(AUS))
    others = [column for column in FIXED_COLUMNS if column in columns and not column.endswith(("_r", "_c"))]
    channels = _by_channel(others)
    choices = channels | {column: [column] for column in others} | {output: [f"{output}_r"] for output in outputs}

    chosen: list[str] = []
    for asked in _separate_names(aus, choices):
        name = _matching_name(asked, choices)
        if name is None:
            offered = drawable(", ".join([*outputs, *channels]))
            raise SettingError(f"{table_name} has no intensity {asked!r}; it has {offered}")
        chosen += choices[name]
    if not chosen:
        chosen = [f"{output}_r" for output in outputs] + [column for column in others if FIXED_COLUMNS[column].plotted]
    if len(chosen) > MAX_OUTPUTS:
        raise InputError(
            f"{table_name} has {len(chosen)} outputs, but a plot holds {MAX_OUTPUTS}; pick some with --aus or aus"
        )
    return {column: _label(column) for column in chosen}


def shortened(text: str) -> str:
    """`text` for a picture, without its middle if it is too long."""
    text = drawable(text)
    if len(text) <= MAX_LETTERS:
        return text
    half = MAX_LETTERS // 2
    return f"{text[:half]}…{text[1 - half :]}"


def _by_channel(columns: Iterable[str]) -> dict[str, list[str]]:
    channels: dict[str, list[str]] = {}
    for column in columns:
        channels.setdefault(FIXED_COLUMNS[column].name, []).append(column)
    return channels


def _separate_names(aus: Iterable[str], known: Collection[str]) -> list[str]:
    """A known name is not split, since that of a gesture may hold a comma."""
    names: list[str] = []
    for text in aus:
        names += [text] if text in known else text.split(",")
    return [name.strip() for name in names if name.strip()]


def _matching_name(asked: str, known: Collection[str]) -> str | None:
    """The known name that `asked` means, in any case. `12`, `au12` and `AU12_r` all mean `AU12`."""
    if asked in known:
        return asked
    au_number = re.fullmatch(r"(?:au ?)?([0-9]{1,2})(?:_r)?", asked, re.IGNORECASE)
    folded = f"au{int(au_number[1]):02}" if au_number else asked.casefold()
    return next((name for name in known if name.casefold() == folded), None)


def _label(column: str) -> str:
    name = shortened(label(column.removesuffix("_r")))
    channel = channel_of(column)
    return f"{name} ({channel.unit})" if channel and channel.unit else name
